# promtool test rules alerts_test.yaml
# Each case has series that must fire beside series that must not.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
- name: 8 clients in 10 wait 8 s and leave while the rest are served at once, but not clients that leave early
  interval: 1m
  input_series:
  - {series: 'ssetap_requests_total{route="llm"}', values: 0+10x20}
  - {series: 'ssetap_slo_requests_total{route="llm",result="met"}', values: 0+2x20}
  - {series: 'ssetap_slo_requests_total{route="llm",result="first_output"}', values: 0+8x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="m",le="0.1"}', values: 0+2x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="m",le="+Inf"}', values: 0+2x20}
  - {series: 'ssetap_abandoned_wait_seconds_bucket{route="llm",le="2.5"}', values: 0+0x20}
  - {series: 'ssetap_abandoned_wait_seconds_bucket{route="llm",le="+Inf"}', values: 0+8x20}
  - {series: 'ssetap_requests_total{route="typing"}', values: 0+10x20}
  - {series: 'ssetap_slo_requests_total{route="typing",result="met"}', values: 0+2x20}
  - {series: 'ssetap_slo_requests_total{route="typing",result="first_output"}', values: 0+0x20}
  - {series: 'ssetap_abandoned_wait_seconds_bucket{route="typing",le="2.5"}', values: 0+8x20}
  - {series: 'ssetap_abandoned_wait_seconds_bucket{route="typing",le="+Inf"}', values: 0+8x20}
  alert_rule_test:
  - {alertname: SsetapSlowFirstOutput, eval_time: 20m}
  - alertname: SsetapObjectiveBurning
    eval_time: 7m
    exp_alerts:
    - exp_labels: {severity: critical, route: llm}
      exp_annotations: {summary: 'Route "llm" spends its error budget 80 times too fast.'}
  - alertname: SsetapClientsGivingUp
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, route: llm}
      exp_annotations: {summary: 'Route "llm": 80% of clients wait over 2.5s and leave with no output.'}

- name: an outage pages within minutes and stops soon after its end, but a bad minute does not page
  interval: 1m
  input_series:
  # The busy first minutes stand for a good morning, which keeps the six-hour rate low.
  - {series: 'ssetap_slo_requests_total{route="outage",result="met"}', values: 0 50000+100x69 57000+0x19 57100+100x10}
  - {series: 'ssetap_slo_requests_total{route="outage",result="failed"}', values: 0+0x71 100+100x18 1900+0x10}
  - {series: 'ssetap_slo_requests_total{route="blip",result="met"}', values: 0+100x100}
  - {series: 'ssetap_slo_requests_total{route="blip",result="failed"}', values: 0+0x80 100+0x19}
  alert_rule_test:
  - {alertname: SsetapObjectiveBurning, eval_time: 71m}
  - alertname: SsetapObjectiveBurning
    eval_time: 85m
    exp_alerts:
    - exp_labels: {severity: critical, route: outage}
      exp_annotations: {summary: Route "outage" spends its error budget 20 times too fast.}
  - {alertname: SsetapObjectiveBurning, eval_time: 96m}

- name: a quiet route does not page for a few misses, but does once it keeps failing
  interval: 1m
  input_series:
  - {series: 'ssetap_slo_requests_total{route="one",result="met"}', values: 0+0x120}
  - {series: 'ssetap_slo_requests_total{route="one",result="failed"}', values: 0+0x30 1+0x89}
  - {series: 'ssetap_slo_requests_total{route="few",result="met"}', values: 0+0x10 1+0x20 2+0x20 3+0x67}
  - {series: 'ssetap_slo_requests_total{route="few",result="gap"}', values: 0+0x30 1 2 3 4 5+0x85}
  - {series: 'ssetap_slo_requests_total{route="idle",result="met"}', values: 0+0x120}
  - {series: 'ssetap_slo_requests_total{route="idle",result="failed"}', values: 0+0x120}
  - {series: 'ssetap_slo_requests_total{route="down",result="met"}', values: 0+0x120}
  - {series: 'ssetap_slo_requests_total{route="down",result="failed"}', values: 0+0.25x120}
  alert_rule_test:
  - {alertname: SsetapObjectiveBurning, eval_time: 35m}
  - alertname: SsetapObjectiveBurning
    eval_time: 50m
    exp_alerts:
    - exp_labels: {severity: critical, route: down}
      exp_annotations: {summary: 'Route "down" spends its error budget 100 times too fast.'}
  - {alertname: SsetapObjectiveSlipping, eval_time: 120m}

