package envoycheck_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/internal/tap/envoycheck"
)

func TestShippedBootstrapsGetOnlyNotesOnWhatCannotBeFixed(t *testing.T) {
	const always = "note slow-reader, note starved-envoy"
	for config, want := range map[string]string{
		envoy.Observing: always,
		envoy.Stamped:   always,
		envoy.Inline:    "note content-length, " + always + ", note inline-last-event, note inline-bad-request",
	} {
		if got := brief(check(t, envoycheck.Options{}, config).Findings); got != want {
			t.Errorf("%.60q gets %s, want %s", config, got, want)
		}
	}
}

// Each case changes the shipped bootstrap in one way. A trap whose fix is an edit must be gone after Fix.
func TestEachFindingNamesItsFieldAndFix(t *testing.T) {
	for _, c := range []struct {
		finding, field, fix string
		edits               []string
	}{
		{"trap fail-closed", "http_filters[0].typed_config.failure_mode_allow", "set it to true", []string{`failure_mode_allow: true`, ""}},
		{"trap fail-closed", ".failureModeAllow", "set it to true", []string{`failure_mode_allow: true`, "failureModeAllow: false"}},
		{"trap response-body-mode", ".response_body_mode", "set it to STREAMED", []string{`: STREAMED`, ": FULL_DUPLEX_STREAMED"}},
		{"trap response-body-mode", ".response_body_mode", "set it to STREAMED", []string{`: STREAMED`, ": BUFFERED"}},
		{"trap response-trailers", ".response_trailer_mode", "set it to SEND", []string{`response_trailer_mode: SEND`, ""}},
		{"trap response-headers", ".response_header_mode", "remove it", []string{`: SEND`, "$0" + filterIndent + "  response_header_mode: SKIP"}},
		{"note request-headers", ".request_header_mode", "remove it", []string{`: SEND`, "$0" + filterIndent + "  request_header_mode: SKIP"}},
		{"note request-body", ".request_body_mode", "set it to STREAMED", []string{`request_body_mode: STREAMED`, ""}},
		{"note request-body", ".request_body_mode", "set it to STREAMED", []string{`request_body_mode: STREAMED`, "request_body_mode: BUFFERED"}},
		{"trap request-body", ".request_body_mode", "remove it", []string{`observability_mode: true`, "allow_content_length_header: true" + filterIndent + "message_timeout: 1s"}},
		{"note request-trailers", ".request_trailer_mode", "remove it", []string{`: SEND`, "$0" + filterIndent + "  request_trailer_mode: SEND"}},
		{"trap close-timeout", ".deferred_close_timeout", "remove it", []string{`mode: true`, "$0" + filterIndent + "deferred_close_timeout: 0.1s"}},
		{"trap grpc-retry", ".grpc_service.retry_policy", "remove it", []string{tapService, "grpc_service: {envoy_grpc: {cluster_name: ssetap}, retry_policy: {}}"}},
		{"trap grpc-retry", ".envoy_grpc.retry_policy", "remove it", []string{tapService, "grpc_service: {envoy_grpc: {cluster_name: ssetap, retry_policy: {}}}"}},
		{"trap google-grpc", ".grpc_service", "replace google_grpc", []string{tapService, "grpc_service: {google_grpc: {target_uri: tap}}"}},
		{"trap no-tap-cluster", ".static_resources.clusters", "add this as the last item", []string{tapService, "grpc_service: {envoy_grpc: {cluster_name: typo}}"}},
		{"note stat-prefix", ".stat_prefix", "set it to ssetap", []string{`stat_prefix: ssetap`, ""}},
		{"note attributes", ".response_attributes", "add this as the last item:\n- upstream.address", []string{`, upstream\.address`, ""}},
		{"trap credentials-forwarded", ".forward_rules.allowed_headers", `set it to {patterns: [{exact: ":status"},`, []string{forwardRules, ""}},
		{"trap credentials-forwarded", ".forward_rules.allowed_headers", "set it to", []string{forwardRules, "forward_rules: {disallowed_headers: {patterns: [{exact: authorization}]}}"}},
		{"trap header-not-forwarded", ".allowed_headers.patterns", "add this as the last item:\n- exact: content-encoding", []string{`- exact: content-encoding`, ""}},
		{"note header-not-forwarded", ".allowed_headers.patterns", "add this as the last item:\n- exact: traceparent", []string{`- exact: traceparent`, ""}},
		{"trap header-not-forwarded", ".disallowed_headers", "narrow", []string{`forward_rules:`, "$0" + filterIndent + "  disallowed_headers: {patterns: [{suffix: -type}]}"}},
		{"note tap-not-first", ".http_filters[1]", "move it to the top", []string{`# First, so`, otherFilter}},
		{"trap inline-beside-processor", ".observability_mode", "set it to true", []string{`request_body_mode: STREAMED`, "", `observability_mode: true`, "allow_content_length_header: true" + filterIndent + "message_timeout: 1s", routerFilter, otherFilter}},
		{"trap tap-disabled", ".disabled", "remove it", []string{`client gets.\s+- name: ssetap`, "$0\n            disabled: true"}},
		{"trap access-log-flush", ".buffer_flush_interval", "set it to 0.1s", []string{`buffer_flush_interval: 0.1s`, ""}},
		{"note no-access-log", ".access_log", "add this as the last item", []string{`(?s)access_log:.*http_filters:`, "http_filters:"}},

		{"trap route-timeout", ".routes[0].route.timeout", "set it to 0s", []string{`, timeout: 0s`, ""}},
		{"trap route-timeout", ".routes[0].route.timeout", "set it to 0s", []string{`timeout: 0s`, "timeout: 60s"}},
		{"note route-timeout", ".routes[0].route.timeout", "set it to 0s", []string{`timeout: 0s`, "timeout: 300s"}},
		{"trap fail-closed", ".overrides.failure_mode_allow", "set it to true", []string{routeAction, "$0" + perRoute + "overrides: {failure_mode_allow: false}}}"}},
		{"trap response-trailers", ".overrides.processing_mode.response_trailer_mode", "set it to SEND", []string{routeAction, "$0" + perRoute + "overrides: {processing_mode: {request_body_mode: STREAMED, response_body_mode: STREAMED}}}}"}},
		{"trap backend-breakers", ".clusters[0].circuit_breakers.thresholds[0].max_connections", "set it to 100000", []string{`max_connections: 100000,`, ""}},
		{"trap backend-breakers", ".clusters[0].circuit_breakers.thresholds", "add this as the last item:\n- {max_connections:", []string{
			`max_connections`, "priority: HIGH, $0", `cluster: backend`, "weighted_clusters: {clusters: [{name: backend}]}"}},
		{"note backend-breakers", ".clusters[0].circuit_breakers.thresholds[0].max_connections", "none if it is meant", []string{`max_connections: 100000`, "max_connections: 64"}},

		{"trap tap-breakers", ".clusters[1].circuit_breakers.thresholds[0].max_requests", "set it to 100000", []string{`max_requests: 100000`, "max_requests: 1024"}},
		{"trap tap-buffer", ".per_connection_buffer_limit_bytes", "set it to 33554432", []string{`33554432`, "16777216"}},
		{"trap tap-health-check", ".health_checks", "set it to [{grpc_health_check: {},", []string{`(?s)health_checks:.* healthy_threshold: 1`, ""}},
		{"trap tap-health-check", ".health_checks[0]", "set it to {grpc_health_check: {},", []string{`grpc_health_check`, "tcp_health_check"}},
		{"trap tap-no-traffic-interval", ".no_traffic_interval", "set it to 1s", []string{`no_traffic_interval: 1s`, ""}},
		{"trap tap-panic-threshold", ".healthy_panic_threshold", "set it to {value: 0}", []string{`common_lb_config.*`, ""}},
		{"trap tap-panic-threshold", ".healthy_panic_threshold", "set it to {value: 0}", []string{`value: 0\}`, "value: 50}"}},
		{"trap tap-http2", `.HttpProtocolOptions"]`, `set it to {"@type":`, []string{`(?s)typed_extension_protocol_options.*`, ""}},
		{"trap tap-stream-window", ".initial_stream_window_size", "set it to", []string{`initial_stream_window_size.*`, ""}},
		{"trap tap-stream-window", ".initial_stream_window_size", "set it to", []string{`initial_stream_window_size.*`, "initial_stream_window_size: 1048577"}},
		{"trap tap-keepalive", ".connection_keepalive", "set it to {interval: 1s, timeout: 1s}", []string{`connection_keepalive.*`, ""}},
		{"trap tap-keepalive", ".connection_keepalive", "set it to", []string{`\{interval: 1s`, "{interval: 30s"}},
		{"note tap-keepalive", ".connection_keepalive.timeout", "set it to 1s", []string{`timeout: 1s\}`, "timeout: 0.1s}"}},
		{"trap tap-keepalive", ".clusters[1].http2_protocol_options.connection_keepalive", "set it to", []string{
			`(?s)typed_extension_protocol_options.*`, "http2_protocol_options: {initial_stream_window_size: 65536, max_outbound_frames: 50000, max_outbound_control_frames: 5000}"}},

		{"trap credentials-forwarded", ".disallowed_headers.patterns", "add this as the last item:\n- exact: authorization", []string{`exact: tracestate`, "$0" + filterIndent + "    - {prefix: AUTH, ignore_case: true}"}},
		{"trap credentials-forwarded", ".disallowed_headers.patterns", "add this as the last item:\n- exact: api-key", []string{`exact: tracestate`, "$0" + filterIndent + `    - safe_regex: {regex: "a.*-key"}`}},
		{"trap access-log-buffer", ".upstream_log[0].typed_config.common_config.buffer_size_bytes", "set it to 8388608", []string{`buffer_size_bytes.*`, ""}},
		{"trap access-log-buffer", ".access_log[0].typed_config.common_config.buffer_size_bytes", "set it to 8388608", []string{`at once.\s+buffer_size_bytes.*`, ""}},
		{"trap tap-flood-guard", ".max_outbound_frames", "set it to 1000000", []string{`max_outbound_frames.*`, ""}},
		{"trap tap-flood-guard", ".max_outbound_control_frames", "set it to 100000", []string{`control_frames.*`, "control_frames: 1000"}},
		{"note retries-not-logged", ".typed_config.upstream_log", "add this as the last item", []string{`(?s)upstream_log:.*8388608`, ""}},
		{"note retries-not-logged", ".http_filters[1].typed_config", `set it to {"@type":`, []string{`(?s)typed_config:\s+"@type": \S+Router.*8388608`, ""}},
		{"note retries-not-logged", ".expression", `set it to "response.flags != 0 || response.code_details != 'via_upstream' || upstream.request_attempt_count > 1"`, []string{` \|\| upstream.request_attempt_count > 1`, ""}},
		{"trap header-not-forwarded", ".allowed_headers.patterns", "add this as the last item:\n- exact: upgrade", []string{`- exact: upgrade`, ""}},
		{"trap credentials-forwarded", ".disallowed_headers.patterns", "add this as the last item:\n- exact: sec-websocket-protocol", []string{`- exact: upgrade`, "$0" + filterIndent + "    - prefix: sec-"}},
		{"note sockets-without-tap", ".upgrade_configs[0].filters", "add this as the first item", []string{`type: websocket`, "$0, filters: [{name: router}]"}},
		{"note message-timeout", ".message_timeout", "set it to 1s", []string{`request_body_mode: STREAMED`, "", `observability_mode: true`, "allow_content_length_header: true"}},
		{"note content-length", ".allow_content_length_header", "set it to true", []string{`request_body_mode: STREAMED`, "", `observability_mode: true`, "message_timeout: 1s"}},
		{"trap several-taps", ".load_assignment.endpoints", "give Envoy one address", []string{`- endpoint: .*`, "$0\n        $0"}},
		{"note several-taps", ".clusters[1].type", "give Envoy one address", []string{`per_connection_buffer`, "type: EDS\n    $0"}},
		{"trap unreadable", ".route.timeout", "write it as in", []string{`timeout: 0s`, `timeout: 10m`}},
		{"trap unreadable", ".stream_idle_timeout", "write it as in", onManager(`stream_idle_timeout: 600`)},
		{"note not-checked", ".route.timeout", "check the rendered", []string{`timeout: 0s`, `timeout: "${LIMIT}s"`}},
		{"note not-checked", ".failure_mode_allow", "check the rendered", []string{`allow: true`, `allow: "{{ .Values.open }}"`}},
		{"note not-checked", ".typed_config", "see that each route", []string{`domains:`, "matcher: {}" + filterIndent + "$0"}},

		{"trap idle-timeout", ".stream_idle_timeout", "set it to 300s", onManager("stream_idle_timeout: 60s")},
		{"note idle-timeout", ".stream_idle_timeout", "set it to 300s", onManager("stream_idle_timeout: 120s")},
		{"trap idle-timeout", ".route.idle_timeout", "set it to 300s", onRoute("idle_timeout: 10s")},
		{"trap max-stream-duration", ".typed_config.common_http_protocol_options.max_stream_duration", "set it to 0s", onManager("common_http_protocol_options: {max_stream_duration: 60s}")},
		{"trap max-stream-duration", ".route.max_stream_duration.max_stream_duration", "set it to 0s", onRoute("max_stream_duration: {max_stream_duration: 60s}")},
		{"trap max-stream-duration", ".clusters[0].common_http_protocol_options.max_stream_duration", "set it to 0s", []string{`# Each open stream holds`, "common_http_protocol_options: {max_stream_duration: 9s} $0"}},
		{"trap per-try-idle-timeout", ".route.retry_policy.per_try_idle_timeout", "set it to 300s", onRoute("retry_policy: {per_try_idle_timeout: 30s}")},
		{"trap per-try-idle-timeout", ".virtual_hosts[0].retry_policy.per_try_idle_timeout", "set it to 300s", onHost("retry_policy: {per_try_idle_timeout: 30s}")},

		{"trap lua-buffers", ".inline_string", "read it with bodyChunks", withLua(`function envoy_on_response(h) h:body() end`)},
		{"trap lua-buffers", ".inline_string", "read it", withLua(`function size(h) return h:body():length() end\nfunction envoy_on_response(h) size(h) end`)},
		{"note lua-buffers", ".inline_string", "see that its condition", withLua(`function envoy_on_response(h) if h:headers():get(':status') == '500' then h:body() end end`)},
		{"trap lua-buffers", ".source_codes.log.inline_string", "read it", []string{
			routerFilter, `- {name: lua, typed_config: {"@type": x/v3.Lua, source_codes: {log: {inline_string: "function envoy_on_response(h) h:body() end"}}}}` + itemBreak,
			routeAction, "$0" + filterIndent + `  typed_per_filter_config: {lua: {"@type": x/LuaPerRoute, name: log}}`}},
		{"trap processor-buffers", ".response_body_mode", "use STREAMED", []string{routerFilter, strings.Replace(otherFilter, "allow_mode_override: true", "processing_mode: {response_body_mode: BUFFERED}", 1)}},

		{"note route-without-tap", ".routes[0]", "remove the tap's entry", []string{routeAction, "route: {cluster: backend}" + perRoute + "disabled: true}}"}},
		{"trap route-without-tap", ".disabled", "remove it", []string{tapFilter, disabled, firstRoute, `- {match: {path: /}, route: {cluster: backend}, ` + turnedOn + "}" + routeBreak}},
		{"trap route-chosen-late", ".disabled", "remove it", []string{tapFilter, disabled, routerFilter, otherFilter, `prefix: /\}`, "prefix: /, headers: [{name: x-model}]}", routeAction, "$0" + filterIndent + "  " + turnedOn}},
		{"trap route-chosen-late", ".routes[0]", "turn the tap on", []string{routerFilter, otherFilter, `prefix: /\}`, "prefix: /, headers: [{name: x-model}]}",
			routeAction, "$0" + filterIndent + "- match: {prefix: /}" + filterIndent + "  direct_response: {status: 404}" + perRoute + "disabled: true}}"}},
	} {
		t.Run(c.finding, func(t *testing.T) {
			config := edit(t, envoy.Observing, c.edits...)
			found := findings(t, config)
			if brief(found) != c.finding {
				t.Fatalf("%q gives %s", c.edits, brief(found))
			}
			if !strings.HasSuffix(found[0].Path, c.field) || !strings.HasPrefix(found[0].Fix, c.fix) {
				t.Errorf("got %s: %s, want %s: %s", found[0].Path, found[0].Fix, c.field, c.fix)
			}
			isForFix := found[0].Level == "trap" || found[0].ID == "request-body" || found[0].ID == "retries-not-logged"
			if isForFix && regexp.MustCompile(`^(set|add|remove) (it|this)`).MatchString(c.fix) {
				if left := particular(fix(t, envoycheck.Options{}, config).Report); len(left) > 0 {
					t.Errorf("after Fix: %s", brief(left))
				}
			}
		})
	}
}

