package report

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/ssetap/ssetap/internal/slo"
	"github.com/ssetap/ssetap/internal/tap/triage"
)

// Report is the result, and as JSON a public format: later releases may add to version 1, and do not change it.
type Report struct {
	Version int      `json:"version"`
	By      []string `json:"by"`
	// Objectives are those of the options, and not the tap's.
	Objectives []string `json:"objectives"`
	// From and To are the first and last starts.
	From    time.Time `json:"from,omitzero"`
	To      time.Time `json:"to,omitzero"`
	SplitAt time.Time `json:"split_at,omitzero"`
	Input   Input     `json:"input"`
	Total   *Group    `json:"total"`
	// Groups has the worst first.
	Groups []*Group `json:"groups"`

	// hasObjectives reports that limits judged the requests, here or in the tap.
	hasObjectives bool
	timeline      *timeline
}

// Group is the figures of some requests over the whole time, and on each side of a split.
type Group struct {
	Key map[string]string `json:"key,omitempty"`
	*Figures
	Before *Figures `json:"before,omitempty"`
	After  *Figures `json:"after,omitempty"`
	// Changes are the differences between those two that chance does not explain.
	Changes []Change `json:"changes,omitempty"`

	group *group
	rank  rank
}

// Figures describe some requests.
type Figures struct {
	Requests     int            `json:"requests"`
	Trouble      int            `json:"trouble"`
	TroubleShare float64        `json:"trouble_share"`
	States       map[string]int `json:"states"`
	// Results counts the Judged requests by their verdict.
	Judged  int                `json:"judged"`
	Results map[slo.Result]int `json:"results"`
	// Endings has the commonest first.
	Endings []Ending               `json:"endings"`
	Times   map[string]Percentiles `json:"times"`
	Counts
	Sides Sides `json:"gateway,omitzero"`

	tally *tally
}

// Percentiles are in seconds.
type Percentiles struct {
	Count int     `json:"count"`
	P50   float64 `json:"p50"`
	P90   float64 `json:"p90"`
	P95   float64 `json:"p95"`
	P99   float64 `json:"p99"`
	Max   float64 `json:"max"`
}

func (f *fold) report(input Input) *Report {
	r := &Report{
		Version: 1, By: f.By, Objectives: []string{}, From: f.first, To: f.last, SplitAt: f.SplitAt, Input: input,
		Groups: []*Group{}, hasObjectives: f.storedVerdicts || len(f.Objectives) > 0, timeline: f.timeline,
	}
	for _, limit := range f.Objectives {
		r.Objectives = append(r.Objectives, limit.String())
	}
	var total [2]tally
	for _, g := range f.groups {
		periods := f.tallies[g.firstTally:]
		if f.inTotal(g) {
			total[before].merge(periods[before])
			total[after].merge(periods[after])
		}
		result := f.describe(periods[before], periods[after])
		result.group = g
		result.Key = map[string]string{}
		for i, name := range f.By {
			result.Key[name] = g.values[i]
		}
		r.Groups = append(r.Groups, result)
	}
	r.Total = f.describe(&total[before], &total[after])
	slices.SortFunc(r.Groups, func(a, b *Group) int {
		return cmp.Or(b.rank.compare(a.rank), slices.Compare(a.group.values, b.group.values))
	})
	return r
}

func (f *fold) describe(earlier, later *tally) *Group {
	g := &Group{Figures: figuresOf(later), rank: rankOf(later)}
	if f.SplitAt.IsZero() {
		return g
	}
	var whole tally
	whole.merge(earlier)
	whole.merge(later)
	g.After = g.Figures
	g.Before = figuresOf(earlier)
	g.Figures = figuresOf(&whole)
	// Only the periods are plotted, so this copy of their values need not be kept.
	g.tally = nil
	g.Changes = changes(earlier, later)
	return g
}

func figuresOf(t *tally) *Figures {
	f := &Figures{
		States: map[string]int{}, Results: map[slo.Result]int{}, Endings: []Ending{}, Times: map[string]Percentiles{},
		Counts: t.counts, Sides: t.sides, tally: t,
	}
	f.Trouble, f.Requests = t.states.sum()
	f.TroubleShare = share(f.Trouble, f.Requests)
	for state, count := range t.states {
		f.States[triage.State(state).String()] = count
	}
	for result, count := range t.results {
		f.Results[result] = count
		f.Judged += count
	}
	f.Endings = slices.AppendSeq(f.Endings, maps.Values(t.endings))
	slices.SortFunc(f.Endings, func(a, b Ending) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Name, b.Name)) })
	for m := range t.times {
		if t.times[m].count > 0 {
			f.Times[measureNames[m]] = percentilesOf(&t.times[m])
		}
	}
	return f
}

// microseconds rounds seconds as records do.
func microseconds(seconds float64) float64 { return math.Round(seconds*1e6) / 1e6 }

func percentilesOf(s *sketch) Percentiles {
	at := func(share float64) float64 { return microseconds(s.quantile(share)) }
	return Percentiles{s.count, at(0.5), at(0.9), at(0.95), at(0.99), at(1)}
}

func share(part, whole int) float64 { return float64(part) / float64(max(1, whole)) }

// latest returns the figures by which a group is ranked: those after the split, if there is one.
func (g *Group) latest() *Figures { return cmp.Or(g.After, g.Figures) }

// time returns a measure's percentiles, whose Count is 0 if no request had it.
func (f *Figures) time(m measure) Percentiles { return f.Times[measureNames[m]] }
