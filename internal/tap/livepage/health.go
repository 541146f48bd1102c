package livepage

import (
	"fmt"
	"strings"
	"time"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	// The health is that of the requests that ended in the last healthWindow, which is drawn as healthBars, and of
	// those that hang now.
	healthWindow = 5 * time.Minute
	healthBars   = 30
	// maxEndingsShown keeps the health within the first screen.
	maxEndingsShown = 3
	// The page is red, and not amber, from this share of trouble in at least this many requests.
	alarmingShare, alarmingCount = 0.05, 3
	// enoughForPercent is the number of requests below which the verdict gives counts, which claim less.
	enoughForPercent = 10
)

type healthView struct {
	// Verdict is the header's line, and Tone its colour.
	Verdict string       `json:"verdict"`
	Tone    summary.Tone `json:"tone"`
	Share   string       `json:"share"`
	// Counts says what the share is of, and Period how far back that reaches.
	Counts string `json:"counts"`
	Period string `json:"period"`
	// Bars has the oldest first.
	Bars           [healthBars]barView `json:"bars"`
	Endings        []summary.Trouble   `json:"endings,omitempty"`
	EndingsOmitted int                 `json:"endings_omitted"`

	Replicas        []replicaView `json:"replicas,omitempty"`
	ReplicasOmitted int           `json:"replicas_omitted"`
}

type barView struct {
	Requests int `json:"requests"`
	Trouble  int `json:"trouble"`
}

func (b *barView) add(state record.State) {
	if state.IsRated() {
		b.Requests++
	}
	if state.IsTrouble() {
		b.Trouble++
	}
}

// health looks only at the latest requests. Those that are kept for their trouble would inflate its share. Uptime is
// the time since the history began.
func health(s snapshot, open []openRequest, objectives record.Objectives, uptime time.Duration) healthView {
	var v healthView
	var total summary.Tally
	replicas := replicaTable{}
	for _, e := range s.latest {
		age := max(0, uptime-e.at)
		if age >= healthWindow {
			continue
		}
		total.Add(e.Record)
		if !e.NotModel {
			v.Bars[healthBars-1-age/(healthWindow/healthBars)].add(e.State)
			replicas.add(e, age, objectives)
		}
	}
	for _, o := range open {
		if o.hangs {
			o.addTo(&total)
			v.Bars[healthBars-1].add(o.stateSoFar())
		}
	}
	replicas.addOpen(open)
	v.Verdict, v.Tone = verdict(&total), tone(&total, len(open))
	v.Share, v.Counts, v.Period = total.Trouble().String(), v.counts(&total), period(s, uptime)
	v.Endings, v.EndingsOmitted = summary.Cut(total.Endings(), maxEndingsShown, nil)
	v.Replicas, v.ReplicasOmitted = replicas.views()
	return v
}

func outOf(s summary.Share) string { return summary.Number(s.Part) + " of " + summary.Number(s.Whole) }

func verdict(t *summary.Tally) string {
	var parts []string
	switch trouble := t.Trouble(); {
	case trouble.Whole >= enoughForPercent:
		parts = append(parts, trouble.String()+" in trouble")
	case trouble.Whole > 0:
		parts = append(parts, outOf(trouble)+" in trouble")
	case t.Requests() == 0:
		return "No recent request"
	case !t.IsDoubtful():
		return summary.Number(t.Requests()) + " rejected"
	}
	if t.Hanging > 0 {
		parts = append(parts, summary.Number(t.Hanging)+" hanging")
	}
	if t.IsDoubtful() {
		parts = append(parts, t.Unknown().String()+" unknown")
	}
	return strings.Join(parts, ", ")
}

func isAlarming(s summary.Share) bool { return s.Part >= alarmingCount && s.Value() >= alarmingShare }

// tone also holds what hangs against what is open, since five busy minutes would hide a freeze that has just begun.
func tone(t *summary.Tally, open int) summary.Tone {
	switch faults := t.Faults(); {
	case isAlarming(faults), isAlarming(summary.Share{Part: t.Hanging, Whole: max(open, t.Hanging)}):
		return summary.Bad
	case faults.Part > 0, t.IsDoubtful():
		return summary.Warning
	case faults.Whole > 0:
		return summary.Good
	}
	return summary.Muted
}

func (v *healthView) counts(t *summary.Tally) string {
	trouble := t.Trouble()
	parts := []string{outOf(trouble) + " requests"}
	if t.Requests()+t.Hanging == 0 {
		parts = []string{"No request to a model ended"}
	}
	var lately summary.Share
	for _, bar := range v.Bars[healthBars-healthBars*time.Minute/healthWindow:] {
		lately = lately.Plus(summary.Share{Part: bar.Trouble, Whole: bar.Requests})
	}
	if lately.Whole < trouble.Whole {
		parts = append(parts, outOf(lately)+" in the last minute")
	}
	add := func(count int, what string) {
		if count > 0 {
			parts = append(parts, summary.Number(count)+" "+what)
		}
	}
	add(t.Unknown().Part, "unknown")
	add(t.States[record.Rejected], "rejected")
	add(t.Other.Requests(), "not to a model")
	return strings.Join(parts, "; ")
}

func period(s snapshot, uptime time.Duration) string {
	hasDropped := s.ended > int64(len(s.latest)) && len(s.latest) > 0
	switch {
	case hasDropped && uptime-s.latest[0].at < healthWindow:
		return "over the last " + roughly(uptime-s.latest[0].at)
	case uptime < healthWindow:
		return "in the " + roughly(uptime) + " since the tap started"
	}
	return "over the last " + roughly(healthWindow)
}

func roughly(d time.Duration) string {
	if d < 2*time.Minute {
		return fmt.Sprintf("%.0f s", d.Seconds())
	}
	return fmt.Sprintf("%.0f min", d.Minutes())
}
