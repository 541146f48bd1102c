# Prometheus rules for ssetap. docs/alerts.md says what to do about each alert.
# In each `sum(a or b)` the two sides have different labels, so it adds them, and works if one is absent.
groups:
# Each quantile reads the native histogram if Prometheus stores it, and the classic buckets if not.
- name: ssetap-quantiles
  rules:
  # Feeds in the generic and jsonrpc dialects may be idle by design, so these two leave them out.
  # They leave out the replies that semantic-router makes itself too, which would hide a slow backend.
  - record: model:ssetap_first_output_seconds:p95_5m
    expr: |
      histogram_quantile(0.95, sum by (job, route, model) (
        rate(ssetap_first_output_seconds{dialect!~"generic|jsonrpc",response_path!~"cache|fast_response|looper"}[5m])))
      or
      histogram_quantile(0.95, sum by (job, route, model, le) (
        rate(ssetap_first_output_seconds_bucket{dialect!~"generic|jsonrpc",response_path!~"cache|fast_response|looper"}[5m])))
  - record: model:ssetap_inter_frame_max_seconds:p95_5m
    expr: |
      histogram_quantile(0.95, sum by (job, route, model) (
        rate(ssetap_inter_frame_max_seconds{dialect!~"generic|jsonrpc",response_path!~"cache|fast_response|looper"}[5m])))
      or
      histogram_quantile(0.95, sum by (job, route, model, le) (
        rate(ssetap_inter_frame_max_seconds_bucket{dialect!~"generic|jsonrpc",response_path!~"cache|fast_response|looper"}[5m])))
  - record: route:ssetap_gateway_delay_seconds:p95_5m
    expr: |
      histogram_quantile(0.95, sum by (job, route) (rate(ssetap_gateway_delay_seconds[5m])))
      or
      histogram_quantile(0.95, sum by (job, route, le) (rate(ssetap_gateway_delay_seconds_bucket[5m])))
  - record: instance:ssetap_entry_delay_seconds:p95_5m
    expr: |
      histogram_quantile(0.95, sum by (job, instance) (rate(ssetap_entry_delay_seconds[5m])))
      or
      histogram_quantile(0.95, sum by (job, instance, le) (rate(ssetap_entry_delay_seconds_bucket[5m])))

