package monitoring

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/e2e/prom"
)

// The rules run this many times as fast as shipped. Their thresholds and least counts stay.
const (
	speedUp = 20
	window  = 5 * time.Minute / speedUp
	pending = 2 * time.Minute / speedUp
)

// pager is a Prometheus that runs the shipped rules against a site.
type pager struct {
	*prom.Prometheus
	site *site
}

// startPager returns once Prometheus scrapes the site.
func startPager(t *testing.T, s *site) pager {
	file := filepath.Join(t.TempDir(), "alerts.yaml")
	harness.Must(t, os.WriteFile(file, []byte(spedUp(readText(t, "examples/monitoring/alerts.yaml"))), 0o600))
	p := prom.Start(t, prom.Options{
		Targets: []string{s.tap.MetricsURL, s.envoyStats()}, RuleFiles: []string{file},
		NativeHistograms: true, ScrapeInterval: scrapeInterval,
	})
	p.Await(1, "ssetap_build_info")
	return pager{p, s}
}

// spedUp divides every duration in the rules.
func spedUp(rules string) string {
	return regexp.MustCompile(`\b\d+[mh]\b`).ReplaceAllStringFunc(rules, func(text string) string {
		duration, _ := time.ParseDuration(text)
		return fmt.Sprint(int((duration / speedUp).Seconds()), "s")
	})
}

// alerts returns those that a query of ALERTS finds, each as its name and the model or replica that it names.
func (p pager) alerts(t *testing.T, query string) (alerts []string) {
	for _, sample := range p.For(t).Query(query) {
		subject := sample.Labels["request_model"]
		for name, address := range p.site.replicas {
			if address == sample.Labels["upstream"] {
				subject = name
			}
		}
		alerts = append(alerts, strings.TrimSpace(sample.Labels["alertname"]+" "+subject))
	}
	slices.Sort(alerts)
	return alerts
}

// fired returns every alert with these labels that has fired so far.
func (p pager) fired(t *testing.T, labels string) []string {
	return p.alerts(t, `max_over_time(ALERTS{alertstate="firing", `+labels+`}[1h])`)
}

// awaitFired waits until each of these alerts has fired.
func (p pager) awaitFired(t *testing.T, labels string, want ...string) {
	t.Helper()
	harness.Eventually(t, func() error {
		got := p.fired(t, labels)
		if slices.ContainsFunc(want, func(alert string) bool { return !slices.Contains(got, alert) }) {
			return fmt.Errorf("%q fired for %s, want %q", got, labels, want)
		}
		return nil
	})
}

// states counts requests by their state.
type states map[string]float64

// awaitStates waits until Prometheus has exactly these counts, so that no case passes for want of traffic.
func (p pager) awaitStates(t *testing.T, labels string, want states) {
	t.Helper()
	harness.Eventually(t, func() error {
		got := states{}
		for _, sample := range p.For(t).Query(`sum by (state) (ssetap_requests_ended_total{` + labels + `}) > 0`) {
			got[sample.Labels["state"]] = sample.Value
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("the states of %s are %v, want %v", labels, got, want)
		}
		return nil
	})
}

// awaitVerdicts waits until the rules have run for long enough that anything counted so far could have fired.
func (p pager) awaitVerdicts(t *testing.T) {
	t.Helper()
	due := time.Now().Add(pending + 2*time.Second).Unix()
	p.For(t).Await(1, fmt.Sprintf(`max(timestamp({__name__=~"model:ssetap_rated:.+"})) > bool %d`, due))
}
