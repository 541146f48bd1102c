package envoycheck_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/internal/tap/envoycheck"
)

const (
	stampFilter    = `- name: ssetap-stamp`
	forwardsStamps = `metadata_options:.*`
	corsFilter     = `- {name: cors, typed_config: {"@type": x/v3.Cors}}` + itemBreak
)

var backendFilter = strings.TrimSpace(indent(envoy.BackendFilter, 10)) + itemBreak

// expectMended expects these findings, and none once Fix has run.
func expectMended(t *testing.T, name, config, want string) {
	t.Helper()
	if got := brief(findings(t, config)); got != want {
		t.Errorf("%s: got %q, want %q", name, got, want)
	}
	if left := particular(fix(t, envoycheck.Options{}, config).Report); strings.Contains(brief(left), "trap") {
		t.Errorf("%s: after Fix, %s", name, brief(left))
	}
}

func TestStamps(t *testing.T) {
	stamp := envoy.Stamped[strings.Index(envoy.Stamped, stampFilter):strings.Index(envoy.Stamped, routerFilter)]
	for name, c := range map[string]struct {
		want  string
		edits []string
	}{
		"with both sides":  {"", []string{routerFilter, otherFilter, routerFilter, backendFilter}},
		"from a file":      {"", []string{`(?s)inline_string:.*` + routerFilter, "filename: stamp.lua\n          " + routerFilter}},
		"not forwarded":    {"trap stamp-incomplete", []string{forwardsStamps, ""}},
		"no script":        {"trap stamp-incomplete", []string{`(?s)` + stampFilter + `.*` + routerFilter, routerFilter}},
		"no request time":  {"trap stamp-incomplete, note attributes", []string{`request_attributes: \[request.time,`, "request_attributes: ["}},
		"a filter between": {"trap stamp-misplaced", []string{stampFilter, corsFilter}},
		"before the tap":   {"trap stamp-misplaced", []string{`(?s)` + stampFilter + `.*` + routerFilter, routerFilter, `# First, so`, stamp + "$0"}},
	} {
		expectMended(t, name, edit(t, envoy.Stamped, c.edits...), c.want)
	}
	if got := brief(findings(t, edit(t, envoy.Stamped, `for _ in handle:bodyChunks.*`, ""))); got != "trap stamp-incomplete" {
		t.Errorf("only the headers stamped: %s", got)
	}
}

func TestBothSides(t *testing.T) {
	oneSide := edit(t, envoy.Observing, routerFilter, otherFilter)
	both := edit(t, oneSide, routerFilter, backendFilter)
	for name, c := range map[string]struct {
		want  string
		edits []string
	}{
		"as shipped":            {"", nil},
		"before a processor":    {"trap backend-side-misplaced", []string{routerFilter, otherFilter}},
		"before another filter": {"note backend-side-misplaced", []string{routerFilter, corsFilter}},
		"no metadata":           {"trap tap-twice, note stat-prefix", []string{`x-ssetap-side`, "other"}},
		"a misspelt side":       {"trap tap-twice, note stat-prefix", []string{`value: backend`, "value: upstream"}},
		"no client's side":      {"trap backend-side-incomplete", []string{`(?s)# First, so.*- \{name: other`, "- {name: other"}},
		"failing closed":        {"trap fail-closed", []string{`allow: true`, "allow: false"}},
		"one counter for both":  {"note stat-prefix", []string{`ssetap_backend`, "ssetap"}},
	} {
		expectMended(t, name, edit(t, both, c.edits...), c.want)
	}

	offer := func(config string) *envoycheck.Finding {
		found := check(t, envoycheck.Options{}, config).Findings
		if i := slices.IndexFunc(found, func(f *envoycheck.Finding) bool { return f.ID == "both-sides" }); i >= 0 {
			return found[i]
		}
		return nil
	}
	if offer(both) != nil || offer(envoy.Observing) != nil {
		t.Error("the second filter is offered where it is there already, or has nothing to show")
	}
	f := offer(strings.ReplaceAll(oneSide, "name: ssetap", "name: meter"))
	if f == nil || f.Level != "note" || !strings.Contains(f.Fix, "x-ssetap-side") || !strings.Contains(f.Fix, "cluster_name: meter") {
		t.Errorf("beside another processor: %+v", f)
	}
}
