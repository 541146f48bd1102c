package extproc

import (
	"slices"
	"strconv"
	"strings"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/ssetap/ssetap/internal/intake/clock"
	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/telemetry/label"
)

// maxHeaderBytes limits the path and the trace headers, which are held for the life of a request.
const maxHeaderBytes = 512

// readRequest takes the start and the identity from a call's first message. It reports whether the request has a
// header that excludes it.
func (c *call) readRequest(read clock.Moment) (excluded bool) {
	s, r := c.server, &c.request
	r.values = make([]string, len(s.sources))
	c.readAttributes()
	headers := c.message.whole.GetRequestHeaders()
	c.setStart(read, headers != nil)

	for _, h := range headers.GetHeaders().GetHeaders() {
		key := strings.ToLower(h.GetKey())
		switch key {
		case ":method":
			r.method = measure.Clean(value(h))
		case ":path":
			r.path = pathOf(value(h))
		case "x-request-id":
			r.id = measure.Clean(value(h))
		case "traceparent":
			r.traceparent = bounded(value(h))
		case "tracestate":
			r.tracestate = bounded(value(h))
		case "authorization", "x-api-key", "cookie":
			s.advice.once(adviceCredentials)
		}
		excluded = excluded || slices.Contains(s.config.SkipHeaders, key)
		c.setHeader(label.Request, key, h)
	}
	return excluded
}

// setStart takes the time of the first message. If that is not the request headers, only Envoy knows the start.
func (c *call) setStart(read clock.Moment, isRequest bool) {
	r, t := &c.request, &c.timeline
	t.start, r.startedAt = read, c.server.clock.Wall(read.At)
	arrived := time.UnixMicro(t.arrived).UTC()
	delay := r.startedAt.Sub(arrived)
	switch {
	case t.arrived == 0:
		t.noStart = !isRequest
	case isRequest:
		r.entryDelay = new(figure.Seconds(delay))
	default:
		t.start, r.startedAt = clock.Moment{At: read.At - max(0, delay)}, arrived
	}
}

// response is what the response headers tell that the request does not keep.
type response struct{ contentType, contentEncoding string }

func (c *call) readResponse() response {
	r := &c.request
	c.readAttributes()
	r.reason = reasonOf(c.attribute("response.code_details"))
	var found response
	for _, h := range c.message.whole.GetResponseHeaders().GetHeaders().GetHeaders() {
		key := strings.ToLower(h.GetKey())
		switch key {
		case ":status":
			r.status, _ = strconv.Atoi(value(h)) // A status that is no number counts as absent.
		case "content-type":
			found.contentType = value(h)
		case "content-encoding":
			found.contentEncoding += "," + value(h)
		case "x-amzn-errortype":
			// Bedrock names an error only here, and may add a colon and a URL.
			if c.server.config.Buffered {
				name, _, _ := strings.Cut(value(h), ":")
				r.errorType = labelValue(name)
			}
		case "x-request-id":
			if r.id == "" {
				r.id = measure.Clean(value(h))
			}
		}
		c.setHeader(label.Response, key, h)
	}
	if c.name == (callName{}) && r.key != 0 {
		c.server.calls.name(c) // The attributes for the key came only with the response.
	}
	return found
}

// readAttributes takes what Envoy says about the request, which it does once with each direction's headers.
func (c *call) readAttributes() {
	r := &c.request
	r.setAttributes(c.server.sources, c.attribute)
	arrived, err := time.Parse(time.RFC3339Nano, c.attribute("request.time"))
	if err != nil {
		return
	}
	c.timeline.arrived = arrived.UnixMicro()
	if source := c.attribute("source.address"); source != "" && r.key == 0 {
		r.key = keyOf(arrived, source)
	}
}

// attribute returns one of the current message's attributes as text, or "".
func (c *call) attribute(name string) string {
	found := c.message.whole.GetAttributes()["envoy.filters.http.ext_proc"].GetFields()[name]
	switch kind := found.GetKind().(type) {
	case *structpb.Value_StringValue:
		return kind.StringValue
	case *structpb.Value_NumberValue:
		return strconv.FormatFloat(kind.NumberValue, 'f', -1, 64)
	case *structpb.Value_BoolValue:
		return strconv.FormatBool(kind.BoolValue)
	}
	return ""
}

func (c *call) setHeader(direction label.Source, key string, h *corev3.HeaderValue) {
	for i, source := range c.server.sources {
		if source.Source == direction && source.Key == key {
			c.request.values[i] = labelValue(value(h))
		}
	}
}

// labelValue drops a query, since a header or an attribute may hold a URL.
func labelValue(text string) string {
	text, _, _ = strings.Cut(text, "?")
	return strings.Clone(measure.Clean(text))
}

// pathOf drops the query. Of a long path it keeps the end, which tells the dialect.
func pathOf(target string) string {
	path, _, _ := strings.Cut(target, "?")
	return strings.Clone(path[max(0, len(path)-maxHeaderBytes):])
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