# These need `ssetap serve --slo`.
- name: ssetap-objective
  rules:
  # The share of requests that may miss the objective. Set yours here: 0.01 is a target of 99%.
  - record: ssetap:error_budget:ratio
    expr: vector(0.01)

  # A tap that never learns why a request was cut judges it failed, though its client may only have pressed stop.
  # Among several taps another one logs the cause, so these three rules take such requests out again.
  - record: phase:ssetap_slo_excusable:increase5m
    expr: |
      sum by (job, route, phase) (
        increase(ssetap_slo_unexplained_total[5m])
        or -increase(ssetap_logged_causes_total{cause!="client_left"}[5m])
      ) > 0
  - record: route:ssetap_logged_causes:sum
    expr: sum by (job, route) (ssetap_logged_causes_total) > 0
  # On a route that has the access log, a cut stream is a miss only if the log blames something else than its client.
  # One tap gets a worker's whole log, so asking for a client_left each time would page whenever that tap is new or
  # is not scraped. A cut before the headers does need one, since it may be an error that Envoy did not show the tap.
  # The log's window is longer, because an observing Envoy logs an abort 5 s before it tells the tap of it.
  - record: phase:ssetap_slo_excused:increase5m
    expr: |
      phase:ssetap_slo_excusable:increase5m{phase="stream"}
      and on (job, route) last_over_time(route:ssetap_logged_causes:sum[1h])
      or
      phase:ssetap_slo_excusable:increase5m * clamp_max(
        sum by (job, route, phase) (increase(ssetap_logged_causes_total{cause="client_left"}[6m]))
        / phase:ssetap_slo_excusable:increase5m,
      1)
  - record: route:ssetap_slo_judged:increase5m
    expr: |
      clamp_min(sum by (job, route) (
        increase(ssetap_slo_requests_total[5m]) or -phase:ssetap_slo_excused:increase5m
      ), 0)
  - record: route:ssetap_slo_missed:increase5m
    expr: |
      clamp_min(sum by (job, route) (
        increase(ssetap_slo_requests_total{result!="met"}[5m]) or -phase:ssetap_slo_excused:increase5m
      ), 0)

  # At a burn rate of 1 the budget lasts exactly its period. The longer windows add up the short one, which costs
  # Prometheus two series for each route and not every tap's counters.
  - record: route:ssetap_slo_burn_rate:5m
    expr: |
      route:ssetap_slo_missed:increase5m
      / (route:ssetap_slo_judged:increase5m > 0)
      / scalar(ssetap:error_budget:ratio)
  - record: route:ssetap_slo_burn_rate:30m
    expr: |
      sum_over_time(route:ssetap_slo_missed:increase5m[30m])
      / (sum_over_time(route:ssetap_slo_judged:increase5m[30m]) > 0)
      / scalar(ssetap:error_budget:ratio)
  - record: route:ssetap_slo_burn_rate:1h
    expr: |
      sum_over_time(route:ssetap_slo_missed:increase5m[1h])
      / (sum_over_time(route:ssetap_slo_judged:increase5m[1h]) > 0)
      / scalar(ssetap:error_budget:ratio)
  - record: route:ssetap_slo_burn_rate:6h
    expr: |
      sum_over_time(route:ssetap_slo_missed:increase5m[6h])
      / (sum_over_time(route:ssetap_slo_judged:increase5m[6h]) > 0)
      / scalar(ssetap:error_budget:ratio)
  - record: route:ssetap_slo_burn_rate:3d
    expr: |
      sum_over_time(route:ssetap_slo_missed:increase5m[3d])
      / (sum_over_time(route:ssetap_slo_judged:increase5m[3d]) > 0)
      / scalar(ssetap:error_budget:ratio)

  # In a period of 30 days, 14.4 for an hour spends 2% of the budget, 6 for six hours 5%, and 1 for three days 10%.
  # The short window ends an alert soon after the trouble. The least number of misses spares a quiet route, where
  # one miss is a large share. A step of 1m samples each miss five times, so that sum takes five minutes to catch up.
  - alert: SsetapObjectiveBurning
    expr: |
      (
        route:ssetap_slo_burn_rate:1h > 14.4
        and route:ssetap_slo_burn_rate:5m > 14.4
        and (
          sum_over_time(route:ssetap_slo_missed:increase5m[1h:1m]) / 5 >= 10
          or route:ssetap_slo_missed:increase5m >= 10
        )
      ) or (
        route:ssetap_slo_burn_rate:6h > 6
        and route:ssetap_slo_burn_rate:30m > 6
        and sum_over_time(route:ssetap_slo_missed:increase5m[6h:1m]) / 5 >= 10
      )
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: 'Route "{{ $labels.route }}" spends its error budget {{ $value | printf "%.0f" }} times too fast.'
  - alert: SsetapObjectiveSlipping
    expr: |
      route:ssetap_slo_burn_rate:3d > 1
      and route:ssetap_slo_burn_rate:6h > 1
      and sum_over_time(route:ssetap_slo_missed:increase5m[3d:1m]) / 5 >= 30
    for: 1h
    labels: {severity: warning}
    annotations:
      summary: 'Route "{{ $labels.route }}" has spent its error budget {{ $value | printf "%.1f" }} times too fast over three days.'

