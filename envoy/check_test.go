package envoy

import (
	"regexp"
	"strings"
	"testing"
)

func check(t *testing.T, config string) (out string, traps int) {
	t.Helper()
	var b strings.Builder
	traps, err := Check([]byte(config), &b)
	if err != nil {
		t.Fatal(err)
	}
	return b.String(), traps
}

// edit applies pairs of a regular expression and its replacement, each at its last match, which skips comments.
func edit(t *testing.T, config string, pairs ...string) string {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		matches := regexp.MustCompile(pairs[i]).FindAllStringIndex(config, -1)
		if matches == nil {
			t.Fatalf("the bootstrap has no %s", pairs[i])
		}
		last := matches[len(matches)-1]
		config = config[:last[0]] + strings.ReplaceAll(pairs[i+1], "$0", config[last[0]:last[1]]) + config[last[1]:]
	}
	return config
}

const (
	filterIndent = "\n              "
	routeAction  = `route: \{cluster: backend, timeout: 0s\}`
	forwardRules = `(?s)forward_rules:.*tracestate`
	routerFilter = `- name: envoy.filters.http.router`
	perRoute     = filterIndent + `  typed_per_filter_config: {ssetap: {"@type": x/ExtProcPerRoute, `
	otherFilter  = `- {name: other, typed_config: {"@type": x/v3.ExternalProcessor, allow_mode_override: true}}` + "\n          $0"
)

func TestShippedBootstrapsAreClean(t *testing.T) {
	if out, _ := check(t, Observing); out != "0 traps, 0 notes.\n" {
		t.Errorf("envoy.yaml:\n%s", out)
	}
	if out, traps := check(t, Inline); traps != 0 || !strings.Contains(out, ".allow_content_length_header") {
		t.Errorf("envoy-inline.yaml should get only the note on content-length:\n%s", out)
	}
}

