package summary

import (
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"
)

// Plot is a chart of lines or bars. Everything in it is in the units of its axes. A page stretches it to any width,
// and its labels keep their size.
type Plot struct {
	Title, Remark string
	X, Y          Axis
	Lines         []Line
	Bars          []Bar
	Bands         []Band
	Marks         []Mark
	// Strip makes it low and drops its legend, for a stack of plots that share an x axis.
	Strip bool
}

// Point is a value to plot. One whose Y is NaN leaves a gap in its line.
type Point struct{ X, Y float64 }

// Line joins points. A point that no line reaches shows as a dot.
type Line struct {
	Name   string
	Tone   Tone
	Points []Point
	// Dotted marks every point.
	Dotted bool
}

// Bar is a box. Those with the same Name share an entry in the legend.
type Bar struct {
	Name, Hint          string
	Tone                Tone
	From, To, Low, High float64
}

// Band shades a stretch of the x axis. Its label is written if there is room for it.
type Band struct {
	Label    string
	Tone     Tone
	From, To float64
}

// Mark is a vertical line. One outside the plot is not drawn.
type Mark struct {
	Label string
	Tone  Tone
	At    float64
}

// Curve returns a sample's quantiles, for a plot whose x axis is a Tail. It ends at the largest value, since further
// on it would claim a tail that nobody measured.
func Curve(name string, tone Tone, s Sample) Line {
	line := Line{Name: name, Tone: tone}
	const pointsPerNine = 24
	for i := 0.0; i <= 3*pointsPerNine; i++ {
		above := math.Pow(10, -i/pointsPerNine)
		if above*float64(s.Count()) >= 0.5 {
			line.Points = append(line.Points, Point{1 - above, s.Quantile(1 - above)})
		}
	}
	return line
}

// IsEmpty reports that there is nothing to draw.
func (p Plot) IsEmpty() bool {
	return len(p.Bars) == 0 && !slices.ContainsFunc(p.Lines, Line.hasPoints)
}

func (l Line) hasPoints() bool {
	return slices.ContainsFunc(l.Points, func(p Point) bool { return !math.IsNaN(p.Y) })
}

// drawing is a Plot whose positions are in percent of its area, from the top left.
type drawing struct {
	Title, Remark, XName          string
	Strip                         bool
	Legend, XTicks, YTicks, Marks []tick
	Bands, Boxes                  []box
	Paths                         []path

	x, y ruler
}

type box struct {
	Tone                Tone
	Hint                string
	X, Y, Width, Height float64
}

type path struct {
	Tone       Tone
	Line, Dots string
}

// HTML draws the plot as a figure of a page that has the Style.
func (p Plot) HTML() (template.HTML, error) {
	d := drawing{Title: p.Title, Remark: p.Remark, XName: p.X.Name, Strip: p.Strip}
	d.fit(p)
	for _, band := range p.Bands {
		d.addBand(band)
	}
	for _, bar := range p.Bars {
		d.addBar(bar)
	}
	for _, line := range p.Lines {
		d.addLine(line)
	}
	for _, mark := range p.Marks {
		if share := d.x.share(mark.At); share >= 0 && share <= 1 {
			d.Marks = append(d.Marks, tick{At: 100 * share, Label: mark.Label, Tone: mark.Tone})
		}
	}
	return render("plot", d)
}

func (d *drawing) fit(p Plot) {
	var xs, ys []float64
	for _, line := range p.Lines {
		for _, point := range line.Points {
			xs, ys = append(xs, point.X), append(ys, point.Y)
		}
	}
	for _, bar := range p.Bars {
		xs, ys = append(xs, bar.From, bar.To), append(ys, bar.High)
	}
	d.x, d.y = p.X.fit(xs), p.Y.fit(ys)
	if d.y.isLog {
		d.Title += " (log scale)"
	}
	var letters int
	for _, value := range d.x.values {
		letters += len(d.x.label(value))
	}
	const lettersOnAPhone = 26
	for i, value := range d.x.values {
		minor := letters > lettersOnAPhone && i%2 == 1
		d.XTicks = append(d.XTicks, tick{At: d.x.place(value), Label: d.x.label(value), Minor: minor})
	}
	for _, value := range d.y.values {
		label := strings.TrimSpace(d.y.label(value) + " " + p.Y.Name)
		d.YTicks = append(d.YTicks, tick{At: 100 - d.y.place(value), Label: label})
	}
}

func (d *drawing) addToLegend(name string, tone Tone) {
	entry := tick{Label: name, Tone: tone}
	if name != "" && !d.Strip && !slices.Contains(d.Legend, entry) {
		d.Legend = append(d.Legend, entry)
	}
}

func (d *drawing) addBand(band Band) {
	const percentPerLetter = 2.7
	b := box{Tone: band.Tone, X: d.x.place(band.From)}
	b.Width = max(0, d.x.place(band.To)-b.X)
	if b.Width >= percentPerLetter*float64(len(band.Label)) {
		b.Hint = band.Label
	}
	d.Bands = append(d.Bands, b)
}

func (d *drawing) addBar(bar Bar) {
	b := box{Tone: bar.Tone, Hint: bar.Hint, X: d.x.place(bar.From), Y: 100 - d.y.place(bar.High)}
	b.Width = 0.9 * (d.x.place(bar.To) - b.X)
	b.Height = d.y.place(bar.High) - d.y.place(bar.Low)
	d.Boxes = append(d.Boxes, b)
	d.addToLegend(bar.Name, bar.Tone)
}

func (d *drawing) addLine(line Line) {
	if !line.hasPoints() {
		return
	}
	isGap := func(i int) bool { return i < 0 || i == len(line.Points) || math.IsNaN(line.Points[i].Y) }
	var joined, dots strings.Builder
	for i, point := range line.Points {
		if isGap(i) {
			continue
		}
		at := fmt.Sprintf("%.2f %.2f", d.x.place(point.X), 100-d.y.place(point.Y))
		command := "L"
		if isGap(i - 1) {
			command = "M"
		}
		joined.WriteString(command + at)
		if line.Dotted || isGap(i-1) && isGap(i+1) {
			dots.WriteString("M" + at + "h0") // With round caps, a line of no length shows as a dot.
		}
	}
	d.Paths = append(d.Paths, path{line.Tone, joined.String(), dots.String()})
	d.addToLegend(line.Name, line.Tone)
}
