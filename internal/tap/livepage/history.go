package livepage

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	// maxLatest limits the latest requests that are kept of each side of a gateway.
	maxLatest                 = 10_000
	clientBytes, backendBytes = 12 << 20, 4 << 20
	// These limit what is kept besides for each state of trouble, so that neither healthy traffic nor a flood of one
	// kind of trouble pushes out another.
	maxTroubled, troubledBytes = 500, 1 << 20
	// forgetAfter is how long unpacked entries outlast the last update of a page.
	forgetAfter = 30 * time.Second
)

// history is the requests that the page can show. It keeps them packed, in memory that it takes at the start, so a
// tap whose page nobody has open does not grow.
type history struct {
	start             time.Time
	serial            atomic.Int64
	clients, backends *shelf
	troubled          map[record.State]*shelf

	// mu guards what is unpacked.
	mu     sync.Mutex
	forget *time.Timer
}

// shelf is a ring, and its messages as entries for as long as a page asks for them.
type shelf struct {
	*ring
	// unpacked ends before the message with the number next.
	unpacked []*entry
	next     int64
}

func newHistory(now time.Time) *history {
	h := &history{
		start:    now,
		clients:  &shelf{ring: newRing(maxLatest, clientBytes)},
		backends: &shelf{ring: newRing(maxLatest, backendBytes)},
		troubled: map[record.State]*shelf{},
	}
	h.serial.Store(now.UnixMicro())
	for _, state := range record.States() {
		if state.IsTrouble() {
			h.troubled[state] = &shelf{ring: newRing(maxTroubled, troubledBytes)}
		}
	}
	return h
}

func (h *history) keep(e *telemetry.Ended, now time.Time) {
	message, err := pack(e, h.serial.Add(1), now.Sub(h.start))
	if err != nil {
		return // Only a time that is no number could cause this, and no page could show one.
	}
	if e.Side == record.Backend {
		h.backends.add(message)
	} else {
		h.clients.add(message)
	}
	if e.State.IsTrouble() {
		h.troubled[e.State].add(message)
	}
}

// snapshot is the history at one moment.
type snapshot struct {
	// all has every entry, the latest first. Latest has the clients' most recent ones, the oldest first.
	all, latest []*entry
	// ended counts the clients' requests since the start.
	ended int64
}

func (h *history) snapshot() snapshot {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.forget == nil {
		h.forget = time.AfterFunc(forgetAfter, h.dropUnpacked)
	}
	h.forget.Reset(forgetAfter)
	var s snapshot
	for _, shelf := range h.shelves() {
		shelf.catchUp()
		s.all = append(s.all, shelf.unpacked...)
	}
	slices.SortFunc(s.all, func(a, b *entry) int { return cmp.Compare(b.serial, a.serial) })
	s.all = slices.CompactFunc(s.all, func(a, b *entry) bool { return a.serial == b.serial })
	s.latest, s.ended = slices.Clone(h.clients.unpacked), h.clients.next
	return s
}

func (h *history) shelves() []*shelf {
	shelves := []*shelf{h.clients, h.backends}
	for _, shelf := range h.troubled {
		shelves = append(shelves, shelf)
	}
	return shelves
}

func (h *history) dropUnpacked() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, shelf := range h.shelves() {
		shelf.unpacked, shelf.next = nil, 0
	}
}

// catchUp unpacks the messages that are new, and drops the entries of those that the ring has dropped.
func (s *shelf) catchUp() {
	first, next := s.kept()
	stillKept := min(int(max(0, s.next-first)), len(s.unpacked))
	s.unpacked = slices.Delete(s.unpacked, 0, len(s.unpacked)-stillKept)
	for number := max(s.next, first); number < next; number++ {
		message := s.get(number)
		if message == nil {
			continue
		}
		if e, err := unpack(message); err == nil {
			s.unpacked = append(s.unpacked, e)
		}
	}
	s.next = next
}
