package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ssetap/ssetap/internal/soak/results"
)

const (
	maxPoints = 400 // In one line. Where samples share a point the highest is drawn, so that no spike is lost.
	maxMarks  = 100 // Of rounds, and of restarts.
)

// timeline lays a run's samples along the x axis.
type timeline struct {
	samples  []results.Sample
	start    time.Time
	length   time.Duration
	interval time.Duration
}

func (t timeline) share(at time.Time) float64 { return float64(at.Sub(t.start)) / float64(t.length) }

// line breaks at a quiet gap, and where scrapes failed for three intervals.
func (t timeline) line(name, class string, value func(results.Sample) *float64) series {
	s := series{Name: name, Class: class}
	var previous time.Time
	broken := false
	for _, sample := range t.samples {
		y := value(sample)
		broken = broken || sample.Time.Sub(previous) > max(3*t.interval, t.length/maxPoints) || y == nil && strings.HasPrefix(sample.Phase, "quiet")
		if previous = sample.Time; y == nil {
			continue
		}
		p := point{x: t.share(sample.Time), y: *y, starts: broken}
		if last := len(s.points) - 1; last >= 0 && int(p.x*maxPoints) == int(s.points[last].x*maxPoints) {
			s.points[last].y = max(s.points[last].y, p.y)
		} else {
			s.points, broken = append(s.points, p), false
		}
	}
	return s
}

func (t timeline) frame(title string, rounds []results.Round) chart {
	c := chart{Title: title, XLabel: "seconds"}
	length := t.length.Seconds()
	if t.length > 3*time.Hour {
		c.XLabel, length = "hours", t.length.Hours()
	} else if t.length > 10*time.Minute {
		c.XLabel, length = "minutes", t.length.Minutes()
	}
	for i, step := 0.0, roundStep(length/8); i*step <= length; i++ {
		c.XTicks = append(c.XTicks, tick{i * step / length, strconv.FormatFloat(i*step, 'g', 6, 64)})
	}
	for _, r := range rounds[:min(len(rounds), maxMarks)] {
		from := max(0, t.share(r.StartedAt))
		if b := (band{From: from, Width: min(1, t.share(r.FinishedAt)) - from}); b.Width > 0 {
			if b.Width > 0.1 {
				b.Label = strings.ReplaceAll(r.Name, "-", " ")
			}
			c.Bands = append(c.Bands, b)
		}
	}
	for _, s := range t.samples {
		if s.Restarted && len(c.Marks) < maxMarks {
			c.Marks = append(c.Marks, tick{t.share(s.Time), "restart"})
		}
	}
	return c
}

func overTime(run *results.Results) (charts []chart) {
	if len(run.Samples) == 0 {
		return nil
	}
	samples := slices.SortedStableFunc(slices.Values(run.Samples), func(a, b results.Sample) int { return a.Time.Compare(b.Time) })
	t := timeline{samples: samples, start: run.StartedAt, interval: cmp.Or(run.Plan.SampleInterval, time.Minute)}
	if samples[0].Time.Before(t.start) {
		t.start = samples[0].Time
	}
	t.length = max(samples[len(samples)-1].Time.Sub(t.start), time.Millisecond)
	add := func(title string, u unit, lines ...series) {
		if c := t.frame(title, run.Rounds); c.plot(u, lines...) {
			charts = append(charts, c)
		}
	}
	type sample = results.Sample
	add("First frame", seconds,
		t.line("p50", "main", func(s sample) *float64 { return s.FirstFrameP50 }),
		t.line("p99", "second", func(s sample) *float64 { return s.FirstFrameP99 }))
	add("Gap between frames", seconds,
		t.line("p50", "main", func(s sample) *float64 { return s.InterFrameP50 }),
		t.line("p99", "second", func(s sample) *float64 { return s.InterFrameP99 }))
	add("Memory of ssetap", fixed("MiB", 1.0/(1<<20)),
		t.line("RSS", "main", func(s sample) *float64 { return &s.RSS }),
		t.line("heap in use", "second", func(s sample) *float64 { return &s.HeapInuse }))
	add("Goroutines and open requests", fixed("count", 1),
		t.line("goroutines", "main", func(s sample) *float64 { return &s.Goroutines }),
		t.line("open requests", "second", func(s sample) *float64 { return new(s.Active + s.Waiting) }))
	return charts
}
