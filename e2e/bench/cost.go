//go:build linux

package main

import (
	"fmt"
	"sync/atomic"
	"time"
)

const (
	interval = 50 * time.Millisecond
	turn     = 3 * time.Second
)

func (b *bench) compared() []setup {
	setups := []setup{bare}
	for _, form := range b.forms() {
		setups = append(setups, setup{stock, form})
	}
	return append(setups, b.taps()...)
}

// takeTurns runs load on each gateway in turn, round after round, after one round to warm up.
// Load returns how many frames it sent.
func (b *bench) takeTurns(setups []setup, load func(*proxy, figures) int) map[setup]figures {
	var gateways []*proxy
	for _, s := range setups {
		g := b.start(s, options{})
		defer g.stop()
		gateways = append(gateways, g)
	}
	results := map[setup]figures{}
	for round := range b.rounds + 1 {
		for i := range gateways {
			g := gateways[(i+round)%len(gateways)]
			if round <= 1 {
				results[g.setup] = figures{}
			}
			f, processor, envoy, messages := results[g.setup], cpu(g.processor), cpu(g.Process), b.messages(g)
			frames := float64(load(g, f))
			f.add("processor", (cpu(g.processor)-processor)/frames)
			f.add("per message", (cpu(g.processor)-processor)/max(1, b.messages(g)-messages))
			f.add("envoy", (cpu(g.Process)-envoy)/frames)
		}
	}
	for _, g := range gateways {
		if g.tap != nil {
			m := b.settled(g)
			complete := m.Sum("ssetap_streams_total", "outcome", "complete")
			results[g.setup].add("observed", complete/float64(g.requests.Load()))
		}
	}
	return results
}

// afresh runs load on each setup in turn, round after round. It starts the gateway anew each time, since a process
// keeps the memory that it once needed.
func (b *bench) afresh(setups []setup, o options, load func(*proxy, figures)) map[setup]figures {
	results := map[setup]figures{}
	for _, s := range setups {
		results[s] = figures{}
	}
	for range b.rounds {
		for _, s := range setups {
			g := b.start(s, o)
			load(g, results[s])
			g.stop()
		}
	}
	return results
}

func (b *bench) messages(g *proxy) float64 {
	if g.setup == bare {
		return 0
	}
	return float64(must(g.Stat(b.ctx, "http.gateway.ext_proc.ssetap.stream_msgs_sent")))
}

// pacedTargets are for 100 streams: the CPU as a share of the no-op's, and the added delay in microseconds.
var pacedTargets = map[string]struct{ cpu, delay float64 }{observing: {0.4, 100}, inline: {0.8, 250}}

func (b *bench) paced() {
	counts := []int{100, 500}
	if b.streams > 0 {
		counts = []int{b.streams}
	}
	for _, streams := range counts {
		r := b.pacedTurns(b.compared(), streams, shortPrompt)
		for _, form := range b.forms() {
			ours, target := r[setup{tap, form}], pacedTargets[form]
			if streams == 100 {
				noOp := r[setup{stock, form}]
				b.atMost(form+": CPU, times the no-op's", ours.against(noOp, "processor", ratio), target.cpu)
				b.atMost(form+": added delay, µs", ours.against(r[bare], "delay", excess), target.delay)
			}
			if before := r[setup{tapBefore, form}]; before != nil {
				b.atMost(form+": CPU, times that before", ours.against(before, "processor", ratio), 1)
				b.row(form+": delay, µs more than before", ours.against(before, "delay", excess))
			}
			b.atLeast(form+": share of streams observed", ours.median("observed"), 1)
		}
		b.row()
	}
	if b.before != "" {
		b.streamMemory()
	}
}

// streamMemory compares what an open stream holds in the two taps. It takes many streams, since with a few the
// garbage collector's slack outweighs them.
func (b *bench) streamMemory() {
	const streams, frames = 2000, 3
	now, before := setup{tap, b.forms()[0]}, setup{tapBefore, b.forms()[0]}
	r := b.afresh([]setup{now, before}, options{}, func(g *proxy, f figures) {
		b.traffic.pace(g, 1, 1, 0)
		rest := resident(g.processor)
		b.traffic.pace(g, streams, frames, time.Second)
		f.add("memory", (peakResident(g.processor)-rest)/streams/1e3)
	})
	b.row("2,000 streams", "KB a stream")
	b.row(now, r[now].median("memory"))
	b.row(before, r[before].median("memory"))
	b.atMost("memory a stream, times that before", r[now].against(r[before], "memory", ratio), 1)
}

// pacedTurns runs paced streams through each setup, and prints what they cost.
func (b *bench) pacedTurns(setups []setup, streams int, prompt []byte) map[setup]figures {
	r := b.takeTurns(setups, func(g *proxy, f figures) int {
		all := delays(b.traffic.paceAfter(prompt, g, streams, int(turn/interval), interval))
		f.add("delay", quantile(all, 0.5))
		f.add("tail", quantile(all, 0.99))
		return len(all)
	})
	b.row(fmt.Sprint(streams, " streams, µs a frame"), "processor CPU", "Envoy CPU", "delay p50", "delay p99")
	for _, s := range setups {
		b.row(s, r[s].median("processor"), r[s].median("envoy"), r[s].median("delay"), r[s].median("tail"))
	}
	return r
}

func (b *bench) saturated() {
	r := b.takeTurns(b.compared(), func(g *proxy, f figures) int {
		var frames atomic.Int64
		begin := time.Now()
		together(100, func(int) {
			frames.Add(int64(b.traffic.lockstep(g, func(int) bool { return time.Since(begin) < turn })))
		})
		f.add("rate", float64(frames.Load())/time.Since(begin).Seconds())
		return int(frames.Load())
	})
	b.row("", "frames a second", "processor µs a message", "Envoy µs a frame")
	for _, s := range b.compared() {
		b.row(s, r[s].median("rate"), r[s].median("per message"), r[s].median("envoy"))
	}
	for _, form := range b.forms() {
		ours, noOp := r[setup{tap, form}], r[setup{stock, form}]
		b.atMost(form+": CPU a message, times the no-op's", ours.against(noOp, "per message", ratio), 0.85)
		b.atLeast(form+": frames a second, times the no-op's", ours.against(noOp, "rate", ratio), 0.9)
		b.atLeast(form+": share of streams observed", ours.median("observed"), 1)
	}
}
