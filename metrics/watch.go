package metrics

import (
	"time"

	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/internal/telemetry/series"
	"github.com/ssetap/ssetap/sse/record"
)

// watch reports one request on the client's side.
type watch struct {
	// A frame finds the processor's caches cold, so all that it needs comes first, within one cache line.
	frames, split, coalesced *series.Number
	interFrame, interOutput  *series.Histogram // Nil until their first sample.

	report
	requestSet *series.Set // Nil until the request counts as arrived.
	streamSet  *series.Set // Nil until the stream is identified.

	// The request is counted in open, which is waiting or active, and in stalled while it is. Both are of stateSet.
	stateSet      *series.Set
	open, stalled *series.Number
}

func (s *reporter) newWatch(r telemetry.Request) *watch {
	w := &watch{report: s.newReport(r)}
	w.stand(s.states.waiting, w.knownModel())
	if !r.Provisional {
		w.arrive()
	}
	return w
}

// knownModel returns the model that was asked for, or "" if no request has yet shown that there is such a model.
func (w *watch) knownModel() string {
	if name := w.request.RequestModel; name != "" && w.sink.requestModels.Has(name) {
		return name
	}
	return ""
}

// stand counts the request in this gauge, under all that is known of it now, and no longer where it was before.
func (w *watch) stand(gauge *series.Family, requestModel string) {
	isStalled := w.stalled != nil
	set := w.acquire(w.sink.states.table, w.withOperators(w.request.Route, requestModel))
	open := gauge.Number(set, trafficOf(w.request.NotModel))
	open.Add(1)
	w.leave()
	w.stateSet, w.open = set, open
	w.Stalled(isStalled)
}

// leave takes the request out of the gauges.
func (w *watch) leave() {
	if w.stateSet == nil {
		return
	}
	w.Stalled(false)
	w.open.Add(-1)
	w.stateSet.Release()
}

// arrive counts the request's arrival the first time, and moves it to the label set of all that is known of it now.
func (w *watch) arrive() {
	s, before := w.sink, w.requestSet
	w.requestSet = w.acquire(s.requests.table, w.requestValues())
	if before != nil {
		before.Release()
		return
	}
	if delay := w.request.EntryDelay; delay != nil {
		s.self.entryDelay.Histogram(s.self.set, "").Observe(*delay, nil)
	}
	w.add(s.requests.requests, 1)
}

// add changes one of the request's series.
func (w *watch) add(family *series.Family, amount float64) {
	if w.requestSet == nil {
		w.arrive()
	}
	family.Number(w.requestSet, "").Add(amount)
}

func (w *watch) Update(r telemetry.Request) {
	w.request = r
	w.stand(w.sink.states.waiting, w.knownModel())
}

func (w *watch) Withdraw() {
	w.leave()
	if w.requestSet != nil {
		w.requestSet.Release()
	}
}

func (w *watch) Respond(r telemetry.Request) {
	w.request = r
	w.stand(w.sink.states.active, w.knownModel())
	w.arrive()
}

func (w *watch) Headers(after time.Duration) {
	w.sink.requests.headers.Histogram(w.requestSet, "").Observe(after.Seconds(), w.origin())
}

func (w *watch) KeepAlives(n int64) { w.add(w.sink.requests.keepalives, float64(n)) }

func (w *watch) Stall() { w.add(w.sink.requests.stalls, 1) }

func (w *watch) Stalled(isStalled bool) {
	switch {
	case isStalled && w.stalled == nil:
		w.stalled = w.sink.states.stalled.Number(w.stateSet, trafficOf(w.request.NotModel))
		w.stalled.Add(1)
	case !isStalled && w.stalled != nil:
		w.stalled.Add(-1)
		w.stalled = nil
	}
}

func (w *watch) LimitHit(limit telemetry.Limit) { w.sink.LimitHit(limit) }

func (w *watch) Identify(model, dialect string) {
	m := w.sink.streams
	w.streamSet = w.acquire(m.table, w.streamValues(model, dialect))
	w.frames = m.frames.Number(w.streamSet, "")
	w.split = m.split.Number(w.streamSet, "")
	w.coalesced = m.coalesced.Number(w.streamSet, "")
	w.startSpan()
}

func (w *watch) Frame(frame observe.Frame) {
	w.frames.Add(1)
	if frame.Split {
		w.split.Add(1)
	}
	if frame.Coalesced {
		w.coalesced.Add(1)
	}
	if frame.Gap != observe.NoGap {
		if w.interFrame == nil {
			w.interFrame = w.sink.streams.interFrame.Histogram(w.streamSet, "")
		}
		w.interFrame.Observe(frame.Gap.Seconds(), nil)
	}
	if frame.OutputGap != observe.NoGap {
		if w.interOutput == nil {
			w.interOutput = w.sink.streams.interOutput.Histogram(w.streamSet, "")
		}
		w.interOutput.Observe(frame.OutputGap.Seconds(), nil)
	}
}

func (w *watch) Figure(f *figure.Figure, value float64) {
	if histogram := w.sink.streams.figures[f]; histogram != nil {
		histogram.Histogram(w.streamSet, "").Observe(value, w.origin())
	}
}

func (w *watch) Malformed(reason record.Reason, n int64) {
	w.sink.streams.malformed.Number(w.streamSet, string(reason)).Add(float64(n))
}

func (w *watch) Irregular(kind record.Irregularity, n int64) {
	w.sink.streams.irregular.Number(w.streamSet, string(kind)).Add(float64(n))
}

func (w *watch) End(ended telemetry.Ended) {
	s := w.sink
	// The gauges fall last, so that a reader who sees nothing open has seen everything counted.
	defer w.leave()
	w.finish(&ended)
	w.arrive()
	defer w.requestSet.Release()

	w.tallyAnswer(&ended)
	w.tallyAttempts(&ended)
	s.requests.ended(w.tally(w.requestSet, &ended))

	// Clients choose the name, so a request that was their own mistake does not make it a label's value.
	requestModel := ended.RequestModel
	if ended.State == record.Rejected {
		requestModel = w.knownModel()
	}
	w.tallyGenAI(&ended, requestModel)
	w.tallyIn(s.states.table, w.withOperators(ended.Route, requestModel), &ended, s.states.ended)
}

// tallyAnswer counts an answer among the streams or among the whole ones, and lets go of the stream's label set.
func (w *watch) tallyAnswer(ended *telemetry.Ended) {
	s := w.sink
	switch {
	case ended.Outcome == "":
		// The tap saw at most a part of the answer, whose longest gap and totals would be wrong.
	case ended.Buffered:
		w.tallyIn(s.buffered.table, w.streamValues(ended.Model, ended.Dialect), ended, s.buffered.ended)
	default:
		if w.streamSet == nil {
			w.Identify(ended.Model, ended.Dialect)
		}
		s.streams.ended(w.tally(w.streamSet, ended))
	}
	if w.streamSet != nil {
		w.streamSet.Release()
	}
}
