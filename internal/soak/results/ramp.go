package results

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/internal/units"
)

// What a ramp can raise.
const (
	OverRate        = "rate"
	OverConcurrency = "concurrency"
)

const maxSteps = 1000

// Steps are the loads of a ramp, one for each round.
type Steps struct {
	Over  string    `json:"over"`
	Loads []float64 `json:"loads"`
}

// Step is what came of one load.
type Step struct {
	Load  float64   `json:"load"`
	Held  bool      `json:"held"` // The step ran to its end, and passed every gate.
	Gates []Verdict `json:"gates"`
}

// Misses describes the gates that the step failed, or is empty.
func (s *Step) Misses() string { return strings.Join(failures(s.Gates), "; ") }

// WasCutShort reports that the step did not run to its end, and so was not judged.
func (s *Step) WasCutShort() bool { return !s.Held && s.Misses() == "" }

// Ramp is what a ramp found: the true capacity is at least Capacity, and below MissedAt.
type Ramp struct {
	Capacity float64 `json:"capacity"`            // The highest load that held, or 0.
	MissedAt float64 `json:"missed_at,omitempty"` // The lowest load above it that did not, or 0 if none was found.
}

// String returns the capacity, and says so if no step found the limit.
func (r *Ramp) String() string {
	switch {
	case r.MissedAt > 0:
		return fmt.Sprint(r.Capacity)
	case r.Capacity > 0:
		return fmt.Sprint("at least ", r.Capacity)
	}
	return "not measured"
}

// ParseSteps reads rate=LIST or concurrency=LIST, where the list is like 1,2,4 or is FROM:TO:STEP.
func ParseSteps(text string) (Steps, error) {
	over, list, _ := strings.Cut(text, "=")
	if over != OverRate && over != OverConcurrency {
		return Steps{}, errors.New("write it as rate=5,10,20 or, as FROM:TO:STEP, concurrency=10:100:10")
	}
	var loads []float64
	for part := range strings.SplitSeq(list, ",") {
		more, err := parseLoads(strings.TrimSpace(part))
		if err != nil {
			return Steps{}, err
		}
		loads = append(loads, more...)
	}
	if len(loads) < 2 || len(loads) > maxSteps {
		return Steps{}, fmt.Errorf("a ramp has from 2 to %d steps", maxSteps)
	}
	for i, load := range loads {
		if i > 0 && load <= loads[i-1] {
			return Steps{}, fmt.Errorf("the loads must rise, but %v follows %v", load, loads[i-1])
		}
		if over == OverConcurrency && load != math.Trunc(load) {
			return Steps{}, fmt.Errorf("a concurrency is a whole number, not %v", load)
		}
	}
	return Steps{over, loads}, nil
}

// parseLoads reads one number or FROM:TO:STEP. It stops once there are too many.
func parseLoads(text string) (loads []float64, err error) {
	var numbers []float64
	for part := range strings.SplitSeq(text, ":") {
		n, err := strconv.ParseFloat(part, 64)
		if err != nil || !(n > 0) || math.IsInf(n, 0) {
			return nil, fmt.Errorf("%q is not a number above 0", part)
		}
		numbers = append(numbers, n)
	}
	if len(numbers) == 1 {
		return numbers, nil
	}
	if len(numbers) != 3 || numbers[0] > numbers[1] {
		return nil, fmt.Errorf("%q is not FROM:TO:STEP, as in 10:100:10", text)
	}
	from, to, step := numbers[0], numbers[1], numbers[2]
	for load := from; load <= to && len(loads) <= maxSteps; load = trim(from + float64(len(loads))*step) {
		loads = append(loads, load)
	}
	return loads, nil
}

// Describe puts one load into words.
func (s Steps) Describe(load float64) string {
	if s.Over == OverRate {
		return fmt.Sprint(load, " requests a second")
	}
	return fmt.Sprint("concurrency ", load)
}

// NewRamp finds the highest load that held.
func NewRamp(rounds []Round) *Ramp {
	ramp := &Ramp{}
	for _, r := range rounds {
		switch {
		case r.Step == nil:
		case r.Step.Held:
			ramp.Capacity, ramp.MissedAt = r.Step.Load, 0
		case r.Step.Misses() != "" && ramp.MissedAt == 0:
			ramp.MissedAt = r.Step.Load
		}
	}
	return ramp
}

// Steps returns the rounds that are steps of a ramp.
func (s *Summary) Steps() []Round {
	return slices.DeleteFunc(slices.Clone(s.Rounds), func(r Round) bool { return r.Step == nil })
}

// objective says what each step of a ramp had to hold.
func (s *Summary) objective() string {
	steps := s.Steps()
	if len(steps) == 0 || len(steps[0].Step.Gates) == 0 {
		return ""
	}
	var bounds []string
	for _, g := range steps[0].Step.Gates {
		bounds = append(bounds, g.Gate)
	}
	return "A step holds if " + strings.Join(bounds, " and ") + "."
}

// rampFinding says up to which load the objective held, and how sure that is.
func (s *Summary) rampFinding() string {
	found := s.Ramp
	var text string
	switch held := s.Plan.Ramp.Describe(found.Capacity); {
	case found.Capacity == 0 && found.MissedAt == 0:
		return "The ramp was cut short before any step had ended"
	case found.Capacity == 0:
		return "The objective held at no load"
	case found.MissedAt > 0:
		text = fmt.Sprint("The objective held up to ", held, ", and not at ", found.MissedAt)
	case s.Interrupted:
		text = "The objective holds up to at least " + held + ", where the ramp was cut short"
	default:
		text = "The objective holds up to at least " + held + ", the highest load that was tried"
	}
	var missedBelow []string
	for _, r := range s.Steps() {
		if r.Step.Misses() != "" && r.Step.Load < found.Capacity {
			missedBelow = append(missedBelow, fmt.Sprint(r.Step.Load))
		}
	}
	if missedBelow != nil {
		text += "; it was also missed at " + strings.Join(missedBelow, ", ")
	}
	return text
}

func (s *Summary) rampTable() summary.Table {
	t := summary.Table{Title: "Steps of the ramp", Head: []string{
		"Load", "Requests", "Success", "Successes/s", "Tokens/s", "TTFT p50", "TTFT p99", "ITL p99",
		"Met the SLO", "Held",
	}}
	var firstMiss string
	for _, r := range s.Steps() {
		met, held := summary.Absent, "yes"
		if share, judged := r.SLOMet(); judged {
			met = units.Percent(share)
		}
		missed := r.Step.Misses()
		if missed != "" {
			held = "NO"
		} else if r.Step.WasCutShort() {
			held = "Cut short"
		}
		if firstMiss == "" && missed != "" {
			firstMiss = fmt.Sprintf(" First missed at %s: %s.", s.Plan.Ramp.Describe(r.Step.Load), missed)
		}
		name := fmt.Sprint(s.Plan.Ramp.Over, " ", r.Step.Load)
		t.Add(badIf(missed != ""), slices.Concat([]string{name}, r.volumeCells(), []string{
			r.cell("first_output", "p50"), r.cell("first_output", "p99"), r.cell("inter_output", "p99"), met, held,
		})...)
	}
	t.Remark = s.objective() + firstMiss
	return t
}
