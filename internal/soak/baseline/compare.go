// Package baseline compares a soak with an earlier one. A measure has changed only if neither chance nor the spread
// between the baseline's rounds explains it.
package baseline

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/summary"
)

// fewestRequests is how many a soak needs before any difference from another could be more than chance.
const fewestRequests = 5

// Change is one measure in the baseline and in this run.
type Change struct {
	Name          string
	Before, After string
	Rounds        string // The range of the baseline's rounds, if they differ.
	Difference    string // From Before to After, in words or as a percentage.
	Gated         bool   // The regression gate looks at it.
	// Undecided, if set, says why the two cannot be told apart, as the rest of a sentence that begins with Name.
	Undecided string
	// Worsening is how far After lies beyond the noise, as a share of Before. It is negative for a change to the
	// better, 0 for one within the noise, and 1 for any worsening from 0.
	Worsening float64
}

// Incomparable says why a soak with this plan cannot be compared with the baseline, or returns "".
func Incomparable(plan results.Plan, baseline *results.Summary) string {
	was, is := baseline.Plan.Ramp.Over, plan.Ramp.Over
	switch {
	case was != is && (was == "" || is == ""):
		return "a ramp and a plain run cannot be compared"
	case was != is:
		return "a ramp over the rate and one over the concurrency cannot be compared"
	case baseline.Plan.Streaming != plan.Streaming:
		return "streaming and buffered soaks cannot be compared"
	case baseline.MeasuredRequests.Successful == 0 || len(baseline.Rounds) == 0:
		return "the baseline has no successful request"
	}
	return ""
}

// TooFew says that one of two plain soaks is too small for any change to show, or returns "".
func TooFew(run, baseline *results.Summary) string {
	fewer := min(run.MeasuredRequests.Total, baseline.MeasuredRequests.Total)
	if fewer >= fewestRequests || run.Ramp != nil {
		return ""
	}
	return fmt.Sprintf("a comparison needs %d requests on each side, and one has %d", fewestRequests, fewer)
}

// Compare returns a Change for each measure that the baseline has, or none if the two are Incomparable.
func Compare(run, baseline *results.Summary) []Change {
	switch {
	case Incomparable(run.Plan, baseline) != "":
		return nil
	case run.Ramp != nil && baseline.Ramp != nil:
		return []Change{capacity(run, baseline)}
	}
	p := pair{run, baseline}
	changes := slices.Concat(p.shares(), p.speeds(), p.latencies(), p.memory(results.Gateway), p.memory(results.Tap))
	if summary.LosesMore(failedShare(baseline), failedShare(run)) {
		for i := range changes {
			changes[i].Worsening = max(0, changes[i].Worsening)
		}
	}
	return changes
}

func failedShare(s *results.Summary) summary.Share {
	requests := s.MeasuredRequests
	return summary.Share{Part: requests.Total - requests.Successful, Whole: requests.Total}
}

// capacity is all that two ramps have in common, since each of their rounds has another load. Each ramp only brackets
// its capacity, so one is lower only if it missed a load that the other held.
func capacity(run, baseline *results.Summary) Change {
	was, is := baseline.Ramp, run.Ramp
	c := Change{
		Name: "Highest " + run.Plan.Ramp.Over + " that held", Before: was.String(), After: is.String(), Gated: true,
		Difference: "none shown",
	}
	missesWhatHeld := func(a, b *results.Ramp) bool { return a.MissedAt > 0 && a.MissedAt <= b.Capacity }
	switch {
	case missesWhatHeld(is, was), missesWhatHeld(was, is):
		c.Difference = difference(was.Capacity, is.Capacity)
		c.Worsening = relative(was.Capacity-is.Capacity, was.Capacity)
	case is.Capacity < was.Capacity:
		c.Difference = "not known"
		c.Undecided = fmt.Sprintf("is %s here, and no step was judged at the baseline's %v", is, was.Capacity)
	}
	return c
}

// pair is the two soaks that are compared.
type pair struct{ run, baseline *results.Summary }

// measure is a number that each round has.
type measure struct {
	name         string
	format       func(float64) string
	read         func(results.Round) (value float64, measured bool)
	floor        float64 // The least noise that is assumed, however alike the baseline's rounds were.
	moreIsBetter bool
}

func (m measure) inRounds(s *results.Summary) (values []float64) {
	for _, r := range s.Rounds {
		if value, measured := m.read(r); measured {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return values
}

func median(sorted []float64) float64 { return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2 }

// byTypicalRound compares the medians of the rounds, so that one disturbed round decides nothing. It returns no
// change if the baseline lacks the measure.
func (p pair) byTypicalRound(m measure) []Change {
	before, after := m.inRounds(p.baseline), m.inRounds(p.run)
	switch {
	case len(before) == 0:
		return nil
	case len(after) == 0:
		return []Change{m.missing(median(before))}
	}
	return []Change{m.change(median(before), median(after), before)}
}

func (m measure) missing(before float64) Change {
	return Change{
		Name: m.name, Before: m.format(before), After: summary.Absent, Difference: "not measured", Gated: true,
		Undecided: "is in the baseline, but was not measured here",
	}
}

// change takes as noise the range of the baseline's rounds, and as much again on either side. This run's own spread
// does not widen that, or a gateway could pass by being erratic.
func (m measure) change(before, after float64, rounds []float64) Change {
	c := Change{
		Name: m.name, Before: m.format(before), After: m.format(after), Difference: difference(before, after),
		Gated: true,
	}
	low, high := slices.Min(rounds), slices.Max(rounds)
	if low < high {
		c.Rounds = m.format(low) + " to " + m.format(high)
	}
	margin := max(high-low, m.floor)
	beyond := max(0, after-(high+margin)) + min(0, after-(low-margin))
	if m.moreIsBetter {
		beyond = -beyond
	}
	c.Worsening = relative(beyond, before)
	return c
}

// relative returns an amount as a share of a base. Any amount is the whole of a base of 0.
func relative(amount, base float64) float64 {
	if amount == 0 {
		return 0
	}
	return amount / cmp.Or(base, math.Abs(amount))
}

func difference(before, after float64) string {
	switch {
	case after == before:
		return "none"
	case before == 0:
		return "up from 0"
	}
	return fmt.Sprintf("%+.1f%%", 100*(after/before-1))
}
