package report

import (
	"slices"

	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/summary"
)

// reader takes one value from a round.
type reader func(results.Round) (value float64, measured bool)

func statistic(figure, name string) reader {
	return func(r results.Round) (float64, bool) { return r.Figure(figure).Value(name) }
}

// overSteps has a point for each step of a ramp. It leaves out one that was cut short, whose slowest requests were
// still open. The ramp may be nil.
func overSteps(name string, tone summary.Tone, ramp *results.Results, read reader) summary.Line {
	line := summary.Line{Name: name, Tone: tone, Dotted: true}
	if ramp == nil {
		return line
	}
	for _, r := range ramp.Steps() {
		if y, measured := read(r); measured && !r.Step.WasCutShort() {
			line.Points = append(line.Points, summary.Point{X: r.Step.Load, Y: y})
		}
	}
	return line
}

// againstLoad plots a ramp's latency and throughput against its load, with the highest load that held marked.
// The baseline may be nil.
func againstLoad(run, baseline *results.Results) (plots []summary.Plot) {
	if run.Ramp == nil {
		return nil
	}
	add := func(title string, y summary.Axis, lines ...summary.Line) {
		plot := summary.Plot{Title: title, Y: y, Lines: lines}
		plot.X = summary.Axis{Scale: summary.Counts, Name: "concurrency"}
		if run.Plan.Ramp.Over == results.OverRate {
			plot.X = summary.Axis{Name: "requests a second"}
		}
		if run.Ramp.Capacity > 0 {
			label := "held to " + run.Ramp.String()
			plot.Marks = []summary.Mark{{Label: label, Tone: summary.Good, At: run.Ramp.Capacity}}
		}
		plots = append(plots, plot)
	}
	for _, name := range []string{"first_output", "inter_output", "duration"} {
		kind := results.KindOf(name)
		add(kind.Title, axisOf(kind),
			overSteps("baseline p99", summary.Muted, baseline, statistic(name, "p99")),
			overSteps("p50", summary.First, run, statistic(name, "p50")),
			overSteps("p99", summary.Second, run, statistic(name, "p99")))
	}
	successes := func(r results.Round) (float64, bool) { return r.SuccessesPerSecond(), true }
	add("Successful requests a second", summary.Axis{},
		overSteps("baseline", summary.Muted, baseline, successes), overSteps("this run", summary.First, run, successes))
	return slices.DeleteFunc(plots, summary.Plot.IsEmpty)
}
