package soak

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/internal/soak/results"
)

// flaky passes scrapes on to the tap, but for the first two after the mock has answered a request.
func flaky(t *testing.T, metricsURL string, answered *atomic.Bool) string {
	target, err := url.Parse(strings.TrimSuffix(metricsURL, "/metrics"))
	harness.Must(t, err)
	var since atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if answered.Load() && since.Add(1) <= 2 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/metrics"
}

func TestSomeonesGatewayAndFailedScrapes(t *testing.T) {
	t.Parallel()
	var answered atomic.Bool
	gateway, tap := harness.Start(t, harness.Observing, backend(t, mock.Config{
		FirstFrame: 200 * time.Millisecond, Frames: 8, OnRecord: func(mock.Record) { answered.Store(true) },
	}))
	c := soak(t, "run --model theirs --requests 50 --concurrency 5 --rounds 1 --warmup 0s --sample-interval 50ms",
		"--url", gateway.URL+"/v1?key=hunter2", "--metrics-url", flaky(t, tap.MetricsURL, &answered), "--header", "Authorization: Bearer hunter2")
	r := c.results(0)
	equal(t, "scrape errors", []int{r.ScrapeErrors, r.Rounds[0].ScrapeErrors}, []int{2, 2})
	want := results.Counts{Outcomes: counts{"complete": 50}, Frames: 600, OutputTokens: 400}
	equal(t, "the tap's counts", r.Overall.Counts, want)
	equal(t, "the client's counts", r.Overall.Client.Counts, want)
	equal(t, "exact, binding", []bool{r.Reconciliation.Exact, r.Reconciliation.Binding}, []bool{true, false})

	files, _ := fs.Glob(os.DirFS(c.dir), "*.*")
	equal(t, "files", files, "[report.html requests.jsonl run-env.txt summary.bench summary.json timeseries.json]")
	for _, name := range files {
		if strings.Contains(c.await(name, "\n")+c.Output(), "hunter2") {
			t.Errorf("%s, or what was printed, holds the key", name)
		}
	}
}

func TestAGatewayThatIsDown(t *testing.T) {
	t.Parallel()
	tap := harness.StartTap(t, gateway.TapOptions{})
	nobody, err := gateway.FreeAddress()
	harness.Must(t, err)
	c := soak(t, "run --model m --concurrency 2 --warmup 200ms", "--url", "http://"+nobody, "--metrics-url", tap.MetricsURL)
	c.exits(2)
	c.prints("cannot reach the gateway")
}

func TestWatchingAnotherToolsLoad(t *testing.T) {
	t.Parallel()
	gateway, tap := harness.Start(t, harness.Observing, backend(t, mock.Config{Frames: 8}), "--debug-listen=127.0.0.1:0")
	request, err := load.Ask{API: "chat", Model: "m", Stream: true}.To(gateway.URL)
	harness.Must(t, err)
	client := load.NewClient(time.Minute, false)
	send := func(faults ...string) {
		for _, fault := range faults {
			client.Do(t.Context(), request.With("x-mock-fault", fault), "id")
		}
	}
	send("none", "stray_line") // Before the watch, and so no part of it.
	tap.Records(2)

	c := soak(t, "watch --max malformed=0", "--metrics-url", tap.MetricsURL, "--pprof-url", tap.DebugURL)
	c.prints("Watching")
	send("none", "none", "invalid_json", "truncate", "http_error")
	tap.Records(7)
	harness.Must(t, c.Signal(os.Interrupt))
	r := c.results(1)
	equal(t, "outcomes", r.Overall.Outcomes, counts{"complete": 3, "truncated": 1, "http_error": 1})
	equal(t, "malformed frames", r.Overall.Malformed, counts{"invalid_json": 1})
	equal(t, "requests", r.MeasuredRequests, results.Requests{Successful: 2, Total: 5, SuccessRate: 0.4})
	equal(t, "failures", r.Overall.Failures, counts{"damaged": 1, "failed": 2})
	expectShapes(t, c, "full", results.Streaming, 1)
}
