//go:build linux

package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/testkit"
)

// freeze reports the longest that any client waited, over all rounds.
func (b *bench) freeze() {
	for _, version := range []string{gateway.EnvoyCurrent, gateway.EnvoyOldest} {
		for _, s := range b.taps() {
			var tokens, large float64
			for round := range b.rounds {
				g := b.start(s, options{envoy: must(gateway.PinnedEnvoy(b.ctx, version, os.Stderr))})
				frozen := make(chan struct{})
				// Each round meets Envoy's pings at another phase.
				phase := time.Second * time.Duration(round) / time.Duration(b.rounds)
				time.AfterFunc(500*time.Millisecond+phase, func() {
					check(g.processor.Signal(syscall.SIGSTOP))
					close(frozen)
				})
				together(2, func(i int) {
					if i == 0 {
						tokens = max(tokens, slices.Max(delays(b.traffic.pace(g, 20, 90, interval)))/1e3)
					} else {
						large = max(large, b.longestWait(g, frozen).Seconds()*1e3)
					}
				})
				g.stop()
			}
			name := fmt.Sprintf("Envoy %s, %s: ", version, s)
			if s.form == observing {
				b.row(name+"longest delay of a token, ms", tokens)
			} else {
				b.atMost(name+"longest delay of a token, ms", tokens, 2500)
			}
			b.atMost(name+"longest hold of a 32 MiB stream, ms", large, 2500)
		}
	}
}

func (b *bench) longestWait(g *proxy, begin <-chan struct{}) (longest time.Duration) {
	var last atomic.Int64
	b.traffic.run(g, &exchange{
		serve: func(send func([]byte)) {
			<-begin
			last.Store(time.Now().UnixNano())
			whole(slices.Repeat([][]byte{block}, 512)...)(send)
		},
		received: func(int) {
			now := time.Now().UnixNano()
			longest = max(longest, time.Duration(now-last.Swap(now)))
		},
	})
	return longest
}

func (b *bench) abuse() {
	g := b.start(setup{tap, observing}, options{})
	defer g.stop()
	step := func(name string, work func()) {
		before := b.metrics(g)
		work()
		after := b.settled(g)
		b.row(name, peakResident(g.processor)/mebibyte, limitsHit(before, after))
	}
	b.row("", "peak MiB so far", "limits hit")

	// Slowly enough to stay under --max-body-rate, which would shed them first.
	slowly := func(streams, times int, first, piece []byte) {
		together(streams, func(int) {
			b.traffic.run(g, &exchange{serve: func(send func([]byte)) {
				send(first)
				for range times {
					send(piece)
					time.Sleep(time.Duration(streams*len(piece)) * time.Second / (24 * mebibyte))
				}
			}})
		})
	}
	filler := bytes.Repeat([]byte("x"), 64<<10)
	step("40 endless lines of 15 MiB", func() { slowly(40, 240, []byte("data: "), filler) })
	step("2,000 endless lines of 256 KiB", func() { slowly(2000, 16, []byte("data: "), filler[:16<<10]) })
	step("2,000 streams of deep JSON", func() {
		slowly(2000, 2, frame, []byte(`data: {"a":`+strings.Repeat("[", 20_000)+strings.Repeat("]", 20_000)+"}\n\n"))
	})
	for _, coding := range testkit.Codings {
		bomb := testkit.Compress(coding, slices.Concat([]byte("data: "), bytes.Repeat(filler, 4096)))
		if coding == "br" {
			bomb[0][0] |= 0x0f // Declares the largest window, 16 MiB.
		}
		step("200 "+coding+" bombs of 256 MiB", func() {
			together(200, func(int) { b.traffic.run(g, &exchange{encoding: coding, serve: whole(bomb...)}) })
		})
	}
	b.atMost("peak MiB", peakResident(g.processor)/mebibyte, 600)
}

func (b *bench) names() {
	g := b.start(setup{tap, observing}, options{})
	defer g.stop()
	together(20, func(worker int) {
		for i := worker; i < 100_000; i += 20 {
			name := fmt.Sprint("invented-model-", i)
			prompt := fmt.Appendf(nil, `{"model":"%s","stream":true}`, name)
			b.traffic.run(g, &exchange{prompt: prompt, serve: whole(slices.Concat(frameOf(name), []byte(done)))})
		}
	})
	b.row("limits hit", limitsHit(nil, b.settled(g)))
	b.atMost("peak MiB", peakResident(g.processor)/mebibyte, 600)
	page, err := http.Get(g.tap.MetricsURL)
	check(err)
	b.atMost("/metrics, MiB", float64(must(io.Copy(io.Discard, page.Body)))/mebibyte, 20)
	check(page.Body.Close())
}

func limitsHit(before, after gateway.Metrics) string {
	var hits []string
	const name = "ssetap_limit_hits_total"
	for _, series := range after.Series(name) {
		limit := gateway.Label(series, "limit")
		if n := after.Sum(name, "limit", limit) - before.Sum(name, "limit", limit); n > 0 {
			hits = append(hits, fmt.Sprint(limit, " ", n))
		}
	}
	return strings.Join(hits, ", ")
}
