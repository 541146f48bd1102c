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
