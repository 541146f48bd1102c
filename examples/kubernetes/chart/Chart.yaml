apiVersion: v2
name: ssetap
description: Measures the Server-Sent Events streams that pass through Envoy.
version: 0.1.0
kubeVersion: ">=1.30.0-0"
