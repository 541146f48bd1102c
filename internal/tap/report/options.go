// Package report sums up stored records for `ssetap report`: by group, worst first, and before and after a moment.
//
// It folds each record into its group as it reads, so its memory grows only with the groups and with what the joins
// must remember. Each of those has a limit, and reaching one adds a note to the report.
package report

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/ssetap/ssetap/internal/slo"
	"github.com/ssetap/ssetap/sse/record"
)

// Options choose the requests, and how they are grouped and judged.
type Options struct {
	// By names what tells groups apart: a field of the record, or one of the operator's labels or fields.
	By []string
	// Where keeps the requests that have these values under such names.
	Where map[string]string
	// Since is inclusive and Until is not. They and SplitAt apply to a request's start, and may be zero.
	Since, Until, SplitAt time.Time
	// Objectives replace the verdicts that the tap stored, if there are any.
	Objectives slo.Objectives
	// Plots gathers what WriteHTML draws over time.
	Plots bool
}

// Validate names options that contradict each other.
func (o *Options) Validate() error {
	ordered := func(earlier, later time.Time) bool {
		return earlier.IsZero() || later.IsZero() || earlier.Before(later)
	}
	switch {
	case !ordered(o.Since, o.Until):
		return errors.New("--since must be before --until")
	case !ordered(o.Since, o.SplitAt) || !ordered(o.SplitAt, o.Until):
		return errors.New("--split-at must be between --since and --until")
	}
	return nil
}

// covers reports whether a request began within the range, widened at each end by slack. One without a start is left
// out by any option that needs it.
func (o *Options) covers(r *record.Record, slack time.Duration) bool {
	if r.StartedAt.IsZero() {
		return o.Since.IsZero() && o.Until.IsZero() && o.SplitAt.IsZero()
	}
	early := !o.Since.IsZero() && r.StartedAt.Before(o.Since.Add(-slack))
	late := !o.Until.IsZero() && !r.StartedAt.Before(o.Until.Add(slack))
	return !early && !late
}

// timeLayouts may each be followed by a zone. Go reads a fraction after the seconds without being told.
var timeLayouts = []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04", time.DateOnly}

// ParseTime reads a moment, or an age such as 90m or 2d. A moment without a zone is in that of now.
func ParseTime(text string, now time.Time) (time.Time, error) {
	for _, layout := range timeLayouts {
		for _, zone := range []string{"", "Z07:00", "Z0700", " Z07:00", " Z0700"} {
			moment, err := time.ParseInLocation(layout+zone, text, now.Location())
			if err == nil {
				return moment, nil
			}
		}
	}
	count, inDays := strings.CutSuffix(text, "d")
	days, err := strconv.ParseUint(count, 10, 16)
	if inDays && err == nil {
		return now.Add(-time.Duration(days) * 24 * time.Hour), nil
	}
	age, err := time.ParseDuration(text)
	if err != nil {
		return time.Time{}, fmt.Errorf(
			`%q is not a time, such as 2026-03-01T14:05Z or "2026-03-01 14:05", or an age, such as 90m or 2d`, text)
	}
	return now.Add(-age.Abs()), nil
}
