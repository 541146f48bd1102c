package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/internal/soak/results"
)

// The gateway here is the mock in this process, so that the race detector sees a whole run.
func TestRunsWithoutEnvoyOrATap(t *testing.T) {
	backend, err := mock.New(mock.Config{Frames: 4})
	if err != nil {
		t.Fatal(err)
	}
	routes := http.NewServeMux()
	routes.Handle("/", backend)
	routes.Handle("/metrics", promhttp.Handler())
	server := httptest.NewServer(routes)
	defer server.Close()
	t.Chdir(t.TempDir())
	common := "run --model m --requests 40 --warmup 20ms --quiet-gap 0s --sample-interval 10ms --api chat,messages " +
		"--url " + server.URL + " --gateway-metrics-url " + server.URL + "/metrics "
	for _, c := range []struct {
		out, args, verdict string
		status             int
	}{
		{"sound", "--concurrency 4 --min requests=120 --max gateway_rss_growth=1GiB", "Passed", 0},
		{"broken", "--concurrency 4 --baseline sound --header x-mock-fault:http_error", "Failed: regression <= 10%", 1},
		{"ramp", "--ramp concurrency=1,4 --slo duration=1m --min capacity=5", "Failed: capacity >= 5 (at least 4)", 1},
	} {
		var out, log strings.Builder
		status := execute(t.Context(), strings.Fields(common+c.args+" --out "+c.out), &out, &log)
		if status != c.status || !strings.Contains(out.String(), "\n"+c.verdict) {
			t.Fatalf("%s: status %d after\n%s%s", c.out, status, &log, &out)
		}
		stored, err := results.Read(c.out)
		if err != nil || stored.Rounds[0].Gateway.SteadyRSS == 0 || stored.Rounds[0].SteadyRSS != 0 {
			t.Errorf("%s: the memory is not the gateway's alone: %+v, %v", c.out, stored, err)
		}
	}
}
