# Prometheus rules for ssetap. docs/alerts.md says what to do about each alert.
groups:
# Each quantile reads the native histogram if Prometheus stores it, and the classic buckets if not.
- name: ssetap-quantiles
  rules:
  # Feeds in the generic and jsonrpc dialects may be idle by design, so these two leave them out.
  # They leave out semantic-router's cache hits too, which would hide a slow backend.
  - record: model:ssetap_first_output_seconds:p95_5m
    expr: |
      histogram_quantile(0.95, sum by (job, route, model) (rate(ssetap_first_output_seconds{dialect!~"generic|jsonrpc",response_path!="cache"}[5m])))
      or
      histogram_quantile(0.95, sum by (job, route, model, le) (rate(ssetap_first_output_seconds_bucket{dialect!~"generic|jsonrpc",response_path!="cache"}[5m])))
  - record: model:ssetap_inter_frame_max_seconds:p95_5m
    expr: |
      histogram_quantile(0.95, sum by (job, route, model) (rate(ssetap_inter_frame_max_seconds{dialect!~"generic|jsonrpc",response_path!="cache"}[5m])))
      or
      histogram_quantile(0.95, sum by (job, route, model, le) (rate(ssetap_inter_frame_max_seconds_bucket{dialect!~"generic|jsonrpc",response_path!="cache"}[5m])))
  - record: instance:ssetap_entry_delay_seconds:p95_5m
    expr: |
      histogram_quantile(0.95, sum by (job, instance) (rate(ssetap_entry_delay_seconds[5m])))
      or
      histogram_quantile(0.95, sum by (job, instance, le) (rate(ssetap_entry_delay_seconds_bucket[5m])))

# What people feel. Each share needs three cases too, so that one bad stream on a quiet route wakes nobody.
- name: ssetap-streams
  rules:
  - alert: SsetapSlowFirstOutput
    expr: model:ssetap_first_output_seconds:p95_5m > 5
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.model }} on route "{{ $labels.route }}": one stream in 20 waits {{ $value | humanizeDuration }} or more for its first output.'
  - alert: SsetapLongGaps
    expr: model:ssetap_inter_frame_max_seconds:p95_5m > 2.5
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.model }} on route "{{ $labels.route }}": one stream in 20 has a gap of {{ $value | humanizeDuration }} or more.'
  - alert: SsetapRequestsWaiting
    expr: sum by (job, route) (ssetap_requests_waiting) > 50
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: 'Route "{{ $labels.route }}": {{ $value }} requests are waiting for response headers.'
  - alert: SsetapStreamsStalling
    expr: |
      (sum by (job, route) (increase(ssetap_stalls_total[10m])) >= 3)
      / sum by (job, route) (increase(ssetap_requests_total[10m])) > 0.01
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: 'Route "{{ $labels.route }}": stalls amount to {{ $value | humanizePercentage }} of requests.'
  # An abort counts only if its cause is known and is not the client.
  - alert: SsetapStreamsFailing
    expr: |
      (sum by (job, route, model) (
        increase(ssetap_streams_total{outcome=~"error|truncated|not_sse"}[10m])
        or increase(ssetap_aborts_total{cause!~"client_left|unknown"}[10m])
      ) >= 3)
      / sum by (job, route, model) (increase(ssetap_streams_total[10m])) > 0.05
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: '{{ $labels.model }} on route "{{ $labels.route }}": {{ $value | humanizePercentage }} of streams fail after a 2xx status.'
  # Some of these are people who pressed stop, so the threshold is higher.
  - alert: SsetapUnexplainedAborts
    expr: |
      (sum by (job, route, model) (increase(ssetap_aborts_total{cause="unknown"}[10m])) >= 3)
      / sum by (job, route, model) (increase(ssetap_streams_total[10m])) > 0.2
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.model }} on route "{{ $labels.route }}": {{ $value | humanizePercentage }} of streams are cut for an unknown reason.'
  - alert: SsetapRequestsFailing
    expr: |
      (sum by (job, route) (increase(ssetap_skipped_total{reason=~"http_error|no_response"}[10m])) >= 3)
      / sum by (job, route) (increase(ssetap_requests_total[10m])) > 0.1
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: 'Route "{{ $labels.route }}": {{ $value | humanizePercentage }} of requests get an error status or no response.'
  - alert: SsetapMalformedFrames
    expr: |
      (sum by (job, route, model) (increase(ssetap_malformed_frames_total[10m])) >= 3)
      / sum by (job, route, model) (increase(ssetap_streams_total[10m])) > 0.01
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.model }} on route "{{ $labels.route }}": up to {{ $value | humanizePercentage }} of streams have a malformed frame.'

# Whether the figures above can be trusted.
- name: ssetap-tap
  rules:
  - alert: SsetapAbsent
    expr: absent(ssetap_build_info)
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: Prometheus scrapes no ssetap.
  # This counter is Envoy's: the tap cannot count what never reached it.
  - alert: SsetapTrafficUnobserved
    expr: sum by (job, instance) (rate(envoy_http_ext_proc_ssetap_failure_mode_allowed[5m])) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: 'Envoy {{ $labels.instance }} cannot reach ssetap for {{ $value | humanize }} requests a second.'
  - alert: SsetapDroppingStreams
    expr: |
      (sum by (job, instance, reason) (increase(ssetap_skipped_total{reason=~"capacity|disconnected|internal|unsupported_.*"}[10m])) >= 3)
      / ignoring (reason) group_left sum by (job, instance) (increase(ssetap_requests_total[10m])) > 0.01
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: 'ssetap {{ $labels.instance }} skips {{ $value | humanizePercentage }} of requests as {{ $labels.reason }}.'
  - alert: SsetapLagging
    expr: instance:ssetap_entry_delay_seconds:p95_5m > 0.05
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: 'ssetap {{ $labels.instance }} sees one request in 20 {{ $value | humanizeDuration }} or more after Envoy does.'
  - alert: SsetapPausing
    expr: sum by (job, instance) (rate(ssetap_paused_seconds_total[5m])) > 0.01
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: 'ssetap {{ $labels.instance }} is paused {{ $value | humanizePercentage }} of the time. Does it have a CPU limit?'
  - alert: SsetapAtLimit
    expr: sum by (job, instance, limit) (rate(ssetap_limit_hits_total[5m])) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: 'ssetap {{ $labels.instance }} keeps reaching its {{ $labels.limit }} limit.'
