// Package gotune tunes the Go runtime for a process that wakes often and does little each time.
// The variables GOMAXPROCS, GOGC and GOMEMLIMIT each turn their part of it off.
package gotune

import (
	"context"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
)

const (
	interval = time.Second
	// Past crowded, as a share of the processors in use, another is added. Below roomy one is taken away.
	crowded, roomy = 0.7, 0.45
)

// Governor keeps the process on as few processors as its load needs. With a second one idle, each wake-up costs a
// quarter more, because it wakes that one too.
type Governor struct {
	ceiling int // The processors that the process may use, or 0 if the operator has chosen their number.

	mu     sync.Mutex
	needed int // By the streams.
	tasks  int // That have borrowed one.
}

// NewGovernor returns a Governor that does nothing until it is run or a task borrows from it.
func NewGovernor() *Governor {
	g := &Governor{needed: 1}
	if os.Getenv("GOMAXPROCS") == "" {
		g.ceiling = runtime.GOMAXPROCS(0)
	}
	return g
}

// Run tunes the runtime until ctx ends. The function open tells how many requests are open.
func (g *Governor) Run(ctx context.Context, open func() int) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var heap heapTuner
	var spell busySpell
	for cores := 0.0; ; {
		g.follow(cores)
		heap.tune()
		if spell.hasEnded(open(), cores) {
			done := g.Busy()
			returnMemory()
			done()
		}
		since, before := time.Now(), cpuTime()
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		cores = (cpuTime() - before).Seconds() / time.Since(since).Seconds()
	}
}

// Busy lends a processor to a long task, such as a scrape. Frames would wait behind it otherwise, and be timed late.
func (g *Governor) Busy() (done func()) {
	g.addTasks(1)
	return func() { g.addTasks(-1) }
}

func (g *Governor) addTasks(change int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.tasks += change
	g.apply()
}

// follow takes the load of the last interval, in cores.
func (g *Governor) follow(cores float64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.needed = processorsFor(cores, g.needed, g.ceiling)
	g.apply()
}

// apply allows one processor more than the ceiling, since the kernel shares a core far more finely than Go does.
func (g *Governor) apply() {
	if g.ceiling > 0 {
		runtime.GOMAXPROCS(min(g.needed+g.tasks, g.ceiling+1))
	}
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

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
