package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/internal/units"
	"github.com/ssetap/ssetap/sse/record"
)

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
		return summary.Number(count(f))
	}}
}

func shareColumn(heading string, share func(*Figures) summary.Share) figureColumn {
	return figureColumn{heading, func(f *Figures) string {
		if share(f).Whole == 0 {
			return ""
		}
		return share(f).String()
	}}
}

func stateColumn(heading string, state record.State) figureColumn {
	return countColumn(heading, func(f *Figures) int { return f.States[state] })
}

func timeColumn(m summary.Measure, percentile string) figureColumn {
	return figureColumn{m.String() + " " + percentile, func(f *Figures) string {
		p := f.time(m)
		if p.Count == 0 {
			return ""
		}
		return units.Seconds(map[string]float64{"p50": p.P50, "p95": p.P95, "p99": p.P99}[percentile])
	}}
}

var requestColumns = []figureColumn{
	{"requests", func(f *Figures) string { return summary.Number(f.toModels()) }},
	shareColumn("trouble", (*Figures).troubleShare),
	{"unknown", func(f *Figures) string {
		if f.UnknownShare == 0 {
			return ""
		}
		return summary.Percent(f.UnknownShare)
	}},
	stateColumn("failed", record.Failed),
	stateColumn("damaged", record.Damaged),
	stateColumn("gave up", record.GaveUp),
	stateColumn("slow", record.Slow),
	stateColumn("left", record.Left),
	stateColumn("rejected", record.Rejected),
	countColumn("failed attempts", func(f *Figures) int { return f.FailedAttempts }),
	shareColumn("met", (*Figures).metShare),
	countColumn("tokens in", func(f *Figures) int64 { return f.InputTokens }),
	countColumn("tokens out", func(f *Figures) int64 { return f.OutputTokens }),
}

var timeColumns = []figureColumn{
	timeColumn(summary.FirstOutput, "p50"), timeColumn(summary.FirstOutput, "p95"),
	timeColumn(summary.FirstOutput, "p99"), timeColumn(summary.LongestGap, "p95"),
	timeColumn(summary.TimePerToken, "p50"), timeColumn(summary.TimePerToken, "p95"),
	timeColumn(summary.AbandonedWait, "p50"), timeColumn(summary.TimedOutWait, "p50"),
	timeColumn(summary.WholeDuration, "p95"),
}

var gatewayColumns = []figureColumn{
	countColumn("joined", func(f *Figures) int { return f.Sides.Joined }),
	countColumn("faults made", func(f *Figures) int { return f.Sides.FromGateway }),
	countColumn("hidden", func(f *Figures) int { return f.Sides.Hidden }),
	countColumn("passed on", func(f *Figures) int { return f.Sides.FromBackend }),
	countColumn("no verdict", func(f *Figures) int { return f.Sides.NoVerdict }),
	timeColumn(summary.GatewayDelay, "p50"), timeColumn(summary.GatewayDelay, "p95"),
}

var otherColumns = []figureColumn{
	stateColumn("recorded", otherTraffic),
	countColumn("in trouble", func(f *Figures) int { return cmp.Or(f.Other, &Figures{}).Trouble }),
	countColumn("unknown", func(f *Figures) int { return cmp.Or(f.Other, &Figures{}).States[record.Unknown] }),
}

// tables returns the tables that have something to show. Each has at most top rows, and those that a finding names.
func (r *Report) tables(top int) []summary.Table {
	toModels := r.groupsWith(func(g *Group) bool { return g.toModels()+g.FailedAttempts > 0 })
	others := r.groupsWith(func(g *Group) bool { return g.Other != nil })
	slices.SortStableFunc(others, func(a, b *Group) int { return b.Other.Trouble - a.Other.Trouble })
	requests := r.groupTable("Requests, worst group first", toModels, top, requestColumns)
	if slices.ContainsFunc(toModels, func(g *Group) bool { return g.FailedAttempts > 0 }) {
		requests.Remark += "A replica has only its own attempts, in its times and its states. " +
			"The row (all) has the requests as their users felt them."
	}
	all := []summary.Table{
		requests,
		r.groupTable("Times", toModels, top, timeColumns),
		r.changeTable(top),
		r.groupTable("Both sides of the gateway", toModels, top, gatewayColumns),
		r.troubleTable(top),
		r.groupTable("Requests that were not to a model", others, top, otherColumns),
	}
	return slices.DeleteFunc(all, func(t summary.Table) bool { return len(t.Rows) == 0 })
}