# What people feel. Each share needs three cases too, so that one bad stream on a quiet route wakes nobody.
- name: ssetap-speed
  rules:
  - alert: SsetapSlowFirstOutput
    expr: model:ssetap_first_output_seconds:p95_5m > 5
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.model }} on route "{{ $labels.route }}": one stream in 20 waits {{ $value | humanizeDuration }} or more for its first output.'
  # A client that leaves before any output gives no first-output sample, so the alert above cannot see it.
  - alert: SsetapClientsGivingUp
    expr: |
      ((
        histogram_count(sum by (job, route) (increase(ssetap_abandoned_wait_seconds[10m])))
        * histogram_fraction(2.5, +Inf, sum by (job, route) (increase(ssetap_abandoned_wait_seconds[10m])))
        or
        sum by (job, route) (increase(ssetap_abandoned_wait_seconds_bucket{le="+Inf"}[10m]))
        - sum by (job, route) (increase(ssetap_abandoned_wait_seconds_bucket{le="2.5"}[10m]))
      ) >= 3)
      / sum by (job, route) (increase(ssetap_requests_total[10m])) > 0.05
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: 'Route "{{ $labels.route }}": {{ $value | humanizePercentage }} of clients wait over 2.5s and leave with no output.'
  - alert: SsetapLongGaps
    expr: model:ssetap_inter_frame_max_seconds:p95_5m > 2.5
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.model }} on route "{{ $labels.route }}": one stream in 20 has a gap of {{ $value | humanizeDuration }} or more.'
      description: A client that reads slowly looks like a stalled replica. Suspect clients if every replica shows it.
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
      description: A client that reads slowly looks like a stalled replica. Suspect clients if every replica shows it.
  # A router's own reply comes in one piece by design, and so may a feed's backlog.
  - alert: SsetapBursts
    expr: |
      (sum by (job, route, model) (
        increase(ssetap_bursts_total{dialect!~"generic|jsonrpc",response_path!~"cache|fast_response|looper"}[10m])) >= 3)
      / sum by (job, route, model) (
        increase(ssetap_streams_total{dialect!~"generic|jsonrpc",response_path!~"cache|fast_response|looper"}[10m]))
      > 0.1
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.model }} on route "{{ $labels.route }}": {{ $value | humanizePercentage }} of streams arrive all at once, so something buffers them.'

