package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ssetap/ssetap/internal/slo"
	"github.com/ssetap/ssetap/internal/tap/triage"
	"github.com/ssetap/ssetap/internal/units"
)

// maxEndingsShown limits the rows of the table of trouble.
const maxEndingsShown = 12

// table is laid out as text and as HTML.
type table struct {
	Title    string
	Headings []string
	// Numeric reports for each column that it is aligned to the right.
	Numeric []bool
	Rows    [][]string
}

func (t *table) addColumns(numeric bool, headings ...string) {
	for _, heading := range headings {
		t.Headings = append(t.Headings, printable(heading))
		t.Numeric = append(t.Numeric, numeric)
	}
}

// figureColumn is a column of numbers. Its cell is empty where there is nothing to say.
type figureColumn struct {
	heading string
	cell    func(*Figures) string
}

func countColumn[N int | int64](heading string, count func(*Figures) N) figureColumn {
	return figureColumn{heading, func(f *Figures) string {
		if count(f) == 0 {
			return ""
		}
		return number(count(f))
	}}
}

func stateColumn(heading string, state triage.State) figureColumn {
	return countColumn(heading, func(f *Figures) int { return f.States[state.String()] })
}

func timeColumn(m measure, percentile string) figureColumn {
	return figureColumn{measureTitles[m] + " " + percentile, func(f *Figures) string {
		p := f.time(m)
		if p.Count == 0 {
			return ""
		}
		return units.Seconds(map[string]float64{"p50": p.P50, "p95": p.P95, "p99": p.P99}[percentile])
	}}
}

// tables returns the tables that have something to show, each with at most top groups.
func (r *Report) tables(top int) []table {
	if r.Total.Requests == 0 {
		return nil
	}
	shown := r.Groups[:min(top, len(r.Groups))]
	title := "Requests, worst group first"
	if len(shown) < len(r.Groups) {
		title = fmt.Sprintf("Requests, in the worst %s of %s", number(len(shown)), counted(len(r.Groups), "group"))
	}
	all := []table{
		r.groupTable(title, shown, r.requestColumns()...),
		r.groupTable("Times", shown,
			timeColumn(firstOutput, "p50"), timeColumn(firstOutput, "p95"), timeColumn(firstOutput, "p99"),
			timeColumn(longestGap, "p95"), timeColumn(timePerToken, "p50"), timeColumn(abandonedWait, "p50"),
			timeColumn(timedOutWait, "p50"), timeColumn(bufferedDuration, "p95")),
		r.changeTable(top),
		r.groupTable("Both sides of the gateway", shown,
			countColumn("joined", func(f *Figures) int { return f.Sides.Joined }),
			countColumn("faults made", func(f *Figures) int { return f.Sides.FromGateway }),
			countColumn("hidden", func(f *Figures) int { return f.Sides.Hidden }),
			countColumn("passed on", func(f *Figures) int { return f.Sides.FromBackend }),
			timeColumn(gatewayDelay, "p50"), timeColumn(gatewayDelay, "p95")),
		r.troubleTable(),
	}
	return slices.DeleteFunc(all, func(t table) bool { return len(t.Rows) == 0 })
}

func (r *Report) requestColumns() []figureColumn {
	return []figureColumn{
		{"requests", func(f *Figures) string { return number(f.Requests) }},
		{"trouble", func(f *Figures) string {
			if f.Requests == 0 {
				return ""
			}
			return percent(f.TroubleShare)
		}},
		stateColumn("failed", triage.Failed),
		stateColumn("damaged", triage.Damaged),
		stateColumn("slow", triage.Slow),
		stateColumn("gave up", triage.GaveUp),
		stateColumn("left", triage.Left),
		stateColumn("other", triage.Other),
		{"met", func(f *Figures) string {
			if !r.hasObjectives || f.Judged == 0 {
				return ""
			}
			return percent(share(f.Results[slo.Met], f.Judged))
		}},
		countColumn("tokens in", func(f *Figures) int64 { return f.InputTokens }),
		countColumn("tokens out", func(f *Figures) int64 { return f.OutputTokens }),
	}
}

// groupTable has a row for each group and for the total, or two with a split. It leaves out the columns that are
// empty throughout, and has no rows if all are.
func (r *Report) groupTable(title string, groups []*Group, columns ...figureColumn) table {
	if len(r.Groups) > 1 {
		groups = slices.Concat(groups, []*Group{r.Total})
	}
	columns = slices.DeleteFunc(columns, func(c figureColumn) bool {
		return !slices.ContainsFunc(groups, func(g *Group) bool { return c.cell(g.Figures) != "" })
	})
	t := table{Title: title}
	if len(columns) == 0 {
		return t
	}
	t.addColumns(false, r.By...)
	if !r.SplitAt.IsZero() {
		t.addColumns(false, "")
	}
	for _, c := range columns {
		t.addColumns(true, c.heading)
	}
	addRow := func(f *Figures, row ...string) {
		for _, c := range columns {
			row = append(row, cmp.Or(c.cell(f), none))
		}
		t.Rows = append(t.Rows, row)
	}
	for _, g := range groups {
		if r.SplitAt.IsZero() {
			addRow(g.Figures, r.keyCells(g)...)
			continue
		}
		addRow(g.Before, append(r.keyCells(g), "before")...)
		addRow(g.After, append(make([]string, len(r.By)), "after")...)
	}
	return t
}

func (r *Report) keyCells(g *Group) []string {
	if g != r.Total {
		return g.cells()
	}
	cells := make([]string, len(r.By))
	cells[0] = "(all)"
	return cells
}

func (r *Report) changeTable(top int) table {
	t := table{Title: "Clear changes at the split"}
	t.addColumns(false, r.By...)
	t.addColumns(false, "", "change")
	changed := slices.DeleteFunc(slices.Clone(r.Groups), func(g *Group) bool { return len(g.Changes) == 0 })
	for _, g := range changed[:min(top, len(changed))] {
		if text := g.changesTo(true); text != "" {
			t.Rows = append(t.Rows, append(g.cells(), "worse", text))
		}
		if text := g.changesTo(false); text != "" {
			t.Rows = append(t.Rows, append(g.cells(), "better", text))
		}
	}
	return t
}

// troubleTable has the commonest kinds of trouble, each with the group that had it most and a request to look up.
func (r *Report) troubleTable() table {
	t := table{Title: "What went wrong" + r.period()}
	t.addColumns(false, "ending")
	t.addColumns(true, "requests")
	t.addColumns(false, "most in", "latest there")
	endings := r.Total.latest().Endings
	for _, ending := range endings[:min(maxEndingsShown, len(endings))] {
		in := func(g *Group) Ending { return g.latest().tally.endings[ending.Name] }
		most := slices.MaxFunc(r.Groups, func(a, b *Group) int { return in(a).Count - in(b).Count })
		where := fmt.Sprintf("%s (%s)", r.name(most), number(in(most).Count))
		id := printable(cmp.Or(in(most).Latest, none))
		t.Rows = append(t.Rows, []string{printable(ending.Name), number(ending.Count), where, id})
	}
	return t
}
