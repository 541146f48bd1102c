package soak

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/internal/soak/results"
)

func TestQuickSoak(t *testing.T) {
	c := soak(t, "run --quick --requests 2000 --min success_rate=1 --max malformed=0 --max scrape_errors=0"+brisk)
	r := c.results(0)
	equal(t, "concurrency", r.Plan.Concurrency, 100)
	equal(t, "requests", r.MeasuredRequests, results.Requests{Successful: 6000, Total: 6000, SuccessRate: 1})
	equal(t, "scrape errors", r.ScrapeErrors, 0)
	equal(t, "reconciled", []any{r.Reconciliation.Exact, r.Reconciliation.Requests}, []any{true, 6000})
	equal(t, "rounds", len(r.Rounds), 3)
	for _, round := range r.Rounds {
		equal(t, round.Name, round.Counts, results.Counts{Outcomes: counts{"complete": 2000}, Frames: 2000 * 12, OutputTokens: 2000 * 8})
		for _, name := range []string{"first_frame", "first_output", "time_per_output_token", "duration"} {
			equal(t, "samples of "+name, round.Figures[name].Count, 2000)
		}
		// The tap keeps gaps that its own pauses distorted out of its histograms.
		if round.TapPauses == 0 {
			equal(t, "gaps", []int{round.Figures["inter_frame"].Count, round.Figures["inter_output"].Count}, []int{2000 * 11, 2000 * 7})
		}
		if round.SteadyRSS == 0 || round.GoroutinesIdle == 0 {
			t.Errorf("%s: %+v", round.Name, round.Resources)
		}
	}
	equal(t, "errors of the first frame", r.Reconciliation.TapError["first_frame"].Count, 6000)
	expectShapes(t, c, "quick", results.Streaming, 3)
	profiles, _ := filepath.Glob(filepath.Join(c.dir, "profiles", "heap-round-?-*-????????-??????.pb.gz"))
	equal(t, "heap profiles", len(profiles), 6)

	lines := strings.Split(strings.TrimSpace(c.await("requests.jsonl", "\n")), "\n")
	var last struct {
		Client struct {
			Frames struct {
				First float64 `json:"first_s"`
			} `json:"frame_times"`
		}
		Tap struct {
			First float64 `json:"first_frame_s"`
		}
		Error map[string]float64 `json:"tap_error_s"`
	}
	harness.Must(t, json.Unmarshal([]byte(lines[len(lines)-1]), &last))
	if len(last.Error) != 3 || math.Abs(last.Tap.First-last.Client.Frames.First-last.Error["first_frame"]) > 1e-6 {
		t.Errorf("the last request's error is not the tap's time less the client's: %+v", last)
	}
}

// expectFaults holds each party's counts against what the injected faults should have made.
func expectFaults(t *testing.T, r *results.Results, requests int) {
	t.Helper()
	n := r.Reconciliation.Injected
	equal(t, "reconciled", []any{r.Reconciliation.Exact, r.Reconciliation.Requests}, []any{true, requests})
	equal(t, "kinds of fault", len(n), len(mock.Mixed.Members()))
	truncated := n["truncate"] + n["unterminated"] + n["bad_encoding"]
	outcomes := counts{"truncated": truncated, "aborted": n["reset"], "error": n["error"], "http_error": n["http_error"] + n["idle_close"]}
	outcomes["complete"] = requests - results.Sum(outcomes)
	equal(t, "outcomes", r.Overall.Outcomes, outcomes)
	malformed := counts{}
	for _, reason := range []string{"invalid_utf8", "double_prefix", "missing_separator", "invalid_json", "stray_line", "unterminated", "bad_encoding"} {
		malformed[reason] = n[reason]
	}
	equal(t, "malformed frames", r.Overall.Malformed, malformed)
	equal(t, "failures", r.Overall.Failures, counts{
		"truncated": truncated, "aborted": n["reset"], "stream_error": n["error"], "http_503": n["http_error"],
		"upstream_disconnect": n["idle_close"], "malformed_frame": results.Sum(malformed) - n["unterminated"] - n["bad_encoding"],
	})
}

func TestMixedFaultsReconcile(t *testing.T) {
	for _, form := range []string{"observing", "inline"} {
		t.Run(form, func(t *testing.T) {
			r := soak(t, "run --fault mixed=0.05 --requests 2000 --rounds 1 --stall 3s --tap-flag=--stall-after=1500ms --envoy-config "+form+brisk).results(0)
			expectFaults(t, r, 2000)
			if injected := r.Reconciliation.Injected["stall"]; r.Overall.Stalls < injected {
				t.Errorf("%d stalls, of %d injected", r.Overall.Stalls, injected)
			}
		})
	}
}

