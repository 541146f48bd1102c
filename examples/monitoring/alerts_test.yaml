# promtool test rules alerts_test.yaml
# Most cases have series that must fire beside series that must not. A step is one minute.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
- name: each kind of trouble pages for its own model, however small that model is
  interval: 1m
  input_series:
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="large",state="ok"}', values: 0+240x10}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="small",state="failed"}', values: 0+10x10}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="hangs",state="gave_up"}', values: 0+10x10}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="garbles",state="damaged"}', values: 0+3x10}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="garbles",state="ok"}', values: 0+7x10}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="crawls",state="slow"}', values: 0+5x10}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="crawls",state="left"}', values: 0+5x10}
  - {series: 'ssetap_requests_ended_total{route="inline",traffic="model",state="failed"}', values: 0+10x10}
  alert_rule_test:
  - {alertname: SsetapModelInTrouble, eval_time: 2m}
  - alertname: SsetapModelInTrouble
    eval_time: 4m
    exp_alerts:
    - exp_labels: {severity: critical, route: llm, request_model: small}
      exp_annotations: {summary: 'small on route "llm": 100% of requests are in trouble.'}
    - exp_labels: {severity: critical, route: llm, request_model: hangs}
      exp_annotations: {summary: 'hangs on route "llm": 100% of requests are in trouble.'}
    - exp_labels: {severity: critical, route: llm, request_model: garbles}
      exp_annotations: {summary: 'garbles on route "llm": 30% of requests are in trouble.'}
    - exp_labels: {severity: critical, route: llm, request_model: crawls}
      exp_annotations: {summary: 'crawls on route "llm": 50% of requests are in trouble.'}
    - exp_labels: {severity: critical, route: inline}
      exp_annotations: {summary: 'A model on route "inline": 100% of requests are in trouble.'}

- name: one failure in 300, Stop, mistakes, unknown states and health checks never page
  interval: 1m
  input_series:
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="sound",state="ok"}', values: 0+299x120}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="sound",state="failed"}', values: 0+1x120}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="stopped",state="ok"}', values: 0+20x120}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="stopped",state="left"}', values: 0+10x120}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="misused",state="rejected"}', values: 0+10x120}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="lost",state="unknown"}', values: 0+10x120}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="other",state="failed"}', values: 0+60x120}
  alert_rule_test:
  - {alertname: SsetapModelInTrouble, eval_time: 10m}
  - {alertname: SsetapModelInTrouble, eval_time: 120m}
  - {alertname: SsetapObjectiveSlipping, eval_time: 120m}

- name: requests with no model are a share of their whole route, which may have no name
  interval: 1m
  input_series:
  - {series: 'ssetap_requests_ended_total{route="limited",traffic="model",request_model="m",state="ok"}', values: 0+998x90}
  - {series: 'ssetap_requests_ended_total{route="limited",traffic="model",state="failed"}', values: 0+2x90}
  - {series: 'ssetap_requests_ended_total{traffic="model",request_model="m",state="ok"}', values: 0+70x90}
  - {series: 'ssetap_requests_ended_total{traffic="model",state="failed"}', values: 0+30x90}
  alert_rule_test:
  - alertname: SsetapModelInTrouble
    eval_time: 90m
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations: {summary: 'A model: 30% of requests are in trouble.'}

- name: health checks, mistakes and unknown states dilute no share
  interval: 1m
  input_series:
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",state="failed"}', values: 0+2x10}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",state="rejected"}', values: 0+100x10}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",state="unknown"}', values: 0+100x10}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="other",state="ok"}', values: 0+100x10}
  alert_rule_test:
  - alertname: SsetapModelInTrouble
    eval_time: 10m
    exp_alerts:
    - exp_labels: {severity: critical, route: llm}
      exp_annotations: {summary: 'A model on route "llm": 100% of requests are in trouble.'}

