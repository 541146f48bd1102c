apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "ssetap.metadata" (list .) }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "ssetap.selector" . | nindent 6 }}
