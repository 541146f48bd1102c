package extproc

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	filterv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/ext_proc/v3"
	pb "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/tap/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// call is one gRPC stream, which is one HTTP request.
type call struct {
	server *Server
	grpc   grpc.ServerStream
	conn   *conn
	index  int        // In the registry.
	key    requestKey // In the registry.

	// Other goroutines use these.
	busySince  atomic.Int64 // When work on the current message began, else 0.
	duplex     atomic.Bool
	introduced atomic.Bool // The first message has come, so duplex is known.
	released   atomic.Pointer[record.Skip]
	logged     atomic.Pointer[logEntry]
	loggedWake chan struct{}

	message   message
	modes     *pb.ProtocolConfiguration
	observing bool
	refused   telemetry.Limit // Why there is no room for this request, if so.
	over      bool            // The response has ended.

	mu          sync.Mutex // Guards the rest against the watchdog.
	request     request
	watch       telemetry.Watch
	tracker     *measure.Tracker
	start       measure.Moment // On the clock. A tracker's times count from it.
	noStart     bool           // Envoy told neither the request headers nor their time.
	lastMessage measure.Moment
	sawBody     bool
	held        int
	pace        pace
	closing     bool // The gRPC stream has closed, and the call waits to learn why.
	ended       bool // It has been reported.
}

// process serves one request. It returns OK whatever happens, since that is what makes Envoy go on
// with the response and count no failure.
func (s *Server) process(_ any, ss grpc.ServerStream) error {
	c := &call{server: s, grpc: ss, conn: connOf(ss.Context()), loggedWake: make(chan struct{}, 1)}
	c.refused = s.limits.admit(s.calls.add(c))
	defer s.calls.remove(c)
	for c.next() {
	}
	return nil
}

// next handles one message, and tells whether the tap wants more.
func (c *call) next() bool {
	m := &c.message
	defer m.free()
	if err := c.grpc.RecvMsg(m); err != nil {
		c.closed(c.server.clock.now(), err)
		return false
	}
	arrival := c.conn.arrival()
	if !c.introduced.Load() {
		c.modes, c.observing = m.whole.GetProtocolConfig(), m.observing
		c.duplex.Store(!m.observing && (isDuplex(c.modes.GetRequestBodyMode()) || isDuplex(c.modes.GetResponseBodyMode())))
		c.introduced.Store(true)
	}
	// The client may be waiting for the reply, so it goes before any parsing.
	if reply := replyTo(m, c.modes); reply != nil {
		_ = c.grpc.SendMsg(reply) // If it fails, so does the next RecvMsg.
		// That only queued it. gRPC's writer may need this processor, and itself yields once before it flushes.
		runtime.Gosched()
		runtime.Gosched()
	}
	c.over = m.last || m.whole.GetResponseTrailers() != nil || m.whole.GetResponseHeaders().GetEndOfStream()

	c.busySince.Store(int64(c.server.clock.now().At))
	c.guarded(func() { c.observe(arrival) })
	c.busySince.Store(0)
	return !c.over && (!c.ended || c.duplex.Load())
}

// guarded runs work on the request unless that has ended. A panic costs only this request's telemetry.
func (c *call) guarded(work func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer func() {
		if p := recover(); p != nil {
			c.recovered(p)
		}
	}()
	if !c.ended {
		work()
	}
}

func (c *call) recovered(p any) {
	// Only the runtime's own messages are logged, since they cannot quote a body.
	what := fmt.Sprintf("%T", p)
	if err, ok := p.(interface{ RuntimeError() }); ok {
		what = fmt.Sprint(err)
	}
	c.server.advice.panicked(what, debug.Stack())
	defer func() { _ = recover() }() // The sink may be what is broken.
	if c.tracker != nil {
		c.tracker.Discard()
	}
	if !c.ended {
		c.tracker = nil
		c.skip(c.lastMessage, record.Internal)
	}
}

func (c *call) observe(now measure.Moment) {
	m := &c.message
	c.lastMessage = now
	if c.watch == nil {
		if c.begin(now); c.ended {
			return
		}
	}
	switch {
	case m.isResponseBody():
		c.responseBody(now)
	case m.whole.GetResponseHeaders() != nil && c.tracker == nil:
		c.responseHeaders(now)
	case m.whole.GetResponseTrailers() != nil:
		c.responseBody(now)
	case m.whole.GetRequestBody() != nil:
		c.server.advice.once(adviceRequestBody)
	case m.whole.GetRequestTrailers() != nil:
		c.server.advice.once(adviceRequestTrailers)
	}
	if reason := c.released.Load(); reason != nil && !c.ended {
		c.skip(now, *reason)
	}
}

