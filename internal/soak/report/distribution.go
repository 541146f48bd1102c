package report

import (
	"math"

	"github.com/ssetap/ssetap/internal/soak/results"
)

// tail places a percentile on an axis on which each further nine takes the same room.
func tail(percentile float64) float64 { return -math.Log10(1-min(max(percentile, 0), 99.9)/100) / 3 }

func curve(name, class string, f results.Figure) series {
	s := series{Name: name, Class: class}
	for _, pair := range f.Percentiles {
		// Past its largest sample a curve would only claim a tail that nobody measured.
		if len(s.points) == 0 || (1-pair[0]/100)*float64(f.Count) >= 0.5 {
			s.points = append(s.points, point{x: tail(pair[0]), y: pair[1]})
		}
	}
	return s
}

func distributions(run, baseline *results.Results) (charts []chart) {
	tapName := "ssetap"
	if run.Overall.TapCoverage.Others > 0 {
		tapName = "ssetap, with others' requests"
	}
	for _, kind := range results.Kinds() {
		_, measured := run.Overall.Figure(kind.Name)
		if !measured {
			continue
		}
		var all []series
		if baseline != nil {
			earlier, _ := baseline.Overall.Figure(kind.Name)
			all = append(all, curve("baseline", "baseline", earlier))
		}
		if byTap := run.Overall.Figures[kind.Name]; byTap.Source != results.FromClient {
			all = append(all, curve(tapName, "main", byTap))
		}
		if client := run.Overall.Client; client != nil {
			all = append(all, curve("client", "second", client.Figures[kind.Name]))
		}
		c := chart{Title: kind.Title, XLabel: "percentile", XTicks: []tick{
			{0, "0"}, {tail(50), "50"}, {tail(90), "90"}, {tail(99), "99"}, {1, "99.9"},
		}}
		u := unit(seconds)
		if kind.Ratio {
			u = fixed("ratio", 1)
		}
		if c.plot(u, all...) {
			charts = append(charts, c)
		}
	}
	return charts
}