func TestOtherWaysToWriteASoundConfiguration(t *testing.T) {
	for name, edits := range map[string][]string{
		"YAML 1.1 boolean": {`allow: true`, "allow: yes"},
		"enum spellings":   {`: STREAMED`, ": streamed", `: SEND`, ": 1"},
		"numbers":          {`33554432`, `"33554432"`, `max_requests: 100000`, "max_requests: {value: 1.0e5}"},
		"lone list item":   {`\[\{max_requests.*`, "{max_requests: 5000, max_pending_requests: 5000}"},
		"anchors and merges": {`\nadmin:`, "\n!ignore anchors: [&ping {interval: 1s}, &none 0s]$0",
			`keepalive: \{interval: 1s`, "keepalive: {<<: *ping", `timeout: 0s`, "timeout: *none"},
		"a longer close timeout":         {`mode: true`, "$0" + filterIndent + "deferred_close_timeout: {seconds: 8}"},
		"no sockets, nor their header":   {upgrades, "", `- exact: upgrade`, ""},
		"no sockets, nor their keys":     {upgrades, "", `- exact: upgrade`, "- prefix: sec-"},
		"frequent pings":                 {`\{interval: 1s`, "{interval: 0.1s"},
		"a redirect":                     {routeAction, "redirect: {path_redirect: /}"},
		"turned on by a route":           {`client gets.\s+- name: ssetap`, "$0\n            disabled: true", routeAction, "$0" + perRoute + "overrides: {}}}"},
		"observing beside another":       {routerFilter, otherFilter},
		"a day's timeout":                {`timeout: 0s`, "timeout: 315576000000s"},
		"Envoy's default idle timeout":   onManager("stream_idle_timeout: 300s"),
		"an idle connection's timeout":   onManager("common_http_protocol_options: {idle_timeout: 1s}"),
		"a route lifts the idle timeout": slices.Concat(onManager("stream_idle_timeout: 1s"), onRoute("idle_timeout: 0s")),
		"a route lifts the duration":     slices.Concat(onRoute("max_stream_duration: {max_stream_duration: 0s}"), onManager("common_http_protocol_options: {max_stream_duration: 1s}")),
		"a route's own retry policy":     slices.Concat(onHost("retry_policy: {per_try_idle_timeout: 1s}"), onRoute("retry_policy: {}")),
		"Lua reads the request's body":   withLua(`function envoy_on_response(h) h:logInfo('') end\nfunction envoy_on_request(h) h:body() end`),
		"Lua reads chunks":               withLua(`function envoy_on_response(h)\n-- not h:body()\nfor c in h:bodyChunks() do end end`),
		"a header that the client sets":  {tapFilter, disabled, `prefix: /\}`, "prefix: /, headers: [{name: x-model}]}", routeAction, "$0" + filterIndent + "  " + turnedOn},
		"the route on arrival has the tap": slices.Concat([]string{tapFilter, disabled, routerFilter, otherFilter, `prefix: /\}`, "prefix: /, headers: [{name: x-model}]}",
			routeAction, "$0" + filterIndent + "- {match: {prefix: /}, direct_response: {status: 404}}"}, onHost(turnedOn)),
	} {
		if found := findings(t, edit(t, envoy.Observing, edits...)); len(found) > 0 {
			t.Errorf("%s: %s", name, brief(found))
		}
	}
}

