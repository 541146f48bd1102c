package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/internal/units"
)

// tooFewElsewhere follows a group that is named only because no other can be judged.
const tooFewElsewhere = "; the other groups have too few requests to compare"

// worst names the group with clearly the most trouble, or says that there is none, and gives requests to look up.
func (r *Report) worst() []finding {
	shares := make([]summary.Share, len(r.Groups))
	for i, g := range r.Groups {
		shares[i] = g.current.Faults()
	}
	standout, found := summary.Worst(shares)
	f, g := finding{Title: "Trouble", Tone: summary.Bad}, r.Total
	subject := "in no group clearly more than in the others"
	if found || len(r.Groups) == 1 {
		g = r.Groups[standout.Index]
		f.group, subject = g, r.name(g)
	}
	if g.current.Faults().Part == 0 {
		return nil
	}
	f.Text = subject + r.period() + ": " + describeTrouble(&g.current.Tally)
	if found {
		f.Title = "Worst"
	}
	if found && !standout.Clear {
		f.Text += tooFewElsewhere
	}
	ids := g.current.Examples()
	lines := []finding{f, {Title: "Latest", Text: list(ids)}}
	canList := !r.listsRequests() && (g == r.Total || !slices.Contains(g.group.values, overflow))
	if canList && len(ids) > 0 && len(ids) < g.current.Faults().Part {
		lines = append(lines, finding{Title: "List them", Text: r.listCommand(g)})
	}
	peers := nameSome(finding{Title: "As bad", Tone: summary.Bad}, r.peers(standout), func(f *finding, g *Group) {
		f.Text = r.name(g) + r.period() + ": " + describeTrouble(&g.current.Tally)
	})
	return append(lines, peers...)
}

func (r *Report) peers(standout summary.Standout) (peers []*Group) {
	for _, i := range standout.Peers {
		peers = append(peers, r.Groups[i])
	}
	return peers
}

func describeTrouble(t *summary.Tally) string {
	faults, noun := t.Faults(), "request"
	if t.FailedAttempts > 0 {
		noun = "attempt"
	}
	return fmt.Sprintf("%s of %s in trouble (%s%s), most often %s",
		summary.Number(faults.Part), summary.Counted(faults.Whole, noun), faults, beside(t.Unknown().Value()),
		t.Endings()[0].Name)
}

// slowness is a time in which a group stands out.
type slowness struct {
	summary.Standout
	measure summary.Measure
}

// slowest has a line for each group that is clearly slower than the others in some time, the most striking first.
func (r *Report) slowest() (found []finding) {
	var all []slowness
	for _, m := range summary.ComparedTimes {
		times := make([]*summary.Distribution, len(r.Groups))
		for i, g := range r.Groups {
			times[i] = g.current.Compared(m)
		}
		if standout, found := summary.Slowest(times); found {
			all = append(all, slowness{standout, m})
		}
	}
	slices.SortStableFunc(all, func(a, b slowness) int { return cmp.Compare(b.After*a.Before, a.After*b.Before) })
	// Groups that are as slow as each other take turns at leading, and are named once.
	named := map[int]bool{}
	for _, first := range all {
		if named[first.Index] {
			continue
		}
		named[first.Index] = true
		first.Peers = slices.DeleteFunc(first.Peers, func(i int) bool { return named[i] })
		for _, i := range first.Peers {
			named[i] = true
		}
		own := slices.DeleteFunc(slices.Clone(all), func(s slowness) bool { return s.Index != first.Index })
		found = append(found, r.describeSlowness(r.Groups[first.Index], own))
		found = append(found, r.asSlow(first)...)
	}
	return found
}

func (r *Report) asSlow(s slowness) []finding {
	like := finding{Title: "As slow", times: []summary.Measure{s.measure}}
	return nameSome(like, r.peers(s.Standout), func(f *finding, g *Group) {
		f.Text = r.name(g) + r.period() + ": " + s.describe(g.current.Compared(s.measure).Quantile(s.Quantile))
	})
}

func (s slowness) describe(seconds float64) string {
	return fmt.Sprintf("%s %s %s", s.measure, summary.Percentile(s.Quantile), units.Seconds(seconds))
}

func (r *Report) describeSlowness(g *Group, all []slowness) finding {
	f := finding{Title: "Slowest", group: g}
	var parts []string
	for _, s := range all {
		f.times = append(f.times, s.measure)
		text := s.describe(s.After)
		if s.Clear {
			text += " against " + units.Seconds(s.Before) + " elsewhere"
		}
		if s.measure == summary.FirstOutput {
			text += describeEmptyWaits(&g.current.Tally)
		}
		parts = append(parts, text)
	}
	f.Text = r.name(g) + r.period() + ": " + strings.Join(parts, "; ")
	if !slices.ContainsFunc(all, func(s slowness) bool { return s.Clear }) {
		f.Text += tooFewElsewhere
	}
	return f
}

// describeEmptyWaits tells how many of the waits that count as times to first output brought none.
func describeEmptyWaits(t *summary.Tally) string {
	var parts []string
	if left := t.Times[summary.AbandonedWait].Count(); left > 0 {
		parts = append(parts, summary.Counted(left, "client")+" that left")
	}
	if cut := t.Times[summary.TimedOutWait].Count(); cut > 0 {
		parts = append(parts, summary.Counted(cut, "timeout"))
	}
	if len(parts) == 0 {
		return ""
	}
	return ", counting the waits of " + strings.Join(parts, " and ")
}
