package extproc

import (
	"slices"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/tap/label"
	"github.com/ssetap/ssetap/internal/tap/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// request is what Envoy has told of one request.
type request struct {
	record.Record
	// LabelValues are in the order of the operator's labels, and empty until known.
	LabelValues             []string
	Method                  string
	Path                    string // Without the query.
	Traceparent, Tracestate string
	// Unrecorded reports that the request is only counted, since there is nothing to say of it.
	Unrecorded bool
}

// summary returns what the Sink is told before the body.
func (r *request) summary() telemetry.Request {
	return telemetry.Request{
		RequestID: r.RequestID, Route: r.Route, StartedAt: r.StartedAt, LabelValues: slices.Clone(r.LabelValues),
		Traceparent: r.Traceparent, Tracestate: r.Tracestate, EntryDelay: r.EntryDelay,
	}
}

// describe adds the request's identity to what the tracker measured.
func (r *request) describe(to *record.Record, labels []label.Label) {
	to.Version, to.RequestID, to.StartedAt, to.EntryDelay = record.Version, r.RequestID, r.StartedAt, r.EntryDelay
	to.Route, to.Cluster, to.Upstream, to.Status, to.AbortCause = r.Route, r.Cluster, r.Upstream, r.Status, r.AbortCause
	for i, value := range r.LabelValues {
		if value == "" {
			continue
		}
		if to.Labels == nil {
			to.Labels = map[string]string{}
		}
		to.Labels[labels[i].Name] = value
	}
}

func (c *call) startKind() measure.Start {
	switch {
	case c.noStart:
		return measure.UnknownStart
	case c.start.Blur > 0:
		return measure.BlurredStart
	}
	return measure.ExactStart
}