- name: ssetap-streams
  rules:
  # Among several taps, the one that holds a stream counts its abort as unknown, and another logs the cause.
  - record: model_upstream:ssetap_unknown_aborts:increase10m
    expr: sum by (job, route, model, upstream) (increase(ssetap_aborts_total{cause="unknown"}[10m])) > 0
  # The log names the replica but not the model. A replica's logged failures go to the models that are known to be cut
  # there, or, if none is, to those with unknown aborts.
  - record: model_upstream:ssetap_abort_blame:weight
    expr: |
      sum by (job, route, model, upstream) (
        increase(ssetap_aborts_total{cause!~"client_left|unknown"}[10m])
        or model_upstream:ssetap_unknown_aborts:increase10m / 1000
      ) and model_upstream:ssetap_unknown_aborts:increase10m
  # The log also has streams that were cut after their last event, so it explains no more than the unknown aborts.
  - record: model_upstream:ssetap_logged_failures:increase10m
    expr: |
      model_upstream:ssetap_unknown_aborts:increase10m * clamp_max(
        model_upstream:ssetap_abort_blame:weight
        / ignoring (model) group_left sum by (job, route, upstream) (model_upstream:ssetap_abort_blame:weight)
        * ignoring (model) group_left sum by (job, route, upstream) (
          increase(ssetap_logged_causes_total{phase="stream",cause!="client_left"}[10m]))
        / model_upstream:ssetap_unknown_aborts:increase10m,
      1)
  # An abort counts only if its cause is known and is not the client.
  - record: model_upstream:ssetap_failed_streams:increase10m
    expr: |
      sum by (job, route, model, upstream) (
        increase(ssetap_streams_total{outcome=~"error|truncated|not_sse"}[10m])
        or increase(ssetap_aborts_total{cause!~"client_left|unknown"}[10m])
        or model_upstream:ssetap_logged_failures:increase10m
      )
  - alert: SsetapStreamsFailing
    expr: |
      (sum by (job, route, model) (model_upstream:ssetap_failed_streams:increase10m) >= 3)
      / sum by (job, route, model) (increase(ssetap_streams_total[10m])) > 0.05
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: '{{ $labels.model }} on route "{{ $labels.route }}": {{ $value | humanizePercentage }} of streams fail after a 2xx status.'
  # These are the aborts that no tap's log explains. Some are people who pressed stop, so the threshold is higher.
  - alert: SsetapUnexplainedAborts
    expr: |
      (sum by (job, route, model) (
        model_upstream:ssetap_unknown_aborts:increase10m * ignoring (model) group_left clamp_min(
          sum by (job, route, upstream) (
            model_upstream:ssetap_unknown_aborts:increase10m
            or -increase(ssetap_logged_causes_total{phase="stream"}[10m])
          ) / sum by (job, route, upstream) (model_upstream:ssetap_unknown_aborts:increase10m),
        0)
      ) >= 3)
      / sum by (job, route, model) (increase(ssetap_streams_total[10m])) > 0.2
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.model }} on route "{{ $labels.route }}": {{ $value | humanizePercentage }} of streams are cut for an unknown reason.'

  # Any other 4xx, such as a 404, is the client's mistake.
  - record: upstream:ssetap_failed_responses:increase10m
    expr: |
      sum by (job, route, upstream) (
        increase(ssetap_http_errors_total{code=~"5..|408|429|other"}[10m])
        or increase(ssetap_skipped_total{reason="no_response"}[10m])
      )
  # Many servers hold their headers through prefill, so a client that presses stop at once gets no response either.
  # A quick end alone does not prove that: Envoy 1.36 does not show the tap its own 503.
  - record: route:ssetap_quick_no_responses:increase10m
    expr: |
      histogram_count(sum by (job, route) (increase(ssetap_failed_wait_seconds{reason="no_response"}[10m])))
      * histogram_fraction(-Inf, 2.5, sum by (job, route) (increase(ssetap_failed_wait_seconds{reason="no_response"}[10m])))
      > 0
      or
      sum by (job, route) (increase(ssetap_failed_wait_seconds_bucket{reason="no_response",le="2.5"}[10m])) > 0
  - record: route:ssetap_left_early:increase10m
    expr: |
      route:ssetap_quick_no_responses:increase10m * clamp_max(
        sum by (job, route) (
          increase(ssetap_no_responses_total{cause="client_left"}[10m])
          or increase(ssetap_logged_causes_total{cause="client_left",phase="waiting"}[10m])
        ) / route:ssetap_quick_no_responses:increase10m,
      1)
  # The label "term" only keeps `or` from dropping the right side where the left has no upstream.
  - alert: SsetapRequestsFailing
    expr: |
      (sum by (job, route) (
        upstream:ssetap_failed_responses:increase10m
        or label_replace(-route:ssetap_left_early:increase10m, "term", "left_early", "", "")
      ) >= 3)
      / sum by (job, route) (increase(ssetap_requests_total[10m])) > 0.1
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: 'Route "{{ $labels.route }}": {{ $value | humanizePercentage }} of requests get a 5xx, a 408, a 429 or no response.'
  # An expired key or a model that is gone looks like a mistake by most clients at once.
  - alert: SsetapRequestsRejected
    expr: |
      (sum by (job, route) (increase(ssetap_http_errors_total{code=~"4..",code!~"408|429"}[10m])) >= 3)
      / sum by (job, route) (increase(ssetap_requests_total[10m])) > 0.5
      and sum by (job, route) (increase(ssetap_streams_total[6h])) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: 'Route "{{ $labels.route }}", which served streams, rejects {{ $value | humanizePercentage }} of requests with a 4xx.'

  # These need --label upstream=attribute:upstream.address. A request that gets no headers has a replica only in the
  # access log, so it is counted from there if another tap held it.
  - record: upstream:ssetap_failures:increase10m
    expr: |
      sum by (job, route, upstream) (
        upstream:ssetap_failed_responses:increase10m{upstream!=""}
        or model_upstream:ssetap_failed_streams:increase10m{upstream!=""}
        or increase(ssetap_logged_causes_total{upstream!="",phase="waiting"}[10m])
      )
  - record: upstream:ssetap_failures:ratio10m
    expr: |
      upstream:ssetap_failures:increase10m / (sum by (job, route, upstream) (
        increase(ssetap_streams_total[10m])
        or increase(ssetap_skipped_total[10m])
        or increase(ssetap_logged_causes_total{phase="waiting"}[10m])
      ) > 0)
  - alert: SsetapReplicaFailing
    expr: upstream:ssetap_failures:ratio10m > 0.2 and upstream:ssetap_failures:increase10m >= 3
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.upstream }} on route "{{ $labels.route }}": {{ $value | humanizePercentage }} of requests fail or get no response.'

  - alert: SsetapMalformedFrames
    expr: |
      (sum by (job, route, model) (increase(ssetap_malformed_frames_total[10m])) >= 3)
      / sum by (job, route, model) (increase(ssetap_streams_total[10m])) > 0.01
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.model }} on route "{{ $labels.route }}": up to {{ $value | humanizePercentage }} of streams have a malformed frame.'
  - alert: SsetapDefects
    expr: |
      (sum by (job, route, model, kind) (increase(ssetap_defects_total[10m])) >= 3)
      / ignoring (kind) group_left sum by (job, route, model) (increase(ssetap_streams_total[10m])) > 0.01
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.model }} on route "{{ $labels.route }}": {{ $value | humanizePercentage }} of streams have the defect {{ $labels.kind }}.'

