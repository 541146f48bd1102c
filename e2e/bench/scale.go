//go:build linux

package main

import (
	"cmp"
	"sync"
	"time"
)

func (b *bench) scale() {
	s := setup{tap, b.forms()[0]}
	few, many := b.hold(s, 1000), b.hold(s, 10_000)
	b.row(s)
	b.atMost("at rest, MB", many.rest/1e6, 50)
	b.atLeast("of 10,000 open streams, observed", many.observed, 10_000)
	b.atMost("memory for each, KB", many.growth/10_000/1e3, 25)
	b.row("Envoy's memory for each, KB, with its own", many.envoyGrowth/10_000/1e3)
	b.atMost("afterwards, MB", many.after/1e6, 50)
	b.atMost("goroutines left over, but for 3 on each idle connection", many.goroutines, 0)
	b.atMost("10 times the streams: times the memory", many.growth/few.growth, 10)
	b.atMost("10 times the streams: times the CPU", many.cpu/few.cpu, 10)
}

func (b *bench) crowd() {
	s, streams := setup{tap, b.forms()[0]}, cmp.Or(b.streams, 20_000)
	h := b.hold(s, streams)
	b.atLeast(s.String()+": streams observed", h.observed, float64(streams))
	b.atMost(s.String()+": memory for each, KB", h.growth/float64(streams)/1e3, 25)
}

func (b *bench) long() {
	r := b.afresh(b.taps(), options{}, func(g *proxy, f figures) {
		cost := func(frames int) float64 {
			before := cpu(g.processor)
			b.traffic.lockstep(g, func(sent int) bool { return sent < frames })
			return cpu(g.processor) - before
		}
		cost(1000) // The first stream also pays for starting up.
		f.add("growth", cost(10_000)/cost(1000))
	})
	for _, s := range b.taps() {
		b.atMost(s.String()+": times the CPU", r[s].median("growth"), 10)
	}
}

type held struct{ rest, observed, growth, envoyGrowth, cpu, after, goroutines float64 }

// hold opens n streams over HTTP/2, at 1,000 a second. Each gets a frame every 2 s until all have been open for 6 s.
func (b *bench) hold(s setup, n int) (h held) {
	g := b.start(s, options{http2: true})
	defer g.stop()
	b.traffic.run(g, &exchange{http2: true, serve: whole(frame, []byte(done))})
	spare := func() float64 {
		goroutines := b.settled(g).Sum("go_goroutines")
		return goroutines - 3*float64(must(g.Stat(b.ctx, "cluster.ssetap.upstream_cx_active")))
	}
	goroutines := spare()
	h.rest, h.cpu = resident(g.processor), cpu(g.processor)
	envoyRest := resident(g.Process)

	var opened, all sync.WaitGroup
	allOpen, measured := make(chan struct{}), make(chan struct{})
	opened.Add(n)
	begin := time.Now()
	for i := range n {
		time.Sleep(time.Until(begin.Add(time.Duration(i) * time.Millisecond)))
		all.Go(func() {
			offset := 2 * time.Second * time.Duration(i) / time.Duration(n)
			b.traffic.run(g, &exchange{http2: true, serve: func(send func([]byte)) {
				send(frame)
				opened.Done()
				<-allOpen
				for range 3 {
					time.Sleep(offset)
					send(frame)
					time.Sleep(2*time.Second - offset)
				}
				<-measured
				time.Sleep(offset)
				send([]byte(done))
			}})
		})
	}
	opened.Wait()
	close(allOpen)
	time.Sleep(6 * time.Second)
	h.growth, h.envoyGrowth = peakResident(g.processor)-h.rest, resident(g.Process)-envoyRest
	close(measured)
	all.Wait()
	m := b.settled(g)
	h.observed = m.Sum("ssetap_streams_total", "outcome", "complete") - 1
	if h.observed < float64(n) {
		b.row("streams that Envoy cut off from the tap", m.Sum("ssetap_skipped_total", "reason", "disconnected"))
		b.row("limits hit", limitsHit(nil, m))
	}
	h.cpu = cpu(g.processor) - h.cpu
	time.Sleep(7 * time.Second)
	h.after, h.goroutines = resident(g.processor), spare()-goroutines
	return h
}
