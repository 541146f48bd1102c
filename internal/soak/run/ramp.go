package run

import (
	"fmt"
	"slices"

	"github.com/ssetap/ssetap/internal/soak/results"
)

// missesInARow ends a ramp. One missed step may be bad luck, and more than two only overload the gateway for longer.
const missesInARow = 2

func (o Options) isRamp() bool { return len(o.Ramp.Loads) > 0 }

// at returns the options with the load of a round. The warm-up of a ramp has the load of its first step.
func (o Options) at(number int) Options {
	if !o.isRamp() {
		return o
	}
	load := o.Ramp.Loads[max(number, 1)-1]
	if o.Ramp.Over == results.OverRate {
		o.Rate = load
	} else {
		o.Concurrency = int(load)
	}
	return o
}

// judgeStep holds the round that has just ended against the objective. A part of a round proves no load, since
// the slowest requests were still open. The caller holds r.mu.
func (r *recorder) judgeStep(cutShort bool) *results.Step {
	step := &results.Step{Load: r.Ramp.Loads[r.number-1], Held: !cutShort}
	for _, g := range r.Gates {
		if g.JudgesSteps() && !cutShort {
			verdict := g.Judge(&results.Summary{Overall: r.round.Measures}, nil)
			step.Gates = append(step.Gates, verdict)
			step.Held = step.Held && verdict.Passed
		}
	}
	outcome := "held"
	if cutShort {
		outcome = "was not judged, since the step was cut short"
	} else if !step.Held {
		outcome = "did not hold"
	}
	_, _ = fmt.Fprintf(r.Log, "At %s the objective %s\n", r.Ramp.Describe(step.Load), outcome)
	return step
}

// pastCapacity reports whether a ramp has missed its objective often enough to stop.
func (r *recorder) pastCapacity() bool {
	rounds := r.summary.Rounds
	if !r.isRamp() || len(rounds) < missesInARow {
		return false
	}
	return !slices.ContainsFunc(rounds[len(rounds)-missesInARow:], func(r results.Round) bool { return r.Step.Held })
}
