package baseline

import (
	"fmt"
	"slices"

	"github.com/ssetap/ssetap/internal/slo"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/units"
)

// The least noise that is assumed, however alike the baseline's rounds were.
const (
	timeFloor  = 0.001 // Seconds.
	shareFloor = 0.001
)

// tailSamples is how many samples each round needs above a percentile for that to be more than luck.
const tailSamples = 10

// measure is one number that can be compared.
type measure struct {
	name         string
	format       func(float64) string
	values       func(*results.Summary) []float64 // One for each round that has it.
	floor        float64
	moreIsBetter bool
	counted      bool // It counts bad events, which matter even if they all fell into one round.
	ungated      bool
}

// typical is the median of the rounds, so that one disturbed round decides nothing, or for bad events their mean.
func (m measure) typical(values []float64) float64 {
	if !m.counted {
		sorted := slices.Sorted(slices.Values(values))
		return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
	}
	var sum float64
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}

func eachRound(read func(results.Round) (float64, bool)) func(*results.Summary) []float64 {
	return func(s *results.Summary) (values []float64) {
		for _, r := range s.Rounds {
			if value, measured := read(r); measured {
				values = append(values, value)
			}
		}
		return values
	}
}

func measures(run, baseline *results.Summary) []measure {
	if run.Ramp != nil || baseline.Ramp != nil {
		return []measure{capacity(baseline.Plan.Ramp.Over)}
	}
	return slices.Concat(shares(run, baseline), speeds(), latencies(run, baseline),
		memory(results.Gateway), memory(results.Tap))
}

// capacity is all that two ramps have in common, since each of their rounds has another load.
func capacity(over string) measure {
	return measure{
		name:   "Highest " + over + " that held",
		format: func(n float64) string { return fmt.Sprint(n) }, moreIsBetter: true,
		values: func(s *results.Summary) []float64 {
			if s.Ramp == nil || s.Plan.Ramp.Over != over {
				return nil
			}
			return []float64{s.Ramp.Capacity}
		},
	}
}

// shares are those of the requests that went badly. One such request a round is within the noise.
func shares(run, baseline *results.Summary) []measure {
	floor := max(shareFloor, float64(len(baseline.Rounds))/float64(max(baseline.MeasuredRequests.Total, 1)))
	share := func(name string, count func(results.Round) (int, bool)) measure {
		values := eachRound(func(r results.Round) (float64, bool) {
			n, measured := count(r)
			return float64(n) / float64(r.TotalRequests), measured && r.TotalRequests > 0
		})
		return measure{name: name, format: units.Percent, values: values, floor: floor, counted: true}
	}
	all := []measure{
		share("Failed requests", func(r results.Round) (int, bool) { return r.Failed, true }),
		share("Malformed frames per request", func(r results.Round) (int, bool) {
			return r.MalformedFrames(), r.Own().Frames > 0
		}),
		share("Bursts", func(r results.Round) (int, bool) {
			if r.Bursts == nil {
				return 0, false
			}
			return *r.Bursts, true
		}),
	}
	if slices.Equal(run.Plan.SLO, baseline.Plan.SLO) {
		all = append(all, share("Missed the SLO", func(r results.Round) (int, bool) {
			return results.Sum(r.SLO) - r.SLO[string(slo.Met)], len(r.SLO) > 0
		}))
	}
	return all
}

func speeds() []measure {
	speed := func(name string, read func(results.Round) (float64, bool)) measure {
		return measure{name: name, format: results.Tenths, values: eachRound(read), moreIsBetter: true}
	}
	return []measure{
		speed("Successful requests a second", func(r results.Round) (float64, bool) {
			return r.SuccessesPerSecond(), r.TotalRequests > 0
		}),
		speed("Output tokens a second", func(r results.Round) (float64, bool) {
			if r.TokensPerSecond == nil {
				return 0, false
			}
			return *r.TokensPerSecond, true
		}),
	}
}

// latencies has each figure's middle, and the highest percentile for which the baseline has enough samples.
func latencies(run, baseline *results.Summary) (all []measure) {
	for _, kind := range results.Kinds() {
		counts := eachRound(func(r results.Round) (float64, bool) {
			f, measured := r.Figure(kind.Name)
			return float64(f.Count), measured
		})(baseline)
		withoutTap := kind.TapOnly && run.Plan.MetricsURL == ""
		if len(counts) == 0 || withoutTap || kind.Name == "audio_duration" { // Neither more nor less audio is better.
			continue
		}
		middle := "p50"
		// The median gap falls to zero when frames come in clumps, and rises when that is cured.
		if kind.Sampler != "" {
			middle = "mean"
		}
		all = append(all, latency(kind, middle))
		switch fewest := slices.Min(counts); {
		case fewest >= 100*tailSamples:
			all = append(all, latency(kind, "p99"))
		case fewest >= 10*tailSamples:
			all = append(all, latency(kind, "p90"))
		}
	}
	return all
}

func latency(kind results.Kind, statistic string) measure {
	return measure{
		name: kind.Title + " " + statistic, format: kind.Format, floor: timeFloor,
		values: eachRound(func(r results.Round) (float64, bool) {
			f, _ := r.Figure(kind.Name)
			return f.Value(statistic)
		}),
	}
}

// memory is shown but not gated: it differs more between two processes than between the rounds of one.
func memory(of results.Process) []measure {
	return []measure{
		{
			name: fmt.Sprint("Steady RSS of ", of), format: units.Bytes, ungated: true,
			values: eachRound(func(r results.Round) (float64, bool) {
				return of.Resources(r).SteadyRSS, of.Resources(r).Samples > 0
			}),
		},
		{
			name: fmt.Sprint("Goroutines of ", of, " under load"), format: results.Whole, ungated: true,
			values: eachRound(func(r results.Round) (float64, bool) {
				return of.Resources(r).GoroutinesSteady, of.Resources(r).Samples > 0
			}),
		},
	}
}
