//go:build linux

package main

import (
	"math"
	"slices"
	"syscall"
	"time"

	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// pauses are what befalls the tap during one turn.
var pauses = []struct {
	name  string
	apply func(*gateway.Process)
}{
	{"running", func(*gateway.Process) {}},
	{"frozen for 500 ms", func(p *gateway.Process) {
		time.Sleep(time.Second)
		check(p.Signal(syscall.SIGSTOP))
		time.Sleep(500 * time.Millisecond)
		check(p.Signal(syscall.SIGCONT))
	}},
	{"stopped 110 ms in every 220", func(p *gateway.Process) {
		throttle(p, 110*time.Millisecond, 110*time.Millisecond, time.Now().Add(turn))
	}},
}

func (b *bench) stamps() {
	for _, pause := range pauses {
		for _, form := range []string{observing, stamped} {
			name := pause.name + ", " + form + ": "
			errors, sampled, observed := b.gapErrors(setup{tap, form}, pause.apply)
			if form == observing {
				b.row(name+"error at p99, ms", quantile(errors, 0.99))
				b.row(name+"share of gaps sampled", sampled)
				continue
			}
			b.atMost(name+"error at p99, ms", quantile(errors, 0.99), 2)
			b.atLeast(name+"share of gaps sampled", sampled, 1)
			b.atLeast(name+"share of streams observed", observed, 1)
		}
		b.row()
	}
	b.pacedTurns([]setup{{tap, observing}, {tap, stamped}}, 100, shortPrompt)
}

// gapErrors returns by how many milliseconds the tap's gaps differ from the client's. A record holds only a stream's
// longest gap, so it compares streams of two frames, which run one after another beside 50 long ones.
func (b *bench) gapErrors(s setup, pause func(*gateway.Process)) (errors []float64, sampled, observed float64) {
	const longStreams, shortAtOnce = 50, 10
	g := b.start(s, options{records: true})
	defer g.stop()

	var long, short []pacedStream
	for range b.rounds {
		together(3, func(role int) {
			switch role {
			case 0:
				pause(g.processor)
			case 1:
				long = append(long, b.traffic.pace(g, longStreams, int(turn/interval), interval)...)
			default:
				// While the long streams all begin or end, Envoy is late in writing what it has stamped.
				const margin = 250 * time.Millisecond
				time.Sleep(margin)
				for begin := time.Now(); time.Since(begin) < turn-2*margin; {
					short = append(short, b.traffic.pace(g, shortAtOnce, 2, interval)...)
				}
			}
		})
	}
	m := b.settled(g)
	gaps := map[string]float64{}
	for _, r := range b.finalRecords(g) {
		if r.InterOutputMean != nil {
			gaps[r.RequestID] = *r.InterOutputMean
		}
	}
	for _, stream := range short {
		clients := stream.received[1].Sub(stream.received[0]).Seconds()
		errors = append(errors, math.Abs(gaps[stream.id]-clients)*1e3)
	}
	all, sent := slices.Concat(long, short), 0
	for _, stream := range all {
		sent += len(stream.sent) - 1
	}
	sampled = m.Sum("ssetap_inter_output_seconds") / float64(sent)
	return errors, sampled, m.Sum("ssetap_streams_total", "outcome", "complete") / float64(len(all))
}
