package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/summary"
)

const (
	maxPoints = 400 // In one line. Where samples share a point the highest is drawn, so that no spike is lost.
	maxMarks  = 100 // Of rounds, and of restarts.
)

type sample = results.Sample

// timeline lays a process's samples along the x axis.
type timeline struct {
	samples  []sample
	start    time.Time
	length   time.Duration
	interval time.Duration
}

// unit returns the name and the length of the unit of the x axis.
func (t timeline) unit() (string, time.Duration) {
	switch {
	case t.length > 3*time.Hour:
		return "hours", time.Hour
	case t.length > 10*time.Minute:
		return "minutes", time.Minute
	}
	return "seconds", time.Second
}

func (t timeline) x(at time.Time) float64 {
	_, unit := t.unit()
	return float64(at.Sub(t.start)) / float64(unit)
}

// line breaks wherever a scrape failed or had no such value, unless the hole is narrower than a point.
// A line across it would show values that nobody measured.
func (t timeline) line(name string, tone summary.Tone, value func(sample) *float64) summary.Line {
	line := summary.Line{Name: name, Tone: tone}
	pointWidth := max(t.length/maxPoints, 1)
	var previous time.Time // Of the latest sample with a value.
	skipped := false
	for _, s := range t.samples {
		y := value(s)
		if y == nil {
			skipped = true
			continue
		}
		apart := s.Time.Sub(previous)
		isHole := skipped && apart > t.interval*3/2 || apart >= 2*t.interval
		point, last := summary.Point{X: t.x(s.Time), Y: *y}, len(line.Points)-1
		switch {
		case last >= 0 && s.Time.Sub(t.start)/pointWidth == previous.Sub(t.start)/pointWidth:
			line.Points[last].Y = max(line.Points[last].Y, point.Y)
		case last >= 0 && isHole && apart > pointWidth:
			line.Points = append(line.Points, summary.Point{X: point.X, Y: math.NaN()}, point)
		default:
			line.Points = append(line.Points, point)
		}
		previous, skipped = s.Time, false
	}
	return line
}

// plot draws lines over the rounds, and marks the restarts.
func (t timeline) plot(run *results.Results, title string, y summary.Axis, lines ...summary.Line) summary.Plot {
	unit, _ := t.unit()
	p := summary.Plot{Title: title, X: summary.Axis{Name: unit, To: t.x(t.start.Add(t.length))}, Y: y, Lines: lines}
	addBand := func(r results.Round, label string, tone summary.Tone) {
		p.Bands = append(p.Bands, summary.Band{Label: label, Tone: tone, From: t.x(r.StartedAt), To: t.x(r.FinishedAt)})
	}
	if run.Warmup != nil {
		addBand(*run.Warmup, "warm-up", summary.Warning)
	}
	for _, r := range run.Rounds[:min(len(run.Rounds), maxMarks)] {
		label := strings.ReplaceAll(r.Name, "-", " ")
		if r.Step != nil {
			label = fmt.Sprint("at ", r.Step.Load)
		}
		addBand(r, label, summary.Muted)
	}
	for _, s := range t.samples {
		if s.Restarted && len(p.Marks) < maxMarks {
			p.Marks = append(p.Marks, summary.Mark{Label: "restart", Tone: summary.Bad, At: t.x(s.Time)})
		}
	}
	return p
}

// newTimelines puts the main series and the gateway's on one axis.
func newTimelines(run *results.Results) (main, gateway timeline) {
	byTime := func(a, b sample) int { return a.Time.Compare(b.Time) }
	all := slices.Concat(run.Samples, run.GatewaySamples)
	t := timeline{start: run.StartedAt, interval: cmp.Or(run.Plan.SampleInterval, time.Minute)}
	if first := slices.MinFunc(all, byTime).Time; first.Before(t.start) {
		t.start = first
	}
	t.length = max(slices.MaxFunc(all, byTime).Time.Sub(t.start), time.Millisecond)
	main, gateway = t, t
	main.samples = slices.SortedStableFunc(slices.Values(run.Samples), byTime)
	gateway.samples = slices.SortedStableFunc(slices.Values(run.GatewaySamples), byTime)
	return main, gateway
}

// recent prefers the client's latency, since ssetap's takes in everyone's requests.
func recent(s sample) results.Recent {
	if s.Client != nil {
		return s.Client.Recent
	}
	return s.Recent
}

func openRequests(s sample) *float64 {
	switch {
	case s.OpenRequests != nil:
		return new(s.Active + s.Waiting)
	case s.Client != nil:
		return &s.Client.Open
	}
	return nil
}

func ofMemory(pick func(*results.Memory) float64) func(sample) *float64 {
	return func(s sample) *float64 {
		if s.Memory == nil {
			return nil
		}
		return new(pick(s.Memory))
	}
}

func (t timeline) memory(run *results.Results, of results.Process) summary.Plot {
	const mebibyte = 1 << 20
	rss := ofMemory(func(m *results.Memory) float64 { return m.RSS / mebibyte })
	heap := ofMemory(func(m *results.Memory) float64 { return m.HeapInuse / mebibyte })
	return t.plot(run, fmt.Sprint("Memory of ", of), summary.Axis{Name: "MiB"},
		t.line("RSS", summary.First, rss), t.line("heap in use", summary.Second, heap))
}

func overTime(run *results.Results) []summary.Plot {
	if len(run.Samples)+len(run.GatewaySamples) == 0 {
		return nil
	}
	main, gateway := newTimelines(run)
	seconds, counts := summary.Axis{Scale: summary.Seconds}, summary.Axis{Scale: summary.Counts}
	goroutines := ofMemory(func(m *results.Memory) float64 { return m.Goroutines })
	plots := []summary.Plot{
		main.plot(run, "First frame", seconds,
			main.line("p50", summary.First, func(s sample) *float64 { return recent(s).FirstFrameP50 }),
			main.line("p99", summary.Second, func(s sample) *float64 { return recent(s).FirstFrameP99 })),
		main.plot(run, "Gap between frames", seconds,
			main.line("longest", summary.Third, func(s sample) *float64 { return recent(s).InterFrameMax }),
			main.line("p50", summary.First, func(s sample) *float64 { return recent(s).InterFrameP50 }),
			main.line("p99", summary.Second, func(s sample) *float64 { return recent(s).InterFrameP99 })),
		gateway.memory(run, results.Gateway),
		gateway.plot(run, "Goroutines of the gateway", counts, gateway.line("goroutines", summary.First, goroutines)),
		main.memory(run, results.Tap),
		main.plot(run, "Open requests", counts,
			main.line("ssetap's goroutines", summary.First, goroutines),
			main.line("open requests", summary.Second, openRequests)),
	}
	return slices.DeleteFunc(plots, summary.Plot.IsEmpty)
}
