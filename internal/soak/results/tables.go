package results

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ssetap/ssetap/internal/summary"
)

// badIf returns the tone of a row.
func badIf(bad bool) summary.Tone {
	if bad {
		return summary.Bad
	}
	return summary.Plain
}

// Whole prints a count.
func Whole(n float64) string { return fmt.Sprintf("%.0f", n) }

// Tenths prints a number of things a second.
func Tenths(n float64) string { return fmt.Sprintf("%.1f", n) }

func optional(n *int) string {
	if n == nil {
		return summary.Absent
	}
	return strconv.Itoa(*n)
}

// ByCount returns the keys from the most frequent to the least.
func ByCount(counts map[string]int) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a, b))
	})
}

// List prints a table of counts on one line.
func List(counts map[string]int) string {
	var parts []string
	for _, key := range ByCount(counts) {
		parts = append(parts, fmt.Sprint(key, " ", counts[key]))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

// Print writes the summary for a terminal, where what comes last is seen first.
func (s *Summary) Print(out io.Writer) {
	for _, t := range append(s.Details(), s.Findings()...) {
		_, _ = io.WriteString(out, t.Text())
	}
	_, _ = fmt.Fprintln(out)
	for _, note := range s.Notes {
		_, _ = fmt.Fprintln(out, "Note:", summary.Printable(note))
	}
	_, _ = fmt.Fprintln(out, summary.Printable(s.Verdict()))
}

// Findings are the tables that answer what the soak was run for.
func (s *Summary) Findings() []summary.Table {
	return withRows(s.modelTable(), s.replayTable(), s.Replay.scheduleTable(), s.rampTable(), s.gateTable())
}

// Details are the other tables.
func (s *Summary) Details() []summary.Table {
	tables := withRows(s.roundTable(), s.figureTable(), s.countTable(), s.memoryTable(Gateway), s.memoryTable(Tap))
	if r := s.Reconciliation; r != nil {
		tables = append(tables, withRows(r.totalTable(s.Overall), r.differenceTable(), r.errorTable())...)
	}
	return tables
}

func withRows(tables ...summary.Table) []summary.Table {
	return slices.DeleteFunc(tables, func(t summary.Table) bool { return len(t.Rows) == 0 })
}

func (m Measures) cell(figure, statistic string) string {
	return KindOf(figure).Cell(m.Figure(figure), statistic)
}

// volumeCells returns the requests, the success rate, and the successes and output tokens a second.
func (m Measures) volumeCells() []string {
	success, tokens := summary.Absent, summary.Absent
	if m.TotalRequests > 0 {
		success = m.Share(float64(m.Successful) / float64(m.TotalRequests))
	}
	if m.TokensPerSecond != nil {
		tokens = Tenths(*m.TokensPerSecond)
	}
	return []string{strconv.Itoa(m.TotalRequests), success, Tenths(m.SuccessesPerSecond()), tokens}
}

func (s *Summary) roundTable() summary.Table {
	t := summary.Table{Title: "Rounds", Head: []string{
		"Round", "Requests", "Success", "Successes/s", "Tokens/s", "First frame p99", "Gap p99", "Malformed",
		"Scrape errors",
	}}
	for _, r := range s.Rounds {
		if r.Step == nil {
			t.Add(summary.Plain, slices.Concat([]string{r.Name}, r.volumeCells(), []string{
				r.cell("first_frame", "p99"), r.cell("inter_frame", "p99"),
				strconv.Itoa(r.MalformedFrames()), strconv.Itoa(r.ScrapeErrors),
			})...)
		}
	}
	return t
}

func (s *Summary) figureTable() summary.Table {
	m := s.Overall
	t := summary.Table{Title: "Latency over all rounds"}
	t.Head = slices.Concat([]string{"Figure", "Samples"}, Statistics(), []string{"Source"})
	besideTap := m.Client != nil && m.Frames > 0
	if besideTap {
		t.Head = append(t.Head, "ssetap p50", "ssetap p99")
	}
	for _, kind := range Kinds() {
		f := m.Figure(kind.Name)
		if f.Count == 0 {
			continue
		}
		cells := append(kind.cells(f), f.Source)
		byTap := m.Figures[kind.Name]
		if besideTap {
			cells = append(cells, kind.Cell(byTap, "p50"), kind.Cell(byTap, "p99"))
		}
		t.Add(summary.Plain, cells...)
		if byTap.Source == FromBuckets {
			t.Remark = "ssetap's percentiles from a histogram are interpolated within a bucket about 9% wide."
		}
	}
	if others := m.TapCoverage.Others; others > 0 {
		t.Remark += fmt.Sprintf(" Its figures take in %d answers that this run did not send.", others)
	}
	return t
}

// cells returns the title, the count, and the Statistics.
func (k Kind) cells(f Figure) []string {
	cells := []string{k.Title, strconv.Itoa(f.Count)}
	for _, statistic := range Statistics() {
		cells = append(cells, k.Cell(f, statistic))
	}
	return cells
}

func (s *Summary) countTable() summary.Table {
	t := summary.Table{Title: "Counts over all rounds", Prose: true}
	m, requests := s.Overall, s.MeasuredRequests
	add := func(shown bool, name, value string) {
		if shown {
			t.Add(summary.Plain, name, value)
		}
	}
	add(requests.Total == 0, "Successful", "no request was measured")
	add(requests.Total > 0, "Successful",
		fmt.Sprintf("%d of %d, or %s", requests.Successful, requests.Total, m.Share(requests.SuccessRate)))
	if s.Version == 0 {
		return t
	}
	hasTap := s.Plan.MetricsURL != ""
	met, judged := m.SLOMet()
	add(true, "Failures by cause", List(m.Failures))
	add(m.HungUp > 0, "Left by their clients", strconv.Itoa(m.HungUp))
	add(judged, "Met the SLO", m.Share(met)+": "+List(m.SLO))
	add(true, "Malformed frames", List(m.Own().Malformed))
	add(m.Own().Defects != nil, "Defects", List(m.Own().Defects))
	add(m.Bursts != nil, "Bursts", optional(m.Bursts))
	add(len(m.States) > 0, "States (ssetap)", List(m.States))
	add(hasTap, "Outcomes (ssetap)", List(m.Outcomes))
	add(hasTap, "Stalls (ssetap)", strconv.Itoa(m.Stalls))
	add(m.FailedAttempts > 0, "Failed attempts that were retried (ssetap)", strconv.Itoa(m.FailedAttempts))
	add(m.TapPauses > 0, "Pauses of ssetap itself", strconv.Itoa(m.TapPauses))
	if r := s.Reconciliation; r != nil {
		add(len(r.Injected) > 0, "Faults injected", List(r.Injected))
	}
	return t
}

func (s *Summary) gateTable() summary.Table {
	t := summary.Table{Title: "Gates", Head: []string{"Gate", "Measured", "Result"}, Prose: true}
	for _, g := range s.Gates {
		result := "FAILED"
		if g.Passed {
			result = "passed"
		}
		if g.Remark != "" {
			result += ": " + g.Remark
		}
		t.Add(badIf(!g.Passed), g.Gate, g.Measured, result)
	}
	return t
}
