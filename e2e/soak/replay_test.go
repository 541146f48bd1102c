package soak

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/sse/record"
)

// shapes counts the tap's records in a run's requests.jsonl by model, dialect, mode, state and length of the answer.
func shapes(t *testing.T, requests string) map[[5]any]int {
	all := map[[5]any]int{}
	for line := range strings.Lines(requests) {
		var entry struct{ Tap record.Record }
		harness.Must(t, json.Unmarshal([]byte(line), &entry))
		all[shapeOf(entry.Tap)]++
	}
	return all
}

func shapeOf(r record.Record) [5]any {
	var tokens int64
	if r.OutputTokens != nil {
		tokens = *r.OutputTokens
	}
	return [5]any{r.RequestModel, r.Dialect, r.Buffered, r.State, tokens}
}

func TestRecordedTrafficReplaysAsItWas(t *testing.T) {
	t.Parallel()
	config := mock.Config{
		Frames: 6, FirstFrame: 50 * time.Millisecond, ModelFaults: mock.ModelFaults{"down": mock.HTTPError, "hung": mock.Hang},
	}
	path := filepath.Join(t.TempDir(), "records.jsonl")
	envoy, tap := harness.Start(t, harness.Observing, backend(t, config), "--records="+path)
	for _, traffic := range []string{
		"--requests 30 --model big=3,down --api chat,responses,messages,gemini,ollama,converse",
		"--requests 8 --model small --response-mode buffered --api chat,embeddings --header x-mock-frames:11",
		"--requests 2 --model hung --timeout 1s",
	} {
		soak(t, "run --rate 40 --url "+envoy.URL+once+" "+traffic).exits(0)
	}
	tap.Await(40, "ssetap_requests_ended_total")
	tap.Stop()
	file, err := os.Open(path)
	harness.Must(t, err)
	defer file.Close()
	want := map[[5]any]int{}
	for r, err := range record.Read(file) {
		harness.Must(t, err)
		want[shapeOf(r)]++
	}

	c := soak(t, "run --speed 2 --quiet-gap 0s --first-frame 400ms --interval 5ms --model-fault down=http_error --model-fault hung=hang "+
		"--max first_output_p50=300ms", "--replay", path)
	r := c.results(1)
	if got := shapes(t, c.await("requests.jsonl", "\n")); !maps.Equal(got, want) {
		t.Errorf("replayed %v, recorded %v", got, want)
	}
	equal(t, "reconciled", []any{r.Reconciliation.Exact, r.Reconciliation.Requests}, []any{true, 40})
	equal(t, "gates", passed(r), map[string]bool{"first_output_p50": false})
	equal(t, "clients that left", r.Overall.Models["hung"].HungUp, 2)
	firstOutput := func(m results.Model) float64 { return m.Figures["first_output_s"].P50 }
	if was, is := firstOutput(r.Replay.Recorded["big"]), firstOutput(r.Overall.Models["big"]); was < 0.04 || is < 0.4 || was > is {
		t.Errorf("the first output took %v s, and %v s in the replay", was, is)
	}
	for _, text := range []string{"big, recorded", "big, replayed", "Schedule of the replay", "for the model down failed"} {
		c.await("report.html", text)
	}
}