- name: a steady burn pages, a slow one warns, and one within the budget does neither
  interval: 1m
  input_series:
  - {series: 'ssetap_slo_requests_total{route="steady",result="met"}', values: 0+92x120}
  - {series: 'ssetap_slo_requests_total{route="steady",result="damaged"}', values: 0+8x120}
  - {series: 'ssetap_slo_requests_total{route="slow",result="met"}', values: 0+98x120}
  - {series: 'ssetap_slo_requests_total{route="slow",result="gap"}', values: 0+2x120}
  - {series: 'ssetap_slo_requests_total{route="sound",result="met"}', values: 0+995x120}
  - {series: 'ssetap_slo_requests_total{route="sound",result="failed"}', values: 0+5x120}
  alert_rule_test:
  - alertname: SsetapObjectiveBurning
    eval_time: 120m
    exp_alerts:
    - exp_labels: {severity: critical, route: steady}
      exp_annotations: {summary: 'Route "steady" spends its error budget 8 times too fast.'}
  - alertname: SsetapObjectiveSlipping
    eval_time: 120m
    exp_alerts:
    - exp_labels: {severity: warning, route: steady}
      exp_annotations: {summary: 'Route "steady" has spent its error budget 8.0 times too fast over three days.'}
    - exp_labels: {severity: warning, route: slow}
      exp_annotations: {summary: 'Route "slow" has spent its error budget 2.0 times too fast over three days.'}

- name: among several taps, clients that press stop spend no budget, but resets and clients that waited do
  interval: 1m
  input_series:
  # Another tap logged that these clients left, 20 in a stream and 10 before its headers.
  - {series: 'ssetap_slo_requests_total{route="stop",result="met"}', values: 0+70x20}
  - {series: 'ssetap_slo_requests_total{route="stop",result="failed"}', values: 0+30x20}
  - {series: 'ssetap_slo_unexplained_total{route="stop",instance="a",phase="stream"}', values: 0+20x20}
  - {series: 'ssetap_slo_unexplained_total{route="stop",instance="a",phase="waiting"}', values: 0+10x20}
  - {series: 'ssetap_logged_causes_total{route="stop",instance="b",cause="client_left",phase="stream"}', values: 0+20x20}
  - {series: 'ssetap_logged_causes_total{route="stop",instance="b",cause="client_left",phase="waiting"}', values: 0+10x20}
  # These streams were reset, and every other client hung up on the last event.
  - {series: 'ssetap_slo_requests_total{route="reset",result="met"}', values: 0+70x20}
  - {series: 'ssetap_slo_requests_total{route="reset",result="failed"}', values: 0+30x20}
  - {series: 'ssetap_slo_unexplained_total{route="reset",instance="a",phase="stream"}', values: 0+30x20}
  - {series: 'ssetap_logged_causes_total{route="reset",instance="b",cause="upstream_reset",phase="stream"}', values: 0+30x20}
  - {series: 'ssetap_logged_causes_total{route="reset",instance="b",cause="client_left",phase="stream"}', values: 0+70x20}
  # These clients left after the limit, so no cause could excuse them.
  - {series: 'ssetap_slo_requests_total{route="late",result="met"}', values: 0+20x20}
  - {series: 'ssetap_slo_requests_total{route="late",result="failed"}', values: 0+80x20}
  - {series: 'ssetap_slo_unexplained_total{route="late",instance="a",phase="stream"}', values: 0+0x20}
  - {series: 'ssetap_logged_causes_total{route="late",instance="b",cause="client_left",phase="stream"}', values: 0+80x20}
  # Envoy 1.36 answered these with its own 503, which it shows only to the access log.
  - {series: 'ssetap_slo_requests_total{route="unseen",result="met"}', values: 0+50x20}
  - {series: 'ssetap_slo_requests_total{route="unseen",result="failed"}', values: 0+50x20}
  - {series: 'ssetap_slo_unexplained_total{route="unseen",instance="a",phase="waiting"}', values: 0+50x20}
  - {series: 'ssetap_logged_causes_total{route="unseen",instance="b",cause="other",phase="http_error"}', values: 0+50x20}
  # No tap has the access log.
  - {series: 'ssetap_slo_requests_total{route="unlogged",result="met"}', values: 0+60x20}
  - {series: 'ssetap_slo_requests_total{route="unlogged",result="failed"}', values: 0+40x20}
  - {series: 'ssetap_slo_unexplained_total{route="unlogged",instance="a",phase="stream"}', values: 0+40x20}
  - {series: 'ssetap_logged_causes_total{route="unlogged",instance="b",cause="client_left",phase="stream"}', values: 0+0x20}
  alert_rule_test:
  - alertname: SsetapObjectiveBurning
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: critical, route: reset}
      exp_annotations: {summary: 'Route "reset" spends its error budget 30 times too fast.'}
    - exp_labels: {severity: critical, route: late}
      exp_annotations: {summary: 'Route "late" spends its error budget 80 times too fast.'}
    - exp_labels: {severity: critical, route: unseen}
      exp_annotations: {summary: 'Route "unseen" spends its error budget 50 times too fast.'}
    - exp_labels: {severity: critical, route: unlogged}
      exp_annotations: {summary: 'Route "unlogged" spends its error budget 40 times too fast.'}

