package run

import (
	"math"
	"slices"
	"time"

	"github.com/ssetap/ssetap/internal/histogram"
	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/soak/results"
)

// steadySpan is the end of a round over which memory and goroutines are averaged.
const steadySpan = time.Minute

func newSample(m gateway.Metrics, gained change) results.Sample {
	s := results.Sample{
		Time: time.Now().UTC(), RSS: m.Sum("process_resident_memory_bytes"), Goroutines: m.Sum("go_goroutines"),
		Sys: m.Sum("go_memstats_sys_bytes"), Released: m.Sum("go_memstats_heap_released_bytes"),
		HeapAlloc: m.Sum("go_memstats_heap_alloc_bytes"), HeapInuse: m.Sum("go_memstats_heap_inuse_bytes"),
		CPU: m.Sum("process_cpu_seconds_total"), Waiting: m.Sum("ssetap_requests_waiting"),
		Active: m.Sum("ssetap_streams_active"), Stalled: m.Sum("ssetap_streams_stalled"),
	}
	s.FirstFrameP50, s.FirstFrameP99 = medianAndTail(gained.times["first_frame"])
	s.InterFrameP50, s.InterFrameP99 = medianAndTail(gained.times["inter_frame"])
	return s
}

func medianAndTail(h *histogram.Histogram) (p50, p99 *float64) {
	if h.Count() == 0 {
		return nil, nil
	}
	f := results.NewFigure(h, results.FromBuckets, false)
	return &f.P50, &f.P99
}

// usage follows the tap's process through one round's load.
type usage struct {
	results.Resources
	recent []results.Sample // Those within steadySpan of the latest.
}

func (u *usage) add(s results.Sample) {
	if u.Samples++; u.Samples == 1 || s.HeapAlloc < u.GCLive {
		u.GCLive = s.HeapAlloc
	}
	u.PeakRSS = max(u.PeakRSS, s.RSS)
	u.recent = slices.DeleteFunc(append(u.recent, s), func(old results.Sample) bool { return s.Time.Sub(old.Time) > steadySpan })
	var rss, goroutines float64
	for _, s := range u.recent {
		rss, goroutines = rss+s.RSS, goroutines+s.Goroutines
	}
	n := float64(len(u.recent))
	u.SteadyRSS, u.GoroutinesSteady = math.Round(rss/n), math.Round(goroutines/n)
}

// growth compares the last round with the first. Goroutines are counted at rest where both rounds have
// such a count, since under load they follow the open streams.
func growth(rounds []results.Round) *results.Growth {
	if len(rounds) < 2 {
		return nil
	}
	first, last := rounds[0], rounds[len(rounds)-1]
	from, to := first.GoroutinesIdle, last.GoroutinesIdle
	if from == 0 || to == 0 {
		from, to = first.GoroutinesSteady, last.GoroutinesSteady
	}
	if min(first.SteadyRSS, last.SteadyRSS, from, to) == 0 {
		return nil
	}
	rss := last.SteadyRSS - first.SteadyRSS
	return &results.Growth{RSS: rss, RSSShare: rss / first.SteadyRSS, Goroutines: to - from, GoroutineShare: (to - from) / from}
}
