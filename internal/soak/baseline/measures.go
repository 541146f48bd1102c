package baseline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/internal/units"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	timeFloor  = 0.001 // Seconds.
	shareFloor = 0.001
)

// anySize leaves it to chance alone whether a difference is clear. The gate's limit says how large it may be.
var anySize = summary.Margin{}

// freeze is how far a tail must rise to count although the typical round does not show it. A busy machine disturbs a
// round by less.
var freeze = summary.Margin{Factor: 2, Least: 0.25}

// shares are those of the requests that went badly.
func (p pair) shares() []Change {
	changes := slices.Concat(
		p.share("Failed requests", func(r results.Round) summary.Share {
			return summary.Share{Part: r.Failed, Whole: r.TotalRequests}
		}),
		p.share("Malformed frames per stream", func(r results.Round) summary.Share {
			streams := r.Own().Streams()
			return summary.Share{Part: min(r.MalformedFrames(), streams), Whole: streams}
		}),
		p.share("Bursts", func(r results.Round) summary.Share {
			if r.Bursts == nil {
				return summary.Share{}
			}
			return summary.Share{Part: *r.Bursts, Whole: r.Own().Streams()}
		}),
	)
	if !slices.Equal(p.run.Plan.SLO, p.baseline.Plan.SLO) {
		return changes
	}
	return append(changes, p.share("Missed the SLO", func(r results.Round) summary.Share {
		judged := results.Sum(r.SLO)
		return summary.Share{Part: judged - r.SLO[record.VerdictMet], Whole: judged}
	})...)
}

// share pools the rounds, since bad events matter even if they all fell into one.
func (p pair) share(name string, read func(results.Round) summary.Share) []Change {
	m := measure{name: name, format: units.Percent, floor: shareFloor, read: func(r results.Round) (float64, bool) {
		return read(r).Value(), read(r).Whole > 0
	}}
	pool := func(s *results.Summary) (all summary.Share) {
		for _, r := range s.Rounds {
			all = all.Plus(read(r))
		}
		return all
	}
	before, after := pool(p.baseline), pool(p.run)
	switch {
	case before.Whole == 0:
		return nil
	case after.Whole == 0:
		return []Change{m.missing(before.Value())}
	}
	c := m.change(before.Value(), after.Value(), m.inRounds(p.baseline))
	if !summary.CompareShares(before, after, anySize).Clear {
		c.Worsening = 0
	}
	return []Change{c}
}

func (p pair) speeds() []Change {
	speed := func(name string, read func(results.Round) (float64, bool)) []Change {
		return p.byTypicalRound(measure{name: name, format: results.Tenths, read: read, moreIsBetter: true})
	}
	return slices.Concat(
		speed("Successful requests a second", func(r results.Round) (float64, bool) {
			return r.SuccessesPerSecond(), r.TotalRequests > 0
		}),
		speed("Output tokens a second", results.Round.TokenRate),
	)
}

// latencies has each figure's middle, and the part of its tail that worsened most.
func (p pair) latencies() (changes []Change) {
	for _, kind := range results.Kinds() {
		withoutTap := kind.TapOnly && p.run.Plan.MetricsURL == ""
		if withoutTap || kind.Name == "audio_duration" { // Neither more nor less audio is better.
			continue
		}
		middle := p.percentile(kind, 0.5)
		// The median gap falls to zero when frames come in clumps, and rises when that is cured.
		if kind.Sampler != "" {
			middle = p.byTypicalRound(statistic(kind, "mean"))
		}
		if len(middle) == 0 {
			continue
		}
		tails := slices.Concat(
			p.percentile(kind, 0.99), p.percentile(kind, 0.9), p.frozen(kind, 0.99), p.frozen(kind, 0.999))
		worst := slices.MaxFunc(tails, func(a, b Change) int { return cmp.Compare(a.Worsening, b.Worsening) })
		changes = append(changes, middle[0], worst)
	}
	return changes
}

func statistic(kind results.Kind, name string) measure {
	return measure{
		name: kind.Title + " " + name, format: kind.Format, floor: timeFloor,
		read: func(r results.Round) (float64, bool) { return r.Figure(kind.Name).Value(name) },
	}
}

// pooled returns a figure over all rounds of the baseline, and of the run.
func (p pair) pooled(kind results.Kind) (before, after summary.Sample) {
	return p.baseline.Overall.Figure(kind.Name).Sample(), p.run.Overall.Figure(kind.Name).Sample()
}

// percentile compares the typical rounds, and believes a change only if all rounds together prove it.
func (p pair) percentile(kind results.Kind, quantile float64) []Change {
	changes := p.byTypicalRound(statistic(kind, summary.Percentile(quantile)))
	before, after := p.pooled(kind)
	if len(changes) > 0 && !summary.CompareQuantile(before, after, quantile, anySize).Clear {
		changes[0].Worsening = 0
	}
	return changes
}

// frozen finds requests that took far longer than any like them in the baseline, in whichever rounds they fell.
func (p pair) frozen(kind results.Kind, quantile float64) []Change {
	before, after := p.pooled(kind)
	d := summary.CompareQuantile(before, after, quantile, freeze)
	if !d.Rose() {
		return nil
	}
	m := statistic(kind, summary.Percentile(quantile)+" of all rounds")
	return []Change{m.change(d.Before, d.After, []float64{d.Before})}
}

// memory is shown but not gated: it differs more between two processes than between the rounds of one.
func (p pair) memory(of results.Process) []Change {
	used := func(name string, format func(float64) string, pick func(results.Resources) float64) []Change {
		return p.byTypicalRound(measure{name: name, format: format, read: func(r results.Round) (float64, bool) {
			return pick(of.Resources(r)), of.Resources(r).Samples > 0
		}})
	}
	changes := slices.Concat(
		used(fmt.Sprint("Steady RSS of ", of), units.Bytes, func(r results.Resources) float64 { return r.SteadyRSS }),
		used(fmt.Sprint("Goroutines of ", of, " under load"), results.Whole,
			func(r results.Resources) float64 { return r.GoroutinesSteady }),
	)
	for i := range changes {
		changes[i].Gated = false
	}
	return changes
}
