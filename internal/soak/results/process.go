package results

import (
	"fmt"
	"path"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/internal/units"
)

// Process is one of the two programs whose memory a soak can follow. Its value is its name in a sentence.
type Process string

// The processes.
const (
	Tap     Process = "ssetap"
	Gateway Process = "the gateway"
)

// file returns where this process's file of that name is, within the folder.
func (p Process) file(name string) string {
	if p == Gateway {
		return path.Join(gatewayDir, name)
	}
	return name
}

// Resources returns what the process used in a round.
func (p Process) Resources(r Round) Resources {
	if p == Gateway {
		return r.Gateway
	}
	return r.Resources
}

// Growth returns how the process grew, or nil, and how often it started again on the way.
func (p Process) Growth(s *Summary) (growth *Growth, restarts int) {
	if p == Gateway {
		return s.GatewayGrowth, s.GatewayRestarts
	}
	return s.Growth, s.TapRestarts
}

// GrowthOver compares the last round with the first. It is nil unless both have samples.
func (p Process) GrowthOver(rounds []Round) *Growth {
	if len(rounds) < 2 {
		return nil
	}
	first, last := p.Resources(rounds[0]), p.Resources(rounds[len(rounds)-1])
	from, to, _ := comparableGoroutines(first, last)
	if min(first.SteadyRSS, last.SteadyRSS, from, to) == 0 {
		return nil
	}
	g := &Growth{RSS: last.SteadyRSS - first.SteadyRSS, Goroutines: to - from, Heap: last.GCLive - first.GCLive}
	g.RSSShare = g.RSS / first.SteadyRSS
	g.GoroutineShare = g.Goroutines / from
	g.HeapShare = g.Heap / max(first.GCLive, 1)
	return g
}

// comparableGoroutines prefers the counts at rest, since under load they follow the open streams.
func comparableGoroutines(first, last Resources) (from, to float64, when string) {
	if first.GoroutinesIdle > 0 && last.GoroutinesIdle > 0 {
		return first.GoroutinesIdle, last.GoroutinesIdle, "at rest"
	}
	return first.GoroutinesSteady, last.GoroutinesSteady, "under load"
}

func (s *Summary) memoryTable(of Process) summary.Table {
	t := summary.Table{Title: fmt.Sprint("Memory of ", of, " by round"), Head: []string{
		"Round", "Steady RSS", "Peak RSS", "Lowest heap", "Goroutines under load", "Goroutines at rest",
	}}
	for _, r := range s.Rounds {
		used := of.Resources(r)
		if used.Samples == 0 {
			continue
		}
		atRest := summary.Absent
		if used.GoroutinesIdle > 0 {
			atRest = Whole(used.GoroutinesIdle)
		}
		t.Add(summary.Plain, r.Name, units.Bytes(used.SteadyRSS), units.Bytes(used.PeakRSS), units.Bytes(used.GCLive),
			Whole(used.GoroutinesSteady), atRest)
	}
	if g := of.GrowthOver(s.Rounds); g != nil && s.Ramp == nil {
		_, _, when := comparableGoroutines(of.Resources(s.Rounds[0]), of.Resources(s.Rounds[len(s.Rounds)-1]))
		t.Remark = fmt.Sprintf("From the first round to the last: steady RSS %+.1f MiB (%+.1f%%), "+
			"lowest heap %+.1f MiB, goroutines %s %+.0f.",
			g.RSS/(1<<20), 100*g.RSSShare, g.Heap/(1<<20), when, g.Goroutines)
	}
	return t
}
