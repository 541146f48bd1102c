package clock

import (
	"sync"
	"time"
)

// Beat calls beat every Heartbeat, on a goroutine of its own. Stop returns after the last call.
func Beat(beat func()) (stop func()) {
	wait, cancel := newTicker()
	var running sync.WaitGroup
	running.Go(func() {
		for wait() {
			beat()
		}
	})
	return sync.OnceFunc(func() {
		cancel()
		running.Wait()
	})
}

// newGoTicker returns a function that waits for the next tick and reports whether it came, and one that ends the ticks.
func newGoTicker() (wait func() bool, cancel func()) {
	ticker := time.NewTicker(Heartbeat)
	done := make(chan struct{})
	wait = func() bool {
		select {
		case <-ticker.C:
			return true
		case <-done:
			return false
		}
	}
	return wait, func() { close(done) }
}
