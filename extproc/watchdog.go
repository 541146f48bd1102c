package extproc

import (
	"runtime/metrics"
	"sync"
	"time"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/tap/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	sweepInterval = 200 * time.Millisecond
	// stuckAfter is how long a handler may work on one message before its request is released.
	stuckAfter = time.Second
	// quietAfterTerminal is how long a stream must be silent after its terminal event and its access log
	// entry for the tap not to wait out the close delay.
	quietAfterTerminal = 100 * time.Millisecond
)

// startWatchdog starts the goroutine that does all that depends on time rather than on a message.
func (s *Server) startWatchdog() (stop func()) {
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		ticker := time.NewTicker(heartbeat)
		defer ticker.Stop()
		memory := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
		var calls []*call
		last := s.clock.now().At
		swept := last
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
			}
			now := s.clock.now().At
			s.limits.refill(now - last)
			if last = now; now-swept < sweepInterval {
				continue
			}
			swept = now
			metrics.Read(memory)
			s.limits.overMemory.Store(int64(memory[0].Value.Uint64()+memory[1].Value.Uint64()) > s.config.MaxMemory)
			calls = s.calls.list(calls[:0])
			s.sweep(calls)
			clear(calls)
		}
	})
	return sync.OnceFunc(func() {
		close(done)
		running.Wait()
	})
}

func (s *Server) sweep(calls []*call) {
	now := s.clock.now()
	for _, c := range calls {
		if since := time.Duration(c.busySince.Load()); since != 0 && s.isStuck(since, now.At) && c.release(record.Capacity) {
			s.hit(telemetry.LimitStuckHandler)
		}
		// What a pause or a backlog holds back may be the frame that ends a silence.
		if now.Blur == 0 && c.conn.backlog(now.At) < briefBacklog && c.mu.TryLock() {
			c.tick(now)
		}
	}
}

// isStuck leaves out long pauses only. A handler that is slow because the tap is throttled is stuck too.
func (s *Server) isStuck(since, now time.Duration) bool {
	return min(now-since, s.clock.sinceLongPause(now)) >= stuckAfter || now-since >= 3*stuckAfter && s.clock.throttled(now)
}

// tick is called with the lock held, and frees it.
func (c *call) tick(now measure.Moment) {
	defer c.mu.Unlock()
	defer func() {
		if recover() != nil {
			c.release(record.Internal)
		}
	}()
	switch {
	case c.tracker == nil || c.closing:
	case c.logged.Load() == nil:
		c.tracker.Tick(c.since(now))
	case c.tracker.Terminal() && now.At-c.lastMessage.At >= quietAfterTerminal:
		// The client hung up on the terminal event. The stream is complete, so the reason is never used.
		c.release(record.Disconnected)
	}
}
