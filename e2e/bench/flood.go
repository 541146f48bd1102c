//go:build linux

package main

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/ssetap/ssetap/internal/soak/gateway"
)

const floodLength = 8 * time.Second

func (b *bench) flood() {
	for _, kind := range []struct {
		name      string
		throttled bool
	}{
		{"each 8 s long", false},
		{"the same, with the tap stopped 80 ms in every 100", true},
	} {
		setups, hits := append([]setup{bare}, b.taps()...), map[setup]string{}
		r := b.afresh(setups, options{}, func(g *proxy, f figures) {
			if kind.throttled && g.setup != bare {
				go throttle(g.processor, 80*time.Millisecond, 20*time.Millisecond, time.Now().Add(floodLength))
			}
			f.add("rate", b.fetch(g, math.MaxInt))
			f.add("envoy", peakResident(g.Process)/mebibyte)
			if g.setup != bare {
				m := b.settled(g)
				f.add("aborts", m.Sum("ssetap_aborts_total"))
				hits[g.setup] = limitsHit(nil, m)
			}
		})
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

// fetch has 100 clients fetch unpaced streams of this many blocks, back to back. It returns the MiB a second.
func (b *bench) fetch(g *proxy, blocks int) float64 {
	begin := time.Now()
	var sent atomic.Int64
	together(100, func(int) {
		for time.Since(begin) < floodLength {
			b.traffic.run(g, &exchange{bulk: true, serve: func(send func([]byte)) {
				for i := 0; i < blocks && time.Since(begin) < floodLength; i++ {
					send(block)
					sent.Add(int64(len(block)))
				}
			}})
		}
	})
	return float64(sent.Load()) / mebibyte / time.Since(begin).Seconds()
}

func (b *bench) large() {
	setups, hits := append([]setup{bare}, b.taps()...), map[setup]string{}
	r := b.afresh(setups, options{}, func(g *proxy, f figures) {
		var tokenStreams atomic.Int64
		var beside sync.WaitGroup
		beside.Go(func() {
			const clients, frames = 10, 10
			begin := time.Now()
			together(clients, func(i int) {
				time.Sleep(time.Duration(i+1) * interval)
				for time.Since(begin) < floodLength-frames*interval {
					b.traffic.pace(g, 1, frames, interval)
					tokenStreams.Add(1)
				}
			})
		})
		f.add("rate", b.fetch(g, 2*mebibyte/len(block)))
		beside.Wait()
		f.add("envoy", peakResident(g.Process)/mebibyte)
		if g.setup != bare {
			m := b.settled(g)
			observed := m.Sum("ssetap_streams_total", "model", tokenModel, "outcome", "complete")
			f.add("observed", observed/float64(tokenStreams.Load()))
			f.add("aborts", m.Sum("ssetap_aborts_total"))
			hits[g.setup] = limitsHit(nil, m)
		}
	})
	b.row("", "MiB a second", "Envoy's peak MiB", "limits hit in the last round")
	for _, s := range setups {
		b.row(s, r[s].median("rate"), r[s].median("envoy"), hits[s])
	}
	for _, s := range setups[1:] {
		b.atLeast(s.String()+": share of bare throughput", r[s].against(r[bare], "rate", ratio), 0.75)
		b.atLeast(s.String()+": share of token streams observed, in the worst round", slices.Min(r[s]["observed"]), 1)
		b.atMost(s.String()+": streams taken for aborted, in any round", slices.Max(r[s]["aborts"]), 0)
	}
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
