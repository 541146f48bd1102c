{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "ssetap.metadata" (list . .Values.podMonitor.labels) }}
spec:
  selector:
    matchLabels: {{- include "ssetap.selector" . | nindent 6 }}
  podMetricsEndpoints:
  - {port: metrics, interval: {{ .Values.podMonitor.interval }}}
{{- end }}
