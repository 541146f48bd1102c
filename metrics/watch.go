package metrics

import (
	"cmp"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"

	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/tap/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// maxExemplarID keeps an exemplar's labels within the 128 characters that OpenMetrics allows.
const maxExemplarID = 40

// watch reports one request.
type watch struct {
	sink    *Sink
	request telemetry.Request
	traceID string

	requestSet *set[requestSeries]
	streamSet  *set[streamSeries] // Nil until the stream is identified.
	place      prometheus.Gauge   // Where the request is counted until it ends: waiting or active.

	interFrame, interOutput prometheus.Observer
	span                    trace.Span // Nil unless one is being recorded.
	traced                  bool       // The sampler has been asked.
}

// Begin counts a request as waiting.
func (s *Sink) Begin(r telemetry.Request) telemetry.Watch {
	w := &watch{sink: s, request: r, requestSet: s.requests.acquire(requestValues(r))}
	if parent := parentOf(r); parent.IsValid() {
		w.traceID = parent.TraceID().String()
	}
	if r.EntryDelay != nil {
		// The record keeps a negative delay, which shows clock skew.
		s.entryDelay.WithLabelValues().Observe(max(0, *r.EntryDelay))
	}
	w.place = w.requestSet.series.waiting
	w.place.Inc()
	w.requestSet.series.requests.Inc()
	return w
}

func requestValues(r telemetry.Request) []string {
	return slices.Concat([]string{r.Route}, r.LabelValues)
}

func modelOrUnknown(model string) string { return cmp.Or(model, "unknown") }

// relabel moves to the label set of the response, which may tell more than the request did.
func (w *watch) relabel(place func(*requestSeries) prometheus.Gauge) {
	before, was := w.requestSet, w.place
	if values := requestValues(w.request); !slices.Equal(values, before.values) {
		w.requestSet = w.sink.requests.acquire(values)
		defer w.sink.requests.release(before)
	}
	w.place = place(&w.requestSet.series)
	w.place.Inc()
	was.Dec()
}

func (w *watch) Respond(r telemetry.Request) {
	w.request = r
	w.relabel(func(s *requestSeries) prometheus.Gauge { return s.active })
}

func (w *watch) Identify(model, dialect string) {
	r := w.request
	w.streamSet = w.sink.streams.acquire(slices.Concat([]string{r.Route, modelOrUnknown(model), dialect}, r.LabelValues))
	w.startSpan()
}

// startSpan comes before the first exemplars, which need the trace id.
func (w *watch) startSpan() {
	if w.sink.tracer != nil && !w.traced {
		w.traced = true
		w.span = w.sink.tracer.start(w.request)
	}
	if w.span != nil {
		w.traceID = w.span.SpanContext().TraceID().String()
	}
}

func (w *watch) TraceID() string {
	w.startSpan()
	return w.traceID
}

func (w *watch) Headers(after time.Duration) {
	observeValue(w.sink.requests.headers.WithLabelValues(w.requestSet.values...), after.Seconds(), w.exemplar())
}

func (w *watch) Figure(f *figure.Figure, value float64) {
	observeValue(w.sink.streams.figures[f].WithLabelValues(w.streamSet.values...), value, w.exemplar())
}

func (w *watch) Frame(frame observe.Frame) {
	series := &w.streamSet.series
	series.frames.Inc()
	if frame.Split {
		series.split.Inc()
	}
	if frame.Coalesced {
		series.coalesced.Inc()
	}
	w.gap(&w.interFrame, w.sink.streams.interFrame, frame.Gap)
	w.gap(&w.interOutput, w.sink.streams.interOutput, frame.OutputGap)
}

func (w *watch) gap(kept *prometheus.Observer, vec *prometheus.HistogramVec, gap time.Duration) {
	if gap == observe.NoGap {
		return
	}
	if *kept == nil {
		*kept = vec.WithLabelValues(w.streamSet.values...)
	}
	(*kept).Observe(gap.Seconds())
}

func (w *watch) KeepAlives(n int64) { w.requestSet.series.keepalives.Add(float64(n)) }

func (w *watch) Stall() { w.requestSet.series.stalls.Inc() }

func (w *watch) LimitHit(limit telemetry.Limit) { w.sink.LimitHit(limit) }

func (w *watch) Malformed(reason record.Reason, n int64) {
	w.sink.streams.malformed.WithLabelValues(with(w.streamSet.values, reason)...).Add(float64(n))
}

func (w *watch) Irregular(kind record.Irregularity, n int64) {
	w.sink.streams.irregular.WithLabelValues(with(w.streamSet.values, kind)...).Add(float64(n))
}

func (w *watch) Stalled(stalled bool) {
	if stalled {
		w.requestSet.series.stalled.Inc()
	} else {
		w.requestSet.series.stalled.Dec()
	}
}

func (w *watch) End(ended telemetry.Ended) {
	s, r := w.sink, &ended
	w.request.Route, w.request.RequestID, w.request.LabelValues = r.Route, r.RequestID, r.LabelValues
	if w.place == w.requestSet.series.waiting {
		w.relabel(func(s *requestSeries) prometheus.Gauge { return s.waiting })
	}
	// Last, so that a reader who sees nothing open has seen everything counted.
	defer s.requests.release(w.requestSet)
	defer w.place.Dec()

	var exemplar prometheus.Labels
	if !r.Unrecorded {
		exemplar = w.exemplar()
		if s.records != nil {
			s.records.write(&r.Record)
		}
	}
	if w.span != nil {
		s.tracer.end(w.span, r)
	}
	if s.genAI != nil {
		s.genAI.ended(r, exemplar)
	}
	if w.streamSet != nil {
		defer s.streams.release(w.streamSet)
		s.streams.ended(w.streamSet.values, &r.Record, exemplar)
	}
	if r.Skipped != "" {
		values := with(w.requestSet.values, r.Skipped)
		if r.Wait != nil && !r.IsUncertain("wait_s") {
			observeValue(s.requests.failedWait.WithLabelValues(values...), *r.Wait, exemplar)
		}
		s.requests.skipped.WithLabelValues(values...).Inc()
	}
}

func (w *watch) exemplar() prometheus.Labels {
	r, labels := w.request, prometheus.Labels{}
	if w.traceID != "" {
		labels["trace_id"] = w.traceID
	}
	if id := r.RequestID; len(id) > maxExemplarID {
		runes := []rune(id)
		labels["request_id"] = string(runes[:min(len(runes), maxExemplarID)])
	} else if id != "" {
		labels["request_id"] = id
	}
	return labels
}
