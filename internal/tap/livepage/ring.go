package livepage

import (
	"os"
	"sync"
)

// ring holds the latest messages in memory that it takes at the start. It drops the oldest when it runs out of
// either slots or bytes.
type ring struct {
	// mu is held for one message at a time, so a request that ends never waits for a page to be made.
	mu    sync.Mutex
	bytes []byte
	slots []slot
	// added counts all messages so far, and written their bytes. The oldest that is kept has the number first.
	first, added, written int64
}

// slot is where a message lies among all the bytes ever written.
type slot struct{ from, size int64 }

func newRing(slots, bytes int) *ring {
	r := &ring{bytes: make([]byte, bytes), slots: make([]slot, slots)}
	// The system lends a page only when it is first written to, which would look like a leak to whoever watches.
	for i := 0; i < bytes; i += os.Getpagesize() {
		r.bytes[i] = 1
	}
	return r
}

func (r *ring) slot(number int64) *slot { return &r.slots[number%int64(len(r.slots))] }

// add drops a message that is larger than the ring.
func (r *ring) add(message []byte) {
	size, room := int64(len(message)), int64(len(r.bytes))
	if size > room {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.first < r.added && (r.added-r.first == int64(len(r.slots)) || r.written+size-r.slot(r.first).from > room) {
		r.first++
	}
	*r.slot(r.added) = slot{r.written, size}
	fitted := copy(r.bytes[r.written%room:], message)
	copy(r.bytes, message[fitted:])
	r.added++
	r.written += size
}

// kept returns the number of the oldest message, and that which the next one will get.
func (r *ring) kept() (first, next int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.first, r.added
}

// get returns a copy of a message that was added, or nil if it has been dropped.
func (r *ring) get(number int64) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	if number < r.first {
		return nil
	}
	s := r.slot(number)
	message := make([]byte, s.size)
	fitted := copy(message, r.bytes[s.from%int64(len(r.bytes)):])
	copy(message[fitted:], r.bytes)
	return message
}
