package report

import (
	"fmt"
	"slices"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/internal/units"
	"github.com/ssetap/ssetap/sse/record"
)

// Change is a figure that differs between the periods by more than chance.
type Change struct {
	// Figure is "trouble_share", "fault_share", "rejected_share" or the name of a time, which has a Percentile.
	Figure     string  `json:"figure"`
	Percentile string  `json:"percentile,omitempty"`
	Before     float64 `json:"before"`
	After      float64 `json:"after"`
	Worse      bool    `json:"worse"`

	title string
	// unknown is the larger share of unknown outcomes in the two periods.
	unknown float64
}

func (c Change) String() string {
	if c.Percentile != "" {
		return fmt.Sprintf("%s %s → %s", c.title, units.Seconds(c.Before), units.Seconds(c.After))
	}
	return fmt.Sprintf("%s %s → %s%s", c.title, summary.Percent(c.Before), summary.Percent(c.After), beside(c.unknown))
}

func changes(earlier, later *summary.Tally, groups int) (found []Change) {
	shareMargin, timeMargin := summary.ShareMargin, summary.TimeMargin
	shareMargin.Tries, timeMargin.Tries = groups, groups
	if d := summary.CompareShares(earlier.Faults(), later.Faults(), shareMargin); d.Clear {
		change := Change{Figure: "trouble_share", Before: d.Before, After: d.After, Worse: d.Rose(), title: "trouble"}
		change.unknown = max(earlier.Unknown().Value(), later.Unknown().Value())
		if earlier.FailedAttempts+later.FailedAttempts > 0 {
			change.Figure, change.title = "fault_share", "trouble and failed attempts"
		}
		found = append(found, change)
	}
	// A 4xx is in no share of trouble, but a deploy that loses a model or a key gives nothing else.
	if d := summary.CompareShares(rejected(earlier), rejected(later), shareMargin); d.Clear {
		change := Change{Figure: "rejected_share", Before: d.Before, After: d.After, Worse: d.Rose(), title: "rejected"}
		found = append(found, change)
	}
	for _, m := range summary.ComparedTimes {
		if d := summary.CompareTimes(earlier.Compared(m), later.Compared(m), timeMargin); d.Clear {
			percentile := summary.Percentile(d.Quantile)
			found = append(found, Change{
				Figure: m.Name(), Percentile: percentile, Before: microseconds(d.Before), After: microseconds(d.After),
				Worse: d.Rose(), title: m.String() + " " + percentile,
			})
		}
	}
	if summary.LosesMore(earlier.Unanswered(), later.Unanswered()) {
		return onlyWorse(found)
	}
	return found
}

func rejected(t *summary.Tally) summary.Share {
	return summary.Share{Part: t.States[record.Rejected], Whole: t.Requests()}
}

func onlyWorse(all []Change) []Change {
	return slices.DeleteFunc(all, func(c Change) bool { return !c.Worse })
}

// answersClearlyFewer reports a group whose missing times may flatter the total, however small its part in it.
func (g *Group) answersClearlyFewer(periods []*period) bool {
	earlier, later := periods[g.group.firstPeriod+before], periods[g.group.firstPeriod+after]
	margin := summary.ShareMargin
	margin.Tries = len(periods) / 2
	return summary.CompareShares(earlier.Unanswered(), later.Unanswered(), margin).Rose()
}

// changesTo lists the group's changes for the worse, or those for the better.
func (g *Group) changesTo(worse bool) string {
	var parts []string
	for _, change := range g.Changes {
		if change.Worse == worse {
			parts = append(parts, change.String())
		}
	}
	return list(parts)
}
