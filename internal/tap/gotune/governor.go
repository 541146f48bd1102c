// Package gotune tunes the Go runtime for a process that wakes often and does little each time.
// GOMAXPROCS, GOGC and GOMEMLIMIT each turn their part of it off.
package gotune

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"syscall"
	"time"
)

const (
	// memoryLimit keeps the whole process under 600 MiB.
	memoryLimit = 480 << 20
	// The heap may grow by headroom between collections, but by no less than minGrowth and no more than
	// maxGrowth percent. A small heap is then collected seldom, and a large one does not double.
	headroom             = 16 << 20
	minGrowth, maxGrowth = 20, 400
	// idleAfter is how long a fall in load must last before memory goes back to the system.
	idleAfter = 3

	interval = time.Second
	// Past crowded, as a share of the processors in use, another is added. Below roomy one is taken away.
	crowded, roomy = 0.7, 0.45
)

// Governor keeps the process on as few processors as its load needs. With a second one idle, each
// wake-up costs a quarter more, because it wakes that one too.
type Governor struct {
	mu      sync.Mutex
	ceiling int // 0 if the operator has chosen.
	needed  int
	tasks   int
}

// Start tunes the runtime until ctx ends. Open tells how many requests are open.
func Start(ctx context.Context, open func() int) *Governor {
	g := &Governor{needed: 1}
	if os.Getenv("GOMAXPROCS") == "" {
		g.ceiling = runtime.GOMAXPROCS(0)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit)
	}
	g.change(func() {})
	go g.run(ctx, open)
	return g
}

// MaxLive returns the live memory past which the collector would run without pause.
func MaxLive() int64 { return debug.SetMemoryLimit(-1) / 100 * 85 }

// Busy lends a processor to a long task, such as a scrape. Frames would wait behind it otherwise, and
// be stamped late.
func (g *Governor) Busy() (done func()) {
	g.change(func() { g.tasks++ })
	return func() { g.change(func() { g.tasks-- }) }
}

func (g *Governor) change(apply func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if apply(); g.ceiling > 0 {
		// One more than the ceiling if need be, since the kernel shares a core far more finely than Go does.
		runtime.GOMAXPROCS(g.needed + g.tasks)
	}
}

func (g *Governor) run(ctx context.Context, open func() int) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	tuneHeap := os.Getenv("GOGC") == ""
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	var load ebb
	growth := 0
	for at, used := time.Now(), cpuTime(); ; {
		metrics.Read(live)
		if next := growthFor(live[0].Value.Uint64() + live[1].Value.Uint64()); tuneHeap && next != growth {
			growth = next
			debug.SetGCPercent(growth)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		now, total := time.Now(), cpuTime()
		cores := (total - used).Seconds() / now.Sub(at).Seconds()
		g.change(func() { g.needed = processorsFor(cores, g.needed, g.ceiling) })
		if load.fell(open(), cores) {
			done := g.Busy()
			runtime.GC() // Pools give up their buffers only at the second collection.
			debug.FreeOSMemory()
			done()
		}
		at, used = time.Now(), cpuTime()
	}
}

func growthFor(live uint64) int {
	return int(min(max(100*headroom/max(1, live), minGrowth), maxGrowth))
}

func processorsFor(cores float64, now, ceiling int) int {
	switch {
	case cores > crowded*float64(now) && now < ceiling:
		return now + 1
	case now > 1 && cores < roomy*float64(now-1):
		return now - 1
	}
	return now
}

// ebb notices the end of a busy spell. An idle Go program would keep that spell's memory for minutes.
type ebb struct {
	peak  int
	busy  bool
	quiet int
}

func (e *ebb) fell(open int, cores float64) bool {
	e.peak = max(e.peak, open)
	e.busy = e.busy || e.peak >= 500 || cores > 0.2
	if e.quiet++; !e.busy || open > e.peak/10 || cores > 0.05 {
		e.quiet = 0
	}
	if e.quiet < idleAfter {
		return false
	}
	*e = ebb{}
	return true
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
