package livepage

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ssetap/ssetap/internal/tap/triage"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	// maxLatest limits the latest requests that are kept of each side of a gateway.
	maxLatest = 10_000
	// maxTroubled limits those that are kept besides for each state of trouble, so that neither healthy traffic nor
	// a flood of one kind of trouble pushes out another.
	maxTroubled = 500
)

// entry is a request that has ended. It is never changed once it is in a ring.
type entry struct {
	// serial rises with each request. It starts from the clock, so a page left open does not confuse two processes.
	serial int64
	at     time.Time
	length time.Duration
	triage.Request
	runs       []run
	evidenceAt []time.Duration
}

// run is an observe.Run in half the room, with its times in seconds. Runs are most of an entry's size.
type run struct {
	from, to  float32
	frames    int32
	malformed uint16
	output    bool
}

// ring holds the latest entries. It has no lock, so a request that ends never waits for a page that is being made.
type ring struct {
	added atomic.Int64
	slots []atomic.Pointer[entry]
}

func newRing(size int) *ring { return &ring{slots: make([]atomic.Pointer[entry], size)} }

func (r *ring) add(e *entry) { r.slots[(r.added.Add(1)-1)%int64(len(r.slots))].Store(e) }

// appendTo adds the entries in no useful order.
func (r *ring) appendTo(entries []*entry) []*entry {
	for i := range r.slots {
		if e := r.slots[i].Load(); e != nil {
			entries = append(entries, e)
		}
	}
	return entries
}

// history is the requests that the page can show.
type history struct {
	serial            atomic.Int64
	clients, backends *ring
	troubled          [triage.OK]*ring
}

func newHistory(now time.Time) *history {
	h := &history{clients: newRing(maxLatest), backends: newRing(maxLatest)}
	h.serial.Store(now.UnixMicro())
	for state := range h.troubled {
		h.troubled[state] = newRing(maxTroubled)
	}
	return h
}

func (h *history) keep(ended *telemetry.Ended, now time.Time) {
	e := &entry{
		serial: h.serial.Add(1), at: now, length: ended.Length, Request: triage.Assess(new(ended.Record), nil),
		runs: make([]run, len(ended.Timeline)), evidenceAt: ended.EvidenceAt,
	}
	for i, r := range ended.Timeline {
		malformed := uint16(min(r.Malformed, math.MaxUint16))
		e.runs[i] = run{float32(r.From.Seconds()), float32(r.To.Seconds()), r.Frames, malformed, r.Output}
	}
	if e.Side == record.Backend {
		h.backends.add(e)
	} else {
		h.clients.add(e)
	}
	if e.State.IsTrouble() {
		h.troubled[e.State].add(e)
	}
}

// all returns every entry that is kept, the latest first.
func (h *history) all() []*entry {
	entries := h.backends.appendTo(h.clients.appendTo(nil))
	for _, r := range h.troubled {
		entries = r.appendTo(entries)
	}
	slices.SortFunc(entries, func(a, b *entry) int { return cmp.Compare(b.serial, a.serial) })
	return slices.Compact(entries)
}
