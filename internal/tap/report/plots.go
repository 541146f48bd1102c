package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/sse/record"
)

var plotTitles = map[summary.Measure]string{
	summary.FirstOutput:   "Wait for first output (TTFT)",
	summary.TimePerToken:  "Time per output token (TPOT)",
	summary.LongestGap:    "Longest gap of a stream",
	summary.WholeDuration: "Answers that did not stream",
	summary.GatewayDelay:  "The gateway's delay",
}

// plots returns those that have something to show: the requests and their times over time, and then distributions.
func (r *Report) plots(s span) []summary.Plot {
	all := []summary.Plot{r.statePlot(s)}
	for _, m := range summary.ComparedTimes {
		all = append(all, r.timePlot(s, m))
	}
	for _, m := range summary.ComparedTimes {
		all = append(all, r.distributionPlot(m))
	}
	return slices.DeleteFunc(all, summary.Plot.IsEmpty)
}

// overTime returns a plot whose x axis is the span.
func (r *Report) overTime(s span, title string, y summary.Scale) summary.Plot {
	p := summary.Plot{Title: title, Y: summary.Axis{Scale: y}}
	p.X = summary.Axis{Scale: summary.Clock, From: s.at(0), To: s.at(len(s.steps))}
	if !r.SplitAt.IsZero() {
		p.Marks = []summary.Mark{{Label: "split", At: float64(r.SplitAt.Unix())}}
	}
	return p
}

func (s span) bar(step int, hint string) summary.Bar {
	start := time.Unix(int64(s.at(step)), 0)
	return summary.Bar{Hint: moment(start) + ": " + hint, From: s.at(step), To: s.at(step + 1)}
}

// stacked has trouble at the bottom, where it is easiest to compare.
var stacked = []record.State{
	record.Failed, record.Damaged, record.GaveUp, record.Slow, record.Unknown, record.Rejected, record.Left, record.OK,
}

func (r *Report) statePlot(s span) summary.Plot {
	p := r.overTime(s, "Requests, for each "+stepName(s.width), summary.Counts)
	if s.strays > 0 {
		p.Remark = fmt.Sprintf("Plots over time leave out %s that began far from the others.",
			summary.Counted(s.strays, "request"))
	}
	below := make([]float64, len(s.steps))
	for _, state := range stacked {
		name := strings.ReplaceAll(string(state), "_", " ")
		for i, step := range s.steps {
			count := step.States[state]
			if count == 0 {
				continue
			}
			bar := s.bar(i, summary.Number(count)+" "+name)
			bar.Name, bar.Tone = name, summary.Tone(state)
			bar.Low, bar.High = below[i], below[i]+float64(count)
			below[i] = bar.High
			p.Bars = append(p.Bars, bar)
		}
	}
	return p
}

func stepName(seconds int64) string {
	switch {
	case seconds < 60:
		return fmt.Sprintf("%d s", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%d min", seconds/60)
	}
	return fmt.Sprintf("%d h", seconds/3600)
}

func (r *Report) timePlot(s span, m summary.Measure) summary.Plot {
	p := r.overTime(s, plotTitles[m], summary.Seconds)
	median, tail := summary.Line{Name: "p50", Tone: summary.First}, summary.Line{Name: "p95", Tone: summary.Second}
	for i, step := range s.steps {
		times := step.Compared(m)
		point := func(quantile float64) summary.Point {
			middle := (s.at(i) + s.at(i+1)) / 2
			if times.Count() == 0 {
				return summary.Point{X: middle, Y: math.NaN()}
			}
			return summary.Point{X: middle, Y: times.Quantile(quantile)}
		}
		median.Points = append(median.Points, point(0.5))
		tail.Points = append(tail.Points, point(0.95))
	}
	p.Lines = []summary.Line{median, tail}
	return p
}

// distributionPlot has a line for each group that a finding names for this time. The wait for first output is always
// plotted, and has every group that is named at all.
func (r *Report) distributionPlot(m summary.Measure) summary.Plot {
	p := summary.Plot{Title: plotTitles[m] + r.period() + ", by percentile"}
	p.X, p.Y = summary.Axis{Scale: summary.Tail}, summary.Axis{Scale: summary.Seconds}
	var named []*Group
	for _, f := range r.findings {
		belongs := m == summary.FirstOutput || slices.Contains(f.times, m)
		if f.group != nil && belongs && !slices.Contains(named, f.group) && len(r.Groups) > 1 {
			named = append(named, f.group)
		}
	}
	if len(named) == 0 && m != summary.FirstOutput {
		return p
	}
	add := func(name string, tone summary.Tone, of *period) {
		p.Lines = append(p.Lines, summary.Curve(name, tone, of.Compared(m)))
	}
	if r.goesByAfter {
		add("all, before the split", summary.Muted, r.earlier)
	}
	add("all", summary.First, r.Total.current)
	tones := []summary.Tone{summary.Bad, summary.Second, summary.Third, summary.Good, summary.Tone(record.GaveUp)}
	for i, g := range named {
		add(r.name(g), tones[i%len(tones)], g.current)
	}
	return p
}

// strips returns one for each of the first groups that had trouble and for each that is named, and how many are left.
func (r *Report) strips(s span, top int) (strips []summary.Plot, omitted int) {
	groups := r.groupsWith(func(g *Group) bool { return g.Trouble+g.FailedAttempts > 0 || r.isNamed(g) })
	groups, omitted = summary.Cut(groups, top, r.isNamed)
	for _, g := range groups {
		strips = append(strips, r.strip(s, g))
	}
	return slices.DeleteFunc(strips, summary.Plot.IsEmpty), omitted
}

func (r *Report) strip(s span, g *Group) summary.Plot {
	// leastHeight keeps a small share in sight, and shows where the group had requests at all.
	const leastHeight = 0.04
	p := r.overTime(s, r.name(g), summary.Shares)
	p.Strip = true
	for i, step := range s.steps {
		count := step.groups[g.group]
		if count.rated == 0 {
			continue
		}
		share := summary.Share{Part: int(count.trouble), Whole: int(count.rated)}
		bar := s.bar(i, fmt.Sprintf("%s of %s in trouble", summary.Number(share.Part), summary.Number(share.Whole)))
		bar.Tone, bar.High = summary.Tone(record.OK), max(share.Value(), leastHeight)
		if share.Part > 0 {
			bar.Tone = summary.Bad
		}
		p.Bars = append(p.Bars, bar)
	}
	return p
}
