apiVersion: v1
kind: Service
{{ include "ssetap.metadata" (list .) }}
spec:
  # Not headless: behind one address, the requests and the log of an Envoy worker share a connection, and so a tap.
  selector: {{- include "ssetap.selector" . | nindent 4 }}
  ports:
  - {name: grpc, port: 9702, targetPort: grpc, appProtocol: grpc}
