package soak

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
)

func TestAMixedWorkloadReconciles(t *testing.T) {
	t.Parallel()
	prompts := filepath.Join(t.TempDir(), "prompts.jsonl")
	harness.Must(t, os.WriteFile(prompts, []byte(`{"prompt":"hunter2"}`+"\n"+`{"text":"Two"}`), 0o600))
	c := soak(t, "run --rate 60 --arrivals poisson --requests 150 --api chat=2,responses,messages,gemini --tool-calls 30% "+
		"--hang-ups 0.2 --input-tokens 10-50 --output-tokens 20-30 --first-frame 50ms --interval 30ms "+
		"--min success_rate=1 --max first_output_p99=1m --max duration_p99=1m"+once, "--prompts", prompts)
	r := c.results(0)
	m := r.Overall
	equal(t, "reconciled", []any{r.Reconciliation.Exact, r.Reconciliation.Requests}, []any{true, 150})
	if m.HungUp < 15 || m.HungUp > 45 || m.Successful != 150-m.HungUp || m.Outcomes["aborted"] == 0 {
		t.Errorf("%d hung up, %d succeeded, and ssetap saw %v", m.HungUp, m.Successful, m.Outcomes)
	}
	c.prints("The totals differ where the client hung up")
	requests := c.await("requests.jsonl", `"abort_cause":"client_left"`)
	for _, want := range []string{
		"openai_chat", "openai_responses", "anthropic", "gemini", `"tool_calls"`, `"output_tokens":20`, `"output_tokens":30`,
	} {
		if !strings.Contains(requests, want) {
			t.Errorf("no request has %s", want)
		}
	}
	if strings.Contains(requests+c.await("summary.json", "")+c.Output(), "hunter2") {
		t.Error("a prompt is in the results")
	}
}