- name: ten sockets that close with 1011 in a turn page, and barge-ins and hang-ups do not
  interval: 1m
  input_series:
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="voice",state="failed",transport="websocket"}', values: _x10 0 10x20}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="barged-in",state="ok",transport="websocket"}', values: _x10 0 10x20}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="hung-up",state="left",transport="websocket"}', values: _x10 0 10x20}
  alert_rule_test:
  - alertname: SsetapModelInTrouble
    eval_time: 13m
    exp_alerts:
    - exp_labels: {severity: critical, route: llm, request_model: voice}
      exp_annotations: {summary: 'voice on route "llm": 100% of requests are in trouble.'}
  - {alertname: SsetapModelInTrouble, eval_time: 31m}

- name: old failures do not page when Prometheus first scrapes a tap, or does so again after a gap
  interval: 1m
  input_series:
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="retired",state="failed"}', values: _x10 500x9 stale _x9 500x10}
  alert_rule_test:
  - {alertname: SsetapModelInTrouble, eval_time: 13m}
  - {alertname: SsetapModelInTrouble, eval_time: 33m}

- name: a restart of the tap neither starts a page nor ends one
  interval: 1m
  input_series:
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="sound",state="ok"}', values: 5000+100x19 stale 50+100x10}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="sound",state="failed"}', values: 400x19 stale 0x10}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="down",state="failed"}', values: 0+10x19 stale 5+10x10}
  alert_rule_test:
  - alertname: SsetapModelInTrouble
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: critical, route: llm, request_model: down}
      exp_annotations: {summary: 'down on route "llm": 100% of requests are in trouble.'}
  - alertname: SsetapModelInTrouble
    eval_time: 22m
    exp_alerts:
    - exp_labels: {severity: critical, route: llm, request_model: down}
      exp_annotations: {summary: 'down on route "llm": 100% of requests are in trouble.'}
  - alertname: SsetapModelInTrouble
    eval_time: 25m
    exp_alerts:
    - exp_labels: {severity: critical, route: llm, request_model: down}
      exp_annotations: {summary: 'down on route "llm": 100% of requests are in trouble.'}

- name: an outage pages within minutes and stops soon after its end, but ten bad seconds do not page
  interval: 1m
  input_series:
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="outage",state="ok"}', values: 0+60x60 3600x29 3660+60x20}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="outage",state="failed"}', values: 0x60 60+60x29 1800x20}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="blip",state="ok"}', values: 0+60x110}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="blip",state="failed"}', values: 0x70 10x40}
  alert_rule_test:
  - {alertname: SsetapModelInTrouble, eval_time: 61m}
  - alertname: SsetapModelInTrouble
    eval_time: 75m
    exp_alerts:
    - exp_labels: {severity: critical, route: llm, request_model: outage}
      exp_annotations: {summary: 'outage on route "llm": 100% of requests are in trouble.'}
  - {alertname: SsetapModelInTrouble, eval_time: 96m}

- name: a quiet route does not page for a few failures, but does once it keeps failing
  interval: 1m
  input_series:
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="few",state="failed"}', values: 0x35 3x15}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="down",state="failed"}', values: 0 0 0 1 1 1 2 2 2 3 3 3 4 4 4 5 5 5 6 6 6 7 7 7 8 8 8 9 9 9 10 10 10 11 11 11 12 12 12 13 13 13 14 14 14 15 15 15 16 16 16}
  alert_rule_test:
  - {alertname: SsetapModelInTrouble, eval_time: 10m}
  - alertname: SsetapModelInTrouble
    eval_time: 45m
    exp_alerts:
    - exp_labels: {severity: critical, route: llm, request_model: down}
      exp_annotations: {summary: 'down on route "llm": 100% of requests are in trouble.'}

- name: mild trouble pages once it has lasted, and milder trouble warns
  interval: 1m
  input_series:
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="mild",state="ok"}', values: 0+93x120}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="mild",state="failed"}', values: 0+7x120}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="brief",state="ok"}', values: 0+93x120}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="brief",state="failed"}', values: 0x100 7+7x19}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="milder",state="ok"}', values: 0+98x120}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="milder",state="damaged"}', values: 0+2x120}
  alert_rule_test:
  - alertname: SsetapModelInTrouble
    eval_time: 120m
    exp_alerts:
    - exp_labels: {severity: critical, route: llm, request_model: mild}
      exp_annotations: {summary: 'mild on route "llm": 7% of requests are in trouble.'}
  - alertname: SsetapObjectiveSlipping
    eval_time: 60m
    exp_alerts:
    - exp_labels: {severity: warning, route: llm, request_model: mild}
      exp_annotations: {summary: 'mild on route "llm": 7% of requests were in trouble over an hour.'}
    - exp_labels: {severity: warning, route: llm, request_model: milder}
      exp_annotations: {summary: 'milder on route "llm": 2% of requests were in trouble over an hour.'}

