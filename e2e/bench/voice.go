//go:build linux

package main

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/ssetap/ssetap/sse/record"
)

func (b *bench) voice() {
	calls := cmp.Or(b.streams, 500)
	noOp, ours := setup{stock, observing}, setup{tap, observing}
	for _, compressed := range []bool{false, true} {
		name := map[bool]string{false: "plain", true: "compressed"}[compressed]
		script := newCallScript(b.callTurns, compressed)
		hits := ""
		r := b.afresh([]setup{noOp, ours}, options{records: true, pprof: true}, func(g *proxy, f figures) {
			b.holdCalls(g, f, script, calls)
			if g.tap != nil {
				hits = limitsHit(nil, b.settled(g))
				f.add("observed", float64(wholeTurns(b.finalRecords(g)))/float64(calls*b.callTurns))
			}
		})
		b.row(name, "MB a second", "processor's cores", "Envoy's cores", "peak KB a socket")
		for _, s := range []setup{noOp, ours} {
			b.row(s, r[s].median("rate"), r[s].median("processor"), r[s].median("envoy"), r[s].median("memory"))
		}
		cost := r[ours].against(r[noOp], "processor", ratio)
		if compressed {
			b.row(name+": CPU, times the no-op's", cost)
			b.row(name+": share of turns observed, in the worst round", slices.Min(r[ours]["observed"]))
		} else {
			b.atMost(name+": CPU, times the no-op's", cost, 1)
			b.atLeast(name+": share of turns observed, in the worst round", slices.Min(r[ours]["observed"]), 1)
		}
		b.row(name+": live heap in the first turn, KB a socket", r[ours].median("first"))
		b.atMost(name+": in the last turn, times that", r[ours].median("last")/r[ours].median("first"), 1.25)
		b.row(name+": limits hit in the last round", hits)
		b.row()
	}
}

// holdCalls opens the calls one after another, and then plays the script in all of them, at even offsets.
func (b *bench) holdCalls(g *proxy, f figures, script *callScript, calls int) {
	rest, heapAtRest := resident(g.processor), b.liveHeap(g)
	kilobytesEach := func(bytes float64) float64 { return bytes / float64(calls) / 1e3 }
	var open []*call
	for range calls {
		open = append(open, b.traffic.dial(g, script))
	}

	begin, processor, envoy := time.Now(), cpu(g.processor), cpu(g.Process)
	var all sync.WaitGroup
	for i, c := range open {
		all.Go(func() { c.play(begin.Add(soundChunk * time.Duration(i) / time.Duration(calls))) })
	}
	time.Sleep(turn / 2)
	f.add("first", kilobytesEach(b.liveHeap(g)-heapAtRest))
	time.Sleep(time.Until(begin.Add(time.Duration(b.callTurns)*turn - turn/2)))
	f.add("last", kilobytesEach(b.liveHeap(g)-heapAtRest))
	all.Wait()

	elapsed := float64(time.Since(begin).Microseconds())
	f.add("memory", kilobytesEach(peakResident(g.processor)-rest))
	f.add("rate", float64(calls*(len(script.client.all)+len(script.server.all)))/elapsed)
	f.add("processor", (cpu(g.processor)-processor)/elapsed)
	f.add("envoy", (cpu(g.Process)-envoy)/elapsed)
}

// wholeTurns counts the turns of which the tap saw the end and all the sound.
func wholeTurns(records []record.Record) (n int) {
	for _, r := range records {
		heard := r.AudioDuration != nil && math.Abs(*r.AudioDuration-turn.Seconds()) < soundChunk.Seconds()/2
		if r.Turn > 0 && r.Outcome == record.Complete && heard {
			n++
		}
	}
	return n
}
