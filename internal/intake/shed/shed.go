// Package shed decides which requests the tap has no room to observe. It takes numbers, and has no clock.
//
// Envoy cannot protect clients from a tap that is alive but slow, and copying a fast body costs Envoy more than
// forwarding it. So the tap stops observing the streams that are at fault, which then go on undisturbed. A stream is
// never judged by its route or by other clients' streams.
package shed

import (
	"sync/atomic"
	"time"

	"github.com/ssetap/ssetap/internal/telemetry"
)

const (
	// StreamWindow is how much Envoy may send on a stream that the tap has not read.
	StreamWindow = 256 << 10
	// smallHold is what any stream may hold, so that a few large frames do not push token streams out.
	smallHold = 4 << 10

	// A stream's pace is judged over paceWindow, in which a token stream brings a few KiB.
	paceWindow   = time.Second
	flowingBytes = 64 << 10
	fastBytes    = 128 << 10
	maxWork      = paceWindow * 3 / 4

	// reservation is set aside for a response that is expected to be fast.
	reservation = 1 << 20
	// burstSeconds is how many seconds of the body rate may come at once.
	burstSeconds = 2
	// A flood lasts this long after a fast stream was shed, since a flooded Envoy sends in fits and starts.
	floodMemory = 5 * time.Second

	// BriefBacklog on their connection sheds fast streams. After a long one, any may be shed.
	BriefBacklog = 250 * time.Millisecond
	longBacklog  = time.Second
	shedOneIn    = 16
)

// Limits are over all streams.
type Limits struct {
	Streams int
	// BodyRate is in bytes a second, and Memory counts the live heap and the stacks.
	HeldBytes, BodyRate, Memory int64
}

// Budget is what is left of the Limits. It is safe for concurrent use. Its methods return the limit for which a stream
// must be shed, or "".
type Budget struct {
	limits Limits
	held   atomic.Int64
	// allowance is the body bytes that are left of the rate, and floodedAt when a fast stream was last shed.
	allowance, floodedAt atomic.Int64
	overMemory           atomic.Bool
	turn                 atomic.Uint32
}

// Usage is what one stream holds, and what it has brought and cost lately. Its zero value is ready for use.
type Usage struct {
	held int
	// The current window began at from, and the latest chunk came at last.
	from, last time.Duration
	// bytesBefore is what came in the window that led into the current one.
	bytes, bytesBefore int
	work               time.Duration
	// admitted reports that the stream has been fast while there was allowance for it.
	admitted, wasFast bool
	// reserved reports that a reservation was made, of which credit is left.
	reserved bool
	credit   int
}

// New returns a full Budget.
func New(limits Limits) *Budget {
	b := &Budget{limits: limits}
	b.allowance.Store(burstSeconds * limits.BodyRate)
	return b
}

// Refill adds the allowance for this much time. Only one goroutine may call it.
func (b *Budget) Refill(elapsed time.Duration) {
	rate := b.limits.BodyRate
	earned := int64(elapsed.Seconds() * float64(rate))
	b.allowance.Add(min(earned, burstSeconds*rate-b.allowance.Load()))
}

// SetMemory takes the bytes of memory that are in use.
func (b *Budget) SetMemory(live int64) { b.overMemory.Store(live > b.limits.Memory) }

// Admit takes a request that makes this many open.
func (b *Budget) Admit(open int) telemetry.Limit {
	switch {
	case open > b.limits.Streams:
		return telemetry.LimitStreams
	case b.overMemory.Load():
		return telemetry.LimitMemory
	}
	return ""
}