# These need a second filter, on the backend's side of the gateway.
- name: ssetap-gateway
  rules:
  # A gateway may report a fault in another way than the backend did, so damage and failures are added up.
  - record: route:ssetap_client_faults:increase10m
    expr: |
      sum by (job, route) (
        increase(ssetap_damaged_streams_total{response_path!~"cache|fast_response|looper"}[10m])
        or increase(ssetap_streams_total{response_path!~"cache|fast_response|looper",outcome=~"error|truncated|not_sse"}[10m])
      )
  - record: route:ssetap_backend_faults:increase10m
    expr: |
      sum by (job, route) (
        increase(ssetap_backend_damaged_streams_total[10m])
        or increase(ssetap_backend_streams_total{outcome=~"error|truncated|not_sse"}[10m])
      )
  # Shares are compared and not counts, since the second filter may be on only some of the Envoys.
  - record: route:ssetap_gateway_added_faults:ratio10m
    expr: |
      route:ssetap_client_faults:increase10m
      / (sum by (job, route) (increase(ssetap_streams_total{response_path!~"cache|fast_response|looper"}[10m])) > 0)
      - route:ssetap_backend_faults:increase10m
      / (sum by (job, route) (increase(ssetap_backend_streams_total[10m])) > 0)
  - alert: SsetapGatewayMakesFaults
    expr: |
      route:ssetap_gateway_added_faults:ratio10m > 0.01
      and route:ssetap_client_faults:increase10m - route:ssetap_backend_faults:increase10m >= 3
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: 'Route "{{ $labels.route }}": the gateway damages up to {{ $value | humanizePercentage }} of streams that were sound at the backend.'
  - alert: SsetapGatewayHidesFaults
    expr: |
      -route:ssetap_gateway_added_faults:ratio10m > 0.01
      and route:ssetap_backend_faults:increase10m - route:ssetap_client_faults:increase10m >= 3
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: 'Route "{{ $labels.route }}": up to {{ $value | humanizePercentage }} of streams have a fault at the backend that the gateway hides.'
  - alert: SsetapGatewaySlow
    expr: route:ssetap_gateway_delay_seconds:p95_5m > 0.5
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: 'Route "{{ $labels.route }}": the gateway holds one request in 20 for {{ $value | humanizeDuration }} or more.'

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
      description: Check Envoy's CPU as well as the tap's. A starved Envoy misses its own keepalive and drops a healthy tap.
  - alert: SsetapDroppingStreams
    expr: |
      (sum by (job, instance, reason) (increase(ssetap_skipped_total{reason=~"capacity|disconnected|internal|unsupported_.*"}[10m])) >= 3)
      / ignoring (reason) group_left sum by (job, instance) (increase(ssetap_requests_total[10m])) > 0.01
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: 'ssetap {{ $labels.instance }} skips {{ $value | humanizePercentage }} of requests as {{ $labels.reason }}.'
      description: The reason "disconnected" can be Envoy's doing, since a starved Envoy drops a healthy tap.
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
