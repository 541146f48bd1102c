# Scrapes every pod in its namespace that has the sidecar. Add the labels by which your Prometheus selects.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: ssetap-sidecar
spec:
  selector: {}
  podMetricsEndpoints:
  - {port: ssetap-metrics, interval: 15s}
