package extproc

import (
	"sync"
	"time"

	"github.com/ssetap/ssetap/internal/telemetry"
)

// fastMemory is how long a kind of request is expected to get fast responses, after it got one in a flood.
const fastMemory = 30 * time.Second

// requestKind is one client connection's requests for one thing. Its fields are hashes.
type requestKind struct{ source, asked uint64 }

// fastKinds remembers the kinds of request that got fast responses in a flood.
//
// Envoy has copied most of a fast response before it hears that the tap has let go, which halves its throughput. Only
// letting go before the response spares it that, so in a flood the tap goes by what the same connection got before.
type fastKinds struct {
	mu     sync.Mutex
	seenAt recent[requestKind, time.Duration]
}

func (f *fastKinds) set(kind requestKind, seenAt time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.seenAt.add(kind, seenAt)
}

func (f *fastKinds) has(kind requestKind, now time.Duration) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	seenAt, _ := f.seenAt.find(kind)
	return now-seenAt < fastMemory
}

func (c *call) kind() requestKind { return requestKind{c.name.key.source, hashOf(c.exchange.Asks())} }

// admitResponse comes once all that will be known of a request is. In a flood, it lets go of one whose response will
// probably be fast, unless the body rate has room for that. Inline, the tap is not told the model or the mode, and so
// could not spare the token streams of a client that pools its connections.
func (c *call) admitResponse() {
	s, now := c.server, c.workBegan()
	if !c.observing || !c.isNamed() || !s.budget.Flooded(now) || !s.fast.has(c.kind(), now) {
		return
	}
	if !s.budget.Reserve(&c.usage, now) {
		c.shed(telemetry.LimitBodyRate)
	}
}

// noteSpeed takes the end of a request. A response that was not fast after all clears its kind.
func (c *call) noteSpeed() {
	s := c.server
	switch now := s.clock.Now().At; {
	case !c.isNamed(), !c.exchange.Responded(), c.exchange.IsSocket():
	case c.usage.WasFast() && s.budget.Flooded(now):
		s.fast.set(c.kind(), now)
	case !c.usage.WasFast() && c.usage.HasReserved():
		s.fast.set(c.kind(), 0)
	}
}
