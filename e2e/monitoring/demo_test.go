// Package monitoring tests examples/monitoring with promtool, and with a real Prometheus that scrapes the demo.
package monitoring

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/e2e/prom"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

type dashboard struct {
	Templating struct {
		List []struct{ Name, Type, Query string }
	}
	Panels []struct {
		Title   string
		Targets []struct{ Expr string }
	}
}

var (
	labelValues = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)
	threshold   = regexp.MustCompile(` >=? [\d.]+`)
)

func TestEveryQueryHasDataAfterTheDemo(t *testing.T) {
	targets := startDemo(t)
	var board dashboard
	load(t, "dashboard.json", &board)

	for name, native := range map[string]bool{"native histograms": true, "classic histograms": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := prom.Start(t, prom.Options{Targets: targets, NativeHistograms: native, RuleFiles: []string{filepath.Join(folder, "alerts.yaml")}})
			awaitData(t, p, "the first scrape", "ssetap_build_info")
			if buckets := p.Query("ssetap_first_output_seconds_bucket"); native != (len(buckets) == 0) {
				t.Fatalf("Prometheus stores %d classic buckets", len(buckets))
			}
			board.expectData(t, p)
			for _, r := range rules(t) {
				// The demo need not cross a threshold, but there must be something to hold against it.
				awaitData(t, p, r.Alert+r.Record, strings.TrimPrefix(threshold.ReplaceAllString(r.Expr, ""), "absent"))
			}

			// The demo's slow model answers after 1.2 s, its stalled one pauses for 3 s, and its truncated one always fails.
			awaitData(t, p, "slow", `model:ssetap_first_output_seconds:p95_5m{model="slow"} > 1`)
			awaitData(t, p, "stalled", `ALERTS{alertname="SsetapLongGaps",model="stalled"}`)
			awaitData(t, p, "truncated", `ALERTS{alertname="SsetapStreamsFailing",model="truncated"}`)
			if alerts := p.Query(`ALERTS{model="healthy"} or ALERTS{alertname="SsetapStreamsFailing",model="client-left"}`); len(alerts) > 0 {
				t.Errorf("alerts on sound traffic: %v", alerts)
			}
		})
	}
}

func (d dashboard) expectData(t *testing.T, p *prom.Prometheus) {
	fill := strings.NewReplacer("$job", ".*", "$route", ".*", "$model", ".*", "$__rate_interval", "1m").Replace
	var groupings []string
	for _, variable := range d.Templating.List {
		if variable.Name == "by" {
			groupings = strings.Split(variable.Query, ",")
		} else if variable.Type == "query" {
			parts := labelValues.FindStringSubmatch(fill(variable.Query))
			// Series that lack the label match the bare vector, and drop out.
			awaitData(t, p, "$"+variable.Name, fmt.Sprintf(`count by (%[2]s) (%[1]s) unless on (%[2]s) vector(0)`, parts[1], parts[2]))
		}
	}
	for _, by := range groupings {
		awaitData(t, p, "grouping by "+by, fmt.Sprintf(`ssetap_streams_total{%s!=""}`, by))
	}
	queries := map[string]bool{}
	for _, panel := range d.Panels {
		for _, target := range panel.Targets {
			for _, by := range groupings {
				query := strings.ReplaceAll(fill(target.Expr), "$by", by)
				awaitData(t, p, panel.Title, query)
				queries[query] = true
			}
		}
	}
	if len(queries) < len(d.Panels) {
		t.Errorf("only %d queries were run for %d panels", len(queries), len(d.Panels))
	}
	t.Logf("%d queries", len(queries))
}

// awaitData waits for a number. A quantile or a share of nothing is NaN, which is none.
func awaitData(t *testing.T, p *prom.Prometheus, name, query string) {
	t.Helper()
	harness.Eventually(t, func() error {
		if !slices.ContainsFunc(p.Query(query), func(s prom.Sample) bool { return !math.IsNaN(s.Value) }) {
			return fmt.Errorf("%s has no data: %s", name, query)
		}
		return nil
	})
}

// startDemo returns the URLs to scrape. Rates need counters that rise, so the demo's traffic goes on.
func startDemo(t *testing.T) (targets []string) {
	t.Helper()
	harness.Command(t, "ssetap")
	env := []string{"ENVOY_BIN=" + harness.EnvoyBinary(t), "SSETAP_LABEL=upstream=attribute:upstream.address"}
	demo, err := gateway.Start(harness.Command(t, "ssesoak"), []string{"demo", "--traffic=3m"}, env, nil)
	harness.Must(t, err)
	t.Cleanup(demo.Stop)
	addresses := regexp.MustCompile(`Metrics +(\S+)\nEnvoy admin +(\S+)\n`)
	harness.Eventually(t, func() error {
		found := addresses.FindStringSubmatch(demo.Output())
		if found == nil {
			return fmt.Errorf("the demo printed no addresses:\n%s", demo.Output())
		}
		targets = []string{found[1], found[2] + "/stats/prometheus?filter=ssetap"}
		return nil
	})
	return targets
}