- name: clients that press stop page nobody when Prometheus misses the tap that gets the access log
  interval: 1m
  input_series:
  # That tap cannot be scraped from the tenth minute on.
  - {series: 'ssetap_slo_requests_total{route="unscraped",result="met"}', values: 0+50x20}
  - {series: 'ssetap_slo_requests_total{route="unscraped",result="failed"}', values: 0+50x20}
  - {series: 'ssetap_slo_unexplained_total{route="unscraped",phase="stream"}', values: 0+50x20}
  - {series: 'ssetap_logged_causes_total{route="unscraped",cause="client_left",phase="stream"}', values: 0+50x9 stale}
  # That tap is new, and had counted all these clients before its first scrape.
  - {series: 'ssetap_slo_requests_total{route="new",result="met"}', values: 0+5x20}
  - {series: 'ssetap_slo_requests_total{route="new",result="failed"}', values: 0+0x16 40+0x3}
  - {series: 'ssetap_slo_unexplained_total{route="new",phase="stream"}', values: 0+0x16 40+0x3}
  - {series: 'ssetap_logged_causes_total{route="new",cause="client_left",phase="stream"}', values: _x17 40+0x3}
  alert_rule_test:
  - {alertname: SsetapObjectiveBurning, eval_time: 20m}

- name: slow first output among a router's own replies, but not on an idle feed
  interval: 1m
  input_series:
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="slow",le="5"}', values: 0+90x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="slow",le="10"}', values: 0+100x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="slow",le="+Inf"}', values: 0+100x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="slow",response_path="cache",le="5"}', values: 0+900x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="slow",response_path="cache",le="10"}', values: 0+900x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="slow",response_path="cache",le="+Inf"}', values: 0+900x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="slow",response_path="fast_response",le="5"}', values: 0+900x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="slow",response_path="fast_response",le="10"}', values: 0+900x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="slow",response_path="fast_response",le="+Inf"}', values: 0+900x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="slow",response_path="looper",le="5"}', values: 0+900x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="slow",response_path="looper",le="10"}', values: 0+900x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="slow",response_path="looper",le="+Inf"}', values: 0+900x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="fast",le="5"}', values: 0+96x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="fast",le="10"}', values: 0+100x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="fast",le="+Inf"}', values: 0+100x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="mcp",dialect="jsonrpc",le="10"}', values: 0+0x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="mcp",dialect="jsonrpc",le="+Inf"}', values: 0+100x20}
  alert_rule_test:
  - {alertname: SsetapSlowFirstOutput, eval_time: 9m}
  - alertname: SsetapSlowFirstOutput
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, route: llm, model: slow}
      exp_annotations: {summary: 'slow on route "llm": one stream in 20 waits 7.5s or more for its first output.'}

- name: long gaps among a router's own replies, but not on an idle feed
  interval: 1m
  input_series:
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="llm",model="jerky",le="2.5"}', values: 0+90x20}
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="llm",model="jerky",le="5"}', values: 0+100x20}
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="llm",model="jerky",le="+Inf"}', values: 0+100x20}
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="llm",model="jerky",response_path="cache",le="2.5"}', values: 0+900x20}
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="llm",model="jerky",response_path="cache",le="5"}', values: 0+900x20}
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="llm",model="jerky",response_path="cache",le="+Inf"}', values: 0+900x20}
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="llm",model="jerky",response_path="fast_response",le="2.5"}', values: 0+900x20}
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="llm",model="jerky",response_path="fast_response",le="5"}', values: 0+900x20}
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="llm",model="jerky",response_path="fast_response",le="+Inf"}', values: 0+900x20}
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="llm",model="jerky",response_path="looper",le="2.5"}', values: 0+900x20}
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="llm",model="jerky",response_path="looper",le="5"}', values: 0+900x20}
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="llm",model="jerky",response_path="looper",le="+Inf"}', values: 0+900x20}
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="llm",model="smooth",le="2.5"}', values: 0+96x20}
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="llm",model="smooth",le="5"}', values: 0+100x20}
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="llm",model="smooth",le="+Inf"}', values: 0+100x20}
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="feed",dialect="generic",le="5"}', values: 0+0x20}
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="feed",dialect="generic",le="+Inf"}', values: 0+100x20}
  alert_rule_test:
  - alertname: SsetapLongGaps
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, route: llm, model: jerky}
      exp_annotations:
        summary: 'jerky on route "llm": one stream in 20 has a gap of 3.75s or more.'
        description: A client that reads slowly looks like a stalled replica. Suspect clients if every replica shows it.

- name: a queue spread over replicas, but not a burst
  interval: 1m
  input_series:
  - {series: 'ssetap_requests_waiting{route="llm",instance="a"}', values: 30+0x10}
  - {series: 'ssetap_requests_waiting{route="llm",instance="b"}', values: 30+0x10}
  - {series: 'ssetap_requests_waiting{route="burst",instance="a"}', values: 0+0x7 500+0x2}
  alert_rule_test:
  - alertname: SsetapRequestsWaiting
    eval_time: 10m
    exp_alerts:
    - exp_labels: {severity: warning, route: llm}
      exp_annotations: {summary: 'Route "llm": 60 requests are waiting for response headers.'}

