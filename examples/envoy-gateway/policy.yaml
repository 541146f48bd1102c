# Envoy Gateway 1.9 or later. Assumes a Gateway named llm, and the chart installed as ssetap in the same namespace.
# Apply patch.yaml too: this API cannot keep credentials from the tap.
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: EnvoyExtensionPolicy
metadata:
  name: ssetap
  namespace: default
spec:
  targetRefs:
  - {group: gateway.networking.k8s.io, kind: Gateway, name: llm}
  extProc:
  - backendRefs:
    - {name: ssetap, port: 9702}
    shadowMode: true
    failOpen: true
    processingMode:
      request:
        attributes: [request.time, source.address, xds.route_name]
      response:
        body: Streamed
        attributes: [request.time, source.address, xds.route_name, upstream.address, response.code_details]
    # envoy/envoy.yaml gives the reason for each.
    backendSettings:
      connection: {bufferLimit: 32Mi}
      circuitBreaker: {maxParallelRequests: 100000, maxPendingRequests: 100000}
      healthCheck:
        panicThreshold: 0
        active: {type: GRPC, interval: 1s, timeout: 1s, unhealthyThreshold: 1, healthyThreshold: 1}
      http2:
        initialStreamWindowSize: 256Ki
        # The API wants the timeout below the interval.
        connectionKeepalive: {interval: 2s, timeout: 1s}
---
# For the models' own routes. If the Gateway has such a policy already, add these to it.
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: BackendTrafficPolicy
metadata:
  name: streams
  namespace: default
spec:
  targetRefs:
  - {group: gateway.networking.k8s.io, kind: Gateway, name: llm}
  # By default every stream is cut after 15 s, and a backend gets 1,024 at most.
  timeout:
    # A request timeout of 0 turns the idle timeout off too, unless that is given.
    http: {requestTimeout: 0s, streamIdleTimeout: 5m}
  circuitBreaker: {maxConnections: 100000, maxParallelRequests: 100000, maxPendingRequests: 100000}
