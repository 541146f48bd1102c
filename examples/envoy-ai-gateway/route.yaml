# A route that does not cut streams. Give each rule of your own AIGatewayRoutes the same timeouts.
apiVersion: aigateway.envoyproxy.io/v1beta1
kind: AIGatewayRoute
metadata:
  name: models
  namespace: default
spec:
  parentRefs:
  - {group: gateway.networking.k8s.io, kind: Gateway, name: llm}
  rules:
  - matches:
    - headers:
      - {type: Exact, name: x-ai-eg-model, value: my-model}
    backendRefs:
    - name: models  # An AIServiceBackend of yours.
    # Without this every stream is cut after 60 s, whatever a BackendTrafficPolicy says.
    timeouts: {request: 0s}
