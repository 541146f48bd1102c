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
# The dashboard's objective panels stay empty until you set some, as with --slo=first_output=2s and --slo=gap=1s.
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
  # The tap's default bounds fit this, and it takes Go's memory limit from it.
  # Raise it together with --max-held-bytes and --max-streams.
  limits: {memory: 600Mi}

# A replica that is being replaced goes on getting requests until Envoy learns that it has left the Service.
# Cluster DNS caches for 30 s by default and Envoy resolves every 5 s. Where Envoy gets endpoints from EDS, 5 is enough.
discoverySeconds: 35
# After that, it watches its open streams for this long. With 0 it stops at once.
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
