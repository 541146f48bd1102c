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
	{"prompts", "Reading the request: prompts of 4 KB, 200 KB and 2 MB", (*bench).prompts},
	{"saturated", "Saturated: 100 streams, each frame sent once the client has the one before", (*bench).saturated},
	{"stamps", "The error of a gap against the client's, while the tap is paused", (*bench).stamps},
	{"scale", "1,000 and 10,000 open streams", (*bench).scale},
	{"crowd", "As many open streams as the default limit allows", (*bench).crowd},
	{"long", "10 times the frames in a stream", (*bench).long},
	{"flood", "100 unpaced streams", (*bench).flood},
	{"large", "100 clients fetch 2 MiB responses back to back, beside token streams", (*bench).large},
	{"answers", "20 clients fetch JSON answers of 0.2 to 2 MiB back to back", (*bench).answers},
	{"voice", "500 voice calls, with sound flowing both ways in real time", (*bench).voice},
	{"freeze", "A frozen tap", (*bench).freeze},
	{"names", "100,000 invented model names, at the default limits", (*bench).names},
	{"abuse", "Hostile bodies, at the default limits", (*bench).abuse},
}

type bench struct {
	ctx        context.Context
	tap, envoy string // The programs.
	// before is a second ssetap program to compare with, or empty.
	before string
	// form and streams, if set, narrow a part to that form or that many streams.
	form      string
	streams   int
	rounds    int
	callTurns int
	traffic   *traffic
	table     *tabwriter.Writer
}

func main() {
	b := &bench{ctx: context.Background(), table: tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)}
	flag.StringVar(&b.tap, "tap", "../bin/ssetap", "the ssetap program")
	flag.StringVar(&b.before, "before", "", "bin/ssetap of another checkout, to compare with behind its bootstraps")
	flag.StringVar(&b.form, "form", "", "only this form: observing or inline; scale and crowd take the first")
	flag.IntVar(&b.streams, "streams", 0, "only this many streams, in paced, crowd and voice")
	flag.IntVar(&b.callTurns, "turns", 3, "the turns in each call of voice, of 3 s each")
	flag.IntVar(&b.rounds, "rounds", 5, "how many turns each gateway gets; medians are reported")
	noOpAddress := flag.String("stock", "", "only serve the stock no-op processor, on this address")
	flag.Parse()
	if *noOpAddress != "" {
		check(serveStock(*noOpAddress))
		return
	}
	if len(b.forms()) == 0 {
		check(fmt.Errorf("there is no form named %q", b.form))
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
		texts[i] = fmt.Sprint(cell)
		if value, ok := cell.(float64); ok {
			texts[i] = number(value)
		}
	}
	must(fmt.Fprintln(b.table, strings.Join(texts, "\t")))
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
