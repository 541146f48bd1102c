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
	p := prom.Start(t, prom.Options{
		Targets: startDemo(t), NativeHistograms: true, RuleFiles: ruleFiles, ScrapeInterval: scrapeInterval,
	})
	answer{
		"request_model=model-down": near(1), "request_model=truncated": near(1), "request_model=malformed": near(1),
	}.await(t, p, `ALERTS{severity="critical"}`)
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
