package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ssetap/ssetap/internal/slo"
	"github.com/ssetap/ssetap/internal/tap/triage"
	"github.com/ssetap/ssetap/internal/units"
)

// finding is one line of the answer with which a report begins.
type finding struct {
	Title, Text string
	// Bad reports that it tells of trouble.
	Bad bool
}

// findings says what a reader would otherwise have to work out from the tables.
func (r *Report) findings() []finding {
	if r.Total.Requests == 0 {
		text := "none"
		if r.Input.Records > 0 {
			text = fmt.Sprintf("none of %s matches the options", counted(r.Input.Records, "record"))
		}
		return []finding{{Title: "Requests", Text: text}}
	}
	all := []finding{r.worst(), r.slowest(), r.overall(), r.objective()}
	all = append(all, r.changed("Worse", true), r.changed("Better", false), r.split(), r.gateway(), r.extras())
	return slices.DeleteFunc(all, func(f finding) bool { return f.Text == "" })
}

func (r *Report) period() string {
	if r.SplitAt.IsZero() {
		return ""
	}
	return " after the split"
}

func (r *Report) worst() finding {
	g := r.Groups[0]
	f := g.latest()
	if f.Trouble == 0 {
		return finding{}
	}
	text := fmt.Sprintf("%s: %s of %s in trouble (%s), most often %s", r.name(g)+r.period(), number(f.Trouble),
		counted(f.Requests, "request"), percent(f.TroubleShare), printable(f.Endings[0].Name))
	return finding{"Worst", text, true}
}

func (r *Report) slowestGroup() *Group {
	return slices.MaxFunc(r.Groups, func(a, b *Group) int { return cmp.Compare(a.rank.wait, b.rank.wait) })
}

func (r *Report) slowest() finding {
	g := r.slowestGroup()
	var parts []string
	if first := g.latest().time(firstOutput); first.Count > 0 {
		parts = append(parts, "TTFT p95 "+units.Seconds(first.P95))
	}
	if left := g.latest().time(abandonedWait); left.Count > 0 {
		parts = append(parts, fmt.Sprintf("%s left with no output, typically after %s",
			counted(left.Count, "client"), units.Seconds(left.P50)))
	}
	if cut := g.latest().time(timedOutWait); cut.Count > 0 {
		parts = append(parts, fmt.Sprintf("%s timed out with no output, typically after %s",
			counted(cut.Count, "request"), units.Seconds(cut.P50)))
	}
	if len(parts) == 0 {
		return finding{}
	}
	return finding{Title: "Slowest", Text: r.name(g) + r.period() + ": " + strings.Join(parts, "; ")}
}

func (r *Report) overall() finding {
	text := fmt.Sprintf("%s, %s in trouble (%s)",
		number(r.Total.Requests), number(r.Total.Trouble), percent(r.Total.TroubleShare))
	if !r.From.IsZero() {
		text += fmt.Sprintf(", from %s to %s", moment(r.From), moment(r.To))
	}
	return finding{Title: "Requests", Text: text}
}

func (r *Report) objective() finding {
	if !r.hasObjectives || r.Total.Judged == 0 {
		return finding{}
	}
	limits := cmp.Or(printable(strings.Join(r.Objectives, ", ")), "the tap's objectives")
	text := fmt.Sprintf("%s of %s met %s",
		percent(share(r.Total.Results[slo.Met], r.Total.Judged)), counted(r.Total.Judged, "judged request"), limits)
	return finding{Title: "Objective", Text: text}
}

// changed names what changed one way over all requests, or else in the first group where something did.
func (r *Report) changed(title string, worse bool) finding {
	for _, g := range slices.Concat([]*Group{r.Total}, r.Groups) {
		text := g.changesTo(worse)
		switch {
		case text == "":
		case g == r.Total:
			return finding{title, text, worse}
		default:
			return finding{title, r.name(g) + ": " + text, worse}
		}
	}
	return finding{}
}

func (g *Group) changesTo(worse bool) string {
	var parts []string
	for _, change := range g.Changes {
		if change.Worse == worse {
			parts = append(parts, change.String())
		}
	}
	return strings.Join(parts, ", ")
}

func (r *Report) split() finding {
	if r.SplitAt.IsZero() {
		return finding{}
	}
	text := fmt.Sprintf("%s before %s and %s after",
		counted(r.Total.Before.Requests, "request"), moment(r.SplitAt), number(r.Total.After.Requests))
	anyChange := slices.ContainsFunc(r.Groups, func(g *Group) bool { return len(g.Changes) > 0 })
	switch {
	case r.Total.Before.Requests == 0 || r.Total.After.Requests == 0:
		text += ", so there is nothing to compare"
	case !anyChange && len(r.Total.Changes) == 0:
		text += ", with no clear change"
	}
	return finding{Title: "Split", Text: text}
}

func (r *Report) gateway() finding {
	sides := r.Total.Sides
	if sides.Joined == 0 {
		return finding{}
	}
	text := fmt.Sprintf("made %s, hid %s and passed on %s, in %s seen on both sides",
		counted(sides.FromGateway, "fault"), number(sides.Hidden), number(sides.FromBackend),
		counted(sides.Joined, "request"))
	if added := r.Total.time(gatewayDelay); added.Count > 0 {
		text += fmt.Sprintf("; its delay was %s at p50 and %s at p95",
			units.Seconds(added.P50), units.Seconds(added.P95))
	}
	return finding{"Gateway", text, sides.FromGateway+sides.Hidden > 0}
}

func (r *Report) extras() finding {
	var parts []string
	add := func(count int, format string) {
		if count > 0 {
			parts = append(parts, fmt.Sprintf(format, number(count)))
		}
	}
	add(r.Total.States[triage.Other.String()], "%s were the client's own error, not a model's, or not observed")
	add(r.Total.Bursts, "%s came in a burst, as through a proxy that buffers")
	add(r.Total.Buffered, "%s did not stream")
	add(r.Total.RouterReplies, "%s came from the router itself and are left out of the times")
	add(r.Input.CausesJoined, "%s of the records got their cause from another tap")
	return finding{Title: "Also", Text: strings.Join(parts, "; ")}
}
