package serve

import (
	"cmp"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
)

// listSamples prints the name of each sample, and the labels of its exemplar.
const listSamples = `
import sys
from prometheus_client.openmetrics.parser import text_string_to_metric_families
for family in text_string_to_metric_families(sys.stdin.buffer.read().decode()):
    for sample in family.samples:
        print(sample.name, *sorted(sample.exemplar.labels if sample.exemplar else []))
`

func TestPrometheussPythonClientParsesOpenMetrics(t *testing.T) {
	t.Parallel()
	envoy, tap := harness.Start(t, harness.Observing, startBackend(t),
		"--genai-provider", "vllm", "--slo", "gap=1s", "--label", "id=request:x-request-id")
	ask(t, envoy.URL, `a "quoted\" id, {with} # marks`+strings.Repeat("é", 100), "traced=1")
	ask(t, envoy.URL, "refused", "status=503")
	tap.Await(2, "ssetap_requests_ended_total", "traffic", "model")

	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, tap.MetricsURL, nil)
	request.Header.Set("Accept", "application/openmetrics-text;version=1.0.0")
	response, err := client.Do(request)
	harness.Must(t, err)
	defer response.Body.Close()
	samples := runPython(t, listSamples, response.Body)
	for _, want := range []string{
		"ssetap_requests_ended_total",
		"ssetap_first_output_seconds_bucket request_id trace_id",
		"gen_ai_server_request_duration_seconds_bucket request_id",
		"gen_ai_client_token_usage_bucket request_id trace_id",
		"go_memstats_alloc_bytes",
		"go_memstats_alloc_bytes_total",
	} {
		if !strings.Contains(samples, "\n"+want+"\n") {
			t.Errorf("the parser found no %q", want)
		}
	}
}

// runPython runs a program that may import the client which scripts/install has fetched.
func runPython(t *testing.T, program string, input io.Reader) string {
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	tools := cmp.Or(os.Getenv("TOOLS"), filepath.Join(cache, "ssetap", "tools"))
	python := exec.CommandContext(t.Context(), "python3", "-c", program)
	python.Env = append(os.Environ(), "PYTHONPATH="+filepath.Join(tools, "prometheus-client"))
	python.Stdin = input
	output, err := python.CombinedOutput()
	if err != nil {
		last := output[max(0, len(output)-1000):]
		t.Fatalf("%v (`scripts/install pip prometheus-client` installs the client):\n%s", err, last)
	}
	return string(output)
}
