//go:build linux

package main

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/ssetap/ssetap/sse/record"
)

// answerOf returns a chat answer that does not stream, with this much text.
func answerOf(size int) []byte {
	return fmt.Appendf(nil, `{"id":"chatcmpl-8f3a1c9e","object":"chat.completion","model":"%s","choices":[{"index":0,`+
		`"message":{"role":"assistant","content":"%s"},"finish_reason":"stop"}],`+
		`"usage":{"prompt_tokens":12,"completion_tokens":%d}}`, tokenModel, prose(size), size/4)
}

// answers asks for far more than --max-body-rate. The tap should read about that much, in every second.
func (b *bench) answers() {
	const clients, sizes, seconds = 20, 10, 8
	var bodies [sizes][]byte
	for i := range bodies {
		bodies[i] = answerOf((i + 1) * 2 * mebibyte / sizes)
	}
	prompt, ours := promptOf(0, false), setup{tap, observing}
	r := b.afresh([]setup{bare, ours}, options{records: true}, func(g *proxy, f figures) {
		var sent atomic.Int64
		begin := time.Now()
		together(clients, func(client int) {
			for i := client; time.Since(begin) < seconds*time.Second; i++ {
				b.traffic.run(g, &exchange{prompt: prompt, json: true, serve: whole(bodies[i%sizes])})
				sent.Add(int64(len(bodies[i%sizes])))
			}
		})
		f.add("rate", float64(sent.Load())/mebibyte/time.Since(begin).Seconds())
		if g.tap == nil {
			return
		}
		var read [seconds]float64
		for _, r := range b.finalRecords(g) {
			second := int(r.StartedAt.Sub(begin).Seconds())
			if r.Outcome == record.Complete && r.OutputTokens != nil && second < seconds {
				read[second] += float64(r.Bytes) / mebibyte
			}
		}
		steady := read[1:] // The first second also spends what the tap had saved up.
		f.add("read", quantile(steady, 0.5))
		f.add("least", quantile(steady, 0))
	})
	b.row("", "MiB a second")
	b.row(bare, r[bare].median("rate"))
	b.row(ours, r[ours].median("rate"))
	b.row("share of bare throughput", r[ours].against(r[bare], "rate", ratio))
	b.atLeast("MiB of answers read to their end, in the median second", r[ours].median("read"), 0.8*32)
	b.row("the same, in the worst second", r[ours].median("least"))
}