- name: requests that never end warn, but not on a busy model, behind a router, as uploads or as long polls
  interval: 1m
  input_series:
  - {series: 'ssetap_requests_waiting{route="llm",traffic="model",request_model="frozen"}', values: 3x10}
  - {series: 'ssetap_streams_stalled{route="llm",traffic="model",request_model="frozen"}', values: 4x10}
  - {series: 'ssetap_requests_waiting{route="front",traffic="model",request_model="busy"}', values: 80x10}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="busy",state="ok"}', values: 0+100x10}
  - {series: 'ssetap_requests_waiting{route="llm",traffic="model"}', values: 9x10}
  - {series: 'ssetap_requests_waiting{route="llm",traffic="other"}', values: 80x10}
  alert_rule_test:
  - alertname: SsetapRequestsHanging
    eval_time: 10m
    exp_alerts:
    - exp_labels: {severity: warning, request_model: frozen}
      exp_annotations: {summary: 'frozen has 7 requests waiting or stalled, and completes none.'}

- name: a route that turns to rejecting warns, but not one that never served
  interval: 1m
  input_series:
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="m",state="ok"}', values: 0+10x10 100x20}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="m",state="rejected"}', values: 0x10 10+10x20}
  - {series: 'ssetap_requests_ended_total{route="scanned",traffic="model",state="rejected"}', values: 0+10x30}
  alert_rule_test:
  - alertname: SsetapRequestsRejected
    eval_time: 30m
    exp_alerts:
    - exp_labels: {severity: warning, route: llm}
      exp_annotations: {summary: 'Route "llm", which served models, rejects 100% of requests.'}

- name: unknown states warn above 1%, but not requests that the operator excluded
  interval: 1m
  input_series:
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="m",state="ok"}', values: 0+98x10}
  - {series: 'ssetap_requests_ended_total{route="llm",traffic="model",request_model="m",state="unknown"}', values: 0+2x10}
  - {series: 'ssetap_requests_ended_total{route="rare",traffic="model",request_model="m",state="ok"}', values: 0+199x10}
  - {series: 'ssetap_requests_ended_total{route="rare",traffic="model",request_model="m",state="unknown"}', values: 0+1x10}
  - {series: 'ssetap_requests_ended_total{route="rare",traffic="other",state="unknown"}', values: 0+100x10}
  alert_rule_test:
  - alertname: SsetapStatesUnknown
    eval_time: 10m
    exp_alerts:
    - exp_labels: {severity: warning, route: llm}
      exp_annotations: {summary: 'Route "llm": ssetap cannot tell how 2% of requests went.'}

- name: a replica is charged with its own attempts, whether or not retries hide them
  interval: 1m
  input_series:
  - {series: 'ssetap_attempts_total{route="hidden",traffic="model",upstream="sound"}', values: 0+100x10}
  - {series: 'ssetap_failed_attempts_total{route="hidden",traffic="model",upstream="sound"}', values: 0+2x10}
  - {series: 'ssetap_attempts_total{route="hidden",traffic="model",upstream="dead"}', values: 0+50x10}
  - {series: 'ssetap_failed_attempts_total{route="hidden",traffic="model",upstream="dead"}', values: 0+50x10}
  - {series: 'ssetap_attempts_total{route="both",traffic="model",upstream="errs"}', values: 0+100x10}
  - {series: 'ssetap_failed_attempts_total{route="both",traffic="model",upstream="errs"}', values: 0+15x10}
  - {series: 'ssetap_requests_ended_total{route="both",traffic="model",state="failed",upstream="errs"}', values: 0+15x10}
  - {series: 'ssetap_attempts_total{route="health",traffic="other",upstream="dead"}', values: 0+50x10}
  - {series: 'ssetap_failed_attempts_total{route="health",traffic="other",upstream="dead"}', values: 0+50x10}
  alert_rule_test:
  - alertname: SsetapReplicaFailing
    eval_time: 10m
    exp_alerts:
    - exp_labels: {severity: warning, route: hidden, upstream: dead}
      exp_annotations: {summary: 'dead on route "hidden": 100% of attempts fail.'}
    - exp_labels: {severity: warning, route: both, upstream: errs}
      exp_annotations: {summary: 'errs on route "both": 30% of attempts fail.'}

