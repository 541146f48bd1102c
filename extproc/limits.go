package extproc

import (
	"sync/atomic"
	"time"

	"github.com/ssetap/ssetap/internal/tap/telemetry"
)

const (
	// smallHold is what any stream may hold, so that a few large frames do not push token streams out.
	smallHold = 4 << 10

	// A stream's pace is judged over this window. A token stream brings a few KiB in it.
	paceWindow  = time.Second
	flowing     = 64 << 10
	fast        = 128 << 10
	busiestWork = paceWindow * 3 / 4

	// burst is how many seconds of MaxBodyRate may come at once.
	burst = 2

	// After a brief backlog on the connection fast streams are shed. After a long one, any may be.
	briefBacklog = 250 * time.Millisecond
	longBacklog  = time.Second
	shedOneIn    = 16
)

// limits decides which requests the tap has no room for. Envoy cannot protect clients from a tap that
// is alive but slow, and copying a fast body costs Envoy more than forwarding it.
type limits struct {
	config     *Config
	held       atomic.Int64
	allowance  atomic.Int64 // Body bytes left of MaxBodyRate.
	overMemory atomic.Bool
	turn       atomic.Uint32
	floods     floods
}

func (l *limits) init(config *Config) {
	l.config = config
	l.allowance.Store(burst * config.MaxBodyRate)
}

// refill adds the allowance for this much time.
func (l *limits) refill(elapsed time.Duration) {
	earned := int64(elapsed.Seconds() * float64(l.config.MaxBodyRate))
	left := l.allowance.Load()
	// Debt is forgiven after a second, so that the end of a flood ends the shedding.
	l.allowance.Add(min(max(left, -l.config.MaxBodyRate)+earned, burst*l.config.MaxBodyRate) - left)
}

// admit returns the limit that keeps out a request which makes this many open, if any.
func (l *limits) admit(open int) telemetry.Limit {
	switch {
	case open > l.config.MaxStreams:
		return telemetry.LimitStreams
	case l.overMemory.Load():
		return telemetry.LimitMemory
	}
	return ""
}

// hold sets what a call holds, and tells whether that grew past the limit.
func (l *limits) hold(c *call, held int) (over bool) {
	growth := held - c.held
	c.held = held
	return growth != 0 && l.held.Add(int64(growth)) > l.config.MaxHeldBytes && growth > 0 && held > smallHold
}

// spend accounts for bytes that are about to be parsed. Like those below, it returns the limit for
// which their stream must be let go, if any.
func (l *limits) spend(c *call, arrival time.Duration, size int) telemetry.Limit {
	c.pace.add(arrival, size)
	switch spent := l.allowance.Add(int64(-size)) < 0; {
	case spent && c.pace.bytes >= fast:
		return telemetry.LimitBodyRate
	case c.pace.bytes >= streamWindow && c.server.clock.throttled(arrival):
		return telemetry.LimitBacklog // It fills its window, so each pause holds up its client.
	}
	return ""
}

// keep accounts for what a stream holds after parsing.
func (l *limits) keep(c *call) telemetry.Limit {
	switch {
	case l.hold(c, c.tracker.Held()):
		return telemetry.LimitHeldBytes
	case l.overMemory.Load() && (c.held > smallHold || c.pace.bytes >= flowing):
		return telemetry.LimitMemory
	}
	return ""
}

// lag accounts for the time that a chunk took, and asks whether the tap keeps up.
func (l *limits) lag(c *call) telemetry.Limit {
	clock, p := c.server.clock, &c.pace
	done := clock.now().At
	p.work += clock.running(time.Duration(c.busySince.Load()), done)
	switch backlog := c.conn.backlog(done); {
	case p.work >= busiestWork,
		backlog >= briefBacklog && p.bytes >= fast,
		backlog >= longBacklog && l.turn.Add(1)%shedOneIn == 0:
		return telemetry.LimitBacklog
	}
	return ""
}

// pace is what one stream brought and cost in the current window.
type pace struct {
	from, last time.Duration
	bytes      int
	before     int // In the window that led into this one.
	work       time.Duration
}

func (p *pace) add(now time.Duration, size int) {
	if now-p.from >= paceWindow {
		before := p.bytes
		if now-p.from >= 2*paceWindow {
			before = 0
		}
		*p = pace{from: now, before: before}
	}
	p.last = now
	p.bytes += size
}

// wasFlowing tells that the tap was still reading much of the body just now. When observing, an abort
// is preceded by the close delay's silence, so a close like this one is Envoy dropping the rest.
func (p *pace) wasFlowing(now time.Duration) bool {
	return now-p.last < paceWindow && p.bytes+p.before >= flowing
}

// hit counts a limit, and explains it the first time.
func (s *Server) hit(limit telemetry.Limit) {
	s.config.Sink.LimitHit(limit)
	s.advice.once("observation was shed at the limit " + string(limit) + "; traffic is unaffected, and ssetap_limit_hits_total counts each time")
}
