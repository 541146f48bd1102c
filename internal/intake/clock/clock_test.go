package clock

import (
	"slices"
	"testing"
	"time"
)

const ms = time.Millisecond

// wound is a Clock that the test moves.
type wound struct {
	*Clock
	now    time.Duration
	pauses []time.Duration
}

func wind() *wound {
	w := &wound{}
	w.Clock = New(func(length time.Duration) { w.pauses = append(w.pauses, length) })
	w.now = time.Duration(w.lastRead.Load())
	return w
}

func (w *wound) after(d time.Duration) Moment {
	w.now += d
	return w.read(w.now)
}

func TestPausesBlurTimesUntilTheTapHasCaughtUp(t *testing.T) {
	c := wind()
	start := c.now
	if c.after(20*ms).Blur > 0 || c.after(50*ms).Blur > 0 || c.LongestPause(start) > 0 || c.Throttled(c.now) {
		t.Error("a short pause blurs times")
	}
	if m := c.after(300 * ms); m.Blur != 300*ms || c.after(20*ms).Blur != 320*ms || !c.Throttled(c.now) {
		t.Errorf("a long pause gave %+v", m)
	}
	for range 10 {
		c.after(20 * ms)
	}
	later := c.now
	if c.after(20*ms).Blur > 0 || c.LongestPause(later) > 0 || c.Running(start, c.now) != 240*ms {
		t.Error("times are still blurred once the tap has caught up")
	}
	c.after(120 * ms)
	if c.LongestPause(start) != 300*ms || c.LongestPause(later) != 120*ms {
		t.Errorf("the longest pause is %v, and %v for a later stream", c.LongestPause(start), c.LongestPause(later))
	}
	if !slices.Equal(c.pauses, []time.Duration{50 * ms, 300 * ms, 120 * ms}) {
		t.Errorf("the pauses are %v", c.pauses)
	}
}

func TestAThrottledTapIsBlindForOnePauseAtATime(t *testing.T) {
	c := wind()
	for range 100 {
		c.after(110 * ms)
		c.after(20 * ms)
		if blur := c.after(20 * ms).Blur; blur != 150*ms {
			t.Fatalf("the blur is %v", blur)
		}
	}
	c.after(110 * ms)
	if blur := c.after(110 * ms).Blur; blur != 220*ms {
		t.Errorf("two pauses with no time to read between them gave a blur of %v", blur)
	}
}

func TestBothTickersTickUntilCancelled(t *testing.T) {
	for _, newOne := range []func() (func() bool, func()){newTicker, newGoTicker} {
		began := time.Now()
		wait, cancel := newOne()
		for range 3 {
			if !wait() {
				t.Error("the ticks ended")
			}
		}
		if took := time.Since(began); took < 3*Heartbeat {
			t.Errorf("three ticks took %v", took)
		}
		cancel()
		for wait() {
		}
	}
}
