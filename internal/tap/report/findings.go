package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/internal/units"
	"github.com/ssetap/ssetap/sse/record"
)

// maxNamed limits the groups that the findings name under one title.
const maxNamed = 3

// finding is one line of the answer with which a report begins. One without Text is left out.
type finding struct {
	Title, Text string
	Tone        summary.Tone
	// group is the one that it names, and times are those in which that is slow. Both get a place in what follows.
	group *Group
	times []summary.Measure
}

// find says what a reader would otherwise have to work out from the tables.
func (r *Report) find() []finding {
	all := []finding{r.filter(), r.unknown(true)}
	all = slices.Concat(all, r.worst(), r.slowest(), []finding{r.overall(), r.unknown(false), r.objective()})
	all = slices.Concat(all, r.changed("Worse", true), r.changed("Better", false))
	all = append(all, r.split(), r.gateway(), r.otherTraffic(), r.extras())
	for _, note := range r.Input.Notes {
		all = append(all, finding{Title: "Note", Text: note})
	}
	for i := range all {
		all[i].Text = summary.Printable(all[i].Text)
	}
	return slices.DeleteFunc(all, func(f finding) bool { return f.Text == "" })
}

// isNamed reports whether a finding names the group.
func (r *Report) isNamed(g *Group) bool {
	return slices.ContainsFunc(r.findings, func(f finding) bool { return f.group == g })
}

func (r *Report) filter() finding {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(r.Where)) {
		parts = append(parts, name+"="+strings.Join(r.Where[name], " or "+name+"="))
	}
	if !r.Since.IsZero() {
		parts = append(parts, "since "+moment(r.Since))
	}
	if !r.Until.IsZero() {
		parts = append(parts, "until "+moment(r.Until))
	}
	if len(parts) == 0 {
		return finding{}
	}
	return finding{Title: "Filter", Text: list(parts) + ". Every figure is of these requests alone."}
}

// unknown is asked twice: it comes first if it puts the shares in doubt, and later if not.
func (r *Report) unknown(first bool) finding {
	count := r.Total.States[record.Unknown]
	if count == 0 || first != (r.Total.UnknownShare > summary.Doubtful) {
		return finding{}
	}
	all := r.Total.toModels()
	f := finding{Title: "Unknown", Text: fmt.Sprintf(
		"%s of %s are unknown (%s): the tap lost them, could not time them, or never learned why they were cut",
		summary.Number(count), summary.Counted(all, "outcome"), summary.Share{Part: count, Whole: all})}
	if first {
		f.Tone = summary.Warning
	}
	return f
}

func (r *Report) overall() finding {
	total := r.Total
	toModels := total.toModels()
	text := fmt.Sprintf("%s, %s in trouble", summary.Number(toModels), summary.Number(total.Trouble))
	switch {
	case len(r.Groups) == 0 && r.Input.Records > 0:
		text = fmt.Sprintf("none of %s matches the options", summary.Counted(r.Input.Records, "record"))
	case len(r.Groups) == 0:
		text = "none"
	case total.Requests == 0:
		text = "none ended there, though attempts failed there"
	case toModels == 0:
		text = "none to a model"
	case total.Rated > 0:
		text += " (" + total.troubleShare().String()
		if total.Rated < toModels {
			text += " of the " + summary.Number(total.Rated) + " that count"
		}
		text += beside(total.UnknownShare) + ")"
	}
	if !r.From.IsZero() {
		text += fmt.Sprintf(", from %s to %s", moment(r.From), moment(r.To))
	}
	return finding{Title: "Requests", Text: text}
}

func (r *Report) objective() finding {
	met := r.Total.metShare()
	if met.Whole == 0 {
		return finding{}
	}
	limits := cmp.Or(list(r.Objectives), "the tap's objectives")
	text := fmt.Sprintf("%s of %s met %s", met, summary.Counted(met.Whole, "judged request"), limits)
	return finding{Title: "Objective", Text: text + beside(r.Total.UnknownShare)}
}