// begin takes the first message, which is not the request headers if Envoy answered before they came here.
func (c *call) begin(now measure.Moment) {
	excluded := c.readRequest(now)
	c.watch = c.server.config.Sink.Begin(c.request.summary())
	if c.duplex.Load() {
		c.server.advice.once(adviceDuplex)
	}
	if c.refused == "" && c.server.limits.floods.has(c.destination(), now.At) {
		c.refused = telemetry.LimitBodyRate
	}
	switch {
	case excluded:
		c.pass(now, record.Excluded)
	case !c.server.Ready():
		c.pass(now, record.Shutdown)
	case c.refused != "":
		c.server.hit(c.refused)
		c.pass(now, record.Capacity)
	}
}

func (c *call) responseHeaders(now measure.Moment) {
	s, r := c.server, &c.request
	h := c.readResponse()
	switch reason := measure.SkipFor(cmp.Or(r.Status, 200)); {
	case reason == record.HTTPError:
		c.skip(now, reason)
		return
	case reason != "", r.Method == "HEAD":
		c.pass(now, record.NotStream)
		return
	}
	if r.Status == 0 {
		s.advice.once(adviceNoStatus)
	}
	c.watch.Respond(r.summary())
	tracker, err := measure.New(measure.Config{
		Method: r.Method, Path: r.Path, ContentType: h.contentType, ContentEncoding: h.contentEncoding,
		Headers: c.since(now), Start: c.startKind(),
		MaxFrameBytes: s.config.MaxFrameBytes, StallAfter: s.config.StallAfter, CloseDelay: c.closeDelay(), Timeline: s.config.Timelines,
		Budget: c.afford,
	}, c.watch)
	mode := c.modes.GetResponseBodyMode()
	switch {
	case errors.Is(err, measure.ErrNotStream):
		c.pass(now, record.NotStream)
	case err != nil:
		s.advice.once(adviceEncoding)
		c.pass(now, record.UnsupportedEncoding)
	case c.modes != nil && mode != filterv3.ProcessingMode_STREAMED && !isDuplex(mode):
		s.advice.once(adviceBodyMode)
		if measure.IsEventStream(h.contentType) {
			c.pass(now, record.UnsupportedMode)
		} else {
			c.pass(now, record.NotStream)
		}
	default:
		c.tracker = tracker
		if measure.IsEventStream(h.contentType) {
			s.advice.checkLabels(r.LabelValues)
		}
		if c.over {
			c.finish(now, measure.CleanEnd)
		}
	}
}

// responseBody takes a chunk, or the trailers as an empty last one.
func (c *call) responseBody(now measure.Moment) {
	s, body := c.server, c.message.body
	if c.tracker == nil {
		s.advice.once(adviceNoResponseHeaders)
		c.pass(now, record.UnsupportedMode)
		return
	}
	if !c.sawBody && c.message.isResponseBody() {
		c.sawBody = true
		s.advice.bodies.seen(c.request.Route, now.At)
	}
	if len(body) > 0 {
		if limit := s.limits.spend(c, now.At, len(body)); limit != "" {
			c.shed(now, limit)
			return
		}
	}
	err := c.tracker.Write(c.since(now), body)
	switch {
	case errors.Is(err, measure.ErrNotStream):
		c.skip(now, record.NotStream)
	case err != nil:
		c.shed(now, cmp.Or(c.refused, telemetry.LimitDecompression))
	case c.over:
		c.finish(now, measure.CleanEnd)
	case len(body) > 0:
		if limit := cmp.Or(s.limits.keep(c), s.limits.lag(c)); limit != "" {
			c.shed(now, limit)
		}
	}
}

// afford takes decoded bytes.
func (c *call) afford(bytes int) bool {
	c.refused = cmp.Or(c.server.limits.spend(c, c.lastMessage.At, bytes), c.server.limits.keep(c))
	return c.refused == ""
}

func (c *call) destination() destination { return destination{c.request.Route, c.request.Path} }

// since turns a time on the clock into one from the start of the request.
func (c *call) since(now measure.Moment) measure.Moment {
	return measure.Moment{At: now.At - c.start.At, Blur: now.Blur}
}

func (c *call) closeDelay() time.Duration {
	if c.observing {
		return c.server.config.CloseDelay
	}
	return 0
}

// release lets go of the request from another goroutine, even if its handler is stuck. It tells whether
// this was the first release. In full duplex the response would be cut, so there it only ends observation.
func (c *call) release(reason record.Skip) bool {
	if !c.released.CompareAndSwap(nil, &reason) {
		return false
	}
	if c.introduced.Load() && !c.duplex.Load() {
		if s, ok := grpc.ServerTransportStreamFromContext(c.grpc.Context()).(statusWriter); ok {
			_ = s.WriteStatus(status.New(codes.OK, "")) // It fails only if the stream is gone already.
		}
	}
	return true
}

// statusWriter is how grpc-go ends a stream once its handler has returned.
type statusWriter interface{ WriteStatus(*status.Status) error }
