// Package gate reads the bounds that a soak must keep, and judges its results by them.
package gate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ssetap/ssetap/internal/soak/results"
)

// Gate is a bound on one measure. A measure that is absent, or that misses too many requests, fails its gate.
type Gate struct {
	name, text string
	isMin      bool
	limit      float64
	scale      scale
	measure    measure
}

// Parse reads the NAME=VALUE of each --max and --min.
func Parse(maxima, minima []string) ([]Gate, error) {
	var gates []Gate
	for i, spec := range slices.Concat(maxima, minima) {
		g, err := parse(spec, i >= len(maxima))
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", g.flag(), spec, err)
		}
		gates = append(gates, g)
	}
	return gates, nil
}

func parse(spec string, isMin bool) (g Gate, err error) {
	name, text, found := strings.Cut(spec, "=")
	g = Gate{name: name, text: text, isMin: isMin}
	if !found {
		return g, errors.New("a gate is NAME=VALUE, such as first_frame_p99=800ms")
	}
	g.measure, err = find(name)
	if err != nil {
		return g, err
	}
	g.scale, g.limit, err = g.measure.parse(text)
	return g, err
}

func (g Gate) flag() string {
	if g.isMin {
		return "--min"
	}
	return "--max"
}

// ForPlan adds the gates that a plan implies, and refuses any that it can never measure, before the soak's time
// is spent.
func ForPlan(gates []Gate, setup Setup) ([]Gate, error) {
	imply := func(spec string, isMin bool) {
		g, _ := parse(spec, isMin) // The callers' specs are valid.
		if !slices.ContainsFunc(gates, func(given Gate) bool { return given.name == g.name }) {
			gates = append(slices.Clip(gates), g)
		}
	}
	if setup.Baseline != nil {
		imply(regression+"="+defaultRegression, false)
	}
	if setup.isRamp() && len(setup.Plan.SLO) > 0 {
		imply("slo_met=99%", true)
	}
	if setup.isRamp() {
		imply(fmt.Sprint("capacity=", setup.Plan.Ramp.Loads[0]), true)
		if !slices.ContainsFunc(gates, Gate.JudgesSteps) {
			return nil, errors.New("--ramp needs an objective: --slo, or a gate such as --max first_output_p99=2s")
		}
		if len(setup.Plan.SLO) == 0 { // Or a step could hold by breaking off its streams in good time.
			imply("success_rate=99%", true)
		}
	}
	for _, g := range gates {
		for _, need := range g.measure.needs {
			if lack := need(setup); lack != "" {
				return nil, fmt.Errorf("the gate %s %s", g.name, lack)
			}
		}
	}
	return gates, nil
}

// JudgesSteps reports whether, in a ramp, the gate is part of the objective that each step has to hold.
func (g Gate) JudgesSteps() bool { return !g.measure.wholeSoak }

// Judge holds a summary against the gate. The baseline may be nil.
func (g Gate) Judge(s, baseline *results.Summary) results.Verdict {
	v := results.Verdict{Gate: g.name + " <= " + g.text, Measured: "not measured"}
	if g.isMin {
		v.Gate = g.name + " >= " + g.text
	}
	r := g.measure.read(subject{s, baseline})
	v.Remark = cmp.Or(r.doubt, r.remark)
	if !r.measured {
		return v
	}
	value := r.value
	if g.scale.relative {
		value = r.share
	}
	v.Value, v.Measured = &value, cmp.Or(r.text, g.scale.format(value))
	within := g.isMin && value >= g.limit || !g.isMin && value <= g.limit
	v.Passed = within && r.doubt == ""
	if v.Passed && !g.isMin && slices.Contains(moreIsBetter, g.name) {
		v.Remark = "so would a gateway that fails every request; --min sets a lower limit"
	}
	return v
}
