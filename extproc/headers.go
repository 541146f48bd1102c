package extproc

import (
	"slices"
	"strconv"
	"strings"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/ssetap/ssetap/internal/exchange"
	"github.com/ssetap/ssetap/internal/intake/clock"
	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/telemetry/label"
)

// readRequest takes a call's first message. Excluded reports that the request has a header that excludes it.
func (c *call) readRequest() (request exchange.Request, excluded bool) {
	s := c.server
	request.SeesBothWays = c.observing
	for _, h := range c.message.whole.GetRequestHeaders().GetHeaders().GetHeaders() {
		name, value := readHeader(h)
		switch name {
		case ":method":
			request.Method = measure.Clean(value)
		case ":path":
			request.SetTarget(value)
		case "authorization", "x-api-key", "cookie":
			s.advice.once(adviceCredentials)
		}
		request.SetHeader(name, value)
		c.place.setHeader(s.sources, label.Request, name, value)
		excluded = excluded || slices.Contains(s.config.SkipHeaders, name)
	}
	return request, excluded
}

// setStart takes the time of the first message. If that is not the request headers, only Envoy knows the start.
func (c *call) setStart(read clock.Moment, isRequest bool) {
	p, t := &c.place, &c.timeline
	t.start, p.startedAt = read, c.server.clock.Wall(read.At)
	arrived := time.UnixMicro(t.arrived).UTC()
	delay := p.startedAt.Sub(arrived)
	switch {
	case t.arrived == 0:
		t.noStart = !isRequest
	case isRequest:
		c.entry = entryDelay{delay: delay, known: true, blurred: read.Blur > 0}
	default:
		t.start, p.startedAt = clock.Moment{At: read.At - max(0, delay)}, arrived
	}
}

func (c *call) readResponse() (response exchange.Response) {
	p := &c.place
	p.reason = reasonOf(c.attribute("response.code_details"))
	p.attempts, _ = strconv.Atoi(c.attribute("upstream.request_attempt_count")) // Without it, the log may tell.
	for _, h := range c.message.whole.GetResponseHeaders().GetHeaders().GetHeaders() {
		name, value := readHeader(h)
		if name == ":status" {
			response.Status, _ = strconv.Atoi(value) // A status that is no number counts as absent.
		}
		response.SetHeader(name, value)
		p.setHeader(c.server.sources, label.Response, name, value)
	}
	return response
}

// readAttributes takes what Envoy says about the request, which it does once with each direction's headers. It returns
// the request's name in the access log, if it has the attributes for that.
func (c *call) readAttributes() (key logKey, found bool) {
	c.place.setAttributes(c.server.sources, c.attribute)
	arrived, err := time.Parse(time.RFC3339Nano, c.attribute("request.time"))
	if err != nil {
		return logKey{}, false
	}
	c.timeline.arrived = arrived.UnixMicro()
	key = logKey{c.timeline.arrived, hashOf(c.attribute("source.address"))}
	return key, key.source != 0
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

// readHeader returns the name in lower case.
func readHeader(h *corev3.HeaderValue) (name, value string) {
	value = h.GetValue()
	if raw := h.GetRawValue(); len(raw) > 0 {
		value = string(raw)
	}
	return strings.ToLower(h.GetKey()), value
}
