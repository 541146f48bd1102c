# No image is published: build the Dockerfile and push it to a registry of yours.
image:
  repository: ""
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Ignored with autoscaling.
replicas: 2
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 10
  # Of the CPU request. A busy tap stamps frames late, so leave it room.
  targetCPUUtilization: 60

# More flags for `ssetap serve`, such as --records=-.
args:
- --label=upstream=attribute:upstream.address
# In Kubernetes' form. The OTEL_* variables go here.
env: []
# For TLS certificates.
volumes: []
volumeMounts: []

# The chart refuses a CPU limit: a throttled tap reports wrong times.
resources:
  requests: {cpu: 500m, memory: 256Mi}
  # Raise this together with --max-held-bytes and --max-streams.
  limits: {memory: 768Mi}

# A replica that is being replaced gets no new requests, and watches its open streams for this long.
drainSeconds: 30

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}

# These two need the Prometheus Operator. Give them the labels by which your Prometheus selects.
podMonitor:
  enabled: false
  interval: 15s
  labels: {}
rules:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}
