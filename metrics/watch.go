package metrics

import (
	"slices"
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
	values     []string       // What requestSet was acquired with.
	requestSet *series.Set    // It changes when the response tells more than the request did.
	streamSet  *series.Set    // Nil until the stream is identified.
	gauge      *series.Family // Where the request is counted until it ends: waiting or active.
}

func (s *Sink) newWatch(r telemetry.Request) *watch {
	w := &watch{report: s.newReport(r), gauge: s.requests.waiting}
	w.values = w.requestValues()
	w.requestSet = w.acquire(s.requests.table, w.values)
	if r.EntryDelay != nil {
		s.self.entryDelay.Histogram(s.self.set, "").Observe(*r.EntryDelay, nil)
	}
	w.add(w.gauge, 1)
	w.add(s.requests.requests, 1)
	return w
}

// add changes one of the request's series.
func (w *watch) add(family *series.Family, amount float64) {
	family.Number(w.requestSet, "").Add(amount)
}

// move counts the request in this gauge, and in the label set of all that is known of it now.
func (w *watch) move(gauge *series.Family) {
	before := w.gauge.Number(w.requestSet, "")
	if values := w.requestValues(); !slices.Equal(values, w.values) {
		defer w.requestSet.Release()
		w.values = values
		w.requestSet = w.acquire(w.sink.requests.table, values)
	} else if gauge == w.gauge {
		return
	}
	w.gauge = gauge
	w.add(gauge, 1)
	before.Add(-1)
}

func (w *watch) Update(r telemetry.Request) {
	w.request = r
	w.move(w.gauge)
}

func (w *watch) Withdraw() {
	w.add(w.gauge, -1)
	w.requestSet.Release()
}

func (w *watch) Respond(r telemetry.Request) {
	w.request = r
	w.move(w.sink.requests.active)
}

func (w *watch) Headers(after time.Duration) {
	w.sink.requests.headers.Histogram(w.requestSet, "").Observe(after.Seconds(), w.origin())
}

func (w *watch) KeepAlives(n int64) { w.add(w.sink.requests.keepalives, float64(n)) }

func (w *watch) Stall() { w.add(w.sink.requests.stalls, 1) }

func (w *watch) Stalled(stalled bool) {
	if stalled {
		w.add(w.sink.requests.stalled, 1)
	} else {
		w.add(w.sink.requests.stalled, -1)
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
	if ended.Outcome != "" && w.streamSet == nil {
		w.Identify(ended.Model, ended.Dialect)
	}
	w.finish(&ended)
	w.move(w.gauge)
	// The gauge falls last, so that a reader who sees nothing open has seen everything counted.
	defer w.requestSet.Release()
	defer w.add(w.gauge, -1)
	if w.streamSet != nil {
		defer w.streamSet.Release()
	}

	if ended.Buffered {
		w.tallyIn(s.buffered.table, w.streamValues(ended.Model, ended.Dialect), &ended, s.buffered.ended)
	}
	s.requests.ended(w.tally(w.requestSet, &ended))
	// With no outcome the tap saw only a part of the stream, whose longest gap and totals would be wrong.
	if ended.Outcome == "" {
		return
	}
	if s.genAI != nil && ended.Operation != "" {
		values := []string{ended.Operation, s.config.GenAIProvider, modelOrUnknown(ended.Model)}
		w.tallyIn(s.genAI.table, values, &ended, s.genAI.ended)
	}
	s.streams.ended(w.tally(w.streamSet, &ended))
}
