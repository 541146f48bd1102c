package extproc

import (
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ssetap/ssetap/internal/intake/clock"
	"github.com/ssetap/ssetap/internal/intake/shed"
	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	// connectionGrace is how long after a stream's error its connection may turn out to be lost.
	connectionGrace = 100 * time.Millisecond
	// causeWait is how long after a request's end the access log may tell its cause.
	causeWait = time.Second
	// pauseAftermath is how soon after a pause of the tap a close is taken to be an inline Envoy giving up on it.
	pauseAftermath = 500 * time.Millisecond
)

// closed takes the end of the gRPC stream before the end of the response.
func (c *call) closed(err error) {
	now := c.arrivals.ClosedAt()
	end := c.timeline.before(now, c.closeDelay())
	switch reason := c.released.Load(); {
	case c.watch == nil:
		c.state = ended // Nothing ever came.
	case c.request.failed():
		c.httpError()
	case reason != nil:
		c.skip(c.timeline.before(now, 0), *reason)
	case status.Code(err) == codes.ResourceExhausted:
		c.shed(c.timeline.before(now, 0), telemetry.LimitMessageBytes)
	case status.Code(err) == codes.Internal:
		c.skip(c.timeline.before(now, 0), record.Internal)
	case c.tracker != nil && c.tracker.Settled():
		c.finish(end, measure.Abort)
	default:
		facts := c.factsAtClose(now)
		c.state = settling
		c.settle = func() {
			c.awaitReason()
			c.guarded(settling, func() { c.settleClose(facts, end) })
		}
	}
}

// factsAtClose returns how the tap was doing when the stream closed.
func (c *call) factsAtClose(now clock.Moment) closing {
	s := c.server
	facts := closing{observing: c.observing, responded: c.tracker != nil}
	facts.behind = c.backlog(now.At) >= shed.BriefBacklog
	if c.observing {
		// An abort is preceded by the close delay's silence. A close amid messages is Envoy dropping the rest.
		facts.behind = facts.behind || c.arrivals.Unread() || c.usage.Flowing(now.At)
		facts.paused = now.Blur > c.closeDelay()/2
	} else {
		facts.behind = facts.behind || s.clock.Throttled(now.At)
		facts.paused = s.clock.SinceLongPause(now.At) < pauseAftermath
	}
	return facts
}

// awaitReason waits for what may explain a close. Observing, the log's entry has come during the close delay.
func (c *call) awaitReason() {
	if !c.arrivals.Lost() {
		time.Sleep(connectionGrace)
	}
	if !c.arrivals.Lost() {
		c.awaitLog(causeWait - connectionGrace - c.closeDelay())
	}
}

func (c *call) awaitLog(limit time.Duration) {
	if limit <= 0 || c.request.key == 0 {
		return
	}
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-c.woken:
	case <-timer.C:
	case <-c.server.stopping:
	}
}

func (c *call) settleClose(facts closing, end measure.Moment) {
	s := c.server
	facts.lost, facts.stopping = c.arrivals.Lost(), !s.Ready()
	facts.entry, facts.redirected = c.logged.Load(), s.calls.wasRedirected(c)
	// A flood keeps Envoy itself from reading replies in time. It may show only after its first closes.
	facts.behind = facts.behind || !c.observing && s.budget.Flooded(s.clock.Now().At)
	switch judgeClose(facts) {
	case tapStopped:
		c.skip(end, record.Shutdown)
	case tapCutOff:
		c.skip(end, record.Disconnected)
	case tapBehind:
		c.shed(end, telemetry.LimitBacklog)
	case legRedirected:
		c.pass(end, record.NotStream)
	case errorUnseen:
		c.request.status = facts.entry.status
		c.fail(end, record.HTTPError, facts.entry)
	case responseUnseen:
		if facts.entry.cause == "" {
			s.advice.once(adviceNoResponseHeaders)
		}
		c.pass(end, record.UnsupportedMode)
	case neverAnswered:
		c.fail(end, record.NoResponse, facts.entry)
	case streamAborted:
		unexplained := c.observing && !c.sawBody && facts.entry == nil
		if unexplained && s.advice.bodies.mayBeWithheld(c.request.route, s.clock.Now().At) {
			s.advice.once(hintBodyMode)
		}
		c.finish(end, measure.Abort)
	}
}
