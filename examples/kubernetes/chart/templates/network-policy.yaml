{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "ssetap.metadata" (list .) }}
spec:
  podSelector:
    matchLabels: {{- include "ssetap.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
  - ports: [{port: grpc, protocol: TCP}]
    from: {{- required "set networkPolicy.from: with none, every pod could connect" .Values.networkPolicy.from | toYaml | nindent 4 }}
  # Metrics hold no prompts, and Prometheus may run in any namespace.
  - ports: [{port: metrics, protocol: TCP}]
{{- end }}
