package envoycheck_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/internal/tap/envoycheck"
)

func try(o envoycheck.Options, texts ...string) (*envoycheck.Report, error) {
	var files []envoycheck.File
	for _, text := range texts {
		file, err := envoycheck.ReadFile("", strings.NewReader(text))
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return envoycheck.Check(files, o)
}

func check(t *testing.T, o envoycheck.Options, texts ...string) *envoycheck.Report {
	t.Helper()
	report, err := try(o, texts...)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// standing are the notes that a sound configuration gets too.
var standing = []string{"slow-reader", "starved-envoy", "inline-last-event", "inline-bad-request", "both-sides"}

// findings returns what a check with no options finds, but for the standing notes.
func findings(t *testing.T, texts ...string) []*envoycheck.Finding {
	t.Helper()
	return particular(check(t, envoycheck.Options{}, texts...))
}

func particular(report *envoycheck.Report) []*envoycheck.Finding {
	return slices.DeleteFunc(slices.Clone(report.Findings), func(f *envoycheck.Finding) bool {
		return f.Ignored || slices.Contains(standing, f.ID)
	})
}

// brief writes findings as "trap fail-closed, note stat-prefix".
func brief(found []*envoycheck.Finding) string {
	var parts []string
	for _, f := range found {
		parts = append(parts, string(f.Level)+" "+f.ID)
	}
	return strings.Join(parts, ", ")
}

func fix(t *testing.T, o envoycheck.Options, text string) envoycheck.Fixed {
	t.Helper()
	fixed, err := envoycheck.Fix(envoycheck.File{Data: []byte(text)}, o)
	if err != nil {
		t.Fatal(err)
	}
	return fixed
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
	forwardRules = `(?s)forward_rules:.*exact: upgrade`
	tapService   = `# No retry_policy.*\s+grpc_service: .*`
	upgrades     = `upgrade_configs: .*`
	routerFilter = `- name: envoy.filters.http.router`
	perRoute     = filterIndent + `  typed_per_filter_config: {ssetap: {"@type": x/ExtProcPerRoute, `
	otherFilter  = `- {name: other, typed_config: {"@type": x/v3.ExternalProcessor, allow_mode_override: true}}` + "\n          $0"
	itemBreak    = "\n          $0"
	routeBreak   = filterIndent + "$0"
	firstRoute   = `- name: llm`
	tapFilter    = `client gets.\s+- name: ssetap`
	disabled     = "$0\n            disabled: true"
	turnedOn     = `typed_per_filter_config: {ssetap: {"@type": x/FilterConfig, config: {}}}`
)

func onManager(setting string) []string { return []string{`stat_prefix: gateway`, setting + itemBreak} }
func onHost(setting string) []string    { return []string{`domains:`, setting + routeBreak} }
func onRoute(setting string) []string   { return []string{`timeout: 0s`, "$0, " + setting} }

func withLua(script string) []string {
	return []string{routerFilter, `- {name: lua, typed_config: {"@type": x/v3.Lua, default_source_code: {inline_string: "` + script + `"}}}` + itemBreak}
}
