package monitoring

import (
	"net"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/e2e/prom"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

func TestPrometheus3ScrapingAndBehindACollector(t *testing.T) {
	for _, program := range []string{"prometheus3", "otelcol"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("no %s: `make e2e-collector` builds it, and runs this test", program)
		}
	}
	t.Parallel()
	collector, err := gateway.FreeAddress()
	harness.Must(t, err)
	in := startIncident(t, readOnCallPage(t),
		"OTEL_EXPORTER_OTLP_ENDPOINT=http://"+collector, "OTEL_METRIC_EXPORT_INTERVAL=1000", "OTEL_TRACES_EXPORTER=none")
	pushed := prom.Start(t, prom.Options{Version3: true, Targets: []string{in.envoyStats()}, RuleFiles: ruleFiles})
	startCollector(t, collector, pushed)
	in.run(t, map[string]*prom.Prometheus{
		"native histograms":   in.scrape(t, prom.Options{Version3: true, NativeHistograms: true}),
		"classic histograms":  in.scrape(t, prom.Options{Version3: true}),
		"through a Collector": pushed,
	})
}

// startCollector runs the shipped configuration until the test ends.
func startCollector(t *testing.T, address string, to *prom.Prometheus) {
	args := []string{"--config", filepath.Join(folder, "collector.yaml"), "--set", "service.telemetry.metrics.level=none"}
	process, err := gateway.Start("otelcol", args, []string{"OTLP_LISTEN=" + address, "PROMETHEUS_URL=" + to.URL}, nil)
	harness.Must(t, err)
	t.Cleanup(func() {
		process.Stop()
		if t.Failed() {
			t.Logf("the Collector printed:\n%s", process.Output())
		}
	})
	harness.Must(t, process.Await(t.Context(), "listen", func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	}))
}
