package gotune

import (
	"runtime"
	"slices"
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

func TestProcessorsFollowTheLoad(t *testing.T) {
	var got []int
	now := 1
	for _, cores := range []float64{0.1, 0.9, 0.9, 1.9, 2.9, 1.2, 0.6, 0.6, 0.1} {
		now = processorsFor(cores, now, 3)
		got = append(got, now)
	}
	if want := []int{1, 2, 2, 3, 3, 3, 2, 2, 1}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestALongTaskBorrowsAProcessor(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	done := (&Governor{ceiling: 1, needed: 1}).Busy()
	during := runtime.GOMAXPROCS(0)
	if done(); during != 2 || runtime.GOMAXPROCS(0) != 1 {
		t.Errorf("%d processors during the task and %d after it", during, runtime.GOMAXPROCS(0))
	}
	if (&Governor{needed: 4}).Busy()(); runtime.GOMAXPROCS(0) != 1 {
		t.Error("the operator's choice was overridden")
	}
}

func TestMemoryIsReturnedOnceAfterABusySpell(t *testing.T) {
	var spell busySpell
	var fell []int
	for second, open := range []int{0, 0, 0, 0, 5000, 5000, 5000, 5000, 100, 0, 0, 0, 0, 0, 0} {
		if spell.hasEnded(open, 0.01) {
			fell = append(fell, second)
		}
	}
	if !slices.Equal(fell, []int{10}) {
		t.Errorf("at the seconds %v", fell)
	}
}

func TestManyTasksBorrowNoMoreThanOnePastTheCeiling(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	g := &Governor{ceiling: 2, needed: 1}
	for range 10 {
		defer g.Busy()()
	}
	if got := runtime.GOMAXPROCS(0); got != 3 {
		t.Errorf("%d processors", got)
	}
}

func TestTheMemoryLimitFollowsTheCgroup(t *testing.T) {
	for _, c := range []struct {
		cgroup uint64
		err    error
		want   int64
	}{
		{200 << 20, nil, 160 << 20},
		{5 << 30, nil, 4 << 30},
		{0, memlimit.ErrNoLimit, 480 << 20},
		{0, memlimit.ErrNoCgroup, 480 << 20},
	} {
		if got := limitFor(func() (uint64, error) { return c.cgroup, c.err }); got != c.want {
			t.Errorf("a cgroup of %d bytes (%v) gives %d, want %d", c.cgroup, c.err, got, c.want)
		}
	}
}
