{{- if dig "limits" "cpu" "" (.Values.resources | default dict) }}
{{- fail "remove resources.limits.cpu: a throttled tap reports wrong times" }}
{{- end }}
{{- $noImage := "set image.repository and image.tag: no image is published, so build the Dockerfile and push it" }}
{{- $volumes := .Values.volumes | default list }}
{{- $mounts := .Values.volumeMounts | default list }}
{{- if .Values.tls.secretName }}
{{- $volumes = append $volumes (dict "name" "ssetap-tls" "secret" (dict "secretName" .Values.tls.secretName)) }}
{{- $mounts = append $mounts (dict "name" "ssetap-tls" "mountPath" "/etc/ssetap" "readOnly" true) }}
{{- else if .Values.tls.requireClientCertificate }}
{{- fail "tls.requireClientCertificate needs tls.secretName" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
{{ include "ssetap.metadata" (list .) }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {{- include "ssetap.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "ssetap.selector" . | nindent 8 }}
        {{- /* A mesh proxy in front of the tap would answer Envoy's keepalive pings for a frozen one. */}}
        {{- mergeOverwrite (dict "sidecar.istio.io/inject" "false") (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      # A Service whose name starts with ssetap could otherwise set SSETAP_* variables.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.discoverySeconds .Values.drainSeconds 15 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {{- include "ssetap.selector" . | nindent 12 }}
      {{- range $key, $value := set (pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity") "volumes" $volumes }}
      {{- with $value }}
      {{ $key }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      containers:
      - name: ssetap
        image: '{{ required $noImage .Values.image.repository }}:{{ required $noImage .Values.image.tag | toJson | trimAll "\"" }}'
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        args:
        - serve
        - --listen=:9702
        - --metrics-listen=:9703
        - --drain-timeout={{ .Values.drainSeconds }}s
        {{- if .Values.tls.secretName }}
        - --tls-cert=/etc/ssetap/tls.crt
        - --tls-key=/etc/ssetap/tls.key
        {{- end }}
        {{- if .Values.tls.requireClientCertificate }}
        - --tls-client-ca=/etc/ssetap/ca.crt
        {{- end }}
        {{- with .Values.args }}{{ toYaml . | nindent 8 }}{{ end }}
        ports:
        - {name: grpc, containerPort: 9702}
        - {name: metrics, containerPort: 9703}
        # Takes a frozen tap out of the Service before Envoy's health check gives up on the whole address.
        readinessProbe:
          httpGet: {path: /-/ready, port: metrics}
          periodSeconds: 2
          failureThreshold: 2
        livenessProbe:
          httpGet: {path: /-/healthy, port: metrics}
          timeoutSeconds: 5
        {{- if .Values.discoverySeconds }}
        lifecycle:
          preStop:
            sleep: {seconds: {{ .Values.discoverySeconds }}}
        {{- end }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        {{- range $key, $value := set (pick .Values "env" "resources") "volumeMounts" $mounts }}
        {{- with $value }}
        {{ $key }}: {{- toYaml . | nindent 10 }}
        {{- end }}
        {{- end }}
