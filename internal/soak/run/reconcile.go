package run

import (
	"maps"
	"slices"

	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/results"
)

// overflow is the tap's name for every model beyond its limit.
const overflow = "__overflow__"

// reconcile adds the totals to the joined requests. With its own stack, the tap's metrics must equal its
// records, which the join has held against the others; otherwise they can only be set beside the client's.
func reconcile(w *window, own, cutShort bool) *results.Reconciliation {
	r := &results.Reconciliation{
		Binding: own, Exact: w.mismatched == 0, Requests: results.Sum(w.client.outcomes), Mismatched: w.mismatched,
		Injected: w.injected, Totals: []results.Total{}, Differences: w.differences,
		TapError: w.tapError.figures(results.FromRecords, false),
	}
	if own {
		r.Requests, r.TimedOut = w.joined, w.failures[load.CauseTimeout]
	}
	add := func(t results.Total, against int) {
		t.Differs = t.Metrics != against && !cutShort
		r.Totals = append(r.Totals, t)
		r.Exact = r.Exact && !t.Differs
	}
	for _, c := range sharedCounts(w) {
		t := results.Total{Name: c.name, Client: new(c.of(w.client)), Metrics: c.of(w.tap.view)}
		against := *t.Client
		if own {
			against = c.of(w.records)
			t.Mock, t.Records = new(c.of(w.mock)), &against
		}
		add(t, against)
	}
	if !own {
		return r
	}
	for _, c := range tapsCounts(w) {
		add(results.Total{Name: c.name, Records: new(c.of(w.records)), Metrics: c.of(w.tap.view)}, c.of(w.records))
	}
	return r
}

// count is one number that can be taken of a view.
type count struct {
	name string
	of   func(*view) int
}

// sharedCounts are those that every party has.
func sharedCounts(w *window) []count {
	return slices.Concat(
		countsByKey(w, "", func(v *view) counts { return v.outcomes }),
		[]count{
			{"frames", func(v *view) int { return v.frames }},
			{"output tokens", func(v *view) int { return v.outputTokens }},
		},
		countsByKey(w, "malformed: ", func(v *view) counts { return v.malformed }),
		countsByKey(w, "defect: ", func(v *view) counts { return v.defects }),
	)
}

// tapsCounts are those that only the tap's records and metrics have.
func tapsCounts(w *window) []count {
	all := countsByKey(w, "state: ", func(v *view) counts { return v.states })
	if w.tap.requested[overflow] == 0 && len(w.records.requested) < maxKeys {
		all = append(all, countsByKey(w, "request_model: ", func(v *view) counts { return v.requested })...)
	}
	if w.records.failedAttempts+w.tap.failedAttempts > 0 {
		all = append(all, count{"failed attempts", func(v *view) int { return v.failedAttempts }})
	}
	return all
}

// countsByKey returns a count for each key that any party has in a table.
func countsByKey(w *window, prefix string, table func(*view) counts) (all []count) {
	keys := counts{}
	for _, v := range []*view{w.mock, w.client, w.records, w.tap.view} {
		keys.merge(table(v))
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		all = append(all, count{prefix + key, func(v *view) int { return table(v)[key] }})
	}
	return all
}
