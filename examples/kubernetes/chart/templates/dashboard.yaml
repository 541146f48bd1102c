{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
{{ include "ssetap.metadata" (list . .Values.dashboard.labels) }}
data:
  ssetap.json: | {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
