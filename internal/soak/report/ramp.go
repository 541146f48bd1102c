package report

import (
	"strconv"

	"github.com/ssetap/ssetap/internal/soak/results"
)

// againstLoad plots a ramp's latency and throughput against its load, with the highest load that held marked.
func againstLoad(run, earlier *results.Results) (charts []chart) {
	steps := run.Steps()
	if run.Ramp == nil || len(steps) == 0 {
		return nil
	}
	highest := steps[len(steps)-1].Step.Load
	line := func(name, class string, of *results.Results, read func(results.Round) (float64, bool)) series {
		s := series{Name: name, Class: class, dotted: true}
		if of == nil || of.Plan.Ramp.Over != run.Plan.Ramp.Over {
			return s
		}
		for _, r := range of.Steps() {
			if y, measured := read(r); measured && r.Step.Load <= highest {
				s.points = append(s.points, point{x: r.Step.Load / highest, y: y})
			}
		}
		return s
	}
	add := func(title string, u unit, lines ...series) {
		c := chart{Title: title, XLabel: "concurrency", XTicks: evenTicks(highest)}
		if run.Plan.Ramp.Over == results.OverRate {
			c.XLabel = "requests a second"
		}
		if capacity := run.Ramp.Capacity; capacity > 0 {
			c.Marks = []mark{{capacity / highest, "held to " + strconv.FormatFloat(capacity, 'g', 6, 64), "good"}}
		}
		if c.plot(u, lines...) {
			charts = append(charts, c)
		}
	}
	for _, name := range []string{"first_output", "inter_output", "duration"} {
		statistic := func(which string) func(results.Round) (float64, bool) {
			return func(r results.Round) (float64, bool) {
				f, _ := r.Figure(name)
				return f.Value(which)
			}
		}
		kind, _ := results.KindOf(name)
		add(kind.Title, seconds, line("baseline p99", "baseline", earlier, statistic("p99")),
			line("p50", "main", run, statistic("p50")), line("p99", "second", run, statistic("p99")))
	}
	successes := func(r results.Round) (float64, bool) { return r.SuccessesPerSecond(), true }
	add("Successful requests", fixed("a second", 1),
		line("baseline", "baseline", earlier, successes), line("this run", "main", run, successes))
	return charts
}
