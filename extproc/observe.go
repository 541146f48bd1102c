package extproc

import (
	"cmp"
	"time"

	filterv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/ext_proc/v3"

	"github.com/ssetap/ssetap/internal/exchange"
	"github.com/ssetap/ssetap/internal/intake/clock"
	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// observe turns the current message, which was read at this time, into an event of the exchange.
func (c *call) observe(read clock.Moment) {
	m := &c.message
	if !c.begun {
		c.begin(read)
		if c.state != reading {
			return
		}
	}
	switch {
	case m.isResponseBody(), m.whole.GetResponseTrailers() != nil:
		c.responseBody(read)
	case m.ofRequest:
		c.requestBody(read)
	case m.whole.GetResponseHeaders() != nil && !c.exchange.Responded():
		c.responseHeaders(read)
	case m.whole.GetRequestTrailers() != nil:
		c.server.advice.once(adviceRequestTrailers)
	}
	if reason := c.released.Load(); reason != nil && *reason != "" && c.state == reading {
		c.letGo(*reason)
	}
}

// begin takes the first message, which is not the request headers if an earlier filter answered the request.
func (c *call) begin(read clock.Moment) {
	s := c.server
	hasRequest := c.message.whole.GetRequestHeaders() != nil
	if c.side == record.Backend && !hasRequest {
		c.state = ended // The reply is the gateway's own, and no backend was asked.
		return
	}
	c.place.values = make([]string, len(s.sources))
	key, hasKey := c.readAttributes()
	c.setStart(read, hasRequest)
	request, excluded := c.readRequest()
	c.id = hashOf(request.ID())
	if hasKey {
		c.register(key, request)
	}
	if c.state == ended {
		return
	}
	if !c.begun {
		c.exchange.Begin(&s.options, c, request)
		c.begun = true
	}
	if c.duplex.Load() {
		s.advice.once(adviceDuplex)
	}
	c.timeline.note(read, 0)
	switch {
	case excluded:
		c.letGo(record.Excluded)
	case isClosed(s.stopping):
		c.letGo(record.Shutdown)
	case c.refused != "":
		c.shed(c.refused)
	case c.message.whole.GetRequestHeaders().GetEndOfStream():
		c.admitResponse()
	}
}

// requestBody takes a chunk of the prompt, or of what a socket's client sends.
func (c *call) requestBody(read clock.Moment) {
	x, body := &c.exchange, c.message.body
	if !c.observing {
		c.server.advice.once(adviceInlineRequestBody)
	}
	now := c.timeline.notBeforeLast(c.timeline.since(read))
	if x.IsSocket() {
		c.timeline.noteFromClient(now)
		x.RequestBody(now, body)
		c.afterChunk(x.ResponseBody(now, nil))
		return
	}
	if !x.WantsRequestBody() {
		c.server.budget.Pass(&c.usage, c.workBegan(), len(body))
	} else if c.Spend(len(body)) {
		x.RequestBody(now, body)
	}
	// An upload that there is no room to parse costs only what it would have told, and its answer is still read.
	if limit := cmp.Or(c.refused, c.hold()); limit != "" && limit != telemetry.LimitBacklog {
		c.server.hit(limit)
		c.refused = ""
		x.StopUpload()
	}
	if c.message.last {
		x.StopUpload()
	}
	switch limit := cmp.Or(c.refused, c.work()); {
	case limit != "":
		c.shed(limit)
	case c.message.last && !x.Responded():
		c.admitResponse()
	}
}

func (c *call) responseHeaders(read clock.Moment) {
	s := c.server
	if key, hasKey := c.readAttributes(); hasKey && !c.isNamed() {
		s.calls.name(c, key) // The attributes for the key came only with the response.
	}
	response := c.readResponse()
	if response.Status == 0 {
		s.advice.once(adviceNoStatus)
	}
	// The stamping filter follows the client's side, so on the backend's it has not yet seen the message.
	if c.side != record.Backend {
		c.timeline.useStamps(c.message.stamp)
	}
	c.usage.Restart() // A large prompt does not make its answer a fast one.
	passedOver := c.exchange.Respond(c.timeline.note(read, c.message.stamp), response)
	labelled := measure.IsEventStream(response.ContentType) && !c.exchange.IsHTTPError()
	if passedOver == record.UnsupportedEncoding {
		s.advice.once(adviceEncoding)
	}
	switch {
	case passedOver != "", c.over:
		c.end(exchange.End{At: c.timeline.last})
	case c.bodyIsWithheld() && labelled:
		s.advice.once(adviceBodyMode)
		c.letGo(record.UnsupportedMode)
	case c.bodyIsWithheld():
		s.advice.once(adviceBodyMode)
		c.letGo(record.NotStream)
	case labelled && c.side != record.Backend:
		s.advice.checkLabels(c.place.values)
	}
}

// bodyIsWithheld reports whether Envoy has said that it will not stream the body. It tells its mode only inline.
func (c *call) bodyIsWithheld() bool {
	mode := c.modes.GetResponseBodyMode()
	return c.modes != nil && mode != filterv3.ProcessingMode_STREAMED && !isDuplex(mode)
}

// responseBody takes a chunk, or the trailers as an empty last one.
func (c *call) responseBody(read clock.Moment) {
	s, x, body := c.server, &c.exchange, c.message.body
	now := c.timeline.note(read, c.message.stamp)
	if !c.sawBody {
		if !x.Responded() {
			s.advice.once(adviceNoResponseHeaders)
			c.letGo(record.UnsupportedMode)
			return
		}
		c.sawBody = true
		s.advice.bodies.seen(c.place.route, read.At)
	}
	c.bodyBytes += int64(len(body))
	if !x.IsSocket() && !c.spend(len(body)) {
		c.shed(c.refused)
		return
	}
	c.afterChunk(x.ResponseBody(now, body))
}

// afterChunk takes the exchange's reason to want no more, if it has one.
func (c *call) afterChunk(passedOver record.Skip) {
	switch {
	case passedOver == record.Capacity:
		c.shed(cmp.Or(c.refused, c.exchange.Limit(), telemetry.LimitDecompression))
	case passedOver != "", c.over:
		c.end(exchange.End{At: c.timeline.last})
	case len(c.message.body) > 0:
		if limit := cmp.Or(c.hold(), c.work()); limit != "" {
			c.shed(limit)
		}
	}
}

// Spend accounts for bytes that the exchange has decoded or is about to parse, and reports whether there is room for
// them and for what it holds.
func (c *call) Spend(size int) bool {
	if c.spend(size) {
		c.refused = c.hold()
	}
	return c.refused == ""
}

// spend accounts for bytes that are about to be parsed. If there is no room for them, refused says why.
func (c *call) spend(size int) bool {
	if size > 0 && c.refused == "" {
		s, now := c.server, c.workBegan()
		c.refused = s.budget.Spend(&c.usage, now, size, s.clock.Throttled(now))
	}
	return c.refused == ""
}

func (c *call) workBegan() time.Duration { return time.Duration(c.busySince.Load()) }

// hold and work return the limit for which the request must be shed, or "".

func (c *call) hold() telemetry.Limit { return c.server.budget.Hold(&c.usage, c.exchange.Held()) }

func (c *call) work() telemetry.Limit {
	s := c.server
	done := s.clock.Now().At
	return s.budget.Work(&c.usage, s.clock.Running(c.workBegan(), done), c.backlog(done))
}
