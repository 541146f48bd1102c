package extproc

import (
	"runtime/metrics"
	"time"

	"github.com/ssetap/ssetap/internal/intake/clock"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	sweepInterval = 200 * time.Millisecond
	// stuckAfter is how long a handler may work on one message before its request is released.
	stuckAfter = time.Second
	// quietAfterEntry is how long the last messages of a request may trail its entry in the access log.
	quietAfterEntry = 100 * time.Millisecond
)

// watchdog does all that depends on time rather than on a message.
type watchdog struct {
	*Server
	refilled, swept time.Duration
	memory          []metrics.Sample
	open            []*call
}

func (s *Server) startWatchdog() (stop func()) {
	now := s.clock.Now().At
	w := &watchdog{
		Server: s, refilled: now, swept: now,
		memory: []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}},
	}
	return clock.Beat(w.beat)
}

func (w *watchdog) beat() {
	defer w.advice.logPanic()
	w.arrivals.Flush()
	now := w.clock.Now()
	w.budget.Refill(now.At - w.refilled)
	w.refilled = now.At
	if now.At-w.swept >= sweepInterval {
		w.swept = now.At
		w.sweep(now)
	}
}

func (w *watchdog) sweep(now clock.Moment) {
	metrics.Read(w.memory)
	w.budget.SetMemory(int64(w.memory[0].Value.Uint64() + w.memory[1].Value.Uint64()))
	w.arrivals.SetHurried(w.budget.Flooded(now.At))
	w.open = w.calls.list(w.open[:0])
	defer clear(w.open)
	for _, c := range w.open {
		if w.isStuck(c, now.At) && c.release(record.Capacity) {
			w.hit(telemetry.LimitStuckHandler)
		}
		c.tick(now)
	}
	w.calls.sweep()
}

// isStuck leaves out long pauses only. A handler that is slow because the tap is throttled is stuck too.
func (w *watchdog) isStuck(c *call, now time.Duration) bool {
	since := time.Duration(c.busySince.Load())
	if since == 0 {
		return false
	}
	busy := now - since
	return min(busy, w.clock.SinceLongPause(now)) >= stuckAfter || busy >= 3*stuckAfter && w.clock.Throttled(now)
}

// tick tells a silent request the time, and ends one that the access log has told of.
// It never waits for a handler.
func (c *call) tick(now clock.Moment) {
	if !c.mu.TryLock() {
		return
	}
	defer c.mu.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			c.recovered(cause)
			c.release(record.Internal)
		}
	}()
	// A message that waits for its handler, or in a backlog, may be the frame that ends the silence.
	if !c.begun || c.state != reading || c.arrivals.Unread() || c.busySince.Load() != 0 {
		return
	}
	c.collectAttempts()
	now = c.arrivals.Blur(now)
	switch entry := c.logged.Load(); {
	case entry == nil:
		c.exchange.Tick(c.timeline.since(now))
	case now.Earliest()-entry.received >= quietAfterEntry && c.hasSeenAllOf(entry):
		c.release("") // An observing Envoy would close the stream only seconds later.
	}
}

// hasSeenAllOf reports whether a request was cut, and the tap has had every message that could change its result.
func (c *call) hasSeenAllOf(entry *logEntry) bool {
	switch {
	case !c.observing || entry.cause == "":
		return false
	case !c.exchange.Responded():
		return entry.status == 0
	}
	return c.exchange.Settled() || c.bodyBytes >= entry.bodyBytes
}