- name: a slow replica is named, but not one that answers late because another hung first
  interval: 1m
  input_series:
  - {series: 'ssetap_requests_ended_total{route="plain",traffic="model",state="ok",upstream="sound"}', values: 0+100x10}
  - {series: 'ssetap_requests_ended_total{route="plain",traffic="model",state="ok",upstream="crawls"}', values: 0+50x10}
  - {series: 'ssetap_requests_ended_total{route="plain",traffic="model",state="slow",upstream="crawls"}', values: 0+30x10}
  - {series: 'ssetap_requests_ended_total{route="plain",traffic="model",state="gave_up",upstream="crawls"}', values: 0+20x10}
  - {series: 'ssetap_failed_attempts_total{route="plain",traffic="model",upstream="sound"}', values: 0+1x10}
  - {series: 'ssetap_requests_ended_total{route="hidden",traffic="model",state="ok",upstream="sound"}', values: 0+50x10}
  - {series: 'ssetap_requests_ended_total{route="hidden",traffic="model",state="slow",upstream="sound"}', values: 0+50x10}
  - {series: 'ssetap_attempts_total{route="hidden",traffic="model",upstream="sound"}', values: 0+100x10}
  - {series: 'ssetap_attempts_total{route="hidden",traffic="model",upstream="hangs"}', values: 0+50x10}
  - {series: 'ssetap_failed_attempts_total{route="hidden",traffic="model",upstream="hangs"}', values: 0+50x10}
  alert_rule_test:
  - alertname: SsetapReplicaSlow
    eval_time: 10m
    exp_alerts:
    - exp_labels: {severity: warning, route: plain, upstream: crawls}
      exp_annotations: {summary: 'crawls on route "plain": 50% of requests are slow or given up.'}
  - alertname: SsetapReplicaFailing
    eval_time: 10m
    exp_alerts:
    - exp_labels: {severity: warning, route: hidden, upstream: hangs}
      exp_annotations: {summary: 'hangs on route "hidden": 100% of attempts fail.'}

- name: no tap is scraped
  interval: 1m
  input_series:
  - {series: 'ssetap_build_info', values: 1x10 stale}
  alert_rule_test:
  - {alertname: SsetapAbsent, eval_time: 10m}
  - alertname: SsetapAbsent
    eval_time: 17m
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations: {summary: 'Prometheus scrapes no ssetap.'}

- name: lasting faults of a tap warn, and passing ones do not
  interval: 1m
  input_series:
  - {series: 'envoy_http_ext_proc_ssetap_failure_mode_allowed{instance="cut-off"}', values: 0+120x20}
  - {series: 'envoy_http_ext_proc_ssetap_failure_mode_allowed{instance="restarted"}', values: 0x15 500x5}
  - {series: 'ssetap_paused_seconds_total{instance="throttled"}', values: 0+3x20}
  - {series: 'ssetap_paused_seconds_total{instance="sound"}', values: 0+0.1x20}
  - {series: 'ssetap_limit_hits_total{instance="full",limit="max_streams"}', values: 0+1x20}
  - {series: 'ssetap_limit_hits_total{instance="sound",limit="max_streams"}', values: 0x15 9x5}
  alert_rule_test:
  - alertname: SsetapTrafficUnobserved
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, instance: cut-off}
      exp_annotations: {summary: 'Envoy cut-off cannot reach ssetap for 2 requests a second.'}
  - alertname: SsetapPausing
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, instance: throttled}
      exp_annotations: {summary: 'ssetap throttled is paused 5% of the time.'}
  - alertname: SsetapAtLimit
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, instance: full, limit: max_streams}
      exp_annotations: {summary: 'ssetap full keeps reaching its max_streams limit.'}
