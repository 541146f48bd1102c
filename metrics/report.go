package metrics

import (
	"cmp"
	"unicode/utf8"

	"go.opentelemetry.io/otel/trace"

	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/internal/telemetry/series"
)

// maxExemplarID keeps an exemplar's labels within the 128 characters that OpenMetrics allows.
const maxExemplarID = 40

// report is what a request has on either side of a gateway: its labels, its exemplars, its span and its record.
type report struct {
	sink    *reporter
	request telemetry.Request
	traceID string
	span    trace.Span     // Nil unless one is being recorded.
	shared  *series.Origin // What its exemplars so far point to.

	isSampled  bool // The sampler has been asked.
	overflowed bool // An overflow has been counted.
}

func (s *reporter) newReport(request telemetry.Request) report {
	r := report{sink: s, request: request}
	if parent := parentOf(request); parent.IsValid() {
		r.traceID = parent.TraceID().String()
	}
	return r
}

func (r *report) requestValues() []string { return r.withOperators(r.request.Route) }

func (r *report) streamValues(model, dialect string) []string {
	return r.withOperators(r.request.Route, cmp.Or(model, "unknown"), dialect)
}

// withOperators adds one value for each label of the Config, even if the server was given fewer labels or more.
func (r *report) withOperators(own ...string) []string {
	values := make([]string, len(own)+len(r.sink.config.Labels))
	copy(values, own)
	copy(values[len(own):], r.request.LabelValues)
	return values
}

// acquire returns a label set, which must be released. However many of its sets overflow, a request counts one hit.
func (r *report) acquire(t table, values []string) *series.Set {
	set, overflowed := t.Acquire(values...)
	if overflowed && !r.overflowed {
		r.overflowed = true
		r.sink.LimitHit(telemetry.LimitLabelSets)
	}
	return set
}

// tallyIn counts the ended request in a label set that it needs for nothing else.
func (r *report) tallyIn(t table, values []string, ended *telemetry.Ended, count func(tally)) {
	set := r.acquire(t, values)
	defer set.Release()
	count(r.tally(set, ended))
}

func (r *report) tally(set *series.Set, ended *telemetry.Ended) tally {
	if ended.Unrecorded {
		return tally{set, &ended.Record, nil} // An exemplar would lead to nothing.
	}
	return tally{set, &ended.Record, r.origin()}
}

// origin returns what an exemplar says of the request, or nil if the request has no id.
func (r *report) origin() *series.Origin {
	origin := series.Origin{TraceID: r.traceID, RequestID: r.request.RequestID}
	if utf8.RuneCountInString(origin.RequestID) > maxExemplarID {
		origin.RequestID = string([]rune(origin.RequestID)[:maxExemplarID])
	}
	if origin == (series.Origin{}) {
		return nil
	}
	if r.shared == nil || *r.shared != origin {
		r.shared = new(origin)
	}
	return r.shared
}

// startSpan comes before the first exemplars, which need the trace id.
func (r *report) startSpan() {
	if r.sink.tracer == nil || r.isSampled {
		return
	}
	r.isSampled = true
	r.span = r.sink.tracer.start(r.request)
	if r.span != nil {
		r.traceID = r.span.SpanContext().TraceID().String()
	}
}

func (r *report) TraceID() string {
	r.startSpan()
	return r.traceID
}

// finish takes the request's last labels, and sends out its record and its span.
func (r *report) finish(ended *telemetry.Ended) {
	r.request.Route, r.request.RequestID, r.request.LabelValues = ended.Route, ended.RequestID, ended.LabelValues
	r.request.RequestModel, r.request.NotModel = ended.RequestModel, ended.NotModel
	if r.sink.records != nil && !ended.Unrecorded {
		r.sink.records.write(&ended.Record)
	}
	if r.span != nil {
		r.sink.tracer.end(r.span, ended)
	}
}
