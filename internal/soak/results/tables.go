package results

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ssetap/ssetap/internal/units"
)

// Table is part of a summary, laid out for the terminal and the report alike.
type Table struct {
	Title  string
	Remark string
	Head   []string
	Rows   []Row
	Prose  bool // Its cells are words, not numbers.
}

// Row is one line of a Table.
type Row struct {
	Cells []string
	Bad   bool
}

// Add appends a row.
func (t *Table) Add(bad bool, cells ...string) { t.Rows = append(t.Rows, Row{cells, bad}) }

// Absent stands in a cell for what was not measured.
const Absent = "-"

// ByCount returns the keys from the most frequent to the least.
func ByCount(counts map[string]int) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
}

// List prints a table of counts on one line.
func List(counts map[string]int) string {
	var parts []string
	for _, key := range ByCount(counts) {
		parts = append(parts, fmt.Sprint(key, " ", counts[key]))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

// Describe says what load was planned.
func (s *Summary) Describe() string {
	p := s.Plan
	rounds := fmt.Sprint(p.Rounds, " rounds")
	if p.Rounds == 1 {
		rounds = "1 round"
	}
	if p.Requests > 0 {
		rounds += fmt.Sprintf(" of %d requests", p.Requests)
	} else if p.RoundDuration > 0 {
		rounds += fmt.Sprint(" of ", p.RoundDuration)
	}
	switch {
	case s.Command == "watch":
		rounds += " of another tool's load"
	case p.Rate > 0:
		rounds += fmt.Sprintf(" at %v requests a second", p.Rate)
	default:
		rounds += fmt.Sprint(" at concurrency ", p.Concurrency)
	}
	if p.Streaming {
		return rounds + ", " + Streaming
	}
	return rounds + ", " + Buffered
}

// Verdict says in one line whether the soak passed, and if not, why.
func (s *Summary) Verdict() string {
	var reasons []string
	for _, gate := range s.Gates {
		if !gate.Passed {
			reasons = append(reasons, fmt.Sprintf("%s (%s)", gate.Gate, gate.Measured))
		}
	}
	if r := s.Reconciliation; r != nil && r.Binding && !r.Exact {
		reasons = append(reasons, "the counts did not reconcile")
	}
	verdict := "Passed"
	if len(reasons) > 0 {
		verdict = "Failed: " + strings.Join(reasons, "; ")
	} else if len(s.Gates) == 0 {
		verdict = "Finished, with no gate set"
	}
	if s.Interrupted {
		verdict = "Interrupted. " + strings.Replace(verdict, "Finished, with no gate set", "No gate was set", 1)
	}
	return verdict
}

// Tables returns those parts of the summary that have anything in them.
func (s *Summary) Tables() []Table {
	tables := []Table{s.roundTable(), s.figureTable(), s.countTable()}
	if r := s.Reconciliation; r != nil {
		tables = append(tables, r.totalTable(), r.differenceTable(), r.errorTable())
	}
	gates := Table{Title: "Gates", Head: []string{"Gate", "Measured", "Result"}}
	for _, g := range s.Gates {
		gates.Add(!g.Passed, g.Gate, g.Measured, map[bool]string{true: "passed", false: "FAILED"}[g.Passed])
	}
	return slices.DeleteFunc(append(tables, gates), func(t Table) bool { return len(t.Rows) == 0 })
}

func (s *Summary) roundTable() Table {
	t := Table{Title: "Rounds", Head: []string{
		"Round", "Requests", "Success", "Per second", "First frame p99", "Gap p99", "Malformed", "Steady RSS", "Goroutines", "Scrape errors",
	}}
	for _, r := range s.Rounds {
		success, rss, goroutines := Absent, Absent, Absent
		if r.TotalRequests > 0 {
			success = units.Percent(float64(r.Successful) / float64(r.TotalRequests))
		}
		if r.Samples > 0 {
			rss, goroutines = units.Bytes(r.SteadyRSS), fmt.Sprintf("%.0f", r.GoroutinesSteady)
		}
		p99 := func(name string) string {
			if f, measured := r.Figures[name]; measured {
				return units.Seconds(f.P99)
			}
			return Absent
		}
		t.Add(false, r.Name, strconv.Itoa(r.TotalRequests), success, fmt.Sprintf("%.1f", r.Throughput), p99("first_frame"),
			p99("inter_frame"), strconv.Itoa(Sum(r.Malformed)), rss, goroutines, strconv.Itoa(r.ScrapeErrors))
	}
	if g := s.Growth; g != nil {
		t.Remark = fmt.Sprintf("From the first round to the last: RSS %+.1f MiB (%+.1f%%), goroutines %+.0f.", g.RSS/(1<<20), 100*g.RSSShare, g.Goroutines)
	}
	return t
}

func (s *Summary) figureTable() Table {
	t := Table{Title: "Latency over all rounds", Head: []string{"Figure", "Samples", "Mean", "p50", "p90", "p99", "Source"}}
	client := s.Overall.Client
	if client != nil {
		t.Head = append(t.Head, "Client p50", "Client p99")
	}
	for _, kind := range Kinds() {
		f, measured := s.Overall.Figures[kind.Name]
		if !measured {
			continue
		}
		cells := append(kind.Cells(f), f.Source)
		if client != nil {
			if seen, measured := client.Figures[kind.Name]; measured {
				cells = append(cells, kind.Format(seen.P50), kind.Format(seen.P99))
			} else {
				cells = append(cells, Absent, Absent)
			}
		}
		if t.Add(false, cells...); f.Source == FromBuckets {
			t.Remark = "Percentiles from a histogram are interpolated within a bucket about 9% wide. Means are exact."
		}
	}
	return t
}

// Cells returns the title, the count, and the values that Statistics names.
func (k Kind) Cells(f Figure) []string {
	cells := []string{k.Title, strconv.Itoa(f.Count)}
	for _, value := range f.Values() {
		cells = append(cells, k.Format(value))
	}
	return cells
}

func (s *Summary) countTable() Table {
	t, m := Table{Title: "Counts over all rounds", Prose: true}, s.Overall
	if total := s.MeasuredRequests.Total; total > 0 {
		t.Add(false, "Successful", fmt.Sprintf("%d of %d (%s)", s.MeasuredRequests.Successful, total, units.Percent(s.MeasuredRequests.SuccessRate)))
	} else {
		t.Add(false, "Successful", "no request was measured")
	}
	if s.Version == 0 {
		return t
	}
	t.Add(false, "Failures by cause", List(m.Failures))
	t.Add(false, "Outcomes (ssetap)", List(m.Outcomes))
	t.Add(false, "Malformed frames (ssetap)", List(m.Malformed))
	t.Add(false, "Stalls (ssetap)", strconv.Itoa(m.Stalls))
	if r := s.Reconciliation; r != nil && len(r.Injected) > 0 {
		t.Add(false, "Faults injected", List(r.Injected))
	}
	if m.TapPauses > 0 {
		t.Add(false, "Pauses of ssetap itself", strconv.Itoa(m.TapPauses))
	}
	return t
}

func (r *Reconciliation) totalTable() Table {
	t := Table{Title: "Reconciliation", Head: []string{"Count", "Mock", "Client", "ssetap records", "ssetap metrics", ""}}
	switch {
	case r.Requests == 0:
		return t
	case !r.Binding:
		t.Head = []string{"Count", "Client", "ssetap metrics", "Difference"}
		t.Remark = "Other traffic may share this ssetap, so a difference does not fail the run."
		if slices.ContainsFunc(r.Totals, func(total Total) bool { return total.Metrics < total.Client }) {
			t.Remark = "WARNING: ssetap counted less than the client. Some requests may bypass it, or go to another replica."
		}
	case r.Exact && r.TimedOut > 0:
		t.Remark = fmt.Sprintf("%d requests reconcile exactly. The other %d timed out, and were not compared.", r.Requests-r.TimedOut, r.TimedOut)
	case r.Exact:
		t.Remark = fmt.Sprintf("All %d requests reconcile exactly.", r.Requests)
	case r.Mismatched > 0:
		t.Remark = fmt.Sprintf("%d of %d requests do not reconcile.", r.Mismatched, r.Requests)
	default:
		t.Remark = "Each request reconciles, but ssetap's metrics do not add up to the same."
	}
	optional := func(n *int) string {
		if n == nil {
			return Absent
		}
		return strconv.Itoa(*n)
	}
	for _, total := range r.Totals {
		client, metrics := strconv.Itoa(total.Client), strconv.Itoa(total.Metrics)
		if r.Binding {
			t.Add(total.Differs, total.Name, optional(total.Mock), client, optional(total.Records), metrics, map[bool]string{true: "DIFFERS"}[total.Differs])
		} else {
			t.Add(total.Differs, total.Name, client, metrics, fmt.Sprintf("%+d", total.Metrics-total.Client))
		}
	}
	return t
}

func (r *Reconciliation) differenceTable() Table {
	t := Table{Title: "Requests that differ", Head: []string{"Request", "Fault", "Difference"}, Prose: true}
	for _, d := range r.Differences {
		t.Add(true, d.RequestID, cmp.Or(d.Fault, Absent), d.What)
	}
	if len(r.Differences) < r.Mismatched {
		t.Remark = fmt.Sprintf("These are the first %d. The rest are in %s.", len(r.Differences), requestsFile)
	}
	return t
}

func (r *Reconciliation) errorTable() Table {
	t := Table{Title: "ssetap's error against the client, per request", Head: []string{"Figure", "Requests", "Mean", "p50", "p90", "p99"}}
	for _, kind := range ErrorKinds() {
		if f, measured := r.TapError[kind.Name]; measured {
			t.Add(false, kind.Cells(f)...)
		}
	}
	return t
}