- name: stalls, but not a small share or a single one
  interval: 1m
  input_series:
  - {series: 'ssetap_requests_total{route="llm"}', values: 0+100x20}
  - {series: 'ssetap_stalls_total{route="llm"}', values: 0+2x20}
  - {series: 'ssetap_requests_total{route="busy"}', values: 0+1000x20}
  - {series: 'ssetap_stalls_total{route="busy"}', values: 0+2x20}
  - {series: 'ssetap_requests_total{route="quiet"}', values: 0+1x20}
  - {series: 'ssetap_stalls_total{route="quiet"}', values: 0+0x12 1+0x7}
  alert_rule_test:
  - alertname: SsetapStreamsStalling
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, route: llm}
      exp_annotations:
        summary: 'Route "llm": stalls amount to 2% of requests.'
        description: A client that reads slowly looks like a stalled replica. Suspect clients if every replica shows it.

- name: failures add up, clients that leave are none, and unknown causes stand apart
  interval: 1m
  input_series:
  - {series: 'ssetap_streams_total{route="llm",model="broken",outcome="complete"}', values: 0+92x20}
  - {series: 'ssetap_streams_total{route="llm",model="broken",outcome="error"}', values: 0+2x20}
  - {series: 'ssetap_streams_total{route="llm",model="broken",outcome="truncated"}', values: 0+2x20}
  - {series: 'ssetap_streams_total{route="llm",model="broken",outcome="aborted"}', values: 0+4x20}
  - {series: 'ssetap_aborts_total{route="llm",model="broken",cause="upstream_reset"}', values: 0+4x20}
  - {series: 'ssetap_streams_total{route="llm",model="stopped",outcome="aborted"}', values: 0+100x20}
  - {series: 'ssetap_aborts_total{route="llm",model="stopped",cause="client_left"}', values: 0+90x20}
  - {series: 'ssetap_aborts_total{route="llm",model="stopped",cause="unknown"}', values: 0+10x20}
  - {series: 'ssetap_streams_total{route="llm",model="cut",outcome="complete"}', values: 0+70x20}
  - {series: 'ssetap_streams_total{route="llm",model="cut",outcome="aborted"}', values: 0+30x20}
  - {series: 'ssetap_aborts_total{route="llm",model="cut",cause="unknown"}', values: 0+30x20}
  - {series: 'ssetap_streams_total{route="llm",model="quiet",outcome="error"}', values: 0+0x12 1+0x7}
  alert_rule_test:
  - alertname: SsetapStreamsFailing
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: critical, route: llm, model: broken}
      exp_annotations: {summary: 'broken on route "llm": 8% of streams fail after a 2xx status.'}
  - alertname: SsetapUnexplainedAborts
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, route: llm, model: cut}
      exp_annotations: {summary: 'cut on route "llm": 30% of streams are cut for an unknown reason.'}

- name: overload and a full tap, but not plain responses, a restart or clients that leave at once
  interval: 1m
  input_series:
  - {series: 'ssetap_requests_total{route="llm",instance="a"}', values: 0+100x20}
  - {series: 'ssetap_skipped_total{route="llm",instance="a",reason="http_error"}', values: 0+8x20}
  - {series: 'ssetap_http_errors_total{route="llm",instance="a",code="503",source="upstream"}', values: 0+4x20}
  - {series: 'ssetap_http_errors_total{route="llm",instance="a",code="504",source="gateway"}', values: 0+2x20}
  - {series: 'ssetap_http_errors_total{route="llm",instance="a",code="429",source="upstream"}', values: 0+1x20}
  - {series: 'ssetap_http_errors_total{route="llm",instance="a",code="408",source="gateway"}', values: 0+1x20}
  - {series: 'ssetap_skipped_total{route="llm",instance="a",reason="no_response"}', values: 0+8x20}
  - {series: 'ssetap_failed_wait_seconds_bucket{route="llm",reason="no_response",le="2.5"}', values: 0+0x20}
  - {series: 'ssetap_no_responses_total{route="llm",cause="client_left"}', values: 0+8x20}
  # These clients press stop at once, while the server still holds its headers.
  - {series: 'ssetap_requests_total{route="typing"}', values: 0+100x20}
  - {series: 'ssetap_http_errors_total{route="typing",code="503"}', values: 0+0x20}
  - {series: 'ssetap_skipped_total{route="typing",reason="no_response"}', values: 0+60x20}
  - {series: 'ssetap_failed_wait_seconds_bucket{route="typing",reason="no_response",le="2.5"}', values: 0+58x20}
  - {series: 'ssetap_no_responses_total{route="typing",cause="client_left"}', values: 0+20x20}
  - {series: 'ssetap_logged_causes_total{route="typing",cause="client_left",phase="waiting"}', values: 0+40x20}
  # Envoy refused these at once, and did not show the tap its 503.
  - {series: 'ssetap_requests_total{route="unseen"}', values: 0+100x20}
  - {series: 'ssetap_skipped_total{route="unseen",reason="no_response"}', values: 0+60x20}
  - {series: 'ssetap_failed_wait_seconds_bucket{route="unseen",reason="no_response",le="2.5"}', values: 0+60x20}
  - {series: 'ssetap_no_responses_total{route="unseen",cause="client_left"}', values: 0+10x20}
  - {series: 'ssetap_skipped_total{route="llm",instance="a",reason="capacity"}', values: 0+5x20}
  - {series: 'ssetap_requests_total{route="plain",instance="b"}', values: 0+100x20}
  - {series: 'ssetap_skipped_total{route="plain",instance="b",reason="not_stream"}', values: 0+80x20}
  - {series: 'ssetap_skipped_total{route="plain",instance="b",reason="shutdown"}', values: 0+20x20}
  alert_rule_test:
  - alertname: SsetapRequestsFailing
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: critical, route: llm}
      exp_annotations: {summary: 'Route "llm": 16% of requests get a 5xx, a 408, a 429 or no response.'}
    - exp_labels: {severity: critical, route: unseen}
      exp_annotations: {summary: 'Route "unseen": 50% of requests get a 5xx, a 408, a 429 or no response.'}
  - alertname: SsetapDroppingStreams
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, instance: a, reason: capacity}
      exp_annotations:
        summary: ssetap a skips 5% of requests as capacity.
        description: The reason "disconnected" can be Envoy's doing, since a starved Envoy drops a healthy tap.

