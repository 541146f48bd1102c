package run

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ssetap/ssetap/internal/slo"
	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/internal/soak/refclient"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/units"
	"github.com/ssetap/ssetap/sse/record"
)

// maxOpenEntries bounds the requests that await a record. It is reached only if the tap stops writing them.
const maxOpenEntries = 5 * load.MaxInFlight

// entry is each party's story of one request, and a line of requests.jsonl.
type entry struct {
	RequestID   string             `json:"request_id"`
	Phase       string             `json:"phase"`
	Mock        *mock.Record       `json:"mock,omitempty"`
	Client      *load.Result       `json:"client,omitempty"`
	Tap         *record.Record     `json:"tap,omitempty"`
	SLO         slo.Result         `json:"slo,omitempty"`         // By the client.
	TapError    map[string]float64 `json:"tap_error_s,omitempty"` // The tap's time less the client's.
	Differences []string           `json:"differences,omitempty"`
}

// ledger joins the three stories as they arrive, and forgets a request once it has judged it.
// The recorder's lock guards it.
type ledger struct {
	*recorder
	idPrefix string
	relayed  bool // The mock forwards a real backend.
	open     map[string]*entry
	closed   bool // The run was cut short, so records of forgotten requests are to be expected.
}

func newLedger(r *recorder, idPrefix string) *ledger {
	return &ledger{recorder: r, idPrefix: idPrefix, open: map[string]*entry{}}
}

func (l *ledger) expect(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.open) >= maxOpenEntries {
		for _, e := range l.open {
			if e.Client != nil {
				l.judge(e)
			}
		}
	}
	l.open[id] = &entry{RequestID: id, Phase: l.phase}
}

func (l *ledger) fromMock(sent mock.Record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e := l.open[sent.RequestID]; e != nil && e.Mock == nil {
		for _, kind := range l.ignoredDefects {
			delete(sent.Defects, kind)
		}
		e.Mock = &sent
		l.judgeIfWhole(e)
	} else {
		l.surplus("the mock", sent.RequestID)
	}
}

func (l *ledger) fromTap(r record.Record) {
	// Only a tap with --buffered records an answer in one body, so the ledger neither waits for that nor compares it.
	if r.Skipped == record.NotStream {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if e := l.open[r.RequestID]; e != nil && e.Tap == nil {
		r.Outcome = record.Outcome(accountOf(r).Outcome) // In requests.jsonl, every party has an outcome.
		e.Tap = &r
		l.judgeIfWhole(e)
	} else {
		l.surplus("ssetap", r.RequestID)
	}
}

func (l *ledger) fromClientLocked(id string, result load.Result, verdict slo.Result) {
	result.FrameTimes.Gaps, result.OutputTimes.Gaps = nil, nil // An entry may be held for long.
	result.AnswerTimes.Gaps, result.AudioTimes.Gaps = nil, nil
	e := l.open[id]
	e.Client, e.SLO = &result, verdict
	l.judgeIfWhole(e)
}

func (l *ledger) surplus(party, id string) {
	switch {
	case !strings.HasPrefix(id, l.idPrefix):
		l.noteLocked("the gateway served requests that this run did not send")
	case !l.closed:
		l.window.mismatched++
		l.window.differ(results.Difference{RequestID: id, What: party + " wrote a second record, or a late one"})
	}
}

func (l *ledger) judgeIfWhole(e *entry) {
	if e.Mock != nil && e.Client != nil && (e.Tap != nil || e.Client.Outcome == refclient.NotStream) {
		l.judge(e)
	}
}

// closeRound judges the requests that still lack a record, or forgets them if there was no time to wait.
func (l *ledger) closeRound(cutShort bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = cutShort
	if cutShort {
		clear(l.open)
	}
	for _, id := range slices.Sorted(maps.Keys(l.open)) {
		l.judge(l.open[id])
	}
}

func (l *ledger) judge(e *entry) {
	delete(l.open, e.RequestID)
	w := l.window
	w.joined++
	var fault string
	if e.Mock != nil {
		w.mock.addAccount(e.Mock.Account)
		fault = string(e.Mock.Fault)
		if fault != "" {
			w.injected.add(fault, 1)
		}
	}
	if e.Tap != nil {
		w.records.addRecord(*e.Tap)
		e.TapError = e.tapError()
	}
	for name, seconds := range e.TapError {
		w.tapError.of(name).Add(math.Abs(seconds))
	}
	e.Differences = e.compare(l.relayed)
	if len(e.Differences) > 0 {
		w.mismatched++
		w.differ(results.Difference{RequestID: e.RequestID, Fault: fault, What: strings.Join(e.Differences, "; ")})
	}
	l.logLocked(e)
}

// tapError is nil for a request of which the two saw different frames.
func (e *entry) tapError() map[string]float64 {
	seen := e.Client.FrameTimes
	if seen.Count == 0 || seen.Count != int(e.Tap.Frames) {
		return nil
	}
	errors := map[string]float64{}
	add := func(name string, tap *float64, client float64) {
		if tap != nil {
			errors[name] = math.Round((*tap-client)*1e6) / 1e6 // Records are to the microsecond.
		}
	}
	add("first_frame", e.Tap.FirstFrame, seen.First)
	if seen.Count > 1 {
		add("mean_gap", e.Tap.InterFrameMean, seen.MeanGap())
		add("max_gap", e.Tap.InterFrameMax, seen.MaxGap)
	}
	return errors
}

func (r *recorder) logLocked(e *entry) {
	if !r.folder.AddRequest(e) {
		r.noteLocked("requests.jsonl reached " + units.Bytes(results.MaxLogBytes) + ", and has no later requests")
	}
}
