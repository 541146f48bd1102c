# What the Envoy Gateway examples assume. The address is a placeholder that the test replaces.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: eg}
spec: {controllerName: gateway.envoyproxy.io/gatewayclass-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: llm, namespace: default}
spec:
  gatewayClassName: eg
  listeners: [{name: http, protocol: HTTP, port: 9700}]
---
apiVersion: v1
kind: Service
metadata: {name: models, namespace: default}
spec: {clusterIP: 192.0.2.1, ports: [{port: 8000}]}