func (r *Report) groupsWith(has func(*Group) bool) []*Group {
	return slices.DeleteFunc(slices.Clone(r.Groups), func(g *Group) bool { return !has(g) })
}

// groupTable has a row for each group and for the total, or two with a split. It leaves out the columns that are
// empty throughout, and has no rows if all are.
func (r *Report) groupTable(title string, groups []*Group, top int, columns []figureColumn) summary.Table {
	t := summary.Table{Title: title, Head: slices.Clone(r.By)}
	needsTotal := len(groups) > 1 || len(groups) == 1 && groups[0].Retried > 0
	groups, t.Omitted = summary.Cut(groups, top, r.isNamed)
	if needsTotal {
		groups = append(groups, r.Total)
	}
	columns = slices.DeleteFunc(slices.Clone(columns), func(c figureColumn) bool {
		return !slices.ContainsFunc(groups, func(g *Group) bool { return c.cell(g.Figures) != "" })
	})
	if len(columns) == 0 {
		return t
	}
	if !r.SplitAt.IsZero() {
		t.Head = append(t.Head, "")
	}
	t.Keys = len(t.Head)
	for _, c := range columns {
		t.Head = append(t.Head, c.heading)
	}
	addRow := func(f *Figures, cells ...string) {
		for _, c := range columns {
			cells = append(cells, cmp.Or(c.cell(f), summary.Absent))
		}
		t.Add(summary.Plain, cells...)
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

func (r *Report) changeTable(top int) summary.Table {
	t := summary.Table{Title: "Clear changes at the split", Keys: len(r.By), Prose: true}
	t.Head = append(slices.Clone(r.By), "", "change")
	changed := r.groupsWith(func(g *Group) bool { return len(g.Changes) > 0 })
	changed, t.Omitted = summary.Cut(changed, top, r.isNamed)
	for _, g := range changed {
		if text := g.changesTo(true); text != "" {
			t.Add(summary.Plain, append(g.cells(), "worse", text)...)
		}
		if text := g.changesTo(false); text != "" {
			t.Add(summary.Plain, append(g.cells(), "better", text)...)
		}
	}
	return t
}

// troubleTable has the commonest kinds of trouble, each with the group that had it most and a request to look up.
func (r *Report) troubleTable(top int) summary.Table {
	t := summary.Table{Title: "What went wrong" + r.period(), Prose: true}
	t.Head = []string{"ending", "count", "most in", "latest there"}
	isNamed := func(e summary.Trouble) bool {
		return slices.ContainsFunc(r.findings, func(f finding) bool {
			return f.group != nil && f.group.current.Faults().Part > 0 && f.group.current.Endings()[0].Name == e.Name
		})
	}
	var endings []summary.Trouble
	endings, t.Omitted = summary.Cut(r.endings(), top, isNamed)
	for _, ending := range endings {
		in := func(g *Group) summary.Trouble { return g.current.Ending(ending.Name) }
		most := slices.MaxFunc(r.Groups, func(a, b *Group) int { return in(a).Count - in(b).Count })
		where, id := fmt.Sprintf("%s (%s)", r.name(most), summary.Number(in(most).Count)), in(most).Latest
		if in(most).Count == 0 {
			// Retries made these requests late, and no replica that answered them is to blame.
			where, id = summary.Absent, ending.Latest
		}
		t.Add(summary.Plain, ending.Name, summary.Number(ending.Count), where, cmp.Or(id, summary.Absent))
	}
	return t
}

// endings returns the total's kinds of trouble and those that only groups have, such as a failed attempt's.
func (r *Report) endings() []summary.Trouble {
	onlyInGroups := map[string]int{}
	for _, g := range r.groupsWith(func(g *Group) bool { return g.group.inTotal }) {
		for _, ending := range g.current.Endings() {
			if r.Total.current.Ending(ending.Name).Count == 0 && g.FailedAttempts > 0 {
				onlyInGroups[ending.Name] += ending.Count
			}
		}
	}
	endings := r.Total.current.Endings()
	for name, count := range onlyInGroups {
		endings = append(endings, summary.Trouble{Name: name, Count: count})
	}
	slices.SortFunc(endings, func(a, b summary.Trouble) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Name, b.Name))
	})
	return endings
}
