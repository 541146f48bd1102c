package shed

import (
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/telemetry"
)

const now = time.Hour

func budget() *Budget {
	return New(Limits{Streams: 2, HeldBytes: 100 << 10, BodyRate: 1 << 20, Memory: 1 << 30})
}

func expect(t *testing.T, what string, got, want telemetry.Limit) {
	t.Helper()
	if got != want {
		t.Errorf("%s: the limit is %q, want %q", what, got, want)
	}
}

func TestAFloodShedsOnlyFastStreamsAndOnlyWhileItLasts(t *testing.T) {
	b := budget()
	expect(t, "a burst", b.Spend(&Usage{}, now, 2<<20, false), "")
	if b.Flooded(now) {
		t.Error("a burst is a flood")
	}
	expect(t, "a flood", b.Spend(&Usage{}, now, 100<<20, false), telemetry.LimitBodyRate)
	expect(t, "a new request", b.Admit(1), "")
	var tokens Usage
	for i := range 10_000 {
		expect(t, "tokens", b.Spend(&tokens, now+time.Duration(i)*10*time.Millisecond, 300, true), "")
	}
	if !b.Flooded(now+4*time.Second) || b.Flooded(now+time.Minute) {
		t.Error("the flood does not last as long as its shedding")
	}
	b.Refill(2 * time.Second)
	expect(t, "afterwards", b.Spend(&Usage{}, now, 1<<20, false), "")
}

func TestInAFloodTheRateGoesToBodiesThatAreReadWhole(t *testing.T) {
	const clients, chunk, chunksEach, seconds = 20, 32 << 10, 16, 10
	b := budget()
	var bodies [clients]Usage
	var chunks [clients]int
	whole := 0
	for tick := range seconds * 1000 {
		b.Refill(time.Millisecond)
		for i := range bodies {
			chunks[i]++
			shed := b.Spend(&bodies[i], now+time.Duration(tick)*time.Millisecond, chunk, false) != ""
			if !shed && chunks[i] == chunksEach {
				whole += chunk * chunksEach
			}
			if shed || chunks[i] == chunksEach {
				bodies[i], chunks[i] = Usage{}, 0
			}
		}
	}
	if rate := float64(whole) / seconds / float64(b.limits.BodyRate); rate < 0.7 || rate > 1.3 {
		t.Errorf("bodies were read whole at %.2f of the rate", rate)
	}
}

func TestAThrottledTapShedsAStreamThatFillsItsWindow(t *testing.T) {
	expect(t, "running", budget().Spend(&Usage{}, now, StreamWindow, false), "")
	expect(t, "throttled", budget().Spend(&Usage{}, now, StreamWindow, true), telemetry.LimitBacklog)
}

func TestHeldBytesShedTheLargeStreamThatGrows(t *testing.T) {
	b := budget()
	var first, second, small Usage
	expect(t, "within the limit", b.Hold(&first, 90<<10), "")
	expect(t, "past it", b.Hold(&second, 20<<10), telemetry.LimitHeldBytes)
	expect(t, "a small frame", b.Hold(&small, smallHold), "")
	expect(t, "no growth", b.Hold(&first, 90<<10), "")
	b.Hold(&first, 0)
	expect(t, "after an end", b.Hold(&second, 80<<10), "")
}

func TestStreamsAndMemory(t *testing.T) {
	b := budget()
	expect(t, "at the limit", b.Admit(2), "")
	expect(t, "past it", b.Admit(3), telemetry.LimitStreams)
	b.SetMemory(2 << 30)
	expect(t, "a new request", b.Admit(1), telemetry.LimitMemory)
	expect(t, "a large frame", b.Hold(&Usage{}, 2*smallHold), telemetry.LimitMemory)
	expect(t, "a token", b.Hold(&Usage{}, 300), "")
}

func TestFallingBehind(t *testing.T) {
	b := budget()
	expect(t, "a costly stream", b.Work(&Usage{}, maxWork, 0), telemetry.LimitBacklog)
	expect(t, "a fast stream", b.Work(&Usage{bytes: fastBytes}, 0, BriefBacklog), telemetry.LimitBacklog)
	for backlog, want := range map[time.Duration]int{BriefBacklog: 0, longBacklog: 10} {
		shed := 0
		for range 10 * shedOneIn {
			if b.Work(&Usage{}, 0, backlog) != "" {
				shed++
			}
		}
		if shed != want {
			t.Errorf("a backlog of %v shed %d token streams, want %d", backlog, shed, want)
		}
	}
}

func TestFlowing(t *testing.T) {
	var u Usage
	u.add(now, flowingBytes)
	u.add(now+paceWindow, 1)
	if !u.Flowing(now+paceWindow) || u.Flowing(now+3*paceWindow) {
		t.Errorf("%+v", u)
	}
}
