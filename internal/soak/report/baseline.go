package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ssetap/ssetap/internal/soak/baseline"
	"github.com/ssetap/ssetap/internal/soak/results"
)

// slight is the change, beyond the noise, below which a measure is called neither better nor worse.
const slight = 0.05

// change is one row of the comparison with the baseline.
type change struct {
	Name, Before, Rounds, After, Change string
	Verdict                             string  // better, worse or empty.
	From, Width                         float64 // Of its bar, on an axis from 0 to 100 with no change at 50.
}

func changes(run, earlier *results.Results) (rows []change) {
	// Nothing is better in a run that fails more, since failing a request is quicker and cheaper than serving it.
	failsMore := run.MeasuredRequests.SuccessRate < earlier.MeasuredRequests.SuccessRate-results.Negligible
	for _, c := range baseline.Compare(&run.Summary, &earlier.Summary) {
		row := change{
			Name: c.Name, Before: c.Format(c.Before), Rounds: results.Absent, After: c.Format(c.After), From: 50,
		}
		if c.Low < c.High {
			row.Rounds = c.Format(c.Low) + " to " + c.Format(c.High)
		}
		var share float64
		switch {
		case c.Missing:
			row.After, row.Change = results.Absent, "not measured"
		case c.After == c.Before:
			row.Change = "none"
		case c.Before == 0:
			share, row.Change = 1, "up from 0"
		default:
			share = c.After/c.Before - 1
			row.Change = fmt.Sprintf("%+.1f%%", 100*share)
		}
		if c.Worsening >= slight {
			row.Verdict = "worse"
		} else if c.Worsening <= -slight && !failsMore {
			row.Verdict = "better"
		}
		row.Width = math.Round(500*min(math.Abs(share), 1)) / 10
		if share < 0 {
			row.From -= row.Width
		}
		rows = append(rows, row)
	}
	return rows
}

// unlike lists the settings that differ, unless the run had this baseline from the start and has a note of them.
func unlike(run, earlier *results.Results) string {
	settings := baseline.Unlike(run, earlier)
	if slices.ContainsFunc(run.Notes, func(note string) bool { return strings.HasSuffix(note, settings) }) {
		return ""
	}
	return settings
}
