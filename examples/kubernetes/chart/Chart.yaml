apiVersion: v2
name: ssetap
description: Measures the requests to models that pass through Envoy.
version: 0.2.0
kubeVersion: ">=1.30.0-0"
