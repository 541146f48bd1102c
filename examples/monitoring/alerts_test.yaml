# promtool test rules alerts_test.yaml
# Each case has series that must fire beside series that must not.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
- name: slow first output among many cache hits, but not on an idle feed
  interval: 1m
  input_series:
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="slow",le="5"}', values: 0+90x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="slow",le="10"}', values: 0+100x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="slow",le="+Inf"}', values: 0+100x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="slow",response_path="cache",le="5"}', values: 0+900x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="slow",response_path="cache",le="10"}', values: 0+900x20}
  - {series: 'ssetap_first_output_seconds_bucket{route="llm",model="slow",response_path="cache",le="+Inf"}', values: 0+900x20}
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

- name: long gaps among many cache hits, but not on an idle feed
  interval: 1m
  input_series:
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="llm",model="jerky",le="2.5"}', values: 0+90x20}
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="llm",model="jerky",le="5"}', values: 0+100x20}
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="llm",model="jerky",le="+Inf"}', values: 0+100x20}
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="llm",model="jerky",response_path="cache",le="2.5"}', values: 0+900x20}
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="llm",model="jerky",response_path="cache",le="5"}', values: 0+900x20}
  - {series: 'ssetap_inter_frame_max_seconds_bucket{route="llm",model="jerky",response_path="cache",le="+Inf"}', values: 0+900x20}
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
      exp_annotations: {summary: 'jerky on route "llm": one stream in 20 has a gap of 3.75s or more.'}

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
      exp_annotations: {summary: 'Route "llm": stalls amount to 2% of requests.'}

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

- name: overload and a full tap, but not plain responses or a restart
  interval: 1m
  input_series:
  - {series: 'ssetap_requests_total{route="llm",instance="a"}', values: 0+100x20}
  - {series: 'ssetap_skipped_total{route="llm",instance="a",reason="http_error"}', values: 0+8x20}
  - {series: 'ssetap_skipped_total{route="llm",instance="a",reason="no_response"}', values: 0+8x20}
  - {series: 'ssetap_skipped_total{route="llm",instance="a",reason="capacity"}', values: 0+5x20}
  - {series: 'ssetap_requests_total{route="plain",instance="b"}', values: 0+100x20}
  - {series: 'ssetap_skipped_total{route="plain",instance="b",reason="not_stream"}', values: 0+80x20}
  - {series: 'ssetap_skipped_total{route="plain",instance="b",reason="shutdown"}', values: 0+20x20}
  alert_rule_test:
  - alertname: SsetapRequestsFailing
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: critical, route: llm}
      exp_annotations: {summary: 'Route "llm": 16% of requests get an error status or no response.'}
  - alertname: SsetapDroppingStreams
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, instance: a, reason: capacity}
      exp_annotations: {summary: ssetap a skips 5% of requests as capacity.}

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
      exp_annotations: {summary: Envoy lasting cannot reach ssetap for 2 requests a second.}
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
