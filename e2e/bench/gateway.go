//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/sse/record"
)

// setup is one way to run Envoy.
type setup struct{ processor, form string }

// The processors and the forms.
const (
	stock, tap, tapBefore      = "no-op", "ssetap", "ssetap before"
	observing, inline, stamped = "observing", "inline", "stamped"
)

var bare = setup{}

func (b *bench) forms() []string {
	unwanted := func(form string) bool { return b.form != "" && form != b.form }
	return slices.DeleteFunc([]string{observing, inline}, unwanted)
}

// taps returns ssetap in each form, and the program to compare it with if there is one.
func (b *bench) taps() (setups []setup) {
	for _, form := range b.forms() {
		setups = append(setups, setup{tap, form})
		if b.before != "" {
			setups = append(setups, setup{tapBefore, form})
		}
	}
	return setups
}

func (s setup) String() string {
	if s == bare {
		return "bare Envoy"
	}
	return s.processor + ", " + s.form
}

// proxy is a running setup, with one Envoy worker.
type proxy struct {
	setup
	*gateway.Envoy
	processor *gateway.Process // Nil for bare Envoy.
	tap       *gateway.Tap
	requests  atomic.Int64 // Sent through it.
	records   string       // The file of the tap's records, if it writes them.
}

type options struct {
	envoy   string // The program, if not the usual one.
	http2   bool   // To the upstream.
	records bool   // The tap writes them.
	pprof   bool   // The tap serves it, which liveHeap needs.
}

func (b *bench) start(s setup, o options) *proxy {
	g, address := &proxy{setup: s}, ""
	switch s.processor {
	case tap, tapBefore:
		run := gateway.TapOptions{Binary: map[string]string{tap: b.tap, tapBefore: b.before}[s.processor]}
		if o.records {
			g.records = filepath.Join(must(os.MkdirTemp("", "bench")), "records.jsonl")
			run.Args = []string{"--records", g.records}
		}
		if o.pprof {
			run.Args = append(run.Args, "--debug-listen", "127.0.0.1:0")
		}
		g.tap = must(gateway.StartTap(b.ctx, run))
		g.processor, address = g.tap.Process, g.tap.Address
	case stock:
		address = must(gateway.FreeAddress())
		g.processor = must(gateway.Start(must(os.Executable()), []string{"-stock", address}, nil, nil))
	}
	if o.envoy == "" {
		o.envoy = b.envoy
	}
	g.Envoy = must(gateway.StartEnvoy(b.ctx, gateway.EnvoyOptions{
		Binary: o.envoy, Config: b.bootstrap(s, o.http2), Backend: b.traffic.address, Tap: address,
	}))
	if s != bare {
		check(g.AwaitTaps(b.ctx, 1))
		time.Sleep(time.Second) // Envoy's workers hear of it this much later.
	}
	return g
}

func (g *proxy) stop() {
	g.Stop()
	if g.processor != nil {
		g.processor.Stop()
	}
	if g.records != "" {
		check(os.RemoveAll(filepath.Dir(g.records)))
	}
}

// finalRecords stops the tap once it has nothing open, and returns all that it wrote.
func (b *bench) finalRecords(g *proxy) (all []record.Record) {
	b.settled(g)
	g.tap.Stop()
	file := must(os.Open(g.records))
	for r, err := range record.Read(file) {
		check(err)
		all = append(all, r)
	}
	check(file.Close())
	return all
}

func (b *bench) metrics(g *proxy) gateway.Metrics {
	return must(gateway.Scrape(b.ctx, g.tap.MetricsURL))
}

// liveHeap returns the bytes that the tap holds after a collection, or 0 for another processor. Unlike resident
// memory, that has no garbage in it.
func (b *bench) liveHeap(g *proxy) float64 {
	if g.tap == nil {
		return 0
	}
	// Pooled buffers outlive one collection.
	for range 2 {
		must(gateway.Get(b.ctx, g.tap.DebugURL+"/debug/pprof/heap?gc=1"))
	}
	return b.metrics(g).Sum("go_memstats_heap_alloc_bytes")
}

// settled waits until the tap has nothing open.
func (b *bench) settled(g *proxy) (m gateway.Metrics) {
	check(g.tap.Await(b.ctx, "end its streams", func() bool {
		time.Sleep(100 * time.Millisecond)
		m = b.metrics(g)
		return m.Sum("ssetap_streams_active")+m.Sum("ssetap_requests_waiting") == 0
	}))
	return m
}

// cpu returns the microseconds that a process has run, or 0 for none.
func cpu(p *gateway.Process) float64 {
	var t unix.Timespec
	if p != nil {
		check(unix.ClockGettime(int32(^p.PID()<<3|2), &t)) // The kernel's id for that process's CPU clock.
	}
	return float64(t.Nano()) / 1e3
}

const mebibyte = 1 << 20

func resident(p *gateway.Process) float64     { return memory(p, "VmRSS") }
func peakResident(p *gateway.Process) float64 { return memory(p, "VmHWM") }

func memory(p *gateway.Process, field string) float64 {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID())))
	kibibytes := regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]
	return 1024 * must(strconv.ParseFloat(string(kibibytes), 64))
}