func TestEachFindingNamesItsFieldAndFix(t *testing.T) {
	for _, c := range []struct {
		level, field, fix string
		edits             []string
	}{
		{"trap", "http_filters[0].typed_config.failure_mode_allow", "set it to true", []string{`failure_mode_allow: true`, ""}},
		{"trap", ".failureModeAllow", "set it to true", []string{`failure_mode_allow: true`, "failureModeAllow: false"}},
		{"trap", ".response_body_mode", "set it to STREAMED", []string{`: STREAMED`, ": FULL_DUPLEX_STREAMED"}},
		{"trap", ".response_body_mode", "set it to STREAMED", []string{`: STREAMED`, ": BUFFERED"}},
		{"trap", ".response_trailer_mode", "set it to SEND", []string{`response_trailer_mode: SEND`, ""}},
		{"trap", ".response_header_mode", "remove it", []string{`: SEND`, "$0" + filterIndent + "  response_header_mode: SKIP"}},
		{"note", ".request_header_mode", "remove it", []string{`: SEND`, "$0" + filterIndent + "  request_header_mode: SKIP"}},
		{"trap", ".request_body_mode", "remove it", []string{`: SEND`, "$0" + filterIndent + "  request_body_mode: STREAMED"}},
		{"note", ".request_trailer_mode", "remove it", []string{`: SEND`, "$0" + filterIndent + "  request_trailer_mode: SEND"}},
		{"trap", ".deferred_close_timeout", "remove it", []string{`mode: true`, "$0" + filterIndent + "deferred_close_timeout: 0.1s"}},
		{"note", ".deferred_close_timeout", "run the tap with --close-delay 8s", []string{`mode: true`, "$0" + filterIndent + "deferred_close_timeout: {seconds: 8}"}},
		{"trap", ".grpc_service.retry_policy", "remove it", []string{`ssetap\}\}`, "ssetap}, retry_policy: {}}"}},
		{"trap", ".envoy_grpc.retry_policy", "remove it", []string{`ssetap\}\}`, "ssetap, retry_policy: {}}}"}},
		{"trap", ".grpc_service", "set it to {envoy_grpc:", []string{`envoy_grpc: \{cluster_name: ssetap`, "google_grpc: {target_uri: tap"}},
		{"trap", ".static_resources.clusters", "add this as the last item", []string{`ssetap\}\}`, "typo}}"}},
		{"note", ".stat_prefix", "set it to ssetap", []string{`stat_prefix: ssetap`, ""}},
		{"note", ".response_attributes", "set it to [request.time,", []string{`, upstream.address`, ""}},
		{"trap", ".forward_rules", `set it to {allowed_headers: {patterns: [{exact: ":status"},`, []string{forwardRules, ""}},
		{"trap", ".forward_rules", "set it to", []string{`exact: tracestate`, "{prefix: AUTH, ignore_case: true}"}},
		{"trap", ".forward_rules", "set it to", []string{`exact: tracestate`, `safe_regex: {regex: ".*-key"}`}},
		{"trap", ".forward_rules", "set it to", []string{forwardRules, "forward_rules: {disallowed_headers: {patterns: [{exact: authorization}]}}"}},
		{"trap", ".allowed_headers.patterns", "add this as the last item:\n      - exact: content-encoding", []string{`- exact: content-encoding`, ""}},
		{"note", ".allowed_headers.patterns", "add this as the last item:\n      - exact: traceparent", []string{`- exact: traceparent`, ""}},
		{"trap", ".disallowed_headers", "narrow", []string{`forward_rules:`, "$0" + filterIndent + "  disallowed_headers: {patterns: [{suffix: -type}]}"}},
		{"note", ".http_filters[1]", "move it to the top", []string{`# First, so`, otherFilter}},
		{"trap", ".observability_mode", "set it to true", []string{`observability_mode: true`, "allow_content_length_header: true", routerFilter, otherFilter}},
		{"trap", ".disabled", "remove it", []string{`client gets.\s+- name: ssetap`, "$0\n            disabled: true"}},
		{"trap", ".buffer_flush_interval", "set it to 0.1s", []string{`buffer_flush_interval: 0.1s`, ""}},
		{"note", ".access_log", "add this as the last item", []string{`(?s)access_log:.*0\.1s`, ""}},

		{"trap", ".routes[0].route.timeout", "set it to 0s", []string{`, timeout: 0s`, ""}},
		{"trap", ".routes[0].route.timeout", "set it to 0s", []string{`timeout: 0s`, "timeout: 60s"}},
		{"note", ".routes[0].route.timeout", "set it to 0s", []string{`timeout: 0s`, "timeout: 315576000000s"}},
		{"trap", ".overrides.failure_mode_allow", "set it to true", []string{routeAction, "$0" + perRoute + "overrides: {failure_mode_allow: false}}}"}},
		{"trap", ".overrides.processing_mode.response_trailer_mode", "set it to SEND", []string{routeAction, "$0" + perRoute + "overrides: {processing_mode: {response_body_mode: STREAMED}}}}"}},
		{"trap", ".clusters[0].circuit_breakers.thresholds[0].max_connections", "set it to 100000", []string{`max_connections: 100000,`, ""}},
		{"trap", ".clusters[0].circuit_breakers.thresholds", "set it to [{max_connections:", []string{
			`max_connections`, "priority: HIGH, $0", `cluster: backend`, "weighted_clusters: {clusters: [{name: backend}]}"}},
		{"note", ".clusters[0].circuit_breakers.thresholds[0].max_connections", "set it to", []string{`max_connections: 100000`, "max_connections: 64"}},

		{"trap", ".clusters[1].circuit_breakers.thresholds[0].max_requests", "set it to 100000", []string{`max_requests: 100000`, "max_requests: 1024"}},
		{"trap", ".per_connection_buffer_limit_bytes", "set it to 33554432", []string{`33554432`, "16777216"}},
		{"trap", ".health_checks", "set it to [{grpc_health_check: {},", []string{`(?s)health_checks:.* healthy_threshold: 1`, ""}},
		{"trap", ".health_checks[0]", "set it to {grpc_health_check: {},", []string{`grpc_health_check`, "tcp_health_check"}},
		{"trap", ".no_traffic_interval", "set it to 1s", []string{`no_traffic_interval: 1s`, ""}},
		{"trap", ".healthy_panic_threshold", "set it to {value: 0}", []string{`common_lb_config.*`, ""}},
		{"trap", ".healthy_panic_threshold", "set it to {value: 0}", []string{`value: 0\}`, "value: 50}"}},
		{"trap", `.HttpProtocolOptions"]`, `set it to {"@type":`, []string{`(?s)typed_extension_protocol_options.*`, ""}},
		{"trap", ".initial_stream_window_size", "set it to", []string{`initial_stream_window_size.*`, ""}},
		{"trap", ".initial_stream_window_size", "set it to", []string{`initial_stream_window_size.*`, "initial_stream_window_size: 1048577"}},
		{"trap", ".connection_keepalive", "set it to {interval: 1s, timeout: 1s}", []string{`connection_keepalive.*`, ""}},
		{"trap", ".connection_keepalive", "set it to", []string{`\{interval: 1s`, "{interval: 30s"}},
		{"note", ".connection_keepalive.timeout", "set it to 1s", []string{`timeout: 1s\}`, "timeout: 0.1s}"}},
		{"trap", ".clusters[1].http2_protocol_options.connection_keepalive", "set it to", []string{
			`(?s)typed_extension_protocol_options.*`, "http2_protocol_options: {initial_stream_window_size: 65536}"}},
	} {
		t.Run(c.field, func(t *testing.T) {
			out, traps := check(t, edit(t, Observing, c.edits...))
			want := `^` + c.level + `: .+\n  at:  \S*` + regexp.QuoteMeta(c.field) + `(  \(.*\))?\n  fix: ` + regexp.QuoteMeta(c.fix)
			summary := []string{"0 traps, 1 note.\n", "1 trap, 0 notes.\n"}[min(traps, 1)]
			if !regexp.MustCompile(want).MatchString(out) || !strings.HasSuffix(out, "\n"+summary) || (traps == 1) != (c.level == "trap") {
				t.Errorf("want only a %s with the fix %q, got:\n%s", c.level, c.fix, out)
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
		"frequent pings":           {`\{interval: 1s`, "{interval: 0.1s"},
		"a redirect":               {routeAction, "redirect: {path_redirect: /}"},
		"a route without the tap":  {routeAction, "route: {cluster: backend}" + perRoute + "disabled: true}}"},
		"turned on by a route":     {`client gets.\s+- name: ssetap`, "$0\n            disabled: true", routeAction, "$0" + perRoute + "overrides: {}}}"},
		"observing beside another": {routerFilter, otherFilter},
	} {
		if out, _ := check(t, edit(t, Observing, edits...)); out != "0 traps, 0 notes.\n" {
			t.Errorf("%s:\n%s", name, out)
		}
	}
}

func TestTheTapIsKnownByItsPortAlone(t *testing.T) {
	renamed := strings.ReplaceAll(Observing, "ssetap", "meter")
	if out, traps := check(t, renamed); traps != 0 {
		t.Errorf("on the default port:\n%s", out)
	}
	if out, traps := check(t, strings.ReplaceAll(renamed, "9702", "50051")); traps != 2 || !strings.Contains(out, "No filter calls ssetap") {
		t.Errorf("on another port:\n%s", out)
	}
}
