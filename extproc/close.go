package extproc

import (
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ssetap/ssetap/internal/exchange"
	"github.com/ssetap/ssetap/internal/intake/clock"
	"github.com/ssetap/ssetap/internal/intake/shed"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	// pauseAftermath is how soon after a pause of the tap a close is taken to be an inline Envoy giving up on it.
	pauseAftermath = 500 * time.Millisecond
	// losingPause is the pause of the tap in which an observing Envoy is taken to have discarded messages.
	losingPause = 2500 * time.Millisecond
)

// closed takes the end of the gRPC stream before the end of the response.
func (c *call) closed(err error) {
	now := c.arrivals.ClosedAt()
	at := c.timeline.notBeforeLast(c.timeline.since(now))
	switch reason := c.released.Load(); {
	case !c.begun:
		c.state = ended // Nothing ever came.
	case reason != nil && *reason != "":
		c.end(exchange.End{At: at, Lost: *reason})
	case reason != nil:
		c.end(exchange.End{At: c.timeOfCut(at), Cut: true})
	case status.Code(err) == codes.ResourceExhausted:
		c.shed(telemetry.LimitMessageBytes)
	case status.Code(err) == codes.Internal:
		c.letGo(record.Internal)
	case c.exchange.Settled():
		c.end(exchange.End{At: c.timeline.last, Cut: true})
	default:
		c.state, c.ending = settling, &ending{End: exchange.End{At: at}, unexplained: c.factsAtClose(now)}
	}
}

// factsAtClose returns how the tap was doing when the stream closed.
func (c *call) factsAtClose(now clock.Moment) *closing {
	s := c.server
	facts := &closing{observing: c.observing, responded: c.exchange.Responded()}
	facts.behind = c.backlog(now.At) >= shed.BriefBacklog
	if c.observing {
		// Silence precedes the close of a request that was cut. A close amid messages is Envoy dropping the rest.
		facts.behind = facts.behind || c.arrivals.Unread() || c.usage.Flowing(now.At)
		facts.paused = now.Blur > losingPause
	} else {
		facts.behind = facts.behind || s.clock.Throttled(now.At)
		facts.paused = s.clock.SinceLongPause(now.At) < pauseAftermath
	}
	return facts
}

// explainClose returns the End of a request whose stream closed at this time, once the access log has had its chance.
func (c *call) explainClose(facts closing, at exchange.Moment) exchange.End {
	s := c.server
	facts.lost, facts.stopping, facts.entry = c.arrivals.Lost(), !s.Ready(), c.logged.Load()
	// A flood keeps Envoy itself from reading replies in time. It may show only after its first closes.
	facts.behind = facts.behind || !c.observing && s.budget.Flooded(s.clock.Now().At)
	if facts.entry != nil && c.hasSeenAllOf(facts.entry) {
		return exchange.End{At: c.timeOfCut(at), Cut: true} // Whatever trouble the tap had, it missed nothing.
	}
	switch judgeClose(facts) {
	case tapStopped:
		return exchange.End{At: at, Lost: record.Shutdown}
	case tapCutOff:
		return exchange.End{At: at, Lost: record.Disconnected}
	case tapBehind:
		s.hit(telemetry.LimitBacklog)
		return exchange.End{At: at, Lost: record.Capacity}
	case errorUnseen:
		return exchange.End{At: c.timeOfCut(at), Status: facts.entry.status}
	case responseUnseen:
		if facts.entry.cause == "" {
			s.advice.once(adviceNoResponseHeaders)
		}
		return exchange.End{At: at, Lost: record.UnsupportedMode}
	case streamAborted:
		unexplained := c.observing && !c.sawBody && facts.entry == nil
		if unexplained && s.advice.bodies.mayBeWithheld(c.place.route, s.clock.Now().At) {
			s.advice.once(hintBodyMode)
		}
	}
	return exchange.End{At: c.timeOfCut(at), Cut: true}
}

// timeOfCut returns when a request was cut, given when the tap learned of it. Inline, that is the same. An observing
// Envoy tells the filter only after its deferred_close_timeout, so without the log any time since the last message is
// possible.
func (c *call) timeOfCut(learned exchange.Moment) exchange.Moment {
	t, entry := &c.timeline, c.logged.Load()
	switch {
	case !c.observing:
		return learned
	case entry == nil || entry.ended == 0:
		return exchange.Moment{At: learned.At, Blur: learned.At - t.last.At}
	}
	start := c.startInEnvoy(entry)
	return t.notBeforeLast(exchange.Moment{At: min(entry.ended-start.At, learned.At), Blur: start.Blur})
}

// startInEnvoy returns how long after its arrival in Envoy the request's times start. It goes by an event that both
// Envoy and the tap have timed, so that it does not depend on their wall clocks.
func (c *call) startInEnvoy(entry *logEntry) exchange.Moment {
	headersInEnvoy := entry.forwarded
	if c.side == record.Backend {
		headersInEnvoy = entry.answered
	}
	switch headers := c.exchange.RespondedAt(); {
	case c.timeline.stamped:
		return exchange.Moment{}
	case c.exchange.Responded() && headersInEnvoy > 0:
		return exchange.Moment{At: headersInEnvoy - headers.At, Blur: headers.Blur}
	}
	// The filter had the request before the upstream did, which bounds what the clocks' difference can add.
	return exchange.Moment{At: min(max(0, c.entry.delay), entry.asked)}
}
