package extproc

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	filterv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/ext_proc/v3"

	"github.com/ssetap/ssetap/internal/intake/clock"
	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// observe takes the current message, which was read at this time.
func (c *call) observe(read clock.Moment) {
	m := &c.message
	if c.watch == nil {
		c.begin(read)
		if c.state != reading {
			return
		}
	}
	switch {
	case m.isResponseBody(), m.whole.GetResponseTrailers() != nil:
		c.responseBody(read)
	case m.whole.GetResponseHeaders() != nil && c.tracker == nil:
		c.responseHeaders(read)
	case m.whole.GetRequestBody() != nil:
		c.server.advice.once(adviceRequestBody)
	case m.whole.GetRequestTrailers() != nil:
		c.server.advice.once(adviceRequestTrailers)
	}
	if reason := c.released.Load(); reason != nil && c.state == reading {
		c.skip(c.timeline.last, *reason)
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
	excluded := c.readRequest(read)
	c.register()
	if c.state == ended {
		return
	}
	if c.watch == nil {
		c.watch = s.config.Sink.Begin(c.summary())
	}
	if c.duplex.Load() {
		s.advice.once(adviceDuplex)
	}
	now := c.timeline.note(read, 0)
	switch {
	case excluded:
		c.pass(now, record.Excluded)
	case !s.Ready():
		c.pass(now, record.Shutdown)
	case c.refused != "":
		s.hit(c.refused)
		c.pass(now, record.Capacity)
	}
}

func (c *call) responseHeaders(read clock.Moment) {
	s, r := c.server, &c.request
	response := c.readResponse()
	// The stamping filter follows the client's side, so on the backend's it has not yet seen the message.
	if c.side != record.Backend {
		c.timeline.useStamps(c.message.stamp)
	}
	now := c.timeline.note(read, c.message.stamp)
	r.respondedAt = now
	if r.status == 0 {
		s.advice.once(adviceNoStatus)
	}
	switch {
	case r.failed():
		c.trackError(response)
	case measure.SkipFor(cmp.Or(r.status, http.StatusOK)) != "", r.method == http.MethodHead:
		c.pass(now, record.NotStream)
	default:
		c.track(now, response)
	}
}

func (c *call) newTracker(response response) (*measure.Tracker, error) {
	config, r := &c.server.config, &c.request
	return measure.New(measure.Config{
		Method: r.method, Path: r.path, Status: r.status,
		ContentType: response.contentType, ContentEncoding: response.contentEncoding,
		Headers: r.respondedAt, Start: c.timeline.startKind(),
		MaxFrameBytes: config.MaxFrameBytes, StallAfter: config.StallAfter, CloseDelay: c.closeDelay(),
		IgnoreDefects: config.IgnoreDefects, Buffered: config.Buffered, Timeline: config.Timelines,
		Budget: c.spendDecoded,
	}, c.watch)
}

// trackError reads an HTTP error's body for its type if the operator has asked for that, and otherwise ends the call.
func (c *call) trackError(response response) {
	if c.server.config.Buffered && !c.over && !c.bodyIsWithheld() {
		c.tracker, _ = c.newTracker(response) // It is nil for a body that cannot hold a type.
	}
	if c.tracker == nil {
		c.httpError()
	}
}

// track begins to measure a response that may be a stream.
func (c *call) track(now measure.Moment, response response) {
	s, r := c.server, &c.request
	c.watch.Respond(c.summary())
	tracker, err := c.newTracker(response)
	labelled := measure.IsEventStream(response.contentType)
	switch {
	case errors.Is(err, measure.ErrNotStream):
		c.pass(now, record.NotStream)
	case err != nil:
		s.advice.once(adviceEncoding)
		c.pass(now, record.UnsupportedEncoding)
	case c.bodyIsWithheld() && labelled:
		s.advice.once(adviceBodyMode)
		c.pass(now, record.UnsupportedMode)
	case c.bodyIsWithheld():
		s.advice.once(adviceBodyMode)
		c.pass(now, record.NotStream)
	default:
		c.tracker = tracker
		if labelled && c.side != record.Backend {
			s.advice.checkLabels(r.values)
		}
		if c.over {
			c.finish(now, measure.CleanEnd)
		}
	}
}

// bodyIsWithheld reports whether Envoy has said that it will not stream the body. It tells its mode only inline.
func (c *call) bodyIsWithheld() bool {
	mode := c.modes.GetResponseBodyMode()
	return c.modes != nil && mode != filterv3.ProcessingMode_STREAMED && !isDuplex(mode)
}

// responseBody takes a chunk, or the trailers as an empty last one.
func (c *call) responseBody(read clock.Moment) {
	s, body := c.server, c.message.body
	now := c.timeline.note(read, c.message.stamp)
	if c.tracker == nil {
		s.advice.once(adviceNoResponseHeaders)
		c.pass(now, record.UnsupportedMode)
		return
	}
	if !c.sawBody && c.message.isResponseBody() {
		c.sawBody = true
		s.advice.bodies.seen(c.request.route, read.At)
	}
	if limit := c.spend(len(body)); limit != "" {
		c.shed(now, limit)
		return
	}
	err := c.tracker.Write(now, body)
	switch {
	case errors.Is(err, measure.ErrNotStream):
		c.skip(now, record.NotStream)
	case err != nil:
		c.shed(now, cmp.Or(c.refused, telemetry.LimitDecompression))
	case c.over:
		c.finish(now, measure.CleanEnd)
	case len(body) > 0:
		if limit := cmp.Or(c.hold(), c.work()); limit != "" {
			c.shed(now, limit)
		}
	}
}

// spend accounts for bytes that are about to be parsed. Like hold and work, it returns the limit for which the stream
// must be shed, or "".
func (c *call) spend(size int) telemetry.Limit {
	if size == 0 {
		return ""
	}
	s, now := c.server, time.Duration(c.busySince.Load())
	return s.budget.Spend(&c.usage, now, size, s.clock.Throttled(now))
}

func (c *call) hold() telemetry.Limit { return c.server.budget.Hold(&c.usage, c.tracker.Held()) }

func (c *call) work() telemetry.Limit {
	s := c.server
	done := s.clock.Now().At
	took := s.clock.Running(time.Duration(c.busySince.Load()), done)
	return s.budget.Work(&c.usage, took, c.backlog(done))
}

// spendDecoded takes bytes that a compressed chunk has given, and reports whether the tracker may go on.
func (c *call) spendDecoded(size int) bool {
	c.refused = cmp.Or(c.spend(size), c.hold())
	return c.refused == ""
}
