package run

import (
	"os/exec"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/internal/soak/refclient"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/sse/record"
)

// agreed returns three stories of one sound stream.
func agreed() *entry {
	a := refclient.Account{Outcome: refclient.Complete, Frames: 5, OutputFrames: 3, InputTokens: 12, OutputTokens: 3}
	return &entry{
		Mock: &mock.Record{RequestID: "run-1", Model: "m", Account: a},
		Client: &clientsStory{Model: "m", Streamed: true, Result: load.Result{
			Account: a, Status: 200, FrameTimes: load.Arrivals{Count: 5, First: 0.5, Last: 0.9, MaxGap: 0.2},
		}},
		Tap: &record.Record{
			RequestID: "run-1", RequestModel: "m", State: record.OK, Outcome: record.Complete, Frames: 5, OutputFrames: 3,
			InputTokens: new(int64(12)), OutputTokens: new(int64(3)),
			Times: record.Times{FirstFrame: new(0.499), InterFrameMean: new(0.1002)},
		},
	}
}

func TestEveryDisagreementIsNamed(t *testing.T) {
	abort := func(e *entry) {
		e.Mock.Fault, e.Mock.Outcome, e.Client.Outcome, e.Tap.Outcome = mock.Reset, refclient.Aborted, refclient.Aborted, refclient.Aborted
	}
	hangUp := func(e *entry, cause record.Cause) {
		abort(e)
		e.Mock.Fault, e.Client.Cause, e.Client.Frames, e.Tap.Frames, e.Tap.AbortCause = "", load.HungUp, 2, 3, cause
	}
	for _, c := range []struct {
		want  string
		spoil func(*entry)
	}{
		{"", func(*entry) {}},
		{"", func(e *entry) { abort(e); e.Client.Frames = 2 }},
		{"", func(e *entry) { e.Client.Cause, e.Client.Outcome = load.CauseTimeout, refclient.Aborted }},
		{"outcome: mock aborted, client aborted, ssetap truncated", func(e *entry) { abort(e); e.Tap.Outcome = refclient.Truncated }},
		{"frames: mock 5, client 5, ssetap 4", func(e *entry) { e.Tap.Frames-- }},
		{"output frames: mock 3, client 2, ssetap 3", func(e *entry) { e.Client.OutputFrames-- }},
		{"input tokens: mock 12, client 12, ssetap 0", func(e *entry) { e.Tap.InputTokens = nil }},
		{"output tokens: mock 3, client 3, ssetap 4", func(e *entry) { *e.Tap.OutputTokens++ }},
		{"malformed: mock none, client none, ssetap stray_line 1", func(e *entry) { e.Tap.Malformed = map[record.Reason]int64{"stray_line": 1} }},
		{"the fault should end as truncated, not complete", func(e *entry) { e.Mock.Fault = mock.Truncate }},
		{"defects: mock none, client sequence 1, ssetap none", func(e *entry) { e.Client.Defects = counts{"sequence": 1} }},
		{"", func(e *entry) { hangUp(e, record.ClientLeft) }},
		{"", func(e *entry) { e.Client.Cause, e.Client.Frames = load.HungUp, 2 }}, // The answer outran the hang-up.
		{"the client hung up, but ssetap saw aborted upstream_reset", func(e *entry) { hangUp(e, record.UpstreamReset) }},
		{"frames before the hang-up: mock 5, client 2, ssetap 1", func(e *entry) { hangUp(e, record.ClientLeft); e.Tap.Frames = 1 }},
		{`request_model: client "m", ssetap ""`, func(e *entry) { e.Tap.RequestModel = "" }},
		{"stream_requested: client true, ssetap false", func(e *entry) { e.Tap.StreamRequested = new(false) }},
		{"the client was served, but ssetap's state is failed", func(e *entry) { e.Tap.State = record.Failed }},
		{"the client failed with invalid_body, but ssetap's state is ok", func(e *entry) { e.Client.Cause = "invalid_body" }},
		{"", func(e *entry) { e.Mock, e.Tap, e.Client.Cause, e.Client.Status = nil, nil, load.HungUp, 0 }},
		{"ssetap has no record", func(e *entry) { e.Tap = nil }},
		{"the mock has no record", func(e *entry) { e.Mock = nil }},
	} {
		e := agreed()
		c.spoil(e)
		if got := strings.Join(e.compare(rig{readsRequests: true}), "; "); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestARetryMustBeChargedToTheDeadReplica(t *testing.T) {
	for failedAt, agrees := range map[string]bool{"dead": true, "healthy": false, "": false} {
		e := agreed()
		if failedAt != "" {
			e.Tap.Attempts, e.Tap.FailedAttempts = 2, []record.Attempt{{Upstream: failedAt}}
		}
		if got := e.compare(rig{deadReplica: "dead"}); (len(got) == 0) != agrees {
			t.Errorf("failed at %q: %q", failedAt, got)
		}
	}
}

func TestTheTapsErrorIsSigned(t *testing.T) {
	e := agreed()
	if got, want := e.tapError(), (map[string]float64{"first_frame": -0.001, "mean_gap": 0.0002}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if e.Tap.Frames--; e.tapError() != nil {
		t.Error("times over different frames were compared")
	}
}

func TestTheEndOfAnARNIsItsModel(t *testing.T) {
	for model, want := range map[string]int{"arn:aws:profile/m": 0, "arn:aws:profile/n": 1, "vendor/m": 1} {
		e := agreed()
		e.Client.Model = model
		if differences := e.compare(rig{}); len(differences) != want {
			t.Errorf("%s: got %q, want %d differences", model, differences, want)
		}
	}
}

func TestLedger(t *testing.T) {
	for name, c := range map[string]struct {
		tell          string // Who reports, in order: mock, client, tap, and the tap's metrics. A turn follows a colon.
		cutShort      bool
		exact         bool
		joined, amiss int
	}{
		"in order":              {"mock client tap metrics", false, true, 1, 0},
		"the tap first":         {"metrics tap client mock", false, true, 1, 0},
		"no record":             {"mock client metrics", false, false, 1, 1},
		"two records":           {"mock client tap tap metrics", false, false, 1, 1},
		"metrics fall short":    {"mock client tap", false, false, 1, 0},
		"metrics count twice":   {"mock client tap metrics metrics", false, false, 1, 0},
		"two turns":             {"mock:1 mock:2 tap:2 client:1 tap:1 client:2 metrics metrics", false, true, 2, 0},
		"a turn is misnumbered": {"mock:1 client:1 tap:2 metrics", false, false, 1, 2},
		"open when interrupted": {"mock metrics", true, true, 0, 0},
	} {
		r := testRunner(t)
		r.ledger = newLedger(r.recorder, "run", rig{})
		l := r.ledger
		for word := range strings.FieldsSeq(c.tell) {
			e := agreed()
			party, turn, _ := strings.Cut(word, ":")
			e.Mock.Turn, _ = strconv.Atoi(turn)
			e.Client.Turn, e.Tap.Turn = e.Mock.Turn, e.Mock.Turn
			map[string]func(){
				"mock":    func() { l.fromMock(*e.Mock) },
				"client":  func() { r.count("run-1", load.Ask{Model: "m", Stream: true}, e.Client.Result) },
				"tap":     func() { l.fromTap(*e.Tap) },
				"metrics": func() { r.window.tap.addRecord(*e.Tap) },
			}[party]()
		}
		l.closeRound(c.cutShort)
		if got := reconcile(r.window, true, c.cutShort); got.Exact != c.exact || got.Requests != c.joined || got.Mismatched != c.amiss || len(l.open) > 0 {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestTablesHaveLimits(t *testing.T) {
	w := newWindow()
	for i := range 3 * maxKeys {
		w.failures.add(strings.Repeat("x", i), 1)
		w.differ(results.Difference{})
	}
	if len(w.failures) != maxKeys+1 || results.Sum(w.failures) != 3*maxKeys || len(w.differences) != maxDifferences {
		t.Errorf("%d causes for %d failures, and %d differences", len(w.failures), results.Sum(w.failures), len(w.differences))
	}
}

func TestTheRigSharesNoReadingCodeWithTheTap(t *testing.T) {
	const module = "github.com/ssetap/ssetap/"
	out, err := exec.Command("go", "list", "-deps", module+"cmd/ssesoak").Output()
	imports := strings.Fields(string(out))
	if err != nil || !slices.Contains(imports, module+"internal/soak/refclient") {
		t.Fatalf("go list: %v", err)
	}
	for _, name := range []string{"sse", "sse/llm", "extproc", "metrics", "internal/measure", "internal/measure/dialect"} {
		if slices.Contains(imports, module+name) {
			t.Errorf("ssesoak imports %s", name)
		}
	}
}
