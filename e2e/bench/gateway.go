//go:build linux

package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// setup is one way to run Envoy.
type setup struct{ processor, form string }

// The processors and the forms.
const (
	stock, tap, tapBefore      = "no-op", "ssetap", "ssetap before"
	observing, inline, stamped = "observing", "inline", "stamped"
)

var bare = setup{}

var bootstraps = map[string]string{
	"": envoy.Observing, observing: envoy.Observing, inline: envoy.Inline, stamped: envoy.Stamped,
}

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
}

type options struct {
	envoy    string // The program, if not the usual one.
	http2    bool   // To the upstream.
	tapFlags []string
}

func (b *bench) start(s setup, o options) *proxy {
	g, config, address := &proxy{setup: s}, bootstraps[s.form], ""
	switch s.processor {
	case tap, tapBefore:
		program := map[string]string{tap: b.tap, tapBefore: b.before}[s.processor]
		g.tap = must(gateway.StartTap(b.ctx, gateway.TapOptions{Binary: program, Args: o.tapFlags}))
		g.processor, address = g.tap.Process, g.tap.Address
	case stock:
		address = must(gateway.FreeAddress())
		g.processor = must(gateway.Start(must(os.Executable()), []string{"-stock", address}, nil, nil))
		config = without(config, "          access_log:", "          http_filters:")
	default:
		config = without(config, "          access_log:", "          http_filters:")
		config = without(config, "          - name: ssetap\n", "          - name: envoy.filters.http.router")
		config, _, _ = strings.Cut(config, "\n  - name: ssetap\n")
	}
	if o.http2 {
		const cluster = "\n  - name: backend\n"
		config = strings.Replace(config, cluster, cluster+"    http2_protocol_options: {}\n", 1)
	}
	if o.envoy == "" {
		o.envoy = b.envoy
	}
	g.Envoy = must(gateway.StartEnvoy(b.ctx, gateway.EnvoyOptions{
		Binary: o.envoy, Config: config, Backend: b.traffic.address, Tap: address,
	}))
	if s != bare {
		check(g.AwaitTaps(b.ctx, 1))
		time.Sleep(time.Second) // Envoy's workers hear of it this much later.
	}
	return g
}

func without(config, from, to string) string {
	before, rest, _ := strings.Cut(config, from)
	_, after, _ := strings.Cut(rest, to)
	return before + to + after
}

func (g *proxy) stop() {
	g.Stop()
	if g.processor != nil {
		g.processor.Stop()
	}
}

func (b *bench) metrics(g *proxy) gateway.Metrics {
	return must(gateway.Scrape(b.ctx, g.tap.MetricsURL))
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
