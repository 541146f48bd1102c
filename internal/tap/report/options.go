// Package report sums up stored records for `ssetap report`: by group, worst first, and before and after a moment.
//
// It folds each record into its group as it reads, so its memory grows only with the groups and with what the joins
// must remember. Each of those has a limit, and reaching one adds a note to the report.
package report

import (
	"errors"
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
