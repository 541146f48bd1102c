package extproc

import (
	"slices"
	"time"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/internal/telemetry/label"
	"github.com/ssetap/ssetap/sse/record"
)

// The attributes that say where a request went. The access log has their values too.
const (
	routeAttribute    = "xds.route_name"
	clusterAttribute  = "xds.cluster_name"
	upstreamAttribute = "upstream.address"
)

// request is what Envoy has told of one request.
type request struct {
	id, method string
	// path has no query.
	path                     string
	route, cluster, upstream string
	status                   int
	// reason is Envoy's name for where the response came from, if it sent the attribute for that.
	reason string
	// respondedAt is when the response headers came.
	respondedAt measure.Moment
	// errorType is what the upstream called an HTTP error.
	errorType string
	// values are those of the Server's sources, in their order, and empty until known.
	values                  []string
	traceparent, tracestate string
	startedAt               time.Time
	entryDelay              *float64
	// key is how the access log names the request, or 0 if Envoy did not send the attributes for it.
	key logKey
}

// failed reports whether the response is an HTTP error.
func (r *request) failed() bool { return measure.SkipFor(r.status) == record.HTTPError }

// setAttributes takes the attributes for which lookUp has a value.
func (r *request) setAttributes(sources []Label, lookUp func(name string) string) {
	set := func(to *string, name string) {
		if text := lookUp(name); text != "" {
			*to = labelValue(text)
		}
	}
	set(&r.route, routeAttribute)
	set(&r.cluster, clusterAttribute)
	set(&r.upstream, upstreamAttribute)
	for i, source := range sources {
		if source.Source == label.Attribute {
			set(&r.values[i], source.Key)
		}
	}
}

// summary returns what the Sink is told before the body.
func (c *call) summary() telemetry.Request {
	r := &c.request
	return telemetry.Request{
		RequestID: r.id, Route: r.route, StartedAt: c.startedAt(), Side: c.side,
		LabelValues: slices.Clone(r.labelValues(&c.server.config)),
		Traceparent: r.traceparent, Tracestate: r.tracestate, EntryDelay: r.entryDelay,
	}
}

// startedAt returns the time of day from which the request's times count.
func (c *call) startedAt() time.Time {
	if c.timeline.stamped {
		return time.UnixMicro(c.timeline.arrived).UTC()
	}
	return c.request.startedAt
}

func (r *request) labelValues(config *Config) []string { return r.values[:len(config.Labels)] }

// describe adds the request's identity to a record.
func (r *request) describe(to *record.Record, config *Config) {
	to.Version, to.RequestID, to.EntryDelay = record.Version, r.id, r.entryDelay
	to.Route, to.Cluster, to.Upstream, to.Status = r.route, r.cluster, r.upstream, r.status
	to.Labels = byName(config.Labels, r.values)
	to.Fields = byName(config.Fields, r.values[len(config.Labels):])
	// A request whose path never came, or was not forwarded, may have been a model's.
	modelPath := r.path == "" || measure.APIOf(r.path) != ""
	modelBody := to.Dialect != "" && !to.IsFeed()
	to.NotModel = !modelPath && !modelBody
}

func byName(labels []Label, values []string) map[string]string {
	var named map[string]string
	for i, l := range labels {
		if values[i] == "" {
			continue
		}
		if named == nil {
			named = map[string]string{}
		}
		named[l.Name] = values[i]
	}
	return named
}