- name: malformed frames, but not rare ones
  interval: 1m
  input_series:
  - {series: 'ssetap_streams_total{route="llm",model="garbled",outcome="complete"}', values: 0+100x20}
  - {series: 'ssetap_malformed_frames_total{route="llm",model="garbled",reason="invalid_json"}', values: 0+3x20}
  - {series: 'ssetap_streams_total{route="llm",model="sound",outcome="complete"}', values: 0+1000x20}
  - {series: 'ssetap_malformed_frames_total{route="llm",model="sound",reason="invalid_json"}', values: 0+1x20}
  alert_rule_test:
  - alertname: SsetapMalformedFrames
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, route: llm, model: garbled}
      exp_annotations: {summary: 'garbled on route "llm": up to 3% of streams have a malformed frame.'}

- name: among several taps, a cause counts wherever it was logged, for the model that is cut
  interval: 1m
  input_series:
  # Two models share a replica. One has resets, of which its tap knows a third; clients stop the other.
  - {series: 'ssetap_streams_total{route="llm",model="cut",outcome="complete",upstream="x"}', values: 0+88x20}
  - {series: 'ssetap_streams_total{route="llm",model="cut",outcome="aborted",upstream="x"}', values: 0+12x20}
  - {series: 'ssetap_aborts_total{route="llm",model="cut",cause="upstream_reset",upstream="x"}', values: 0+4x20}
  - {series: 'ssetap_aborts_total{route="llm",model="cut",cause="unknown",upstream="x"}', values: 0+8x20}
  - {series: 'ssetap_streams_total{route="llm",model="stopped",outcome="complete",upstream="x"}', values: 0+10x20}
  - {series: 'ssetap_streams_total{route="llm",model="stopped",outcome="aborted",upstream="x"}', values: 0+12x20}
  - {series: 'ssetap_aborts_total{route="llm",model="stopped",cause="client_left",upstream="x"}', values: 0+4x20}
  - {series: 'ssetap_aborts_total{route="llm",model="stopped",cause="unknown",upstream="x"}', values: 0+8x20}
  - {series: 'ssetap_logged_causes_total{route="llm",instance="b",cause="upstream_reset",phase="stream",upstream="x"}', values: 0+8.1x20}
  - {series: 'ssetap_logged_causes_total{route="llm",instance="b",cause="client_left",phase="stream",upstream="x"}', values: 0+50x20}
  # Here no tap got the cause of a stream that it held.
  - {series: 'ssetap_streams_total{route="far",model="m",outcome="complete"}', values: 0+70x20}
  - {series: 'ssetap_streams_total{route="far",model="m",outcome="aborted"}', values: 0+30x20}
  - {series: 'ssetap_aborts_total{route="far",model="m",cause="unknown"}', values: 0+30x20}
  - {series: 'ssetap_logged_causes_total{route="far",instance="b",cause="idle_timeout",phase="stream"}', values: 0+30x20}
  # These resets came after the last event.
  - {series: 'ssetap_streams_total{route="whole",model="m",outcome="complete"}', values: 0+99x20}
  - {series: 'ssetap_streams_total{route="whole",model="m",outcome="aborted"}', values: 0+1x20}
  - {series: 'ssetap_aborts_total{route="whole",model="m",cause="unknown"}', values: 0+1x20}
  - {series: 'ssetap_logged_causes_total{route="whole",instance="b",cause="upstream_reset",phase="stream"}', values: 0+50x20}
  # The log explains only a part of these.
  - {series: 'ssetap_streams_total{route="part",model="m",outcome="complete"}', values: 0+60x20}
  - {series: 'ssetap_streams_total{route="part",model="m",outcome="aborted"}', values: 0+40x20}
  - {series: 'ssetap_aborts_total{route="part",model="m",cause="unknown"}', values: 0+40x20}
  - {series: 'ssetap_logged_causes_total{route="part",instance="b",cause="client_left",phase="stream"}', values: 0+10x20}
  alert_rule_test:
  - alertname: SsetapStreamsFailing
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: critical, route: llm, model: cut}
      exp_annotations: {summary: 'cut on route "llm": 12% of streams fail after a 2xx status.'}
    - exp_labels: {severity: critical, route: far, model: m}
      exp_annotations: {summary: 'm on route "far": 30% of streams fail after a 2xx status.'}
  - alertname: SsetapUnexplainedAborts
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, route: part, model: m}
      exp_annotations: {summary: 'm on route "part": 30% of streams are cut for an unknown reason.'}

