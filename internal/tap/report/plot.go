package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/ssetap/ssetap/internal/tap/triage"
	"github.com/ssetap/ssetap/internal/units"
)

// plot is a chart whose positions are in percent of its area, from the top left. The page stretches that area to any
// width, and sets the labels beside it as ordinary text.
type plot struct {
	Title          string
	Legend         []legendEntry
	XTicks, YTicks []tick
	Boxes          []box
	Lines          []line
	// Split is where the moment of the split lies, if it does within the plot.
	Split *float64
}

type legendEntry struct{ Class, Name string }

type tick struct {
	At    float64
	Label string
}

type box struct {
	Class, Hint         string
	X, Y, Width, Height float64
	Opacity             float64
}

type line struct{ Class, Path string }

// addLine joins the points, of which one whose y is NaN leaves a gap. A lone point shows as a dot.
func (p *plot) addLine(class, name string, points [][2]float64) {
	var path strings.Builder
	joined := false
	for _, point := range points {
		switch {
		case math.IsNaN(point[1]):
		case joined:
			fmt.Fprintf(&path, "L%.2f %.2f", point[0], point[1])
		default:
			fmt.Fprintf(&path, "M%.2f %.2fh0", point[0], point[1])
		}
		joined = !math.IsNaN(point[1])
	}
	if path.Len() > 0 {
		p.Legend = append(p.Legend, legendEntry{class, name})
		p.Lines = append(p.Lines, line{class, path.String()})
	}
}

// scaleY sets round ticks from 0 to at least largest, and returns the position of a value.
func (p *plot) scaleY(largest, leastStep float64, label func(float64) string) func(float64) float64 {
	const mostSteps = 5
	step := leastStep
	for i := 0; step*mostSteps < largest; i++ {
		step *= []float64{2, 2.5, 2}[i%3]
	}
	steps := max(1, math.Ceil(largest/step))
	for i := 0.0; i <= steps; i++ {
		p.YTicks = append(p.YTicks, tick{100 - 100*i/steps, label(i * step)})
	}
	return func(value float64) float64 { return 100 - 100*value/(steps*step) }
}

// overTime returns a plot whose x axis is the timeline.
func (r *Report) overTime(title string) plot {
	t := r.timeline
	start := t.first / t.width * t.width
	span := int64(t.length()) * t.width
	position := func(unix int64) float64 { return 100 * float64(unix-start) / float64(span) }
	layout := "15:04"
	switch {
	case span > 24*3600:
		layout = "Jan 2 15:04"
	case t.width < 60:
		layout = time.TimeOnly
	}
	const mostTicks = 4
	step := t.width
	for step*mostTicks < span {
		step = widerThan(step)
	}
	p := plot{Title: title}
	for at := (start + step - 1) / step * step; at <= start+span; at += step {
		p.XTicks = append(p.XTicks, tick{position(at), time.Unix(at, 0).Format(layout)})
	}
	if split := position(r.SplitAt.Unix()); split >= 0 && split <= 100 {
		p.Split = &split
	}
	return p
}

// slotBox returns a box as high as the plot, for the slot at this place.
func (t *timeline) slotBox(i int, class, hint string) box {
	width := 100 / float64(t.length())
	start := time.Unix((t.first/t.width+int64(i))*t.width, 0)
	return box{class, moment(start) + ": " + hint, float64(i) * width, 0, 0.9 * width, 100, 1}
}

// statePlot stacks the requests of each slot, with trouble at the bottom where it is easiest to compare.
func (r *Report) statePlot() plot {
	t := r.timeline
	p := r.overTime(fmt.Sprintf("Requests, for each %s", slotName(t.width)))
	var largest int
	var total stateCounts
	for i := range t.length() {
		_, all := t.at(i).states.sum()
		largest = max(largest, all)
		total.merge(&t.at(i).states)
	}
	y := p.scaleY(float64(largest), 1, func(count float64) string { return number(int(count)) })
	for i := range t.length() {
		below := 0
		for state, count := range t.at(i).states {
			if count == 0 {
				continue
			}
			name := triage.State(state).String()
			b := t.slotBox(i, name, number(count)+" "+name)
			b.Y = y(float64(below + count))
			b.Height = y(float64(below)) - b.Y
			p.Boxes = append(p.Boxes, b)
			below += count
		}
	}
	for state, count := range total {
		if name := triage.State(state).String(); count > 0 {
			p.Legend = append(p.Legend, legendEntry{name, strings.ReplaceAll(name, "_", " ")})
		}
	}
	return p
}

