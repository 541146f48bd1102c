//go:build linux

// Command bench measures what ssetap costs and how it behaves at its limits, through a real Envoy on
// loopback. It fails if a response is harmed. A missed target is only reported, since machines are noisy.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/ssetap/ssetap/internal/soak/gateway"
)

type part struct {
	name, title string
	run         func(*bench)
}

var parts = []part{
	{"paced", "Paced streams: 300-byte frames, 20 a second on each", (*bench).paced},
	{"saturated", "Saturated: 100 streams, each frame sent once the client has the one before", (*bench).saturated},
	{"scrape", "A scrape of 200 label sets every second, under 100 paced streams", (*bench).scrape},
	{"scale", "Many streams, and long ones", (*bench).scale},
	{"flood", "100 unpaced streams", (*bench).flood},
	{"freeze", "A frozen tap", (*bench).freeze},
	{"abuse", "Hostile bodies, at the default limits", (*bench).abuse},
}

type bench struct {
	ctx        context.Context
	tap, envoy string // The programs.
	rounds     int
	traffic    *traffic
	table      *tabwriter.Writer
}

func main() {
	b := &bench{ctx: context.Background(), table: tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)}
	flag.StringVar(&b.tap, "tap", "../bin/ssetap", "the ssetap program")
	flag.IntVar(&b.rounds, "rounds", 5, "how many turns each gateway gets; medians are reported")
	stock := flag.String("stock", "", "only serve the stock no-op processor, on this address")
	flag.Parse()
	if *stock != "" {
		check(serveStock(*stock))
		return
	}
	for _, name := range flag.Args() {
		if !slices.ContainsFunc(parts, func(p part) bool { return p.name == name }) {
			check(fmt.Errorf("there is no part named %q", name))
		}
	}
	b.envoy, b.traffic = must(gateway.FindEnvoy(b.ctx, os.Stderr)), newTraffic()
	for _, p := range parts {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), p.name) {
			fmt.Printf("\n== %s (%s)\n", p.title, p.name)
			p.run(b)
			check(b.table.Flush())
		}
	}
}

// check ends the program, and with it the processes that it started.
func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func (b *bench) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if texts[i] = fmt.Sprint(cell); isFloat(cell) {
			texts[i] = number(cell.(float64))
		}
	}
	must(fmt.Fprintln(b.table, strings.Join(texts, "\t")))
}

func isFloat(value any) bool {
	_, ok := value.(float64)
	return ok
}

func number(value float64) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3g", value)
}

func (b *bench) atMost(what string, value, target float64) {
	b.row(what, value, "at most "+number(target), verdicts[value <= target])
}

func (b *bench) atLeast(what string, value, target float64) {
	b.row(what, value, "at least "+number(target), verdicts[value >= target])
}

var verdicts = map[bool]string{true: "met", false: "MISSED"}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1)+0.5)]
}

// figures holds what each round measured of one gateway.
type figures map[string][]float64

func (f figures) add(name string, value float64) { f[name] = append(f[name], value) }

func (f figures) median(name string) float64 { return quantile(f[name], 0.5) }

// against returns the median over the rounds of how f compares with other in the same round.
func (f figures) against(other figures, name string, compare func(a, b float64) float64) float64 {
	var each []float64
	for i, value := range f[name] {
		each = append(each, compare(value, other[name][i]))
	}
	return quantile(each, 0.5)
}

func ratio(a, b float64) float64  { return a / b }
func excess(a, b float64) float64 { return a - b }