func TestTheTapIsKnownByItsPortAlone(t *testing.T) {
	renamed := strings.ReplaceAll(envoy.Observing, "ssetap", "meter")
	if got := brief(findings(t, renamed)); got != "note stat-prefix" {
		t.Errorf("on the default port: %s", got)
	}
	if got := brief(findings(t, strings.ReplaceAll(renamed, "9702", "50051"))); got != "trap no-tap, trap no-tap-cluster, note no-access-log, note retries-not-logged" {
		t.Errorf("on another port: %s", got)
	}
}

func TestIgnoring(t *testing.T) {
	config := edit(t, envoy.Observing, `, timeout: 0s`, "", `allow: true`, "allow: false")
	for ignore, want := range map[string]string{
		"route-timeout":       "trap fail-closed",
		"route-timeout=llm":   "trap fail-closed",
		"route-timeout=l*":    "trap fail-closed",
		"route-timeout=l":     "trap fail-closed, trap route-timeout",
		"fail-closed=gateway": "trap route-timeout",
	} {
		report := check(t, envoycheck.Options{Ignore: []string{ignore}}, config)
		if got := brief(particular(report)); got != want || report.Traps+report.Ignored != 2 || report.Traps != len(particular(report)) {
			t.Errorf("%s: %s, with %d traps and %d ignored", ignore, got, report.Traps, report.Ignored)
		}
	}
	if _, err := try(envoycheck.Options{Ignore: []string{"timeout"}}, config); err == nil {
		t.Error("an unknown id is accepted")
	}
}

func TestTheCodeTheListAndTheDocsHaveTheSameIDs(t *testing.T) {
	collect := func(pattern string, files ...string) (ids []string) {
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
				ids = append(ids, string(match[1]))
			}
		}
		slices.Sort(ids)
		return slices.Compact(ids)
	}
	sources, _ := filepath.Glob("*.go")
	want := slices.Sorted(slices.Values(envoycheck.IDs))
	for where, got := range map[string][]string{
		"the code": collect(`(?:\.trap\(|\.note\(|\(level, |Timer\(|const id = )"([a-z0-9-]+)"`, sources...),
		"the docs": collect("(?m)^\\| `([a-z][a-z0-9-]+)` \\|", "../../../docs/check.md"),
	} {
		if !slices.Equal(got, want) {
			t.Errorf("%s has\n%s, want\n%s", where, got, want)
		}
	}
}