func TestEveryFaultReconcilesInEveryAPI(t *testing.T) {
	for _, api := range []string{"completions", "responses", "messages", "gemini", "audio", "speech"} {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			r := soak(t, "run --fault mixed=0.8 --requests 150 --concurrency 30 --rounds 1 --stall 50ms --audio-chunk 200ms --api "+api+brisk).results(0)
			expectFaults(t, r, 150)
			_, timed := r.Overall.Figures["first_audio"]
			equal(t, "first audio was measured", timed, api == "audio" || api == "speech")
			_, timed = r.Overall.Figures["audio_rtf"]
			equal(t, "the real-time factor was measured", timed, api == "audio")
		})
	}
}

func TestFaultsOnAnotherBackendsEvents(t *testing.T) {
	t.Parallel()
	upstream := "http://" + backend(t, mock.Config{Frames: 3})
	r := soak(t, "run --fault mixed=0.8 --requests 150 --concurrency 30 --rounds 1 --stall 50ms --upstream "+upstream+brisk).results(0)
	expectFaults(t, r, 150)
}

func TestBufferedResponsesAtARate(t *testing.T) {
	t.Parallel()
	c := soak(t, "run --response-mode buffered --rate 50 --duration 2s --rounds 1 --no-reuse"+brisk)
	r := c.results(0)
	equal(t, "requests", r.MeasuredRequests, results.Requests{Successful: 100, Total: 100, SuccessRate: 1})
	equal(t, "the tap's counts", r.Overall.Counts, results.Counts{Outcomes: counts{"complete": 100}, Whole: 100, OutputTokens: 800})
	equal(t, "figures", []any{len(r.Overall.Figures), r.Overall.Figures["duration"].Source}, []any{1, results.FromRecords})
	equal(t, "reused connections", strings.Count(c.await("requests.jsonl", "\n"), `"reused_connection":true`), 0)
	expectShapes(t, c, "full", results.Buffered, 1)
}

func TestBufferedSpeechReconciles(t *testing.T) {
	t.Parallel()
	r := soak(t, "run --response-mode buffered --api speech --requests 10 --min success_rate=1 --max duration_p99=1m"+once+brisk).results(0)
	equal(t, "the tap's outcomes", r.Overall.Outcomes, counts{"complete": 10})
}

func TestAFailedGateSetsTheExitStatus(t *testing.T) {
	t.Parallel()
	c := soak(t, "run --requests 10 --concurrency 5 --rounds 2 --fault invalid_json=1 --max malformed=0 --max first_frame_p99=1h --max rss_growth=1GiB"+brisk)
	r := c.results(1)
	equal(t, "gates", []bool{r.Gates[0].Passed, r.Gates[1].Passed, r.Gates[2].Passed, r.Reconciliation.Exact}, []bool{false, true, true, true})
	c.prints("Failed: malformed <= 0 (20)\n")
}

func TestRequestsThatTimeOutAreNotHeldAgainstTheTap(t *testing.T) {
	t.Parallel()
	c := soak(t, "run --requests 5 --concurrency 5 --rounds 1 --warmup 0s --slots 1 --first-frame 1h --timeout 2s")
	equal(t, "failures", c.results(0).Overall.Failures, counts{"timeout": 5})
	c.prints("The other 5 timed out")
}

func TestATapThatMissesStreamsDoesNotReconcile(t *testing.T) {
	t.Parallel()
	c := soak(t, "run --requests 20 --concurrency 20 --rounds 1 --warmup 0s --tap-flag=--max-streams=2 --first-frame 2s --frames 1")
	r := c.results(1)
	if shed := r.Overall.Outcomes["capacity"]; shed == 0 || r.Reconciliation.Mismatched != shed || r.MeasuredRequests.Successful != 20 {
		t.Errorf("outcomes %v, %d mismatched, %+v", r.Overall.Outcomes, r.Reconciliation.Mismatched, r.MeasuredRequests)
	}
	c.prints("Requests that differ")
}

