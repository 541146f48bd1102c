package envoycheck_test

import (
	_ "embed"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/internal/tap/envoycheck"
)

//go:embed testdata/gateway.yaml
var gateway string

func TestACorrectGatewayNeedsOnlyTheTap(t *testing.T) {
	found := findings(t, gateway)
	if got := brief(found); got != "trap no-tap, trap no-tap-cluster, note no-access-log, note retries-not-logged" || found[0].Resource.Name != "public" {
		t.Errorf("without the tap: %s", got)
	}
	if left := particular(fix(t, envoycheck.Options{}, gateway).Report); len(left) > 0 {
		t.Errorf("with it: %s", brief(left))
	}
}

// Each case is a route with the default timeout, ahead of one that is known to stream.
func TestWhichRoutesAreTakenToStream(t *testing.T) {
	const yes, maybe, no = "trap route-timeout", "note route-timeout", ""
	for route, want := range map[string]string{
		`match: {path: /v1/responses}`:                                 yes,
		`match: {prefix: /api/generate}`:                               yes,
		`match: {path_separated_prefix: /mcp}`:                         yes,
		`match: {prefix: "/v1beta/models/x:streamGenerateContent"}`:    yes,
		`match: {prefix: /v1beta/models/}`:                             yes,
		`match: {prefix: /ollama/}`:                                    yes,
		`match: {prefix: /v1}`:                                         yes,
		`match: {prefix: /a/}, name: vllm-static`:                      yes,
		`match: {safe_regex: {regex: "/v1/(completions|embeddings)"}}`: yes,
		`match: {prefix: /, headers: [{name: x-selected-model}]}`:      yes,

		`match: {prefix: /a/}`:                       maybe,
		`match: {prefix: /v1/audio/transcriptions}`:  maybe,
		`match: {prefix: /a/b}, name: llm-inventory`: maybe,

		`match: {path: /a}`:                             no,
		`match: {prefix: /openai/v1/embeddings}`:        no,
		`match: {prefix: /ollama/api/tags}`:             no,
		`match: {prefix: /chat/assets/}`:                no,
		`match: {safe_regex: {regex: ".*[.](js|css)"}}`: no,
		`match: {prefix: /a/}, name: vllm-embeddings`:   no,
		`match: {prefix: /a/}, name: grafana`:           no,
	} {
		config := edit(t, envoy.Observing, firstRoute, "- {"+route+", route: {cluster: other}}"+routeBreak)
		if got := brief(findings(t, config)); got != want {
			t.Errorf("%s: got %q, want %q", route, got, want)
		}
	}
}

func TestTheGuessLooksAtTheOtherRoutes(t *testing.T) {
	var endpoints strings.Builder
	for _, path := range []string{"/v1/chat/completions", "/v1/completions", "/v1/responses", "/v1/messages"} {
		endpoints.WriteString("- {match: {path: " + path + "}, route: {cluster: backend, timeout: 0s}}" + filterIndent)
	}
	for name, c := range map[string]struct {
		want  string
		edits []string
	}{
		"the only route":          {"trap route-timeout", []string{`name: llm`, "name: site", `prefix: /`, "prefix: /a/b", `, timeout: 0s`, ""}},
		"a backend that streams":  {"trap route-timeout", []string{firstRoute, "- {match: {prefix: /a/}, route: {cluster: backend}}" + routeBreak}},
		"only the rest of an API": {"note route-timeout", []string{`, timeout: 0s`, "", firstRoute, endpoints.String() + "$0"}},
	} {
		if got := brief(findings(t, edit(t, envoy.Observing, c.edits...))); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestNamedRoutesReplaceTheGuess(t *testing.T) {
	config := fix(t, envoycheck.Options{}, gateway).Text
	config = edit(t, config, `timeout: 0s\}  # As long`, "timeout: 9s} #")
	for names, want := range map[string]string{
		"chat":                      "chat",
		"ch*":                       "chat",
		"/team-a/x":                 "",
		"/v1/embeddings/x /healthz": "/v1/embeddings /healthz",
	} {
		var cut []string
		for _, f := range check(t, envoycheck.Options{StreamingRoutes: strings.Fields(names)}, config).Findings {
			if f.ID == "route-timeout" {
				cut = append(cut, f.Resource.Name)
			}
		}
		if got := strings.Join(cut, " "); got != want {
			t.Errorf("%s: the timeouts of %q are reported, want %q", names, got, want)
		}
	}
	if found := particular(check(t, envoycheck.Options{StreamingRoutes: []string{"/team-a/x"}}, config)); len(found) > 0 {
		t.Errorf("a path that the listener for statistics takes too: %s", brief(found))
	}
	if _, err := try(envoycheck.Options{StreamingRoutes: []string{"chat", "caht"}}, config); err == nil || !strings.Contains(err.Error(), `"caht"`) {
		t.Errorf("a misspelt name: %v", err)
	}
}

func TestListenersWithoutTheTap(t *testing.T) {
	second := edit(t, fix(t, envoycheck.Options{}, gateway).Text, `cluster: self`, "cluster: pool")
	if got := brief(findings(t, second)); got != "note listener-without-tap" {
		t.Errorf("a second listener for models: %s", got)
	}
	nothing := edit(t, gateway, `(?s)# Streams.*# The rest.`, "", `prefix: /\}\s+route: \{cluster: site`, "prefix: /ping}\n                          route: {cluster: site")
	if found := findings(t, nothing); brief(found) != "trap no-tap" || !strings.Contains(found[0].Fix, "--streaming-route") {
		t.Errorf("no route that streams: %s", brief(found))
	}
}

// A timeout cuts a chat whether or not the tap sees it. But any listener's catch-all route takes a chat's path.
func TestAListenerWithoutTheTapIsCheckedWhereItClearlyStreams(t *testing.T) {
	const unobserved, cut = "note listener-without-tap", "trap route-timeout, trap idle-timeout, "
	withTap := fix(t, envoycheck.Options{}, gateway).Text
	for _, c := range []struct{ route, named, want string }{
		{`match: {prefix: /v1/chat}`, "", cut + unobserved},
		{`match: {prefix: /v1/chat}`, "/v1/chat/completions", cut + unobserved},
		{`match: {prefix: /}, name: second`, "second", cut + unobserved},
		{`match: {prefix: /}`, "/v1/chat/completions", unobserved},
	} {
		config := edit(t, withTap, `match: \{prefix: /\}, route: \{cluster: self`, c.route+", route: {cluster: pool")
		report := check(t, envoycheck.Options{StreamingRoutes: strings.Fields(c.named)}, config)
		if got := brief(particular(report)); got != c.want {
			t.Errorf("%s, naming %q: got %q, want %q", c.route, c.named, got, c.want)
		}
	}
}
