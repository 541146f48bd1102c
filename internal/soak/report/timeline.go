package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ssetap/ssetap/internal/soak/results"
)

const (
	maxPoints = 400 // In one line. Where samples share a point the highest is drawn, so that no spike is lost.
	maxMarks  = 100 // Of rounds, and of restarts.
	// labelledShare is the least part of the axis on which a round's name fits.
	labelledShare = 0.15
)

type sample = results.Sample

// timeline lays a process's samples along the x axis.
type timeline struct {
	samples  []sample
	start    time.Time
	length   time.Duration
	interval time.Duration
}

func (t timeline) share(at time.Time) float64 { return float64(at.Sub(t.start)) / float64(t.length) }

// line breaks wherever a scrape failed or had no such value, unless the hole is narrower than a point.
// A line across it would show values that nobody measured.
func (t timeline) line(name, class string, value func(sample) *float64) series {
	s := series{Name: name, Class: class}
	var previous time.Time // Of the latest sample with a value.
	skipped := false
	for _, sample := range t.samples {
		y := value(sample)
		if y == nil {
			skipped = true
			continue
		}
		apart := sample.Time.Sub(previous)
		hole := skipped && apart > t.interval*3/2 || apart >= 2*t.interval
		p := point{x: t.share(sample.Time), y: *y, starts: hole && apart > t.length/maxPoints}
		previous, skipped = sample.Time, false
		if last := len(s.points) - 1; last >= 0 && int(p.x*maxPoints) == int(s.points[last].x*maxPoints) {
			s.points[last].y = max(s.points[last].y, p.y)
		} else {
			s.points = append(s.points, p)
		}
	}
	return s
}

func (t timeline) frame(title string, run *results.Results) chart {
	c := chart{Title: title, XLabel: "seconds"}
	length := t.length.Seconds()
	if t.length > 3*time.Hour {
		c.XLabel, length = "hours", t.length.Hours()
	} else if t.length > 10*time.Minute {
		c.XLabel, length = "minutes", t.length.Minutes()
	}
	c.XTicks = evenTicks(length)
	if run.Warmup != nil {
		c.WarmUp = true
		c.Bands = append(c.Bands, t.band(*run.Warmup, "warm-up", "warm-up"))
	}
	for _, r := range run.Rounds[:min(len(run.Rounds), maxMarks)] {
		name := strings.ReplaceAll(r.Name, "-", " ")
		if r.Step != nil {
			name = fmt.Sprint("at ", r.Step.Load)
		}
		c.Bands = append(c.Bands, t.band(r, name, "band"))
	}
	for _, s := range t.samples {
		if s.Restarted && len(c.Marks) < maxMarks {
			c.Marks = append(c.Marks, mark{t.share(s.Time), "restart", "bad"})
		}
	}
	return c
}

func (t timeline) band(r results.Round, name, class string) band {
	from := min(max(0, t.share(r.StartedAt)), 1)
	b := band{From: from, Width: max(0, min(1, t.share(r.FinishedAt))-from), Class: class}
	if b.Width > labelledShare {
		b.Label = name
	}
	return b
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

func overTime(run *results.Results) (charts []chart) {
	if len(run.Samples)+len(run.GatewaySamples) == 0 {
		return nil
	}
	main, gateway := newTimelines(run)
	add := func(t timeline, title string, u unit, lines ...series) {
		c := t.frame(title, run)
		if c.plot(u, lines...) {
			charts = append(charts, c)
		}
	}
	addMemory := func(t timeline, of results.Process) {
		add(t, fmt.Sprint("Memory of ", of), fixed("MiB", 1.0/(1<<20)),
			t.line("RSS", "main", ofMemory(func(m *results.Memory) float64 { return m.RSS })),
			t.line("heap in use", "second", ofMemory(func(m *results.Memory) float64 { return m.HeapInuse })))
	}
	goroutines := ofMemory(func(m *results.Memory) float64 { return m.Goroutines })

	add(main, "First frame", seconds,
		main.line("p50", "main", func(s sample) *float64 { return recent(s).FirstFrameP50 }),
		main.line("p99", "second", func(s sample) *float64 { return recent(s).FirstFrameP99 }))
	add(main, "Gap between frames", seconds,
		main.line("longest", "third", func(s sample) *float64 { return recent(s).InterFrameMax }),
		main.line("p50", "main", func(s sample) *float64 { return recent(s).InterFrameP50 }),
		main.line("p99", "second", func(s sample) *float64 { return recent(s).InterFrameP99 }))
	addMemory(gateway, results.Gateway)
	add(gateway, "Goroutines of the gateway", fixed("count", 1), gateway.line("goroutines", "main", goroutines))
	addMemory(main, results.Tap)
	add(main, "Open requests", fixed("count", 1),
		main.line("ssetap's goroutines", "main", goroutines), main.line("open requests", "second", openRequests))
	return charts
}
