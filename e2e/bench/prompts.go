//go:build linux

package main

import (
	"fmt"
	"time"
)

func (b *bench) prompts() {
	now, before := setup{tap, observing}, setup{tapBefore, observing}
	setups := []setup{bare, now}
	if b.before != "" {
		setups = append(setups, before)
	}
	r := b.pacedTurns(setups, 100, promptOf(4e3, true))
	if b.before != "" {
		b.atMost("4 KB prompts: CPU, times that before", r[now].against(r[before], "processor", ratio), 1.05)
	}
	b.atLeast("4 KB prompts: share of streams observed", r[now].median("observed"), 1)
	b.row()

	b.row("for each request", "tap's CPU, ms", "Envoy's extra CPU, ms", "added to the first byte, ms",
		"tap's peak MiB", "share whose model was read")
	var peaks []float64
	for _, size := range []int{4e3, 200e3, 2e6} {
		r := b.afresh([]setup{bare, now}, options{records: true}, func(g *proxy, f figures) { b.upload(g, f, size) })
		b.row(fmt.Sprint(size/1e3, " KB"), r[now].median("processor"), r[now].against(r[bare], "envoy", excess),
			r[now].against(r[bare], "wait", excess), r[now].median("peak"), r[now].median("read"))
		peaks = append(peaks, r[now].median("peak"))
	}
	// Both sizes fill the buffers of the tap's connection, which a prompt of 4 KB does not.
	b.atMost("10 times the prompt: MiB more at the peak", peaks[2]-peaks[1], 2)
}

// upload sends prompts one at a time, for answers of one frame. It stays at half of the default --max-body-rate.
func (b *bench) upload(g *proxy, f figures, size int) {
	prompt := promptOf(size, true)
	pause := max(10*time.Millisecond, time.Duration(size)*time.Second/(16*mebibyte))
	requests := int(turn / pause)
	var waits []float64
	processor, envoy := cpu(g.processor), cpu(g.Process)
	for range requests {
		begin := time.Now()
		var wait time.Duration
		b.traffic.run(g, &exchange{prompt: prompt, serve: whole(frame, []byte(done)), received: func(int) {
			if wait == 0 {
				wait = time.Since(begin)
			}
		}})
		waits = append(waits, wait.Seconds()*1e3)
		time.Sleep(pause - time.Since(begin))
	}
	f.add("processor", (cpu(g.processor)-processor)/1e3/float64(requests))
	f.add("envoy", (cpu(g.Process)-envoy)/1e3/float64(requests))
	f.add("wait", quantile(waits, 0.5))
	if g.tap == nil {
		return
	}
	f.add("peak", peakResident(g.processor)/mebibyte)
	read := 0
	for _, r := range b.finalRecords(g) {
		if r.RequestModel == tokenModel {
			read++
		}
	}
	f.add("read", float64(read)/float64(requests))
}