- name: 404s on a static route are no alert, and 401s on a route that streamed are a warning
  interval: 1m
  input_series:
  - {series: 'ssetap_requests_total{route="static"}', values: 0+100x20}
  - {series: 'ssetap_skipped_total{route="static",reason="http_error"}', values: 0+90x20}
  - {series: 'ssetap_http_errors_total{route="static",code="404"}', values: 0+90x20}
  - {series: 'ssetap_http_errors_total{route="static",code="503"}', values: 0+0x20}
  - {series: 'ssetap_requests_total{route="expired"}', values: 0+100x20}
  - {series: 'ssetap_skipped_total{route="expired",reason="http_error"}', values: 0+0x3 100+100x16}
  - {series: 'ssetap_http_errors_total{route="expired",code="401"}', values: _x4 100+100x16}
  - {series: 'ssetap_streams_total{route="expired",outcome="complete"}', values: 0+100x3 300+0x16}
  - {series: 'ssetap_requests_total{route="llm"}', values: 0+100x20}
  - {series: 'ssetap_http_errors_total{route="llm",code="400"}', values: 0+20x20}
  - {series: 'ssetap_streams_total{route="llm",outcome="complete"}', values: 0+80x20}
  alert_rule_test:
  - {alertname: SsetapRequestsFailing, eval_time: 20m}
  - alertname: SsetapRequestsRejected
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, route: expired}
      exp_annotations: {summary: 'Route "expired", which served streams, rejects 100% of requests with a 4xx.'}

- name: a replica that errs or hangs, but not one that rejects, is quiet, or is unknown
  interval: 1m
  input_series:
  - {series: 'ssetap_streams_total{route="llm",model="m",outcome="complete",upstream="errs"}', values: 0+70x20}
  - {series: 'ssetap_streams_total{route="llm",model="m",outcome="error",upstream="errs"}', values: 0+10x20}
  - {series: 'ssetap_skipped_total{route="llm",upstream="errs",reason="http_error"}', values: 0+20x20}
  - {series: 'ssetap_http_errors_total{route="llm",upstream="errs",code="503"}', values: 0+20x20}
  # The taps that held 40 of its requests never learnt the replica.
  - {series: 'ssetap_streams_total{route="llm",model="m",outcome="complete",upstream="hangs"}', values: 0+40x20}
  - {series: 'ssetap_skipped_total{route="llm",upstream="hangs",reason="no_response"}', values: 0+20x20}
  - {series: 'ssetap_skipped_total{route="llm",reason="no_response"}', values: 0+40x20}
  - {series: 'ssetap_logged_causes_total{route="llm",instance="b",cause="client_left",phase="waiting",upstream="hangs"}', values: 0+40x20}
  - {series: 'ssetap_streams_total{route="llm",model="m",outcome="complete",upstream="rejects"}', values: 0+50x20}
  - {series: 'ssetap_skipped_total{route="llm",upstream="rejects",reason="http_error"}', values: 0+50x20}
  - {series: 'ssetap_http_errors_total{route="llm",upstream="rejects",code="400"}', values: 0+50x20}
  - {series: 'ssetap_streams_total{route="llm",model="m",outcome="error",upstream="quiet"}', values: 0+0x12 1+0x7}
  alert_rule_test:
  - alertname: SsetapReplicaFailing
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, route: llm, upstream: errs}
      exp_annotations: {summary: 'errs on route "llm": 30% of requests fail or get no response.'}
    - exp_labels: {severity: warning, route: llm, upstream: hangs}
      exp_annotations: {summary: 'hangs on route "llm": 60% of requests fail or get no response.'}

