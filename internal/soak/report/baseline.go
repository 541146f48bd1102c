package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ssetap/ssetap/internal/soak/baseline"
	"github.com/ssetap/ssetap/internal/soak/gate"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/internal/units"
)

// compareWith makes everything that the page says of a baseline be about this one, the verdict included.
func (p *page) compareWith(earlier *results.Results) error {
	limit, err := gate.Rejudge(&p.Run.Summary, &earlier.Summary)
	if err != nil {
		return err
	}
	p.Baseline = earlier
	p.Run.Notes = slices.DeleteFunc(p.Run.Notes, baseline.IsNote)
	p.Incomparable = baseline.Incomparable(p.Run.Plan, &earlier.Summary)
	if p.Incomparable == "" {
		p.Run.Notes = append(p.Run.Notes, baseline.Notes(p.Run, earlier)...)
		p.Changes = changeTable(&p.Run.Summary, &earlier.Summary, limit)
	}
	return nil
}

// changeTable calls worse exactly the measures that fail the regression gate at this limit.
func changeTable(run, earlier *results.Summary, limit float64) summary.Table {
	t := summary.Table{Head: []string{"Measure", "Baseline", "Its rounds", "This run", "Change", "Verdict"}}
	rule := "if chance does not explain it and it lies over %s beyond the noise, which is the range of the " +
		"baseline's rounds and as much again. A time or a speed is that of the typical round, unless it says otherwise."
	if run.Ramp != nil {
		rule = "if the ramp missed a load that the baseline held, and its capacity is over %s lower."
	}
	t.Remark = fmt.Sprintf("A measure is worse, and fails the regression gate, "+rule, units.Percent(limit))
	for _, c := range baseline.Compare(run, earlier) {
		tone, verdict := summary.Plain, ""
		switch {
		case !c.Gated:
			tone, verdict = summary.Muted, "not judged"
		case c.Undecided != "":
			tone, verdict = summary.Warning, "cannot pass"
		case c.Worsening > limit:
			tone, verdict = summary.Bad, "worse"
		case c.Worsening < -limit:
			tone, verdict = summary.Good, "better"
		}
		t.Add(tone, c.Name, c.Before, cmp.Or(c.Rounds, summary.Absent), c.After, c.Difference, verdict)
	}
	return t
}
