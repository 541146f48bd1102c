package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// The plot area within a chart's 520 by 250 units.
const (
	left, right = 58.0, 500.0
	top, bottom = 22.0, 212.0
)

// point is a value to plot. One that starts a new stretch is not joined to the one before.
type point struct {
	x, y   float64
	starts bool
}

type series struct {
	Name, Class string
	points      []point
	dotted      bool // Every point is marked, and not only those that no line reaches.
	Path, Dots  string
}

type tick struct {
	At    float64
	Label string
}

type band struct {
	From, Width  float64
	Label, Class string
}

// mark is a vertical line.
type mark struct {
	At           float64
	Label, Class string
}

// LabelOnLeft reports whether the label has more room on that side.
func (m mark) LabelOnLeft() bool { return m.At > (left+right)/2 }

// chart is a line chart, in the units of its SVG.
type chart struct {
	Title, XLabel, YUnit string
	XTicks, YTicks       []tick
	Bands                []band
	WarmUp               bool // One of the bands is the warm-up.
	Marks                []mark
	Series               []series
}

// unit scales values for an axis, given the largest.
type unit func(largest float64) (name string, scale float64)

func seconds(largest float64) (string, float64) {
	if largest >= 2 {
		return "s", 1
	}
	return "ms", 1000
}

func fixed(name string, scale float64) unit {
	return func(float64) (string, float64) { return name, scale }
}

// plot takes everything along x as a share of the axis, and starts y at 0.
// It reports whether there is anything to draw.
func (c *chart) plot(u unit, all ...series) bool {
	var largest float64
	for _, s := range all {
		for _, p := range s.points {
			largest = max(largest, p.y)
		}
		if len(s.points) > 0 {
			c.Series = append(c.Series, s)
		}
	}
	var scale float64
	c.YUnit, scale = u(largest)
	step := roundStep(largest * scale / 5)
	steps := max(1, math.Ceil(min(largest*scale*1.02/step, 10)))
	for i := 0.0; i <= steps; i++ {
		c.YTicks = append(c.YTicks, tick{toY(i / steps), strconv.FormatFloat(i*step, 'g', 6, 64)})
	}
	for i, s := range c.Series {
		c.Series[i].Path, c.Series[i].Dots = s.trace(steps * step / scale)
	}
	for i, t := range c.XTicks {
		c.XTicks[i].At = toX(t.At)
	}
	for i, m := range c.Marks {
		c.Marks[i].At = toX(m.At)
	}
	for i, b := range c.Bands {
		c.Bands[i].From, c.Bands[i].Width = toX(b.From), toX(b.Width)-left
	}
	return len(c.Series) > 0
}

func toX(share float64) float64 { return math.Round(10*(left+share*(right-left))) / 10 }

func toY(share float64) float64 { return math.Round(10*(bottom-share*(bottom-top))) / 10 }

// evenTicks returns round values along an axis from 0 to this length.
func evenTicks(length float64) (ticks []tick) {
	step := roundStep(length / 8)
	for i := 0.0; i*step <= length; i++ {
		ticks = append(ticks, tick{i * step / length, strconv.FormatFloat(i*step, 'g', 6, 64)})
	}
	return ticks
}

// trace returns the SVG paths of a series' lines and of its dots, given the value at the top of the axis.
func (s series) trace(ceiling float64) (path, dots string) {
	var lines, marks strings.Builder
	starts := func(i int) bool { return i == 0 || i == len(s.points) || s.points[i].starts }
	for i, p := range s.points {
		at := fmt.Sprintf("%.1f %.1f", toX(p.x), toY(p.y/ceiling))
		if starts(i) {
			lines.WriteString("M" + at)
		} else {
			lines.WriteString("L" + at)
		}
		if s.dotted || starts(i) && starts(i+1) {
			marks.WriteString("M" + at + "h0") // With round caps, a line of no length shows as a dot.
		}
	}
	return lines.String(), marks.String()
}

// roundStep returns the least of 1, 2 or 5 times a power of ten that is at least this.
func roundStep(least float64) float64 {
	if !(least > 0) {
		return 1
	}
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}