func slotName(seconds int64) string {
	switch {
	case seconds < 60:
		return fmt.Sprintf("%d s", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%d min", seconds/60)
	}
	return fmt.Sprintf("%d h", seconds/3600)
}

// curve is one percentile of one time.
type curve struct {
	class, name string
	measure     measure
	share       float64
}

func (r *Report) timePlot(title string, curves ...curve) plot {
	t := r.timeline
	p := r.overTime(title)
	var largest float64
	for _, c := range curves {
		for i := range t.length() {
			largest = max(largest, t.at(i).times[c.measure].quantile(c.share))
		}
	}
	y := p.scaleY(min(largest, longestPlotted), 0.001, units.Seconds)
	for _, c := range curves {
		var points [][2]float64
		for i := range t.length() {
			point := [2]float64{100 * (float64(i) + 0.5) / float64(t.length()), math.NaN()}
			if s := &t.at(i).times[c.measure]; s.count > 0 {
				point[1] = y(min(s.quantile(c.share), longestPlotted))
			}
			points = append(points, point)
		}
		p.addLine(c.class, c.name, points)
	}
	return p
}

// The range of times that plots show, in seconds.
const (
	shortestPlotted = 0.001
	longestPlotted  = 1e5
)

// distributionPlot shows what share of requests had their first output by each time, which is on a logarithmic axis.
func (r *Report) distributionPlot() plot {
	type distribution struct {
		class, name string
		figures     *Figures
	}
	all := []distribution{{"median", "all", r.Total.Figures}}
	if !r.SplitAt.IsZero() {
		all = []distribution{{"before", "before", r.Total.Before}, {"median", "after", r.Total.After}}
	}
	if len(r.Groups) > 1 {
		slowest := r.slowestGroup()
		all = append(all, distribution{"tail", r.name(slowest) + r.period(), slowest.latest()})
	}
	power := func(seconds float64) float64 { return math.Log10(min(max(seconds, shortestPlotted), longestPlotted)) }
	low, high := power(longestPlotted), power(shortestPlotted)
	for _, d := range all {
		if s := &d.figures.tally.times[firstOutput]; s.count > 0 {
			low = min(low, math.Floor(power(s.quantile(0))))
			high = max(high, math.Floor(power(s.largest))+1)
		}
	}
	p := plot{Title: "Share of streams with their first output by a time"}
	y := p.scaleY(100, 20, func(percent float64) string { return strconv.Itoa(int(percent)) + "%" })
	x := func(power float64) float64 { return 100 * (power - low) / (high - low) }
	for at := low; at <= high; at++ {
		p.XTicks = append(p.XTicks, tick{x(at), units.Seconds(math.Pow(10, at))})
	}
	for _, d := range all {
		var points [][2]float64
		s := &d.figures.tally.times[firstOutput]
		for percent := 0.0; percent <= 100 && s.count > 0; percent += 0.5 {
			points = append(points, [2]float64{x(power(s.quantile(percent / 100))), y(percent)})
		}
		p.addLine(d.class, d.name, points)
	}
	return p
}

// strip shades each slot by the share of one group's requests that were in trouble.
func (r *Report) strip(g *Group) plot {
	t := r.timeline
	p := r.overTime(r.name(g))
	for i := range t.length() {
		count := t.at(i).groups[g.group]
		trouble, all := int(count.trouble), int(count.all)
		b := t.slotBox(i, "ok", fmt.Sprintf("%s of %s in trouble", number(trouble), number(all)))
		b.Opacity = 0.35
		if trouble > 0 {
			// The root keeps a share of a few percent visible.
			b.Class, b.Opacity = "failed", 0.1+0.9*math.Sqrt(share(trouble, all))
		}
		if all > 0 {
			p.Boxes = append(p.Boxes, b)
		}
	}
	return p
}
