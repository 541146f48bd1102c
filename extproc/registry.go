package extproc

import "sync"

// requestKey is how Envoy's access log names a request. Clients can choose x-request-id, but not this.
type requestKey struct {
	startMicros int64
	source      string
}

// registry holds the open calls.
type registry struct {
	mu    sync.Mutex
	calls []*call
	byKey map[requestKey]*call
}

// add returns how many calls are open now.
func (r *registry) add(c *call) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	c.index = len(r.calls)
	r.calls = append(r.calls, c)
	return len(r.calls)
}

func (r *registry) name(c *call, key requestKey) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byKey == nil {
		r.byKey = map[requestKey]*call{}
	}
	c.key, r.byKey[key] = key, c
}

func (r *registry) find(key requestKey) *call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byKey[key]
}

func (r *registry) remove(c *call) {
	r.mu.Lock()
	defer r.mu.Unlock()
	last := len(r.calls) - 1
	moved := r.calls[last]
	r.calls[c.index], moved.index = moved, c.index
	r.calls[last] = nil
	r.calls = r.calls[:last]
	if r.byKey[c.key] == c {
		delete(r.byKey, c.key)
	}
	if last == 0 && cap(r.calls) > 1024 {
		r.calls, r.byKey = nil, nil // Maps never shrink.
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
