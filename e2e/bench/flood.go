//go:build linux

package main

import (
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/ssetap/ssetap/internal/soak/gateway"
)

const floodLength = 8 * time.Second

type floodKind struct {
	name      string
	blocks    int
	throttled bool
}

func (b *bench) flood() {
	for _, kind := range []floodKind{
		{"each 8 s long", 1 << 30, false},
		{"the same, with the tap stopped 80 ms in every 100", 1 << 30, true},
		{"each 2 MiB, one after another", 32, false},
	} {
		setups := append([]setup{bare}, b.taps()...)
		r, hits := map[setup]figures{}, map[setup]string{}
		for _, s := range setups {
			r[s] = figures{}
		}
		for range b.rounds {
			for _, s := range setups {
				hits[s] = b.floodOnce(s, kind, r[s])
			}
		}
		b.row(kind.name, "MiB a second", "Envoy's peak MiB", "limits hit in the last round")
		for _, s := range setups {
			b.row(s, r[s].median("rate"), r[s].median("envoy"), hits[s])
		}
		for _, s := range setups[1:] {
			b.atLeast(s.String()+": share of bare throughput", r[s].against(r[bare], "rate", ratio), 0.8)
			b.atMost(s.String()+": Envoy's extra MiB", r[s].against(r[bare], "envoy", excess), 256)
			b.atMost(s.String()+": streams taken for aborted, in any round", slices.Max(r[s]["aborts"]), 0)
		}
		b.row()
	}
}

// floodOnce starts the gateway afresh, since Envoy keeps the memory that it once needed. It returns the limits that
// the tap hit.
func (b *bench) floodOnce(s setup, kind floodKind, f figures) string {
	g := b.start(s, options{})
	defer g.stop()
	begin := time.Now()
	if kind.throttled && s != bare {
		go throttle(g.processor, 80*time.Millisecond, 20*time.Millisecond, begin.Add(floodLength))
	}
	var sent atomic.Int64
	together(100, func(int) {
		for time.Since(begin) < floodLength {
			b.traffic.run(g, &exchange{serve: func(send func([]byte)) {
				for i := 0; i < kind.blocks && time.Since(begin) < floodLength; i++ {
					send(block)
					sent.Add(int64(len(block)))
				}
			}})
		}
	})
	f.add("rate", float64(sent.Load())/mebibyte/time.Since(begin).Seconds())
	f.add("envoy", peakResident(g.Process)/mebibyte)
	if s == bare {
		return ""
	}
	m := b.settled(g)
	f.add("aborts", m.Sum("ssetap_aborts_total"))
	return limitsHit(nil, m)
}

// throttle does to a process what a CPU limit does.
func throttle(p *gateway.Process, stopped, running time.Duration, until time.Time) {
	for time.Now().Before(until) {
		_ = p.Signal(syscall.SIGSTOP) // It fails only once the process has gone.
		time.Sleep(stopped)
		_ = p.Signal(syscall.SIGCONT)
		time.Sleep(running)
	}
}
