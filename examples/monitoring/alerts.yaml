# Prometheus rules for ssetap. docs/alerts.md says what to do about each alert.
groups:
- name: ssetap-requests
  rules:
  # Health checks, and requests that the operator excluded, are other traffic and dilute no share.
  - record: state:ssetap_requests_ended:increase5m
    expr: sum by (job, route, request_model, upstream, state) (increase(ssetap_requests_ended_total{traffic="model"}[5m]))
  # A share of trouble is over the rated requests. Rejected and unknown ones are neither failures nor successes.
  - record: model:ssetap_trouble:increase5m
    expr: sum without (upstream, state) (state:ssetap_requests_ended:increase5m{state=~"failed|damaged|gave_up|slow"})
  # What Envoy refuses before the body has no model, and no successes beside it. Its share is of the whole route.
  - record: model:ssetap_rated:increase5m
    expr: |
      sum without (upstream, state) (state:ssetap_requests_ended:increase5m{state!~"rejected|unknown", request_model!=""})
      or sum without (upstream, state, request_model) (state:ssetap_requests_ended:increase5m{state!~"rejected|unknown"})
  - record: model:ssetap_trouble:ratio5m
    expr: model:ssetap_trouble:increase5m / (model:ssetap_rated:increase5m > 0)
  # This one exists only from ten cases on, so that a few requests on a quiet route start nothing.
  # A step of one minute sees each case five times.
  - record: model:ssetap_trouble:ratio1h
    expr: |
      sum_over_time(model:ssetap_trouble:increase5m[1h]) / sum_over_time(model:ssetap_rated:increase5m[1h])
      and sum_over_time(model:ssetap_trouble:increase5m[1h:1m]) / 5 >= 10

  # The hour finds trouble that is mild or on a quiet route. It stops counting once the latest requests go well.
  - alert: SsetapModelInTrouble
    expr: |
      model:ssetap_trouble:ratio5m > 0.1 and model:ssetap_trouble:increase5m >= 5
      or model:ssetap_trouble:ratio1h > 0.05 and last_over_time(model:ssetap_trouble:ratio5m[15m]) > 0.05
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: '{{ or $labels.request_model "A model" }}{{ with $labels.route }} on route "{{ . }}"{{ end }}: {{ $value | humanizePercentage }} of requests are in trouble.'
  - alert: SsetapObjectiveSlipping
    expr: model:ssetap_trouble:ratio1h > 0.01 and avg_over_time(model:ssetap_trouble:ratio5m[15m]) > 0.01
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: '{{ or $labels.request_model "A model" }}{{ with $labels.route }} on route "{{ . }}"{{ end }}: {{ $value | humanizePercentage }} of requests were in trouble over an hour.'
  # A request that never ends is in no share. The route is left out, since a router may change it before the end.
  # An upload has no model until its end, so any model's completions answer for the requests that have none.
  - alert: SsetapRequestsHanging
    expr: |
      sum by (job, request_model) ({__name__=~"ssetap_requests_waiting|ssetap_streams_stalled", traffic="model"}) >= 5
      unless sum by (job, request_model) (state:ssetap_requests_ended:increase5m{state=~"ok|slow"}) > 0
      unless sum by (job) (state:ssetap_requests_ended:increase5m{state=~"ok|slow"}) > 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: '{{ or $labels.request_model "A model" }} has {{ $value }} requests waiting or stalled, and completes none.'
  # An expired key or a model that is gone looks like a mistake by most clients at once.
  - alert: SsetapRequestsRejected
    expr: |
      (sum by (job, route) (state:ssetap_requests_ended:increase5m{state="rejected"}) >= 5)
      / sum by (job, route) (state:ssetap_requests_ended:increase5m) > 0.5
      and sum by (job, route) (max_over_time(model:ssetap_rated:increase5m[6h])) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: '{{ with $labels.route }}Route "{{ . }}"{{ else }}A route{{ end }}, which served models, rejects {{ $value | humanizePercentage }} of requests.'
  - alert: SsetapStatesUnknown
    expr: |
      (sum by (job, route) (state:ssetap_requests_ended:increase5m{state="unknown"}) >= 3)
      / sum by (job, route) (state:ssetap_requests_ended:increase5m{state!="rejected"}) > 0.01
    for: 2m
    labels: {severity: warning}
    annotations:
      summary: '{{ with $labels.route }}Route "{{ . }}"{{ else }}A route{{ end }}: ssetap cannot tell how {{ $value | humanizePercentage }} of requests went.'

- name: ssetap-replicas
  rules:
  - record: upstream:ssetap_attempts:increase5m
    expr: sum by (job, route, upstream) (increase(ssetap_attempts_total{traffic="model", upstream!=""}[5m]))
  # An attempt failed if Envoy tried again, or if its request did. The two have different labels, so `or` keeps both.
  - record: upstream:ssetap_failed_attempts:increase5m
    expr: |
      sum by (job, route, upstream) (
        increase(ssetap_failed_attempts_total{traffic="model"}[5m])
        or increase(ssetap_requests_ended_total{traffic="model", state=~"failed|damaged"}[5m]))
  - alert: SsetapReplicaFailing
    expr: (upstream:ssetap_failed_attempts:increase5m >= 5) / upstream:ssetap_attempts:increase5m > 0.2
    for: 2m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.upstream }}{{ with $labels.route }} on route "{{ . }}"{{ end }}: {{ $value | humanizePercentage }} of attempts fail.'
  # A request that another replica kept waiting ends late on a sound one, so this is silent while retries explain it.
  - alert: SsetapReplicaSlow
    expr: |
      (sum by (job, route, upstream) (state:ssetap_requests_ended:increase5m{upstream!="", state=~"gave_up|slow"}) >= 5)
      / sum by (job, route, upstream) (state:ssetap_requests_ended:increase5m{state!~"rejected|unknown"}) > 0.2
      unless on (job, route) sum by (job, route) (increase(ssetap_failed_attempts_total{traffic="model"}[5m]))
      > 0.5 * sum by (job, route) (state:ssetap_requests_ended:increase5m{state=~"gave_up|slow"})
    for: 2m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.upstream }}{{ with $labels.route }} on route "{{ . }}"{{ end }}: {{ $value | humanizePercentage }} of requests are slow or given up.'

# Whether the figures above can be trusted.
- name: ssetap-tap
  rules:
  - alert: SsetapAbsent
    expr: absent(ssetap_build_info)
    for: 5m
    labels: {severity: warning}
    annotations: {summary: Prometheus scrapes no ssetap.}
  # This counter is Envoy's: the tap cannot count what never reached it.
  - alert: SsetapTrafficUnobserved
    expr: sum by (job, instance) (rate(envoy_http_ext_proc_ssetap_failure_mode_allowed[5m])) > 0
    for: 10m
    labels: {severity: warning}
    annotations: {summary: 'Envoy {{ $labels.instance }} cannot reach ssetap for {{ $value | humanize }} requests a second.'}
  - alert: SsetapPausing
    expr: sum by (job, instance) (rate(ssetap_paused_seconds_total[5m])) > 0.01
    for: 10m
    labels: {severity: warning}
    annotations: {summary: 'ssetap {{ $labels.instance }} is paused {{ $value | humanizePercentage }} of the time.'}
  - alert: SsetapAtLimit
    expr: sum by (job, instance, limit) (rate(ssetap_limit_hits_total[5m])) > 0
    for: 10m
    labels: {severity: warning}
    annotations: {summary: 'ssetap {{ $labels.instance }} keeps reaching its {{ $labels.limit }} limit.'}
