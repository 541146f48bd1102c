apiVersion: v1
kind: Service
{{ include "ssetap.metadata" (list .) }}
spec:
  # Headless: behind one virtual address, Envoy's few long connections would never reach a new replica.
  clusterIP: None
  selector: {{- include "ssetap.selector" . | nindent 4 }}
  ports:
  - {name: grpc, port: 9702, targetPort: grpc, appProtocol: grpc}
