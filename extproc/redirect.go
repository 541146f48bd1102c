package extproc

import (
	"github.com/ssetap/ssetap/internal/exchange"
	"github.com/ssetap/ssetap/sse/record"
)

// register enters the call under its key, and makes one request of the legs of an internal redirect.
//
// Envoy runs its filters anew for each leg. So each is a gRPC stream of its own, with the same key and request id, and
// only the last gets a response. That leg takes over the start and the exchange of the first, and the others end in
// silence. Handlers run in any order, so a leg may also find that a later one has begun, or even ended.
func (c *call) register(key logKey, request exchange.Request) {
	earlier, superseded := c.server.calls.name(c, key)
	switch {
	case superseded:
		c.state = ended
	case earlier != nil:
		c.takeOver(earlier, request)
	}
}

// takeOver locks an earlier call while it holds its own lock. No call does so for a later one, so they cannot deadlock.
func (c *call) takeOver(earlier *call, request exchange.Request) {
	earlier.mu.Lock()
	defer earlier.mu.Unlock()
	switch {
	case earlier.exchange.Responded():
		// The client got that response, so the two calls only happen to have the same name.
	case earlier.state == ended:
		c.state = ended // The request has been counted.
	default:
		c.timeline, c.place.startedAt = earlier.timeline, earlier.place.startedAt
		c.exchange.Redirect(&earlier.exchange, c, request)
		c.begun = true
		c.server.budget.End(&earlier.usage)
		earlier.state = ended
		earlier.release(record.NotStream) // The reason is never reported.
		earlier.woken.raise()
	}
}