- name: defects by kind, but not rare ones or a single one
  interval: 1m
  input_series:
  - {series: 'ssetap_streams_total{route="llm",model="agent",outcome="complete"}', values: 0+100x20}
  - {series: 'ssetap_defects_total{route="llm",model="agent",kind="tool_arguments"}', values: 0+3x20}
  - {series: 'ssetap_defects_total{route="llm",model="agent",kind="sequence"}', values: 0+0x20}
  - {series: 'ssetap_streams_total{route="llm",model="sound",outcome="complete"}', values: 0+1000x20}
  - {series: 'ssetap_defects_total{route="llm",model="sound",kind="empty_answer"}', values: 0+1x20}
  - {series: 'ssetap_streams_total{route="llm",model="quiet",outcome="complete"}', values: 0+1x20}
  - {series: 'ssetap_defects_total{route="llm",model="quiet",kind="empty_answer"}', values: 0+0x12 1+0x7}
  alert_rule_test:
  - alertname: SsetapDefects
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, route: llm, model: agent, kind: tool_arguments}
      exp_annotations: {summary: 'agent on route "llm": 3% of streams have the defect tool_arguments.'}

- name: bursts, but not a router's own replies or a feed's backlog
  interval: 1m
  input_series:
  - {series: 'ssetap_streams_total{route="llm",model="buffered",outcome="complete"}', values: 0+100x20}
  - {series: 'ssetap_bursts_total{route="llm",model="buffered"}', values: 0+40x20}
  - {series: 'ssetap_streams_total{route="llm",model="buffered",outcome="complete",response_path="cache"}', values: 0+900x20}
  - {series: 'ssetap_streams_total{route="llm",model="routed",outcome="complete",response_path="upstream"}', values: 0+100x20}
  - {series: 'ssetap_bursts_total{route="llm",model="routed",response_path="upstream"}', values: 0+1x20}
  - {series: 'ssetap_streams_total{route="llm",model="routed",outcome="complete",response_path="cache"}', values: 0+100x20}
  - {series: 'ssetap_bursts_total{route="llm",model="routed",response_path="cache"}', values: 0+100x20}
  - {series: 'ssetap_streams_total{route="llm",model="routed",outcome="complete",response_path="fast_response"}', values: 0+100x20}
  - {series: 'ssetap_bursts_total{route="llm",model="routed",response_path="fast_response"}', values: 0+100x20}
  - {series: 'ssetap_streams_total{route="llm",model="routed",outcome="complete",response_path="looper"}', values: 0+100x20}
  - {series: 'ssetap_bursts_total{route="llm",model="routed",response_path="looper"}', values: 0+100x20}
  - {series: 'ssetap_streams_total{route="feed",model="unknown",outcome="complete",dialect="generic"}', values: 0+100x20}
  - {series: 'ssetap_bursts_total{route="feed",model="unknown",dialect="generic"}', values: 0+100x20}
  alert_rule_test:
  - alertname: SsetapBursts
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, route: llm, model: buffered}
      exp_annotations: {summary: 'buffered on route "llm": 40% of streams arrive all at once, so something buffers them.'}

- name: faults that the gateway makes or hides, but not those that it passes on
  interval: 1m
  input_series:
  - {series: 'ssetap_damaged_streams_total{route="makes"}', values: 0+30x20}
  - {series: 'ssetap_streams_total{route="makes",outcome="complete"}', values: 0+100x20}
  - {series: 'ssetap_streams_total{route="makes",outcome="complete",response_path="cache"}', values: 0+900x20}
  - {series: 'ssetap_backend_damaged_streams_total{route="makes"}', values: 0+0x20}
  - {series: 'ssetap_backend_streams_total{route="makes",outcome="complete"}', values: 0+100x20}
  - {series: 'ssetap_damaged_streams_total{route="hides"}', values: 0+0x20}
  - {series: 'ssetap_streams_total{route="hides",outcome="complete"}', values: 0+100x20}
  - {series: 'ssetap_backend_damaged_streams_total{route="hides"}', values: 0+5x20}
  - {series: 'ssetap_backend_streams_total{route="hides",outcome="complete"}', values: 0+90x20}
  - {series: 'ssetap_backend_streams_total{route="hides",outcome="error"}', values: 0+10x20}
  - {series: 'ssetap_damaged_streams_total{route="passes"}', values: 0+10x20}
  - {series: 'ssetap_streams_total{route="passes",outcome="complete"}', values: 0+90x20}
  - {series: 'ssetap_streams_total{route="passes",outcome="truncated"}', values: 0+10x20}
  - {series: 'ssetap_backend_damaged_streams_total{route="passes"}', values: 0+10x20}
  - {series: 'ssetap_backend_streams_total{route="passes",outcome="complete"}', values: 0+90x20}
  - {series: 'ssetap_backend_streams_total{route="passes",outcome="error"}', values: 0+10x20}
  # Only half of the Envoys of this route have the second filter, and none of the next.
  - {series: 'ssetap_damaged_streams_total{route="half"}', values: 0+20x20}
  - {series: 'ssetap_streams_total{route="half",outcome="complete"}', values: 0+100x20}
  - {series: 'ssetap_backend_damaged_streams_total{route="half"}', values: 0+10x20}
  - {series: 'ssetap_backend_streams_total{route="half",outcome="complete"}', values: 0+50x20}
  - {series: 'ssetap_damaged_streams_total{route="unwatched"}', values: 0+20x20}
  - {series: 'ssetap_streams_total{route="unwatched",outcome="complete"}', values: 0+100x20}
  - {series: 'ssetap_damaged_streams_total{route="quiet"}', values: 0+0x12 1+0x7}
  - {series: 'ssetap_streams_total{route="quiet",outcome="complete"}', values: 0+1x20}
  - {series: 'ssetap_backend_damaged_streams_total{route="quiet"}', values: 0+0x20}
  - {series: 'ssetap_backend_streams_total{route="quiet",outcome="complete"}', values: 0+1x20}
  alert_rule_test:
  - alertname: SsetapGatewayMakesFaults
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, route: makes}
      exp_annotations: {summary: 'Route "makes": the gateway damages up to 30% of streams that were sound at the backend.'}
  - alertname: SsetapGatewayHidesFaults
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, route: hides}
      exp_annotations: {summary: 'Route "hides": up to 15% of streams have a fault at the backend that the gateway hides.'}

