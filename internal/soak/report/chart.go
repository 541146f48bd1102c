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
	Path        string
}

type tick struct {
	At    float64
	Label string
}

type band struct {
	From, Width float64
	Label       string
}

// chart is a line chart, in the units of its SVG.
type chart struct {
	Title, XLabel, YUnit string
	XTicks, YTicks       []tick
	Bands                []band
	Marks                []tick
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

// plot takes everything along x as a share of the axis, and starts y at 0. It reports whether there is anything to draw.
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
		var path strings.Builder
		for j, p := range s.points {
			format := "L%.1f %.1f"
			if j == 0 || p.starts {
				format = "M%.1f %.1fh0" // With round caps, a lone point shows as a dot.
			}
			fmt.Fprintf(&path, format, toX(p.x), toY(p.y*scale/(steps*step)))
		}
		c.Series[i].Path = path.String()
	}
	for _, ticks := range [][]tick{c.XTicks, c.Marks} {
		for i := range ticks {
			ticks[i].At = toX(ticks[i].At)
		}
	}
	for i, b := range c.Bands {
		c.Bands[i].From, c.Bands[i].Width = toX(b.From), toX(b.Width)-left
	}
	return len(c.Series) > 0
}

func toX(share float64) float64 { return math.Round(10*(left+share*(right-left))) / 10 }

func toY(share float64) float64 { return math.Round(10*(bottom-share*(bottom-top))) / 10 }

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
