// Package monitoring tests examples/monitoring and docs/on-call.md, with promtool and with a real Prometheus.
package monitoring

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/e2e/prom"
)

var (
	folder    = filepath.Join(harness.Root(), "examples", "monitoring")
	ruleFiles = []string{filepath.Join(folder, "alerts.yaml")}
)

// readText takes a path from the top of the repository.
func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(harness.Root(), path))
	harness.Must(t, err)
	return string(text)
}

// readFile reads YAML or JSON from examples/monitoring.
func readFile(t *testing.T, name string, into any) {
	t.Helper()
	text := readText(t, "examples/monitoring/"+name)
	harness.Must(t, yaml.Unmarshal([]byte(text), into))
}

type rule struct{ Alert, Record, Expr string }

func rules(t *testing.T) (all []rule) {
	t.Helper()
	var file struct{ Groups []struct{ Rules []rule } }
	readFile(t, "alerts.yaml", &file)
	for _, group := range file.Groups {
		all = append(all, group.Rules...)
	}
	return all
}

// expectRulesHaveData finds a misspelt series or label. Traffic need not cross a threshold, but there must be
// something to hold against it.
func expectRulesHaveData(t *testing.T, p *prom.Prometheus) {
	threshold := regexp.MustCompile(`\s>=? [\d.]+`)
	for _, r := range rules(t) {
		query := threshold.ReplaceAllString(r.Expr, "")
		// A subquery would have no sample until the clock's next step, and an exception may hide every series.
		query = strings.ReplaceAll(query, ":1m]", "]")
		query, _, _ = strings.Cut(query, "unless")
		// The hour's share is recorded only from ten cases on.
		query = strings.ReplaceAll(query, ":ratio1h", ":ratio5m")
		awaitData(t, p, r.Alert+r.Record, strings.TrimPrefix(query, "absent"))
	}
}

func TestPromtoolPassesTheRules(t *testing.T) {
	for _, args := range []string{"check rules --lint-fatal alerts.yaml", "test rules alerts_test.yaml"} {
		cmd := exec.Command("promtool", strings.Fields(args)...)
		cmd.Dir = folder
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Errorf("promtool %s: %v\n%s", args, err, out)
		}
	}
}

func TestEveryAlertFiresInAUnitTestAndIsInTheDocs(t *testing.T) {
	var file struct {
		Tests []struct {
			Checks []struct {
				Alertname string
				Alerts    []any `yaml:"exp_alerts"`
			} `yaml:"alert_rule_test"`
		}
	}
	readFile(t, "alerts_test.yaml", &file)
	fired := map[string]int{}
	for _, test := range file.Tests {
		for _, check := range test.Checks {
			fired[check.Alertname] += len(check.Alerts)
		}
	}
	docs := readText(t, "docs/alerts.md")
	for _, r := range rules(t) {
		if r.Alert == "" {
			continue
		}
		if fired[r.Alert] == 0 {
			t.Errorf("%s fires in no unit test", r.Alert)
		}
		if !strings.Contains(docs, "`"+r.Alert+"`") {
			t.Errorf("docs/alerts.md lacks %s", r.Alert)
		}
	}
}

func TestTheDocsNameOnlyRulesThatExist(t *testing.T) {
	exists := map[string]bool{}
	for _, r := range rules(t) {
		exists[r.Alert+r.Record] = true
	}
	ruleName := regexp.MustCompile(`Ssetap[A-Z]\w+|\w+:ssetap_\w+:\w+`)
	for _, file := range []string{"docs/alerts.md", "docs/on-call.md"} {
		names := ruleName.FindAllString(readText(t, file), -1)
		if len(names) == 0 {
			t.Errorf("%s names no rule", file)
		}
		for _, name := range names {
			if !exists[name] {
				t.Errorf("%s names %s", file, name)
			}
		}
	}
}
