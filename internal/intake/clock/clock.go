// Package clock is the tap's monotonic clock. It notices when the process did not run, as under a CPU limit, and says
// how far that makes a time uncertain.
package clock

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/ssetap/ssetap/internal/measure/figure"
)

const (
	// Heartbeat is how often the Clock's owner must read it at least, so that a longer gap shows a pause.
	Heartbeat = 20 * time.Millisecond
	// LongPause is the shortest pause that makes times uncertain, and shortPause the shortest that is counted.
	LongPause  = 100 * time.Millisecond
	shortPause = 45 * time.Millisecond
	// Two pauses count as one if the tap ran for less than briefRun between them, since it may have read nothing.
	briefRun = 2 * time.Millisecond
	// maxPauses limits the history from which a stream learns its longest pause.
	maxPauses = 64
)

// Moment is a time on a Clock, with how much earlier an event that is noticed then may really have happened.
type Moment = figure.Moment

// Clock is safe for concurrent use.
type Clock struct {
	epoch  time.Time
	paused func(time.Duration)

	lastRead atomic.Int64
	// These are the ends of the latest pause and of the one before it, however short they were.
	lastPauseEnd, priorPauseEnd atomic.Int64
	latestLong                  atomic.Pointer[pause]

	mu sync.Mutex
	// history holds the long pauses, less those that a later and longer one hides.
	history []pause
}

type pause struct {
	from, to time.Duration
	// What the tap notices before caughtUp may have happened at any time after blindSince.
	blindSince, caughtUp time.Duration
}

func (p pause) length() time.Duration { return p.to - p.from }

// New returns a Clock that calls paused with the length of each pause.
func New(paused func(time.Duration)) *Clock {
	// The epoch is in the past, so that the zero value of any time means long ago.
	c := &Clock{epoch: time.Now().Add(-time.Hour), paused: paused}
	c.lastRead.Store(int64(time.Since(c.epoch)))
	c.latestLong.Store(&pause{})
	return c
}

// Now returns the time from the Clock's epoch.
func (c *Clock) Now() Moment { return c.read(time.Since(c.epoch)) }

// Wall returns the time of day of a recent time on the Clock.
func (c *Clock) Wall(at time.Duration) time.Time {
	now := time.Now()
	return now.Add(at - now.Sub(c.epoch)).UTC()
}

func (c *Clock) read(now time.Duration) Moment {
	last := c.lastRead.Load()
	unread := now - time.Duration(last)
	switch {
	case unread >= shortPause:
		c.notePause(now)
	case unread >= time.Millisecond:
		c.lastRead.CompareAndSwap(last, int64(now))
	}
	if p := c.latestLong.Load(); p.blindSince < now && now < p.caughtUp {
		return Moment{At: now, Blur: now - p.blindSince}
	}
	return Moment{At: now}
}

func (c *Clock) notePause(now time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := pause{from: time.Duration(c.lastRead.Load()), to: now}
	if p.length() < shortPause {
		return // Another goroutine has noted it.
	}
	if p.length() >= LongPause {
		c.remember(p)
	}
	c.priorPauseEnd.Store(c.lastPauseEnd.Swap(int64(now)))
	c.lastRead.Store(int64(now))
	c.paused(p.length())
}

func (c *Clock) remember(p pause) {
	// Envoy sends what flow control held back only after the tap has read the rest, so catching up takes a while.
	p.caughtUp = p.to + 50*time.Millisecond + min(p.length()/10, time.Second)
	p.blindSince = p.from
	if previous := c.latestLong.Load(); p.from-previous.to < briefRun {
		p.blindSince = previous.blindSince
	}
	for len(c.history) > 0 && c.history[len(c.history)-1].length() <= p.length() {
		c.history = c.history[:len(c.history)-1]
	}
	c.history = append(c.history[max(0, len(c.history)-maxPauses+1):], p)
	c.latestLong.Store(&p)
}

// LongestPause returns the longest of the long pauses that touched the time since start, or 0.
func (c *Clock) LongestPause(start time.Duration) time.Duration {
	if c.latestLong.Load().caughtUp <= start {
		return 0
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.history {
		if p.caughtUp > start {
			return p.length()
		}
	}
	return 0
}

// Running returns how much of the time from since to now has passed after the latest pause.
func (c *Clock) Running(since, now time.Duration) time.Duration {
	return now - max(since, time.Duration(c.lastPauseEnd.Load()))
}

// SinceLongPause returns the time from the end of the latest long pause to now.
func (c *Clock) SinceLongPause(now time.Duration) time.Duration { return now - c.latestLong.Load().to }

// Throttled reports whether the tap has paused twice in the last second, as it does under a CPU limit.
func (c *Clock) Throttled(now time.Duration) bool {
	return now-time.Duration(c.priorPauseEnd.Load()) < time.Second
}
