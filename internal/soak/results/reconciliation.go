package results

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/ssetap/ssetap/internal/summary"
)

// Reconciliation holds the parties' stories against each other, over the measured rounds.
type Reconciliation struct {
	Binding     bool              `json:"binding"` // False for someone else's gateway, where only totals are compared.
	Exact       bool              `json:"exact"`
	Requests    int               `json:"requests"`
	Mismatched  int               `json:"mismatched"`
	TimedOut    int               `json:"timed_out,omitempty"` // Of these, only that the tap has a record is checked.
	Injected    map[string]int    `json:"injected,omitempty"`
	Totals      []Total           `json:"totals"`
	Differences []Difference      `json:"differences,omitempty"` // The first few.
	TapError    map[string]Figure `json:"tap_error,omitempty"`   // Unsigned, against the client, one sample a request.
}

// Total is one count as each party has it.
type Total struct {
	Name    string `json:"name"`
	Mock    *int   `json:"mock,omitempty"`
	Client  *int   `json:"client,omitempty"`
	Records *int   `json:"tap_records,omitempty"`
	Metrics int    `json:"tap_metrics"`
	Differs bool   `json:"differs"`
}

// Difference is one request on which the parties disagree.
type Difference struct {
	RequestID string `json:"request_id"`
	Turn      int    `json:"turn,omitempty"`
	Fault     string `json:"fault,omitempty"`
	What      string `json:"what"`
}

func (r *Reconciliation) totalTable(m Measures) summary.Table {
	t := summary.Table{Title: "Reconciliation"}
	if r.Requests == 0 {
		return t
	}
	if !r.Binding {
		t.Head, t.Remark = []string{"Count", "Client", "ssetap metrics", "Difference"}, r.remarkOnTotals(m)
		for _, total := range r.Totals {
			difference := summary.Absent
			if total.Client != nil {
				difference = fmt.Sprintf("%+d", total.Metrics-*total.Client)
			}
			t.Add(badIf(total.Differs), total.Name, optional(total.Client), strconv.Itoa(total.Metrics), difference)
		}
		return t
	}
	t.Head = []string{"Count", "Mock", "Client", "ssetap records", "ssetap metrics", ""}
	t.Remark = r.remarkOnRequests(m.HungUp)
	for _, total := range r.Totals {
		var mark string
		if total.Differs {
			mark = "DIFFERS"
		}
		t.Add(badIf(total.Differs), total.Name, optional(total.Mock), optional(total.Client), optional(total.Records),
			strconv.Itoa(total.Metrics), mark)
	}
	return t
}

// remarkOnTotals explains the comparison with someone else's gateway.
func (r *Reconciliation) remarkOnTotals(m Measures) string {
	// A request for which no connection could be made never came near ssetap.
	sent, counted := r.Requests-m.Failures["connect"], Sum(m.Outcomes)
	switch {
	case counted < sent:
		return fmt.Sprintf("WARNING: ssetap counted %d requests, and the client sent %d. "+
			"Some may bypass it, or go to another replica.", counted, sent)
	case counted > sent:
		return "Other traffic shares this ssetap, so a difference does not fail the run."
	case r.Exact:
		return "ssetap's totals equal the client's."
	}
	return "ssetap counted every request, but saw some of them differently than the client. That does not fail the run."
}

func (r *Reconciliation) remarkOnRequests(hungUp int) string {
	switch {
	case r.Exact && hungUp > 0:
		return fmt.Sprintf("All %d requests reconcile. The totals differ where the client hung up or timed out, "+
			"as it did in %d, since each party then stops at another point.", r.Requests, hungUp+r.TimedOut)
	case r.Exact && r.TimedOut > 0:
		return fmt.Sprintf("%d requests reconcile exactly. The other %d timed out, and were not compared.",
			r.Requests-r.TimedOut, r.TimedOut)
	case r.Exact:
		return fmt.Sprintf("All %d requests reconcile exactly.", r.Requests)
	case r.Mismatched > 0:
		return fmt.Sprintf("%d of %d requests do not reconcile.", r.Mismatched, r.Requests)
	}
	return "Each request reconciles, but ssetap's metrics do not add up to the same."
}

func (r *Reconciliation) differenceTable() summary.Table {
	t := summary.Table{Title: "Requests that differ", Head: []string{"Request", "Fault", "Difference"}, Prose: true}
	for _, d := range r.Differences {
		request := d.RequestID
		if d.Turn > 0 {
			request += fmt.Sprint(", turn ", d.Turn)
		}
		t.Add(summary.Bad, request, cmp.Or(d.Fault, summary.Absent), d.What)
	}
	if len(r.Differences) < r.Mismatched {
		t.Omitted, t.Remark = r.Mismatched-len(r.Differences), "All are in "+requestsFile+"."
	}
	return t
}

func (r *Reconciliation) errorTable() summary.Table {
	t := summary.Table{
		Title: "ssetap's error against the client, per request",
		Head:  slices.Concat([]string{"Figure", "Requests"}, Statistics()),
	}
	for _, kind := range ErrorKinds() {
		if f, measured := r.TapError[kind.Name]; measured {
			t.Add(summary.Plain, kind.cells(f)...)
		}
	}
	return t
}
