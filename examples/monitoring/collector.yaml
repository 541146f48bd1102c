# An OpenTelemetry Collector that passes ssetap's metrics to Prometheus 3.
#
#   prometheus --web.enable-otlp-receiver --enable-feature=created-timestamp-zero-ingestion
#   otelcol --config collector.yaml
#   OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318 OTEL_METRIC_EXPORT_INTERVAL=15000 OTEL_TRACES_EXPORTER=none ssetap serve
#
# Do not scrape that tap as well, or every request counts twice.
receivers:
  otlp:
    protocols:
      http:
        endpoint: ${env:OTLP_LISTEN:-127.0.0.1:4318}
exporters:
  otlp_http:
    endpoint: ${env:PROMETHEUS_URL:-http://127.0.0.1:9090}/api/v1/otlp
    # One sender keeps the samples in order. Prometheus refuses one that is older than the latest of its series.
    sending_queue: {num_consumers: 1}
service:
  pipelines:
    metrics: {receivers: [otlp], exporters: [otlp_http]}
