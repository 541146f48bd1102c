package extproc

import (
	"sync"
	"time"
)

const (
	// A route's bodies may be withheld when this many streams in a row closed without one,
	// and it has sent none for bodyMemory.
	bodilessStreams = 5
	bodyMemory      = 10 * time.Minute
	maxRoutes       = 256
)

// bodies guesses that a route's body mode is not STREAMED. When observing, Envoy does not tell its mode, and each such
// stream looks like an early abort. A hanging backend looks the same, so the guess is only ever a hint in the log.
type bodies struct {
	mu     sync.Mutex
	routes map[string]routeBodies
}

type routeBodies struct {
	lastBody time.Duration
	bodiless int
}

func (b *bodies) seen(route string, now time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.set(route, routeBodies{lastBody: now})
}

// mayBeWithheld takes a stream that closed without a body, and reports whether that is the route's pattern.
func (b *bodies) mayBeWithheld(route string, now time.Duration) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	r := b.routes[route]
	r.bodiless++
	b.set(route, r)
	return r.bodiless >= bodilessStreams && now-r.lastBody > bodyMemory
}

func (b *bodies) set(route string, r routeBodies) {
	if b.routes == nil {
		b.routes = map[string]routeBodies{}
	}
	if _, known := b.routes[route]; known || len(b.routes) < maxRoutes {
		b.routes[route] = r
	}
}
