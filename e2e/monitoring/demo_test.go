// Package monitoring tests examples/monitoring and docs/on-call.md, with promtool and with a real Prometheus.
package monitoring

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/e2e/prom"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// The demo has one tap and no label for the replica.
func TestTheDemosFaultsStartTheirAlerts(t *testing.T) {
	t.Parallel()
	p := prom.Start(t, prom.Options{Targets: startDemo(t), NativeHistograms: true, RuleFiles: ruleFiles})
	answer{"model=slow": {1.1, 2.5}}.await(t, p, "model:ssetap_first_output_seconds:p95_5m")
	answer{
		"model=stalled alertname=SsetapLongGaps":              near(1),
		"model=truncated alertname=SsetapStreamsFailing":      near(1),
		"model=upstream-reset alertname=SsetapStreamsFailing": near(1),
		"model=malformed alertname=SsetapMalformedFrames":     near(1),
		"model=bad-tool-call alertname=SsetapDefects":         near(1),
		"alertname=SsetapObjectiveBurning":                    near(1),

		"model=healthy": absent, "model=split": absent, "model=client-left": absent,
	}.await(t, p, "ALERTS")
}

// startDemo returns the URLs to scrape. Rates need counters that rise, so the demo's traffic goes on.
func startDemo(t *testing.T) (targets []string) {
	t.Helper()
	harness.Command(t, "ssetap")
	env := []string{"ENVOY_BIN=" + harness.EnvoyBinary(t)}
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
