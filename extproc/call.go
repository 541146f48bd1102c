package extproc

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	pb "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/ssetap/ssetap/internal/exchange"
	"github.com/ssetap/ssetap/internal/intake/arrival"
	"github.com/ssetap/ssetap/internal/intake/shed"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// sideMetadata is the gRPC metadata by which a gateway's second filter tells that it is on the backend's side.
const sideMetadata = "x-ssetap-side"

// call is one gRPC stream, which is one HTTP request as one filter sees it. The fields that each chunk needs come
// first, since a paced stream finds the processor's caches cold.
type call struct {
	server   *Server
	grpc     grpc.ServerStream
	arrivals *arrival.Stream

	// Only the goroutine that runs the call uses these.
	message message
	modes   *pb.ProtocolConfiguration
	// over reports that the response has ended.
	over, observing bool

	// Other goroutines use these. Introduced reports that the first message has come, so that duplex is known.
	duplex, introduced atomic.Bool
	// busySince is when work on the current message began, or 0.
	busySince atomic.Int64
	// released is why the tap has let go. It is empty if the access log has told of the request's end.
	released atomic.Pointer[record.Skip]

	// mu guards the fields from here to place against the watchdog.
	mu    sync.Mutex
	state state
	// begun reports that the exchange has had the request, and sawBody that a chunk of the response has come.
	begun, sawBody bool
	bodyBytes      int64
	timeline       timeline
	usage          shed.Usage
	exchange       exchange.Exchange
	// refused is why there is no room for the request, if so.
	refused telemetry.Limit
	// ending is set while the call is settling.
	ending *ending
	place  place

	// leave lets the handler return.
	leave signal
	side  record.Side
	registration
}

type state uint8

const (
	reading state = iota
	// settling wants no more messages, and waits for the access log.
	settling
	// ended has been reported, or has nothing to report.
	ended
)

// process is the handler for one request. It returns OK whatever happens, since that is what makes Envoy go on with the
// response and count no failure. The work has a goroutine of its own, so that the handler is always free to return.
func (s *Server) process(_ any, stream grpc.ServerStream) error {
	c := &call{server: s, grpc: stream, arrivals: arrival.StreamOf(stream.Context()), leave: newSignal()}
	if slices.Contains(metadata.ValueFromIncomingContext(stream.Context(), sideMetadata), string(record.Backend)) {
		c.side = record.Backend
	}
	c.refused = s.budget.Admit(s.calls.add(c))
	s.working.Go(c.run)
	<-c.leave
	return nil
}

func (c *call) run() {
	for c.next() {
	}
	c.arrivals.Close()
	// Envoy holds a slot for the request until the handler returns, so that comes before any wait.
	c.leave.raise()
	c.settle()
	c.server.calls.remove(c)
}

// release makes the handler return, even if the work is stuck, so that Envoy goes on without the tap. gRPC then fails
// the work's RecvMsg. In full duplex that would cut the response, so there it only ends observation. It reports whether
// this was the first release.
func (c *call) release(reason record.Skip) bool {
	if !c.released.CompareAndSwap(nil, &reason) {
		return false
	}
	if c.introduced.Load() && !c.duplex.Load() {
		c.leave.raise()
	}
	return true
}

// signal ends the wait of one goroutine, whether that has begun or not.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// next handles one message, and reports whether the tap wants more.
func (c *call) next() bool {
	m := &c.message
	defer m.free()
	if err := c.grpc.RecvMsg(m); err != nil {
		c.guarded(reading, func() { c.closed(err) })
		return false
	}
	if !c.introduced.Load() {
		c.introduce()
	}
	// The client may be waiting for the reply, so it goes before any parsing.
	if reply := replyTo(m, c.modes); reply != nil {
		_ = c.grpc.SendMsg(reply) // If it fails, so does the next RecvMsg.
	}
	c.over = m.endsResponse()

	// The call is busy before its message leaves the queue, so that the watchdog never takes it to be silent.
	c.busySince.Store(int64(c.server.clock.Now().At))
	read := c.arrivals.Next()
	after := c.guarded(reading, func() { c.observe(read) })
	c.busySince.Store(0)
	// In full duplex Envoy forwards only what the tap sends back, so the tap must stay to the end.
	return !c.over && (after == reading || c.duplex.Load())
}

// introduce takes what only the first message tells.
func (c *call) introduce() {
	c.modes, c.observing = c.message.whole.GetProtocolConfig(), c.message.observing
	duplex := isDuplex(c.modes.GetRequestBodyMode()) || isDuplex(c.modes.GetResponseBodyMode())
	c.duplex.Store(duplex && !c.observing)
	c.introduced.Store(true)
	c.arrivals.SetAwaited(!c.observing)
}

// guarded does work on a call that is in this state, and returns its state after that. A panic costs only this
// request's telemetry.
func (c *call) guarded(in state, work func()) (after state) {
	c.mu.Lock()
	defer func() {
		if cause := recover(); cause != nil {
			c.recovered(cause)
		}
		after = c.state
		c.mu.Unlock()
	}()
	if c.state == in {
		work()
	}
	return c.state
}

func (c *call) recovered(cause any) {
	c.server.advice.panicked(cause)
	defer c.server.advice.logPanic() // The sink may be what is broken.
	if c.state != ended {
		defer c.report(exchange.End{At: c.timeline.last, Lost: record.Internal})
	}
	c.exchange.Abandon()
}

// backlog returns for how long the tap has been running without reaching the end of what Envoy sent.
func (c *call) backlog(now time.Duration) time.Duration {
	since := c.arrivals.BehindSince()
	if since == 0 {
		return 0
	}
	return c.server.clock.Running(since, now)
}
