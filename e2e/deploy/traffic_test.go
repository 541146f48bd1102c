package deploy

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/internal/tap/envoycheck"
)

// tapService is the name by which the examples reach the chart's taps.
const tapService = "ssetap.default.svc.cluster.local"

// expectFindings expects exactly these ids from the checker, beside its notes on what cannot be fixed.
func expectFindings(t *testing.T, config string, want ...string) {
	t.Helper()
	report, err := envoycheck.Check([]envoycheck.File{{Data: []byte(config)}}, envoycheck.Options{})
	harness.Must(t, err)
	var got []string
	for _, finding := range report.Findings {
		got = append(got, finding.ID)
	}
	want = append(want, "slow-reader", "starved-envoy")
	slices.Sort(got)
	if !slices.Equal(slices.Compact(got), slices.Sorted(slices.Values(want))) {
		t.Errorf("want %q, but ssetap check says:", want)
		harness.Must(t, report.WriteText(t.Output()))
	}
}

func expectNoFindings(t *testing.T, config string) {
	t.Helper()
	expectFindings(t, config)
}

// expectObserved runs a bootstrap that has the shipped ports between a real tap and the mock.
// It expects a stream to be measured, the cause of an abort to be known, and the loss of the tap to be harmless and counted.
func expectObserved(t *testing.T, config string) {
	t.Helper()
	server, err := mock.New(mock.Config{Frames: 5})
	harness.Must(t, err)
	backend, stop, err := server.Listen("127.0.0.1:0")
	harness.Must(t, err)
	defer stop()
	tap := harness.StartTap(t, gateway.TapOptions{})
	e := harness.StartEnvoy(t, gateway.EnvoyOptions{Config: strings.ReplaceAll(config, tapService, "127.0.0.1"), Backend: backend, Tap: tap.Address})
	chat := func(fault string) (whole bool) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, e.URL+"/v1/chat/completions", strings.NewReader(`{"model":"asked","stream":true}`))
		harness.Must(t, err)
		request.Header = http.Header{"X-Mock-Fault": {fault}, "X-Mock-Interval": {"50ms"}}
		response, err := http.DefaultClient.Do(request)
		harness.Must(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return err == nil && strings.HasSuffix(string(body), "data: [DONE]\n\n")
	}

	if !chat("none") || chat("reset") {
		t.Fatal("the client did not get what the mock sent")
	}
	sides := 1 + strings.Count(config, "x-ssetap-side")
	records := slices.DeleteFunc(tap.Records(2*sides), func(r harness.Record) bool { return r["side"] == "backend" })
	if len(records) != 2 {
		t.Fatalf("the client's side has %d records, want 2: %v", len(records), records)
	}
	records[0].Expect(t, harness.Record{"outcome": "complete", "request_model": "asked", "output_frames": 5, "upstream": backend})
	records[1].Expect(t, harness.Record{"outcome": "aborted", "abort_cause": "upstream_reset"})

	if logged, err := e.Stat(t.Context(), "access_logs.grpc_access_log.logs_written"); logged != 2 {
		t.Errorf("Envoy logged %d entries, want the cut request's and its attempt's (%v)", logged, err)
	}

	tap.Stop()
	if !chat("none") {
		t.Error("without the tap, the response is harmed")
	}
	stats, err := gateway.Get(t.Context(), e.AdminURL+"/stats/prometheus?usedonly&filter=failure_mode_allowed")
	harness.Must(t, err)
	if !strings.Contains(stats, "\nenvoy_http_ext_proc_ssetap_failure_mode_allowed{") {
		t.Errorf("Envoy does not count unobserved traffic under the name that the alerts read:\n%s", stats)
	}
}
