//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"
)

const (
	interval = 50 * time.Millisecond
	turn     = 3 * time.Second
)

var compared = []setup{bare, stockObserving, tapObserving, stockInline, tapInline}

// takeTurns runs load on each gateway in turn, round after round, after one round to warm up.
// Load returns how many frames it sent.
func (b *bench) takeTurns(load func(*proxy, figures) int) map[setup]figures {
	var gateways []*proxy
	for _, s := range compared {
		g := b.start(s, options{})
		defer g.stop()
		gateways = append(gateways, g)
	}
	var results map[setup]figures
	for round := range b.rounds + 1 {
		if round <= 1 {
			results = map[setup]figures{bare: {}, stockObserving: {}, tapObserving: {}, stockInline: {}, tapInline: {}}
		}
		for i := range gateways {
			g := gateways[(i+round)%len(gateways)]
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
			results[g.setup].add("observed", m.Sum("ssetap_streams_total", "outcome", "complete")/m.Sum("ssetap_requests_total"))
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

func (b *bench) paced() {
	for _, streams := range []int{100, 500} {
		r := b.takeTurns(func(g *proxy, f figures) int {
			all := delays(b.traffic.pace(g, streams, int(turn/interval), interval))
			f.add("delay", quantile(all, 0.5))
			f.add("tail", quantile(all, 0.99))
			return len(all)
		})
		b.row(fmt.Sprint(streams, " streams, µs a frame"), "processor CPU", "Envoy CPU", "delay p50", "delay p99")
		for _, s := range compared {
			b.row(s, r[s].median("processor"), r[s].median("envoy"), r[s].median("delay"), r[s].median("tail"))
		}
		if streams == 100 {
			b.atMost("observing: CPU, times the no-op's", r[tapObserving].against(r[stockObserving], "processor", ratio), 0.7)
			b.atMost("inline: CPU, times the no-op's", r[tapInline].against(r[stockInline], "processor", ratio), 0.8)
			b.atMost("observing: added delay, µs", r[tapObserving].against(r[bare], "delay", excess), 100)
			b.atMost("inline: added delay, µs", r[tapInline].against(r[bare], "delay", excess), 250)
		}
		b.atLeast("share of streams observed", min(r[tapObserving].median("observed"), r[tapInline].median("observed")), 1)
		b.row()
	}
}

func (b *bench) saturated() {
	r := b.takeTurns(func(g *proxy, f figures) int {
		var frames atomic.Int64
		begin := time.Now()
		together(100, func(int) {
			frames.Add(int64(b.traffic.lockstep(g, func(int) bool { return time.Since(begin) < turn })))
		})
		f.add("rate", float64(frames.Load())/time.Since(begin).Seconds())
		return int(frames.Load())
	})
	b.row("", "frames a second", "processor µs a message", "Envoy µs a frame")
	for _, s := range compared {
		b.row(s, r[s].median("rate"), r[s].median("per message"), r[s].median("envoy"))
	}
	for _, pair := range [][2]setup{{tapObserving, stockObserving}, {tapInline, stockInline}} {
		tap, stock := r[pair[0]], r[pair[1]]
		b.atMost(pair[0].form+": CPU a message, times the no-op's", tap.against(stock, "per message", ratio), 0.85)
		b.atLeast(pair[0].form+": frames a second, times the no-op's", tap.against(stock, "rate", ratio), 0.9)
		b.atLeast(pair[0].form+": share of streams observed", tap.median("observed"), 1)
	}
}

// scrape compares each stream's longest gap, as the tap and the client saw it. One late stamp shows in it.
func (b *bench) scrape() {
	dir := must(os.MkdirTemp("", "bench"))
	defer func() { _ = os.RemoveAll(dir) }()
	records := filepath.Join(dir, "records")
	g := b.start(tapObserving, options{tapFlags: []string{"--records", records}})
	defer g.stop()
	for i := range 199 {
		b.traffic.run(g, &exchange{serve: whole(frameOf(fmt.Sprint("model-", i)), frame, []byte(done))})
	}

	streams, took := map[bool][]pacedStream{}, []float64{}
	for round := range 2 * b.rounds {
		scraping, over := round%2 == 1, atomic.Bool{}
		together(2, func(i int) {
			for i == 0 && scraping && !over.Load() {
				begin := time.Now()
				response, err := http.Get(g.tap.MetricsURL)
				check(err)
				must(io.Copy(io.Discard, response.Body))
				check(response.Body.Close())
				took = append(took, time.Since(begin).Seconds()*1e3)
				time.Sleep(time.Until(begin.Add(time.Second)))
			}
			if i == 1 {
				streams[scraping] = append(streams[scraping], b.traffic.pace(g, 100, int(turn/interval), interval)...)
				over.Store(true)
			}
		})
	}
	g.tap.Stop()

	longest := map[string]float64{}
	file := must(os.Open(records))
	for lines := bufio.NewScanner(file); lines.Scan(); {
		var r struct {
			ID  string  `json:"request_id"`
			Gap float64 `json:"inter_frame_max_s"`
		}
		check(json.Unmarshal(lines.Bytes(), &r))
		longest[r.ID] = r.Gap
	}
	check(file.Close())
	b.row("error of a stream's longest gap, ms", "p50", "p99")
	for _, scraping := range []bool{false, true} {
		var errors []float64
		for _, s := range streams[scraping] {
			var gap time.Duration
			for i, at := range s.received[1:] {
				gap = max(gap, at.Sub(s.received[i]))
			}
			errors = append(errors, math.Abs(longest[s.id]-gap.Seconds())*1e3)
		}
		b.row(map[bool]string{false: "no scrapes", true: "scrapes"}[scraping], quantile(errors, 0.5), quantile(errors, 0.99))
	}
	b.row("time of one scrape, ms", quantile(took, 0.5), quantile(took, 0.99))
}
