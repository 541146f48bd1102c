package extproc

import (
	"slices"
	"strconv"
	"strings"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/tap/label"
	"github.com/ssetap/ssetap/sse/record"
)

// maxHeaderBytes limits the path and the trace headers, which are held for the life of a request.
const maxHeaderBytes = 512

// readRequest takes the start and the identity from a call's first message. It tells whether the
// request has a header that excludes it.
func (c *call) readRequest(now measure.Moment) (excluded bool) {
	s, r := c.server, &c.request
	r.Version, r.LabelValues = record.Version, make([]string, len(s.config.Labels))
	c.start, r.StartedAt = now, time.Now().Add(now.At-s.clock.now().At).UTC()

	headers := c.message.whole.GetRequestHeaders()
	switch arrived, known := c.readAttributes(); {
	case headers == nil && known:
		c.start = measure.Moment{At: now.At - max(0, r.StartedAt.Sub(arrived))}
		r.StartedAt = arrived.UTC()
	case headers == nil:
		c.noStart = true
	case known:
		r.EntryDelay = new(figure.Seconds(r.StartedAt.Sub(arrived)))
	}

	for _, h := range headers.GetHeaders().GetHeaders() {
		key := strings.ToLower(h.GetKey())
		switch key {
		case ":method":
			r.Method = measure.Clean(value(h))
		case ":path":
			path, _, _ := strings.Cut(value(h), "?")
			r.Path = strings.Clone(path[max(0, len(path)-maxHeaderBytes):]) // Its end tells the dialect.
		case "x-request-id":
			r.RequestID = measure.Clean(value(h))
		case "traceparent":
			r.Traceparent = bounded(value(h))
		case "tracestate":
			r.Tracestate = bounded(value(h))
		case "authorization", "x-api-key", "cookie":
			s.advice.once(adviceCredentials)
		}
		excluded = excluded || slices.Contains(s.config.SkipHeaders, key)
		c.setLabels(label.Request, key, h)
	}
	return excluded
}

type bodyFormat struct{ contentType, contentEncoding string }

func (c *call) readResponse() (found bodyFormat) {
	r := &c.request
	c.readAttributes()
	for _, h := range c.message.whole.GetResponseHeaders().GetHeaders().GetHeaders() {
		key := strings.ToLower(h.GetKey())
		switch key {
		case ":status":
			r.Status, _ = strconv.Atoi(value(h))
		case "content-type":
			found.contentType = value(h)
		case "content-encoding":
			found.contentEncoding += "," + value(h)
		case "x-request-id":
			if r.RequestID == "" {
				r.RequestID = measure.Clean(value(h))
			}
		}
		c.setLabels(label.Response, key, h)
	}
	return found
}

// readAttributes takes what Envoy says about the request, and returns when it reached Envoy.
func (c *call) readAttributes() (arrived time.Time, known bool) {
	s, r := c.server, &c.request
	fields := c.message.whole.GetAttributes()["envoy.filters.http.ext_proc"].GetFields()
	take := func(to *string, name string) {
		if text := scalar(fields[name]); text != "" {
			*to = labelValue(text)
		}
	}
	take(&r.Route, "xds.route_name")
	take(&r.Cluster, "xds.cluster_name")
	take(&r.Upstream, "upstream.address")
	for i, l := range s.config.Labels {
		if l.Source == label.Attribute {
			take(&r.LabelValues[i], l.Key)
		}
	}

	arrived, err := time.Parse(time.RFC3339Nano, fields["request.time"].GetStringValue())
	if source := fields["source.address"].GetStringValue(); err == nil && source != "" && c.key.source == "" {
		s.calls.name(c, requestKey{arrived.UnixMicro(), measure.Clean(source)})
	}
	return arrived, err == nil
}

func (c *call) setLabels(source label.Source, key string, h *corev3.HeaderValue) {
	for i, l := range c.server.config.Labels {
		if l.Source == source && l.Key == key {
			c.request.LabelValues[i] = labelValue(value(h))
		}
	}
}

// labelValue drops a query, since a header or an attribute may hold a URL.
func labelValue(text string) string {
	text, _, _ = strings.Cut(text, "?")
	return strings.Clone(measure.Clean(text))
}

func value(h *corev3.HeaderValue) string {
	if raw := h.GetRawValue(); len(raw) > 0 {
		return string(raw)
	}
	return h.GetValue()
}

func bounded(text string) string {
	if len(text) > maxHeaderBytes {
		return ""
	}
	return text
}

func scalar(v *structpb.Value) string {
	switch kind := v.GetKind().(type) {
	case *structpb.Value_StringValue:
		return kind.StringValue
	case *structpb.Value_NumberValue:
		return strconv.FormatFloat(kind.NumberValue, 'f', -1, 64)
	case *structpb.Value_BoolValue:
		return strconv.FormatBool(kind.BoolValue)
	}
	return ""
}
