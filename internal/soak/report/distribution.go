package report

import (
	"slices"

	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/summary"
)

func axisOf(kind results.Kind) summary.Axis {
	if kind.Ratio {
		return summary.Axis{}
	}
	return summary.Axis{Scale: summary.Seconds}
}

// distributions plots each figure by its percentiles. The baseline may be nil.
func distributions(run, baseline *results.Results) (plots []summary.Plot) {
	tapName := "ssetap"
	if run.Overall.TapCoverage.Others > 0 {
		tapName = "ssetap, with others' requests"
	}
	for _, kind := range results.Kinds() {
		if run.Overall.Figure(kind.Name).Count == 0 {
			continue
		}
		plot := summary.Plot{Title: kind.Title, X: summary.Axis{Scale: summary.Tail}, Y: axisOf(kind)}
		add := func(name string, tone summary.Tone, f results.Figure) {
			plot.Lines = append(plot.Lines, summary.Curve(name, tone, f.Sample()))
		}
		if baseline != nil {
			add("baseline", summary.Muted, baseline.Overall.Figure(kind.Name))
		}
		if byTap := run.Overall.Figures[kind.Name]; byTap.Source != results.FromClient {
			add(tapName, summary.First, byTap)
		}
		if client := run.Overall.Client; client != nil {
			add("client", summary.Second, client.Figures[kind.Name])
		}
		plots = append(plots, plot)
	}
	return slices.DeleteFunc(plots, summary.Plot.IsEmpty)
}