// Spend takes bytes that are about to be parsed. Throttled tells that the tap keeps being paused.
//
// Only fast bodies spend the rate, and it goes to those that are read to their ends. One that turns out to be fast is
// shed at once, and at no charge, if the allowance is used up. If not, it is admitted, and may run up a second's debt.
func (b *Budget) Spend(u *Usage, now time.Duration, size int, throttled bool) telemetry.Limit {
	u.add(now, size)
	if u.bytes < fastBytes {
		return ""
	}
	u.wasFast = true
	due, floor := u.bytes, int64(0)
	if u.admitted {
		due = size
	}
	if u.admitted || u.reserved {
		floor = -b.limits.BodyRate
	}
	prepaid := min(due, u.credit)
	cost := int64(due - prepaid)
	switch {
	case b.allowance.Load()-cost < floor:
		b.floodedAt.Store(int64(now))
		return telemetry.LimitBodyRate
	case throttled && u.bytes >= StreamWindow:
		return telemetry.LimitBacklog // The stream fills its window, so each pause holds up its client.
	}
	b.allowance.Add(-cost)
	u.admitted, u.credit = true, u.credit-prepaid
	return ""
}

// Reserve sets some of the allowance aside for a response that has not begun, and reports whether there was any.
func (b *Budget) Reserve(u *Usage, now time.Duration) bool {
	if b.allowance.Load() < fastBytes {
		b.floodedAt.Store(int64(now))
		return false
	}
	b.allowance.Add(-reservation)
	u.reserved, u.credit = true, reservation
	return true
}

// End takes back what a stream held, and what it did not use of its reservation.
func (b *Budget) End(u *Usage) {
	b.Hold(u, 0)
	b.allowance.Add(int64(u.credit))
	u.credit = 0
}

// Pass takes bytes that are discarded unparsed. They cost none of the rate, but do make a stream a fast one.
func (b *Budget) Pass(u *Usage, now time.Duration, size int) { u.add(now, size) }

// Flooded reports whether a fast stream was shed lately.
func (b *Budget) Flooded(now time.Duration) bool {
	at := time.Duration(b.floodedAt.Load())
	return at != 0 && now-at < floodMemory
}

// Hold takes the bytes that a stream holds after parsing.
func (b *Budget) Hold(u *Usage, held int) telemetry.Limit {
	growth := held - u.held
	u.held = held
	full := false
	if growth != 0 {
		full = b.held.Add(int64(growth)) > b.limits.HeldBytes
	}
	switch {
	case full && growth > 0 && held > smallHold:
		return telemetry.LimitHeldBytes
	case b.overMemory.Load() && (held > smallHold || u.bytes >= flowingBytes):
		return telemetry.LimitMemory
	}
	return ""
}

// Work takes the time that a chunk took, and for how long the tap has been behind on the stream's connection.
func (b *Budget) Work(u *Usage, took, backlog time.Duration) telemetry.Limit {
	u.work += took
	switch {
	case backlog >= BriefBacklog && u.bytes >= fastBytes:
		b.floodedAt.Store(int64(u.last))
		return telemetry.LimitBacklog
	case u.work >= maxWork:
		return telemetry.LimitBacklog
	case backlog >= longBacklog && b.takeTurn():
		return telemetry.LimitBacklog
	}
	return ""
}

func (b *Budget) takeTurn() bool { return b.turn.Add(1)%shedOneIn == 0 }

func (u *Usage) add(now time.Duration, size int) {
	if age := now - u.from; age >= paceWindow {
		u.bytesBefore = u.bytes
		if age >= 2*paceWindow {
			u.bytesBefore = 0
		}
		u.from, u.bytes, u.work = now, 0, 0
	}
	u.last = now
	u.bytes += size
}

// Restart forgets what the stream has brought, and keeps what it holds and has reserved.
func (u *Usage) Restart() { *u = Usage{held: u.held, reserved: u.reserved, credit: u.credit} }

// WasFast reports whether the stream has been fast at any time.
func (u *Usage) WasFast() bool { return u.wasFast }

// HasReserved reports whether Reserve has succeeded for the stream.
func (u *Usage) HasReserved() bool { return u.reserved }

// Flowing reports whether the stream was still bringing much of its body just now.
func (u *Usage) Flowing(now time.Duration) bool {
	return now-u.last < paceWindow && u.bytes+u.bytesBefore >= flowingBytes
}
