package run

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/units"
	"github.com/ssetap/ssetap/sse/record"
)

// maxOpenEntries bounds the requests that await a story. It is reached only if the tap stops writing records.
const maxOpenEntries = 5 * load.MaxInFlight

// entry is each party's story of one request or turn, and a line of requests.jsonl.
type entry struct {
	RequestID   string             `json:"request_id"`
	Turn        int                `json:"turn,omitempty"`
	Phase       string             `json:"phase"`
	Mock        *mock.Record       `json:"mock,omitempty"`
	Client      *clientsStory      `json:"client,omitempty"`
	Tap         *record.Record     `json:"tap,omitempty"`
	SLO         record.Verdict     `json:"slo,omitempty"`         // By the client.
	TapError    map[string]float64 `json:"tap_error_s,omitempty"` // The tap's time less the client's.
	Differences []string           `json:"differences,omitempty"`
}

// entryKey names a request. The turns of a socket share its id.
type entryKey struct {
	requestID string
	turn      int
}

func (k entryKey) compare(other entryKey) int {
	return cmp.Or(strings.Compare(k.requestID, other.requestID), k.turn-other.turn)
}

// ledger joins the three stories in whatever order they arrive, and forgets a request once it has judged it.
// The recorder's lock guards it.
type ledger struct {
	*recorder
	rig
	idPrefix string
	open     map[entryKey]*entry
}

func newLedger(r *recorder, idPrefix string, rig rig) *ledger {
	return &ledger{recorder: r, rig: rig, idPrefix: idPrefix, open: map[entryKey]*entry{}}
}

func (l *ledger) fromMock(sent mock.Record) {
	for _, kind := range l.ignoredDefects {
		delete(sent.Defects, kind)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tell(entryKey{sent.RequestID, sent.Turn}, "the mock", func(e *entry) bool {
		isFirst := e.Mock == nil
		e.Mock = &sent
		return isFirst
	})
}

func (l *ledger) fromTap(r record.Record) {
	r.Outcome = record.Outcome(accountOf(r).Outcome) // In requests.jsonl, every party has an outcome.
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tell(entryKey{r.RequestID, r.Turn}, "ssetap", func(e *entry) bool {
		isFirst := e.Tap == nil
		e.Tap = &r
		return isFirst
	})
}

func (l *ledger) fromClientLocked(id string, seen *clientsStory, verdict record.Verdict) {
	seen.FrameTimes.Gaps, seen.OutputTimes.Gaps = nil, nil // An entry may be held for long.
	seen.AnswerTimes.Gaps, seen.AudioTimes.Gaps = nil, nil
	l.tell(entryKey{id, seen.Turn}, "the client", func(e *entry) bool {
		e.Client, e.SLO = seen, verdict
		return true
	})
}

// tell lets a party put its story into an entry. Put reports whether it is that party's first.
func (l *ledger) tell(key entryKey, party string, put func(*entry) (isFirst bool)) {
	if !strings.HasPrefix(key.requestID, l.idPrefix) {
		l.noteLocked("the gateway served requests that this run did not send")
		return
	}
	e := l.open[key]
	if e == nil {
		l.makeRoom()
		e = &entry{RequestID: key.requestID, Turn: key.turn, Phase: l.phase}
		l.open[key] = e
	}
	if !put(e) {
		e.Differences = append(e.Differences, party+" wrote a second record")
	}
	if e.Mock != nil && e.Client != nil && e.Tap != nil {
		l.judge(e)
	}
}

// makeRoom stops waiting for the records of the requests that have ended, once there are too many.
func (l *ledger) makeRoom() {
	if len(l.open) < maxOpenEntries {
		return
	}
	for _, e := range l.open {
		if e.Client != nil {
			l.judge(e)
		}
	}
}

// closeRound judges the requests that still lack a story, or forgets them if there was no time to wait.
func (l *ledger) closeRound(cutShort bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if cutShort {
		clear(l.open)
	}
	for _, key := range slices.SortedFunc(maps.Keys(l.open), entryKey.compare) {
		l.judge(l.open[key])
	}
}

func (l *ledger) judge(e *entry) {
	delete(l.open, entryKey{e.RequestID, e.Turn})
	w := l.window
	if e.Client != nil {
		w.joined++
	}
	var fault string
	if e.Mock != nil {
		w.mock.addAccount(e.Mock.Account)
		fault = string(e.Mock.Fault)
	}
	if fault != "" {
		w.injected.add(fault, 1)
	}
	if e.Tap != nil {
		w.records.addRecord(*e.Tap)
		e.TapError = e.tapError()
	}
	for name, seconds := range e.TapError {
		w.tapError.of(name).Add(math.Abs(seconds))
	}
	e.Differences = append(e.Differences, e.compare(l.rig)...)
	if len(e.Differences) > 0 {
		w.mismatched++
		w.differ(results.Difference{
			RequestID: e.RequestID, Turn: e.Turn, Fault: fault, What: strings.Join(e.Differences, "; "),
		})
	}
	l.logLocked(e)
}

// tapError is nil for a request of which the two saw different frames.
func (e *entry) tapError() map[string]float64 {
	if e.Client == nil {
		return nil
	}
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