// nameSome has a finding like this one for each of the first groups, and one that counts the others.
func nameSome(like finding, groups []*Group, describe func(*finding, *Group)) (found []finding) {
	named, others := summary.Cut(groups, maxNamed, nil)
	for _, g := range named {
		f := like
		f.group = g
		describe(&f, g)
		found = append(found, f)
	}
	if others > 0 {
		like.Text = "and " + summary.Counted(others, "more group")
		found = append(found, like)
	}
	return found
}

// changed names the first groups that changed one way, and then what did so over all requests.
func (r *Report) changed(title string, worse bool) (found []finding) {
	tone := summary.Good
	if worse {
		tone = summary.Bad
	}
	changed := slices.DeleteFunc(slices.Clone(r.Groups), func(g *Group) bool { return g.changesTo(worse) == "" })
	found = nameSome(finding{Title: title, Tone: tone}, changed, func(f *finding, g *Group) {
		f.Text = r.name(g) + ": " + g.changesTo(worse)
		for _, m := range summary.ComparedTimes {
			if slices.ContainsFunc(g.Changes, func(c Change) bool { return c.Figure == m.Name() }) {
				f.times = append(f.times, m)
			}
		}
	})
	if text := r.Total.changesTo(worse); text != "" && (len(r.Groups) > 1 || len(found) == 0) {
		found = append(found, finding{Title: title, Text: "all requests: " + text, Tone: tone})
	}
	return found
}

func (r *Report) split() finding {
	if r.SplitAt.IsZero() || len(r.Groups) == 0 {
		return finding{}
	}
	text := fmt.Sprintf("%s before %s and %s after", summary.Counted(r.Total.Before.Requests, "request"),
		moment(r.SplitAt), summary.Number(r.Total.After.Requests))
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
	var parts []string
	if judged := sides.Joined - sides.NoVerdict; judged > 0 {
		parts = append(parts, fmt.Sprintf("made %s, hid %s and passed on %s, in %s seen on both sides",
			summary.Counted(sides.FromGateway, "fault"), summary.Number(sides.Hidden),
			summary.Number(sides.FromBackend), summary.Counted(judged, "request")))
	}
	if sides.NoVerdict > 0 {
		parts = append(parts, fmt.Sprintf("no verdict on %s that one side did not follow to the end",
			summary.Counted(sides.NoVerdict, "request")))
	}
	if added := r.Total.time(summary.GatewayDelay); added.Count > 0 {
		parts = append(parts, fmt.Sprintf("its delay was %s at p50 and %s at p95",
			units.Seconds(added.P50), units.Seconds(added.P95)))
	}
	f := finding{Title: "Gateway", Text: strings.Join(parts, "; ")}
	if sides.FromGateway+sides.Hidden > 0 {
		f.Tone = summary.Bad
	}
	return f
}

func (r *Report) otherTraffic() finding {
	other := r.Total.Other
	if other == nil {
		return finding{}
	}
	text := fmt.Sprintf("%s not to a model, %s in trouble",
		summary.Counted(other.Requests, "request"), summary.Number(other.Trouble))
	// Of such requests, one that succeeds has a record only if it is a stream. A share would mislead.
	if other.Trouble > 0 {
		text += ", most often " + other.Endings[0].Name
	}
	return finding{Title: "Other", Text: text}
}

func (r *Report) extras() finding {
	var parts []string
	add := func(count int, what string) {
		if count > 0 {
			parts = append(parts, summary.Number(count)+" "+what)
		}
	}
	add(r.Total.States[record.Rejected], "rejected as the client's own mistake")
	add(r.Total.Retried, "retried")
	add(r.Total.Turns, "as turns of a WebSocket")
	add(r.Total.Buffered, "did not stream")
	add(r.Total.Bursts, "came in a burst, as through a proxy that buffers")
	add(r.Total.RouterReplies, "came from the router itself and are left out of the times")
	add(r.Input.CausesJoined, "of the records got their cause from another tap")
	return finding{Title: "Also", Text: strings.Join(parts, "; ")}
}
