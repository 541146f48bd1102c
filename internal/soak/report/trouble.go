package report

import (
	"fmt"
	"maps"

	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/internal/units"
	"github.com/ssetap/ssetap/sse/record"
)

// wentWrong lists everything that the verdict or a count has against a soak, so that it is empty only for a clean one.
func wentWrong(s *results.Summary) summary.Table {
	t := summary.Table{Title: "What went wrong", Prose: true}
	m := s.Overall
	add := func(shown bool, name, what string) {
		if shown {
			t.Add(summary.Bad, name, what)
		}
	}
	addCounts := func(name string, counts map[string]int) {
		add(results.Sum(counts) > 0, name, fmt.Sprintf("%d: %s", results.Sum(counts), results.List(counts)))
	}
	addCount := func(name string, n int) { add(n > 0, name, summary.Number(n)) }

	for _, objection := range s.Objections() {
		add(true, "Failed", objection)
	}
	for _, r := range s.Steps() {
		add(r.Step.Misses() != "", "Missed at "+s.Plan.Ramp.Describe(r.Step.Load), r.Step.Misses())
	}
	for _, warning := range s.Warnings() {
		add(true, "Warning", warning)
	}
	addCounts("Failed requests", m.Failures)
	add(m.FinalSilence > 0, "Longest silence before a failure", units.Seconds(m.FinalSilence))
	missed := maps.Clone(m.SLO)
	delete(missed, record.VerdictMet)
	addCounts("Missed the SLO", missed)
	addCounts("Malformed frames", m.Own().Malformed)
	addCounts("Defects", m.Own().Defects)
	if m.Bursts != nil {
		addCount("Answers that came all at once", *m.Bursts)
	}
	addCount("Stalls, by ssetap", m.Stalls)
	addCount("Failed attempts that were retried", m.FailedAttempts)
	addCount("Requests that ssetap missed", m.TapCoverage.Missed)
	addCount("Restarts", s.TapRestarts+s.GatewayRestarts)
	addCount("Scrape errors", s.ScrapeErrors)
	if len(t.Rows) == 0 {
		t.Remark = "Nothing."
	}
	return t
}
