package metrics

import (
	"cmp"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/measure/dialect"
)

// maxExemplarID keeps an exemplar's labels within the 128 characters that OpenMetrics allows.
const maxExemplarID = 40

// watch reports one request.
type watch struct {
	sink    *Sink
	request *measure.Request

	requestSet *set[requestSeries]
	streamSet  *set[streamSeries] // Nil until the stream is identified.
	place      prometheus.Gauge   // Where the request is counted until it ends: waiting or active.

	interFrame, interOutput prometheus.Observer
	span                    trace.Span // Nil unless one is being recorded.
	traced                  bool       // The sampler has been asked.
}

// Begin counts a request as waiting.
func (s *Sink) Begin(r *measure.Request) measure.Watch {
	w := &watch{sink: s, request: r, requestSet: s.requests.acquire(requestValues(r))}
	if parent := parentOf(r); parent.IsValid() {
		r.TraceID = parent.TraceID().String()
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

func requestValues(r *measure.Request) []string {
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

func (w *watch) Respond() {
	w.relabel(func(s *requestSeries) prometheus.Gauge { return s.active })
}

func (w *watch) Identify(model string, name dialect.Name) {
	r := w.request
	w.streamSet = w.sink.streams.acquire(slices.Concat([]string{r.Route, modelOrUnknown(model), string(name)}, r.LabelValues))
	w.startSpan()
}

// startSpan comes before the first exemplars, which need the trace id.
func (w *watch) startSpan() {
	if w.sink.tracer != nil && !w.traced {
		w.traced = true
		w.span = w.sink.tracer.start(w.request)
	}
}

func (w *watch) Time(t measure.Timing, d time.Duration) {
	switch t {
	case measure.InterFrame:
		w.gap(&w.interFrame, t).Observe(d.Seconds())
	case measure.InterOutput:
		w.gap(&w.interOutput, t).Observe(d.Seconds())
	case measure.Headers:
		observe(w.sink.requests.headers.WithLabelValues(w.requestSet.values...), d.Seconds(), w.exemplar())
	default:
		observe(w.histogram(t), d.Seconds(), w.exemplar())
	}
}

func (w *watch) histogram(t measure.Timing) prometheus.Observer {
	return w.sink.streams.times[t].WithLabelValues(w.streamSet.values...)
}

func (w *watch) gap(kept *prometheus.Observer, t measure.Timing) prometheus.Observer {
	if *kept == nil {
		*kept = w.histogram(t)
	}
	return *kept
}

func (w *watch) Count(c measure.Counter, n int64) {
	switch c {
	case measure.Keepalives:
		w.requestSet.series.keepalives.Add(float64(n))
	case measure.Stalls:
		w.requestSet.series.stalls.Add(float64(n))
	case measure.DeepFrames:
		w.sink.limitHits.WithLabelValues(string(measure.LimitJSONDepth)).Add(float64(n))
	case measure.Oversize:
		w.sink.limitHits.WithLabelValues(string(measure.LimitFrameBytes)).Add(float64(n))
		fallthrough
	default:
		w.streamSet.series[c].Add(float64(n))
	}
}

func (w *watch) Stalled(stalled bool) {
	if stalled {
		w.requestSet.series.stalled.Inc()
	} else {
		w.requestSet.series.stalled.Dec()
	}
}

func (w *watch) End() {
	s, r := w.sink, w.request
	if w.place == w.requestSet.series.waiting {
		w.relabel(func(s *requestSeries) prometheus.Gauge { return s.waiting })
	}
	// Last, so that a reader who sees nothing open has seen everything counted.
	defer s.requests.release(w.requestSet)
	defer w.place.Dec()

	var exemplar prometheus.Labels
	if !r.Unrecorded {
		w.startSpan()
		exemplar = w.exemplar()
		s.nameLabels(r)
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
		observeTime(s.requests.failedWait, values, r.Wait, r.Blurred.Has(measure.Wait), exemplar)
		s.requests.skipped.WithLabelValues(values...).Inc()
	}
}

func (s *Sink) nameLabels(r *measure.Request) {
	for i, value := range r.LabelValues {
		if value == "" {
			continue
		}
		if r.Labels == nil {
			r.Labels = map[string]string{}
		}
		r.Labels[s.config.Labels[i]] = value
	}
}

func (w *watch) exemplar() prometheus.Labels {
	r, labels := w.request, prometheus.Labels{}
	if r.TraceID != "" {
		labels["trace_id"] = r.TraceID
	}
	if id := r.RequestID; len(id) > maxExemplarID {
		runes := []rune(id)
		labels["request_id"] = string(runes[:min(len(runes), maxExemplarID)])
	} else if id != "" {
		labels["request_id"] = id
	}
	return labels
}
