package extproc

import (
	"time"

	"github.com/ssetap/ssetap/internal/exchange"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	// connectionGrace is how long after a stream's error its connection may turn out to be lost.
	connectionGrace = 100 * time.Millisecond
	// logWait is how long after a request's last message the access log may tell of it.
	logWait = time.Second
)

// ending is the end of a call that waits for the access log.
type ending struct {
	exchange.End
	// unexplained is set if the gRPC stream closed, and nothing has yet told why.
	unexplained *closing
}

// end is the one way in which a call that reads comes to its end.
func (c *call) end(end exchange.End) {
	// Only the log tells of retries, and whose error it is if no attribute has.
	needsLog := c.place.attempts > 1 && end.Lost == "" || c.exchange.IsHTTPError() && c.place.reason == ""
	if needsLog && c.isNamed() && c.logged.Load() == nil {
		c.state, c.ending = settling, &ending{End: end}
		return
	}
	c.report(end)
}

// letGo ends the call of a request that goes on unobserved.
func (c *call) letGo(reason record.Skip) { c.end(exchange.End{At: c.timeline.last, Lost: reason}) }

// shed lets go of a request at a limit.
func (c *call) shed(limit telemetry.Limit) {
	if c.released.Load() == nil { // Otherwise the watchdog has counted it.
		c.server.hit(limit)
	}
	c.letGo(record.Capacity)
}

// settle reports a call that waits for the access log. It runs after the handler has returned, and holds nothing up.
func (c *call) settle() {
	var waiting *ending
	c.guarded(settling, func() { waiting = c.ending })
	if waiting == nil {
		return
	}
	if waiting.unexplained != nil && !c.arrivals.Lost() {
		time.Sleep(connectionGrace)
	}
	if c.isNamed() && !c.arrivals.Lost() {
		c.awaitLog()
	}
	c.guarded(settling, func() {
		if waiting.unexplained != nil {
			waiting.End = c.explainClose(*waiting.unexplained, waiting.At)
		}
		c.report(waiting.End)
	})
}

func (c *call) awaitLog() {
	timer := time.NewTimer(logWait)
	defer timer.Stop()
	select {
	case <-c.woken:
	case <-timer.C:
	case <-c.server.stopping:
	}
}

// report ends the exchange, with all that Envoy has told by now.
func (c *call) report(end exchange.End) {
	s, x := c.server, &c.exchange
	c.state, c.ending = ended, nil
	defer s.budget.End(&c.usage) // Ending the exchange may still decode.
	if !c.begun {
		return
	}
	c.noteSpeed()
	entry := c.logged.Load()
	switch {
	case x.IsHTTPError() && c.place.reason != "":
		explain(&end, c.place.reason, causeOf(c.place.reason, nil), true)
	case entry != nil:
		explain(&end, entry.reason, entry.cause, x.IsHTTPError() || end.Status != 0)
	}
	// A request that got no response headers has not been told where it went.
	if entry != nil && c.place.upstream == "" {
		c.place.setAttributes(s.sources, entry.attribute)
	}
	x.End(end)
}
