package extproc

import (
	"hash/maphash"
	"sync"
	"sync/atomic"

	"github.com/ssetap/ssetap/sse/record"
)

const (
	// An entry of the access log waits for its call through this many sweeps of the watchdog, since after a pause
	// the log's handler may run ahead of the call's. Sweeps are counted because they do not pass during a pause.
	earlySweeps = 3
	// maxEarly limits how many entries wait. A further one is unclaimed at once.
	maxEarly = 8192
	// Between maxRecent and twice as many of the latest calls of one kind are remembered after their end.
	maxRecent = 16384
)

// callName is the same for all legs of one request on one side of the gateway.
type callName struct {
	key     logKey
	backend bool
}

// registration is the registry's part of a call.
type registration struct {
	// The registry's lock guards these. Only the call itself sets name and id, which is a hash of its request id.
	index int
	name  callName
	id    uint64
	// redirects is how many more redirects the access log has told of than the tap has seen earlier legs.
	redirects int

	logged atomic.Pointer[logEntry]
	// woken ends the wait for the access log.
	woken signal
}

func (r *registration) deliver(entry *logEntry) {
	r.logged.CompareAndSwap(nil, entry)
	r.woken.raise()
}

// registry holds the open calls, and brings each together with its entry of the access log.
type registry struct {
	mu     sync.Mutex
	calls  []*call
	byName map[callName]*call
	// early holds the entries for which no call on the client's side has come.
	early map[logKey]earlyEntry
	// An entry may also come after its call has ended. A shed response may go on for minutes, so those calls are
	// remembered apart from the rest, which would soon push them out.
	recent, recentShed recentCalls
}

type earlyEntry struct {
	*logEntry
	sweeps int
}

var idSeed = maphash.MakeSeed()

// add returns how many calls are open now.
func (r *registry) add(c *call) int {
	c.woken = newSignal()
	r.mu.Lock()
	defer r.mu.Unlock()
	c.index = len(r.calls)
	r.calls = append(r.calls, c)
	return len(r.calls)
}

// name enters a call under its request's key. It returns the open leg of the same request that came before it, if any,
// and whether another leg has taken or will take the call's place.
func (r *registry) name(c *call) (earlier *call, superseded bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	name := callName{c.request.key, c.side == record.Backend}
	c.id = maphash.String(idSeed, c.request.id)
	other := r.byName[name]
	endedID, hasEnded := r.findEnded(name)
	switch {
	case other == nil || other.id != c.id:
		if hasEnded && endedID == c.id {
			return nil, true
		}
	case c.arrivals.Before(other.arrivals):
		other.redirects--
		return nil, true
	default:
		earlier, c.redirects = other, other.redirects-1
	}

	if r.byName == nil {
		r.byName = map[callName]*call{}
	}
	c.name, r.byName[name] = name, c
	if waiting, found := r.early[name.key]; found {
		c.deliver(waiting.logEntry)
		if !name.backend {
			delete(r.early, name.key)
		}
	}
	if earlier != nil && earlier.logged.Load() != nil {
		c.deliver(earlier.logged.Load())
	}
	return earlier, false
}

func (r *registry) findEnded(name callName) (id uint64, found bool) {
	id, found = r.recent.find(name)
	if !found {
		return r.recentShed.find(name)
	}
	return id, true
}

// log gives an entry to the calls on both sides. It reports whether it has found no call for it and cannot keep it.
func (r *registry) log(entry *logEntry) (unclaimed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	clientSide := callName{key: entry.key}
	for _, name := range []callName{clientSide, {entry.key, true}} {
		switch c := r.byName[name]; {
		case c == nil:
		case entry.isRedirect():
			c.redirects++
		default:
			c.deliver(entry)
		}
	}
	_, hasEnded := r.findEnded(clientSide)
	switch {
	case hasEnded, r.byName[clientSide] != nil, entry.isRedirect():
		return false
	case len(r.early) >= maxEarly:
		return true
	case r.early == nil:
		r.early = map[logKey]earlyEntry{}
	}
	r.early[entry.key] = earlyEntry{logEntry: entry}
	return false
}

// sweep returns the entries that have now waited for their call through more than this many sweeps.
func (r *registry) sweep(sweeps int) (unclaimed []*logEntry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, waiting := range r.early {
		waiting.sweeps++
		r.early[key] = waiting
		if waiting.sweeps > sweeps {
			unclaimed = append(unclaimed, waiting.logEntry)
			delete(r.early, key)
		}
	}
	return unclaimed
}

// wasRedirected reports whether Envoy went on with the call's request in a leg that this tap has not seen.
func (r *registry) wasRedirected(c *call) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return c.redirects > 0
}

// remove takes a call that has ended.
func (r *registry) remove(c *call) {
	r.mu.Lock()
	defer r.mu.Unlock()
	last := len(r.calls) - 1
	moved := r.calls[last]
	r.calls[c.index], moved.index = moved, c.index
	r.calls[last] = nil
	r.calls = r.calls[:last]
	if r.byName[c.name] == c {
		delete(r.byName, c.name)
		r.recentFor(c).add(c.name, c.id)
	}
	if last == 0 && cap(r.calls) > 1024 {
		r.calls, r.byName = nil, nil // Maps never shrink.
	}
}

func (r *registry) recentFor(c *call) *recentCalls {
	if c.wasShed {
		return &r.recentShed
	}
	return &r.recent
}

func (r *registry) len() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.calls)
}

// list appends the open calls to buffer.
func (r *registry) list(buffer []*call) []*call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append(buffer, r.calls...)
}

// recentCalls maps the names of the latest calls to the hashes of their request ids.
type recentCalls struct{ newer, older map[callName]uint64 }

func (r *recentCalls) add(name callName, id uint64) {
	if r.newer == nil || len(r.newer) == maxRecent {
		r.newer, r.older = map[callName]uint64{}, r.newer
	}
	r.newer[name] = id
}

func (r *recentCalls) find(name callName) (id uint64, found bool) {
	id, found = r.newer[name]
	if !found {
		id, found = r.older[name]
	}
	return id, found
}