- name: a slow gateway, but not one that is slow for a few requests
  interval: 1m
  input_series:
  - {series: 'ssetap_gateway_delay_seconds_bucket{route="slow",le="0.5"}', values: 0+90x20}
  - {series: 'ssetap_gateway_delay_seconds_bucket{route="slow",le="1"}', values: 0+100x20}
  - {series: 'ssetap_gateway_delay_seconds_bucket{route="slow",le="+Inf"}', values: 0+100x20}
  - {series: 'ssetap_gateway_delay_seconds_bucket{route="fast",le="0.5"}', values: 0+96x20}
  - {series: 'ssetap_gateway_delay_seconds_bucket{route="fast",le="1"}', values: 0+100x20}
  - {series: 'ssetap_gateway_delay_seconds_bucket{route="fast",le="+Inf"}', values: 0+100x20}
  alert_rule_test:
  - alertname: SsetapGatewaySlow
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, route: slow}
      exp_annotations: {summary: 'Route "slow": the gateway holds one request in 20 for 750ms or more.'}

- name: the last tap goes
  interval: 1m
  input_series:
  - {series: 'ssetap_build_info{instance="a"}', values: 1 stale}
  - {series: 'ssetap_build_info{instance="b"}', values: 1+0x10 stale}
  alert_rule_test:
  - {alertname: SsetapAbsent, eval_time: 10m}
  - alertname: SsetapAbsent
    eval_time: 17m
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations: {summary: Prometheus scrapes no ssetap.}

- name: lasting trouble in the tap, but not one bad moment or a few short pauses a minute
  interval: 1m
  input_series:
  - {series: 'envoy_http_ext_proc_ssetap_failure_mode_allowed{instance="lasting"}', values: 0+120x20}
  - {series: 'envoy_http_ext_proc_ssetap_failure_mode_allowed{instance="moment"}', values: 0+0x16 900+0x3}
  - {series: 'ssetap_paused_seconds_total{instance="lasting"}', values: 0+30x20}
  - {series: 'ssetap_paused_seconds_total{instance="moment"}', values: 0+0x16 20+0x3}
  - {series: 'ssetap_paused_seconds_total{instance="hiccups"}', values: 0+0.3x20}
  - {series: 'ssetap_limit_hits_total{instance="lasting",limit="label_sets"}', values: 0+1x20}
  - {series: 'ssetap_limit_hits_total{instance="moment",limit="label_sets"}', values: 0+0x16 9+0x3}
  - {series: 'ssetap_entry_delay_seconds_bucket{instance="lasting",le="0.05"}', values: 0+90x20}
  - {series: 'ssetap_entry_delay_seconds_bucket{instance="lasting",le="0.1"}', values: 0+100x20}
  - {series: 'ssetap_entry_delay_seconds_bucket{instance="lasting",le="+Inf"}', values: 0+100x20}
  - {series: 'ssetap_entry_delay_seconds_bucket{instance="moment",le="0.05"}', values: 0+100x16 1600+100x3}
  - {series: 'ssetap_entry_delay_seconds_bucket{instance="moment",le="0.1"}', values: 0+100x20}
  - {series: 'ssetap_entry_delay_seconds_bucket{instance="moment",le="+Inf"}', values: 0+100x20}
  alert_rule_test:
  - alertname: SsetapTrafficUnobserved
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, instance: lasting}
      exp_annotations:
        summary: Envoy lasting cannot reach ssetap for 2 requests a second.
        description: Check Envoy's CPU as well as the tap's. A starved Envoy misses its own keepalive and drops a healthy tap.
  - alertname: SsetapPausing
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, instance: lasting}
      exp_annotations: {summary: 'ssetap lasting is paused 50% of the time. Does it have a CPU limit?'}
  - alertname: SsetapAtLimit
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, instance: lasting, limit: label_sets}
      exp_annotations: {summary: ssetap lasting keeps reaching its label_sets limit.}
  - alertname: SsetapLagging
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, instance: lasting}
      exp_annotations: {summary: ssetap lasting sees one request in 20 75ms or more after Envoy does.}
