package extproc

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/ssetap/ssetap/sse/record"
)

const (
	// An entry of the access log waits for its call through this many sweeps of the watchdog, since after a pause
	// the log's handler may run ahead of the call's. Sweeps are counted because they do not pass during a pause.
	earlySweeps = 3
	// maxEarly limits how many entries wait. A further one is dropped.
	maxEarly = 8192
)

// callName is the same for all legs of one request on one side of the gateway.
type callName struct {
	key     logKey
	backend bool
}

// entryDelay is the time from a request's arrival in Envoy to the tap's hearing of it, by their two wall clocks.
type entryDelay struct {
	delay time.Duration
	// blurred reports that a pause of the tap may have lengthened it.
	known, blurred bool
}

// identity is what other calls may ask of one, even after its end. It is fixed once the call has a name.
type identity struct {
	// id is a hash of the request id.
	id    uint64
	entry entryDelay
}

// registration is the registry's part of a call.
type registration struct {
	// The registry's lock guards these. Only the call itself sets its name.
	index int
	name  callName
	identity

	logged atomic.Pointer[logEntry]
	// woken ends the wait for the access log.
	woken signal
}

// isNamed reports whether Envoy has sent the attributes by which the access log names the request.
func (r *registration) isNamed() bool { return r.name != callName{} }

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
	ended recent[callName, identity]
}

type earlyEntry struct {
	*logEntry
	sweeps int
}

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
func (r *registry) name(c *call, key logKey) (earlier *call, superseded bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	name := callName{key, c.side == record.Backend}
	other := r.byName[name]
	ended, hasEnded := r.ended.find(name)
	switch {
	case other == nil || other.id != c.id:
		if hasEnded && ended.id == c.id {
			return nil, true
		}
	case c.arrivals.Before(other.arrivals):
		return nil, true
	default:
		earlier, c.entry = other, other.entry
	}

	if r.byName == nil {
		r.byName = map[callName]*call{}
	}
	c.name, r.byName[name] = name, c
	if waiting, found := r.early[key]; found {
		c.deliver(waiting.logEntry)
	}
	if earlier != nil && earlier.logged.Load() != nil {
		c.deliver(earlier.logged.Load())
	}
	return earlier, false
}

// clientEntry returns the entry delay of a request on the client's side, or the zero one if the tap is not there.
func (r *registry) clientEntry(key logKey) entryDelay {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.byName[callName{key: key}]; c != nil {
		return c.entry
	}
	ended, _ := r.ended.find(callName{key: key})
	return ended.entry
}

// log gives an entry to the calls on both sides. It reports whether this tap knows the request on the client's.
func (r *registry) log(entry *logEntry) (known bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	clientSide := callName{key: entry.key}
	for _, name := range []callName{clientSide, {entry.key, true}} {
		if c := r.byName[name]; c != nil {
			c.deliver(entry)
		}
	}
	_, hasEnded := r.ended.find(clientSide)
	known = hasEnded || r.byName[clientSide] != nil
	if known || len(r.early) >= maxEarly {
		return known
	}
	if r.early == nil {
		r.early = map[logKey]earlyEntry{}
	}
	r.early[entry.key] = earlyEntry{logEntry: entry}
	return false
}

// sweep drops the entries whose calls have not come in time.
func (r *registry) sweep() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, waiting := range r.early {
		waiting.sweeps++
		r.early[key] = waiting
		if waiting.sweeps > earlySweeps {
			delete(r.early, key)
		}
	}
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
		r.ended.add(c.name, c.identity)
	}
	if last == 0 && cap(r.calls) > 1024 {
		r.calls, r.byName = nil, nil // Maps never shrink.
	}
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
