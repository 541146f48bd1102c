package serve

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/sse/record"
)

func awaitLog(t *testing.T, tap *harness.Tap, text string) {
	t.Helper()
	harness.Must(t, tap.Process.Await(t.Context(), "log "+text, func() bool { return strings.Contains(tap.Output(), text) }))
}

// awaitRecords waits until a file holds these requests' records, with "torn" for a line that is none.
func awaitRecords(t *testing.T, path, want string) {
	t.Helper()
	harness.Eventually(t, func() error {
		text, err := os.ReadFile(path)
		var ids []string
		for line := range strings.Lines(string(text)) {
			for r, err := range record.Read(strings.NewReader(line)) {
				if err != nil {
					ids = append(ids, "torn")
					break // The reader would recover a record that shares the line, and jq would not.
				}
				ids = append(ids, r.RequestID)
			}
		}
		if got := strings.Join(ids, " "); got != want {
			return fmt.Errorf("%s holds %q (%w), want %q", filepath.Base(path), got, err, want)
		}
		return nil
	})
}

func TestRecordsSurviveATornLineAndARotation(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "records.jsonl")
	harness.Must(t, os.WriteFile(path, []byte(`{"version":1,"request_id":"cut`), 0o600))
	envoy, tap := harness.Start(t, harness.Observing, startBackend(t), "--records", path)
	ask(t, envoy.URL, "before", "")
	awaitRecords(t, path, "torn before")

	harness.Must(t, os.Rename(path, path+".1"))
	harness.Must(t, os.Mkdir(path, 0o700))
	harness.Must(t, tap.Signal(syscall.SIGHUP))
	awaitLog(t, tap, "cannot reopen the records")
	ask(t, envoy.URL, "meanwhile", "")
	awaitRecords(t, path+".1", "torn before meanwhile")

	harness.Must(t, os.Remove(path))
	harness.Must(t, tap.Signal(syscall.SIGHUP))
	awaitLog(t, tap, "reopened the records")
	ask(t, envoy.URL, "after", "")
	awaitRecords(t, path, "after")
}

func TestWhatIsOnlyOddDoesNotStopTheTap(t *testing.T) {
	t.Parallel()
	collector := httptest.NewServer(http.NotFoundHandler())
	defer collector.Close()
	tap := harness.StartTap(t, gateway.TapOptions{
		Args: []string{"--records", "-", "--label", "instance=attribute:upstream.address"},
		Env:  []string{"OTEL_TRACES_EXPORTER=zipkin,otlp", "OTEL_TRACES_SAMPLER=xray", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=" + collector.URL},
	})
	awaitLog(t, tap, "exported_instance")
	awaitLog(t, tap, "OTEL_TRACES_EXPORTER")
	awaitLog(t, tap, "unsupported sampler")
	harness.Must(t, tap.Signal(syscall.SIGHUP))
	tap.Stop()
	if tap.ExitCode() != 0 {
		t.Errorf("it ended with the status %d", tap.ExitCode())
	}
}

func TestObjectivesFieldsAndErrorsByReplica(t *testing.T) {
	t.Parallel()
	backend := startBackend(t)
	envoy, tap := harness.Start(t, harness.Observing, backend,
		"--slo", "gap=1s", "--field", "path=request::path", "--label", "upstream=attribute:upstream.address")
	ask(t, envoy.URL, "good", "")
	tap.Records(1)[0].Expect(t, harness.Record{"fields": map[string]any{"path": "/v1/chat/completions"}})
	ask(t, envoy.URL, "slow", "frames=2&gap=2500ms")
	ask(t, envoy.URL, "refused", "status=503")
	ask(t, envoy.URL, "mistaken", "status=404")

	tap.Await(1, "ssetap_slo_requests_total", "result", "gap", "upstream", backend)
	tap.Await(1, "ssetap_slo_requests_total", "result", "failed", "upstream", backend)
	tap.Await(1, "ssetap_http_errors_total", "code", "503", "upstream", backend)
	metrics := tap.Await(1, "ssetap_http_errors_total", "code", "404", "upstream", backend)
	for _, series := range metrics.Series("ssetap_streams_total") {
		if gateway.Label(series, "path") != "" {
			t.Fatalf("a field reached the metrics: %v", series)
		}
	}
}

func TestAnHTTPErrorCountsUnderItsOperationAndRequestedModel(t *testing.T) {
	t.Parallel()
	envoy, tap := harness.Start(t, harness.Observing, startBackend(t), "--genai-provider", "vllm")
	ask(t, envoy.URL, "refused", "model=down&status=503")
	tap.Await(1, "gen_ai_server_request_duration_seconds",
		"gen_ai_operation_name", "chat", "gen_ai_request_model", "down", "error_type", "503")
}
