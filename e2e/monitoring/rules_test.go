package monitoring

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/ssetap/ssetap/e2e/harness"
)

var folder = filepath.Join(harness.Root(), "examples", "monitoring")

// load reads YAML or JSON.
func load(t *testing.T, name string, into any) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(folder, name))
	harness.Must(t, err)
	harness.Must(t, yaml.Unmarshal(text, into))
}

type rule struct{ Alert, Record, Expr string }

func rules(t *testing.T) (all []rule) {
	t.Helper()
	var file struct{ Groups []struct{ Rules []rule } }
	load(t, "alerts.yaml", &file)
	for _, group := range file.Groups {
		all = append(all, group.Rules...)
	}
	return all
}

func TestPromtoolPassesTheRules(t *testing.T) {
	for _, args := range []string{"check rules --lint-fatal alerts.yaml", "test rules alerts_test.yaml"} {
		cmd := exec.Command("promtool", strings.Fields(args)...)
		cmd.Dir = folder
		if out, err := cmd.CombinedOutput(); err != nil {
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
	load(t, "alerts_test.yaml", &file)
	fired := map[string]int{}
	for _, test := range file.Tests {
		for _, check := range test.Checks {
			fired[check.Alertname] += len(check.Alerts)
		}
	}
	docs, err := os.ReadFile(filepath.Join(harness.Root(), "docs", "alerts.md"))
	harness.Must(t, err)
	for _, r := range rules(t) {
		if r.Alert != "" && fired[r.Alert] == 0 {
			t.Errorf("%s fires in no unit test", r.Alert)
		}
		if !strings.Contains(string(docs), "`"+r.Alert+r.Record+"`") {
			t.Errorf("docs/alerts.md lacks %s", r.Alert+r.Record)
		}
	}
}
