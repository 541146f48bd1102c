{{/* Always has "ssetap" in it, which is how `ssetap check` knows the tap's cluster. */}}
{{- define "ssetap.name" -}}
{{ contains "ssetap" .Release.Name | ternary .Release.Name (print .Release.Name "-ssetap") }}
{{- end }}

{{- define "ssetap.selector" -}}
app.kubernetes.io/name: ssetap
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{/* Takes a list: the top context, then more labels if there are any. */}}
{{- define "ssetap.metadata" -}}
{{- $top := first . -}}
metadata:
  name: {{ include "ssetap.name" $top }}
  namespace: {{ quote $top.Release.Namespace }}
  labels:
    {{- include "ssetap.selector" $top | nindent 4 }}
    app.kubernetes.io/managed-by: {{ $top.Release.Service }}
    {{- with rest . | first }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}
