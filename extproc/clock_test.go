package extproc

import (
	"slices"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/measure"
)

func TestClockNoticesPauses(t *testing.T) {
	const ms = time.Millisecond
	var pauses []time.Duration
	c := newClock(func(length time.Duration) { pauses = append(pauses, length) })
	start := time.Duration(c.lastRead.Load())
	now := start
	after := func(d time.Duration) measure.Moment {
		now += d
		return c.note(now)
	}

	if after(20*ms).Blur > 0 || after(50*ms).Blur > 0 || c.longestPause(start) > 0 || c.throttled(now) {
		t.Error("a short pause blurs times")
	}
	if m := after(300 * ms); m.Blur != 300*ms || after(20*ms).Blur != 320*ms || !c.throttled(now) {
		t.Errorf("a long pause gave %+v", m)
	}
	for range 10 {
		after(20 * ms)
	}
	later := now
	if after(20*ms).Blur > 0 || c.longestPause(later) > 0 {
		t.Error("times are still blurred once the tap has caught up")
	}
	after(120 * ms)
	if c.longestPause(start) != 300*ms || c.longestPause(later) != 120*ms || !slices.Equal(pauses, []time.Duration{50 * ms, 300 * ms, 120 * ms}) {
		t.Errorf("the pauses are %v; the longest is %v, and %v for a later stream", pauses, c.longestPause(start), c.longestPause(later))
	}
}
