// Package report sums up stored records for `ssetap report`: by group, worst first, and before and after a moment.
//
// It folds each record into its group as it reads, so its memory grows only with the groups and with what the joins
// must remember. Each of those has a limit, and reaching one adds a note to the report.
package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ssetap/ssetap/sse/record"
)

// Options choose the requests, and how they are grouped and judged.
type Options struct {
	// By names what tells groups apart: a field of the record, or one of the operator's labels or fields.
	By    []string
	Where Filter
	// Since is inclusive and Until is not. They and SplitAt apply to a request's start, and may be zero.
	Since, Until, SplitAt time.Time
	// Objectives, if there are any, judge each request again in place of the state that the tap stored.
	Objectives record.Objectives
	// Plots gathers what WriteHTML draws over time.
	Plots bool
	// Files are the names as the user gave them, for the commands that the report suggests.
	Files []string
}

// Filter keeps the requests that have, under each name, any of its values.
type Filter map[string][]string

// anyTrouble is the value of "state" that stands for every state of trouble.
const anyTrouble = "trouble"

// ParseFilter reads conditions of the form NAME=VALUE.
func ParseFilter(conditions ...string) (Filter, error) {
	filter := Filter{}
	for _, condition := range conditions {
		name, value, found := strings.Cut(condition, "=")
		if !found || name == "" {
			return nil, fmt.Errorf("--where %q: write it as NAME=VALUE, such as state=failed", condition)
		}
		if allowed := closedValues(name); allowed != nil && !slices.Contains(allowed, value) {
			return nil, fmt.Errorf("--where %q: choose from %s", condition, strings.Join(allowed, ", "))
		}
		filter[name] = append(filter[name], value)
	}
	return filter, nil
}

// closedValues returns every value that a name can have, or nil if it can have any.
func closedValues(name string) (values []string) {
	switch name {
	case "state":
		for _, state := range record.States() {
			values = append(values, string(state))
		}
		return append(values, anyTrouble)
	case "side":
		return []string{"client", "backend"}
	case "traffic":
		return []string{"model", "other"}
	}
	return nil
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

// judge gives a record the state that the options' objectives ask for, if there are any.
func (o *Options) judge(r *record.Record) {
	if len(o.Objectives) > 0 {
		r.State, r.SLO = record.Judge(r, o.Objectives)
	}
}

// uses reports whether requests are grouped or chosen by this name.
func (o *Options) uses(name string) bool { return slices.Contains(o.By, name) || o.Where[name] != nil }
