package envoycheck_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/internal/tap/envoycheck"
)

func TestFixNeverAllowsUpgrades(t *testing.T) {
	if fixed := fix(t, envoycheck.Options{}, gateway).Text; strings.Contains(fixed, "upgrade_configs") {
		t.Errorf("got:\n%s", fixed)
	}
}

func TestAnInlineProcessorThatAsksForTheBodyOfAWebSocket(t *testing.T) {
	const hangs = "trap processor-hangs-sockets"
	const allowed, refused = "upgrade_configs: [{upgrade_type: WebSocket}]", "upgrade_configs: [{upgrade_type: websocket, enabled: false}]"
	const buffered = "processing_mode: {request_body_mode: BUFFERED}"
	const ownRoute = `- {match: {path: /v1/realtime}, route: {cluster: backend, ` + allowed + `}`
	const turnedOff = `, typed_per_filter_config: {other: {"@type": x/ExtProcPerRoute, disabled: true}}`
	for name, c := range map[string]struct {
		settings, want string
		edits          []string
	}{
		"buffered":                {buffered, hangs, nil},
		"streamed":                {"processing_mode: {request_body_mode: STREAMED}", hangs, nil},
		"headers alone":           {"processing_mode: {request_body_mode: NONE}", "", nil},
		"observing":               {"observability_mode: true, processing_mode: {request_body_mode: STREAMED}", "", nil},
		"no upgrades":             {buffered, "", []string{upgrades, ""}},
		"refused by the route":    {buffered, "", onRoute(refused)},
		"allowed by the route":    {buffered, hangs, slices.Concat([]string{upgrades, refused}, onRoute(allowed))},
		"a route of their own":    {buffered, hangs, []string{upgrades, "", firstRoute, ownRoute + "}" + routeBreak}},
		"turned off on their own": {buffered, "", []string{upgrades, "", firstRoute, ownRoute + turnedOff + "}" + routeBreak}},
	} {
		processor := strings.Replace(otherFilter, "allow_mode_override: true", c.settings, 1)
		config := edit(t, edit(t, envoy.Observing, routerFilter, processor), c.edits...)
		if got := brief(findings(t, config)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhichTimersCutACall(t *testing.T) {
	for setting, want := range map[string]string{
		"timeout: 5s": "",
		"retry_policy: {per_try_idle_timeout: 5s}":          "",
		"idle_timeout: 30s":                                 "trap idle-timeout",
		"max_stream_duration: {max_stream_duration: 1800s}": "trap max-stream-duration",
		"max_stream_duration: {max_stream_duration: 3600s}": "",
	} {
		route := "- {match: {path: /v1/realtime}, route: {cluster: backend, " + setting + "}}"
		config := edit(t, envoy.Observing, firstRoute, route+routeBreak)
		expectMended(t, setting, config, want)
		for _, f := range findings(t, config) {
			if !strings.Contains(f.Message, "WebSocket call") {
				t.Errorf("%s: %s", setting, f.Message)
			}
		}
	}
}
