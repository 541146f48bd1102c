//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/tap/telemetry"
	"github.com/ssetap/ssetap/internal/testkit"
)

// flood starts each gateway afresh for each turn, since Envoy keeps the memory that it once needed.
func (b *bench) flood() {
	const length = 8 * time.Second
	for _, kind := range []struct {
		name      string
		blocks    int
		throttled bool
	}{
		{"each 8 s long", 1 << 30, false},
		{"the same, with the tap stopped 80 ms in every 100", 1 << 30, true},
		{"each 2 MiB, one after another", 32, false},
	} {
		r := map[setup]figures{bare: {}, tapObserving: {}, tapInline: {}}
		setups, hits := []setup{bare, tapObserving, tapInline}, map[setup]string{}
		for range b.rounds {
			for _, s := range setups {
				g, begin := b.start(s, options{}), time.Now()
				if kind.throttled && s != bare {
					go throttle(g.processor, begin.Add(length))
				}
				var sent atomic.Int64
				together(100, func(int) {
					for time.Since(begin) < length {
						b.traffic.run(g, &exchange{serve: func(send func([]byte)) {
							for i := 0; i < kind.blocks && time.Since(begin) < length; i++ {
								send(block)
								sent.Add(int64(len(block)))
							}
						}})
					}
				})
				r[s].add("rate", float64(sent.Load())/mebibyte/time.Since(begin).Seconds())
				if r[s].add("envoy", peakResident(g.Process)/mebibyte); s != bare {
					m := b.settled(g)
					hits[s] = limitsHit(nil, m)
					r[s].add("aborts", m.Sum("ssetap_aborts_total"))
				}
				g.stop()
			}
		}
		b.row(kind.name, "MiB a second", "Envoy's peak MiB", "limits hit in the last round")
		for _, s := range setups {
			b.row(s, r[s].median("rate"), r[s].median("envoy"), hits[s])
		}
		for _, s := range setups[1:] {
			b.atLeast(s.form+": share of bare throughput", r[s].against(r[bare], "rate", ratio), 0.8)
			b.atMost(s.form+": Envoy's extra MiB", r[s].against(r[bare], "envoy", excess), 256)
			b.atMost(s.form+": streams taken for aborted, in any round", slices.Max(r[s]["aborts"]), 0)
		}
		b.row()
	}
}

// throttle does to a process what a CPU limit does.
func throttle(p *gateway.Process, until time.Time) {
	for time.Now().Before(until) {
		_ = p.Signal(syscall.SIGSTOP) // It fails only once the process has gone.
		time.Sleep(80 * time.Millisecond)
		_ = p.Signal(syscall.SIGCONT)
		time.Sleep(20 * time.Millisecond)
	}
}

// freeze reports the longest that any client waited, over all rounds.
func (b *bench) freeze() {
	for _, version := range []string{gateway.EnvoyCurrent, gateway.EnvoyOldest} {
		for _, s := range []setup{tapObserving, tapInline} {
			var tokens, large float64
			for round := range b.rounds {
				g := b.start(s, options{envoy: must(gateway.PinnedEnvoy(b.ctx, version, os.Stderr))})
				frozen := make(chan struct{})
				// Each round meets Envoy's pings at another phase.
				time.AfterFunc(500*time.Millisecond+time.Second*time.Duration(round)/time.Duration(b.rounds), func() {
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
			name := fmt.Sprintf("Envoy %s, %s: ", version, s.form)
			if s == tapObserving {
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
	g := b.start(tapObserving, options{})
	defer g.stop()
	step := func(name string, work func()) {
		before := b.metrics(g)
		work()
		after := b.settled(g)
		b.row(name, peakResident(g.processor)/mebibyte, limitsHit(before, after))
	}
	b.row("", "peak MiB so far", "limits hit")

	step("100,000 model names", func() {
		together(20, func(worker int) {
			for i := worker; i < 100_000; i += 20 {
				b.traffic.run(g, &exchange{serve: whole(slices.Concat(frameOf(fmt.Sprintf("%0200d", i)[72:]), frame, []byte(done)))})
			}
		})
	})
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
	b.atMost("/metrics, MiB", float64(len(must(gateway.Get(b.ctx, g.tap.MetricsURL))))/mebibyte, 20)
}

func limitsHit(before, after gateway.Metrics) string {
	var hits []string
	for _, limit := range telemetry.Limits {
		const name = "ssetap_limit_hits_total"
		if n := after.Sum(name, "limit", string(limit)) - before.Sum(name, "limit", string(limit)); n > 0 {
			hits = append(hits, fmt.Sprint(limit, " ", n))
		}
	}
	return strings.Join(hits, ", ")
}
