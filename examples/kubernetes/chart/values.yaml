# No image is published: build the Dockerfile and push it to a registry of yours.
image:
  repository: ""
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Ignored with autoscaling.
replicas: 2
# A new replica gets only new connections, so this helps where the number of Envoys grows with the load too.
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
volumes: []
volumeMounts: []

# The chart refuses a CPU limit: a throttled tap reports wrong times.
resources:
  requests: {cpu: 500m, memory: 256Mi}
  # The tap's default bounds fit this, and it takes Go's memory limit from it.
  # Raise it together with --max-held-bytes and --max-streams.
  limits: {memory: 600Mi}

# Envoy sends the tap prompts. This says who may connect to it, where the cluster enforces network policies.
networkPolicy:
  enabled: true
  # In a NetworkPolicy's form. By default the tap's own namespace, and Envoy Gateway's proxies.
  from:
  - podSelector: {}
  - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: envoy-gateway-system}}
    podSelector: {matchLabels: {app.kubernetes.io/name: envoy}}
tls:
  # A Secret with tls.crt and tls.key, for the Service's full name. Setting it encrypts the hop from Envoy.
  secretName: ""
  # Whether Envoy must show a certificate that the Secret's ca.crt signed.
  requireClientCertificate: false

# A replica that is being replaced goes on getting new connections until every node has taken it out of the Service.
discoverySeconds: 5
# After that, it sends Envoy to the other replicas, and watches its open requests for up to this long.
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
