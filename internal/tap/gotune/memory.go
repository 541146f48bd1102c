package gotune

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// defaultBudget is the memory for a process that has no limit from its cgroup.
const defaultBudget = 600 << 20

// LimitMemory sets Go's memory limit. It returns the live memory past which the collector would run without pause.
func LimitMemory() (maxLive int64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(limitFor(memlimit.FromCgroup))
	}
	return debug.SetMemoryLimit(-1) / 100 * 85
}

// limitFor leaves a fifth of the budget to what Go does not count, such as the program's code and socket buffers.
func limitFor(cgroup memlimit.Provider) int64 {
	budget, err := cgroup()
	if err != nil || budget > math.MaxInt64 {
		budget = defaultBudget
	}
	return int64(budget / 5 * 4)
}

// The heap may grow by headroom between collections, but by no less than minGrowth and no more than maxGrowth
// percent. A small heap is then collected seldom, and a large one does not double.
const (
	headroom             = 16 << 20
	minGrowth, maxGrowth = 20, 400
)

type heapTuner struct{ growth int }

func (h *heapTuner) tune() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(live)
	growth := growthFor(live[0].Value.Uint64() + live[1].Value.Uint64())
	if growth != h.growth && os.Getenv("GOGC") == "" {
		h.growth = growth
		debug.SetGCPercent(growth)
	}
}

func growthFor(live uint64) int {
	return int(min(max(100*headroom/max(1, live), minGrowth), maxGrowth))
}

// A spell is busy once it has had this many open requests or used this many cores. It has ended when the requests
// are down to a tenth and the cores to idleCores, for idleIntervals in a row.
const (
	busyRequests, busyCores  = 500, 0.2
	idleCores, idleIntervals = 0.05, 3
)

// busySpell notices when a busy spell ends. An idle Go program would keep that spell's memory for minutes.
type busySpell struct {
	peakRequests int
	wasBusy      bool
	idleFor      int // In intervals.
}

// hasEnded takes the load of one interval, and reports true once for each spell.
func (s *busySpell) hasEnded(requests int, cores float64) bool {
	s.peakRequests = max(s.peakRequests, requests)
	s.wasBusy = s.wasBusy || requests >= busyRequests || cores > busyCores
	s.idleFor++
	if !s.wasBusy || requests > s.peakRequests/10 || cores > idleCores {
		s.idleFor = 0
	}
	if s.idleFor < idleIntervals {
		return false
	}
	*s = busySpell{}
	return true
}

func returnMemory() {
	runtime.GC() // Pools give up their buffers only at the second collection.
	debug.FreeOSMemory()
}