// The mock gives a healthy answer where the API cannot have a fault, so only the mix of APIs makes every defect.
func TestDefectsAndFailingFinishesReconcile(t *testing.T) {
	t.Parallel()
	c := soak(t, "run --fault defects=0.7 --fault failed_finish=0.1 --fault mixed=0.1 --stall 50ms --requests 600 --concurrency 60 "+
		"--api chat,completions,responses,messages,gemini --tool-calls 0.3 --max defects=0"+once+brisk)
	r := c.results(1)
	equal(t, "reconciled", []any{r.Reconciliation.Exact, r.Reconciliation.Requests}, []any{true, 600})
	injected, defects := r.Reconciliation.Injected, counts{}
	for _, kind := range mock.Defects.Members() {
		defects[string(kind)] = injected[string(kind)]
	}
	equal(t, "the tap's defects", r.Overall.Defects, defects)
	equal(t, "the client's defects", r.Overall.Client.Defects, defects)
	equal(t, "failures for a defect", r.Overall.Failures["defect"], results.Sum(defects))
	equal(t, "errors", r.Overall.Failures["stream_error"], injected["failed_finish"]+injected["error"])
	c.prints(fmt.Sprintf("Failed: defects <= 0 (%d)\n", results.Sum(defects)))
}

func TestAnIgnoredDefectFailsNoRequest(t *testing.T) {
	t.Parallel()
	soak(t, "run --fault id_changed=1 --ignore-defect id_changed --requests 5 --max defects=0 --min success_rate=1"+once+brisk).exits(0)
}

func TestAWatchGatesOnTheTapsDefectsBurstsAndObjectives(t *testing.T) {
	t.Parallel()
	config := mock.Config{Frames: 4, Interval: time.Millisecond}
	envoy, tap := harness.Start(t, harness.Observing, backend(t, config), "--slo=first_output=1m")
	c := soak(t, "watch --max defects=0 --max bursts=0 --min slo_met=99%", "--metrics-url", tap.MetricsURL)
	c.prints("Watching")
	send := another(t, envoy.URL)
	send("x-mock-fault", "none")
	send("x-mock-fault", "id_changed")
	tap.Records(2)
	harness.Must(t, c.Signal(os.Interrupt))
	c.exits(1)
	c.prints("Failed: defects <= 0 (1); slo_met >= 99% (")
}

func TestAFailingModelBehindRetriesReconciles(t *testing.T) {
	t.Parallel()
	c := soak(t, "run --model big=5,small=1 --model-fault small=http_error --dead-replica --requests 60 --concurrency 10"+once+brisk)
	r := c.results(0)
	big, small := r.Overall.Models["big"], r.Overall.Models["small"]
	equal(t, "failures of big, successes of small, requests", []int{big.Failed, small.Successful, big.Successful + small.Failed}, []int{0, 0, 60})
	equal(t, "states", r.Overall.States, counts{"ok": big.Successful, "failed": small.Failed})
	equal(t, "failed attempts", r.Overall.FailedAttempts, 60)
	c.prints(fmt.Sprintf("%d of %[1]d requests for the model small failed", small.Failed))
	c.prints("request_model: small")
	c.prints("All 60 requests reconcile exactly")
}

func TestAModelThatHangsReconciles(t *testing.T) {
	t.Parallel()
	c := soak(t, "run --model big,small --model-fault small=hang --timeout 3s --requests 12 --concurrency 12"+once+brisk)
	r := c.results(0)
	equal(t, "failures", r.Overall.Failures, counts{"timeout": r.Overall.Models["small"].Requests()})
	c.prints("request_model: small")
}

func TestFaultsOfWholeAnswersReconcile(t *testing.T) {
	t.Parallel()
	r := soak(t, "run --response-mode buffered --api chat,responses,messages,gemini,ollama,converse,embeddings --tool-calls 0.3 "+
		"--fault truncate=0.15 --fault reset=0.15 --fault error=0.15 --fault tool_arguments=0.15 --requests 150 --concurrency 30"+once+brisk).results(0)
	n := r.Reconciliation.Injected
	outcomes := counts{"truncated": n["truncate"], "aborted": n["reset"], "error": n["error"]}
	outcomes["complete"] = 150 - results.Sum(outcomes)
	equal(t, "kinds of fault", len(n), 4)
	equal(t, "outcomes", r.Overall.Outcomes, outcomes)
	equal(t, "defects", r.Overall.Defects, counts{"tool_arguments": n["tool_arguments"]})
}

func TestNoStallAmongOnlyHTTPErrorsIsNotMeasured(t *testing.T) {
	t.Parallel()
	c := soak(t, "run --fault http_error=1 --requests 5 --max stalls=0"+once)
	c.exits(1)
	c.prints("Failed: stalls <= 0 (not measured: no answer streamed)")
}
