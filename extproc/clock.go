package extproc

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/ssetap/ssetap/internal/measure"
)

const (
	// heartbeat is how often the clock is read at least, so that a longer gap shows a pause.
	heartbeat = 20 * time.Millisecond
	// shortPause is the least that is counted, and longPause the least that streams are told of.
	shortPause = 45 * time.Millisecond
	longPause  = 100 * time.Millisecond
	// maxPauses limits the history from which a stream learns its longest pause.
	maxPauses = 64
)

// clock is the tap's one monotonic clock. It notices when the process did not run.
type clock struct {
	epoch  time.Time
	paused func(time.Duration)

	lastRead      atomic.Int64
	lastPauseEnd  atomic.Int64 // Of any length.
	priorPauseEnd atomic.Int64 // Of the one before.
	latest        atomic.Pointer[pause]

	mu      sync.Mutex
	history []pause // Long pauses, less those that a later and longer one hides.
}

type pause struct {
	from, to time.Duration
	// blurFrom and blurTo span this pause, any that ran into it, and the time to catch up after it.
	blurFrom, blurTo time.Duration
}

func (p pause) length() time.Duration { return p.to - p.from }

func newClock(paused func(time.Duration)) *clock {
	// An epoch in the past, so that the zero value of any time means long ago.
	c := &clock{epoch: time.Now().Add(-time.Hour), paused: paused}
	c.lastRead.Store(int64(time.Since(c.epoch)))
	c.latest.Store(&pause{})
	return c
}

// now returns the time from the clock's epoch.
func (c *clock) now() measure.Moment { return c.note(time.Since(c.epoch)) }

func (c *clock) note(now time.Duration) measure.Moment {
	switch last := c.lastRead.Load(); {
	case now-time.Duration(last) >= shortPause:
		c.notePause(now)
	case now-time.Duration(last) >= time.Millisecond:
		c.lastRead.CompareAndSwap(last, int64(now))
	}
	return c.at(now)
}

// at returns a recent time with its blur.
func (c *clock) at(t time.Duration) measure.Moment {
	if p := c.latest.Load(); p.blurFrom < t && t < p.blurTo {
		return measure.Moment{At: t, Blur: t - p.blurFrom}
	}
	return measure.Moment{At: t}
}

func (c *clock) notePause(now time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := pause{from: time.Duration(c.lastRead.Load()), to: now}
	if p.length() < shortPause {
		return // Another goroutine noted it.
	}
	if p.length() >= longPause {
		p.blurFrom, p.blurTo = p.from, now+50*time.Millisecond+min(p.length()/10, time.Second)
		if previous := c.latest.Load(); p.from < previous.blurTo {
			p.blurFrom = previous.blurFrom
		}
		for len(c.history) > 0 && c.history[len(c.history)-1].length() <= p.length() {
			c.history = c.history[:len(c.history)-1]
		}
		c.history = append(c.history[max(0, len(c.history)-maxPauses+1):], p)
		c.latest.Store(&p)
	}
	c.priorPauseEnd.Store(c.lastPauseEnd.Swap(int64(now)))
	c.lastRead.Store(int64(now))
	c.paused(p.length())
}

// longestPause returns the longest of the long pauses that touched the time since start, or 0.
func (c *clock) longestPause(start time.Duration) time.Duration {
	if c.latest.Load().blurTo <= start {
		return 0
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.history {
		if p.blurTo > start {
			return p.length()
		}
	}
	return 0
}

// running returns how much of the time from since to now has passed after the latest pause.
func (c *clock) running(since, now time.Duration) time.Duration {
	return now - max(since, time.Duration(c.lastPauseEnd.Load()))
}

// sinceLongPause returns the time from the end of the latest long pause to now.
func (c *clock) sinceLongPause(now time.Duration) time.Duration { return now - c.latest.Load().to }

// throttled tells that the tap has paused twice in the last second, as it does under a CPU limit.
func (c *clock) throttled(now time.Duration) bool {
	return now-time.Duration(c.priorPauseEnd.Load()) < time.Second
}
