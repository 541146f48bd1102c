package report

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/internal/summary/stored"
	"github.com/ssetap/ssetap/sse/record"
)

// Report is the result, and as JSON a public format: later releases may add to version 1, and do not change it.
type Report struct {
	Version int       `json:"version"`
	By      []string  `json:"by"`
	Where   Filter    `json:"where,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	Until   time.Time `json:"until,omitzero"`
	// Objectives are those of the options, and not the tap's.
	Objectives []string `json:"objectives"`
	// From and To are the first and last starts.
	From    time.Time    `json:"from,omitzero"`
	To      time.Time    `json:"to,omitzero"`
	SplitAt time.Time    `json:"split_at,omitzero"`
	Input   stored.Input `json:"input"`
	Total   *Group       `json:"total"`
	// Groups has the worst first.
	Groups []*Group `json:"groups"`

	files    []string
	timeline *timeline
	// earlier is the total before the split.
	earlier *period
	// goesByAfter reports that groups are ranked and named by the period after the split, and not by the whole time.
	goesByAfter bool
	findings    []finding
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
	// current is the period by which it is ranked.
	current *period
	rank    rank
}

// Figures describe some requests. All but Requests, States and Other are of the requests to models alone.
type Figures struct {
	Requests int `json:"requests"`
	// States counts the requests that were not to a model as "other".
	States map[record.State]int `json:"states"`
	// TroubleShare is Trouble over Rated.
	Trouble      int     `json:"trouble"`
	Rated        int     `json:"rated"`
	TroubleShare float64 `json:"trouble_share"`
	UnknownShare float64 `json:"unknown_share"`
	// FailedAttempts are charged only to groups that stand for replicas. FaultShare is TroubleShare with them.
	FailedAttempts int     `json:"failed_attempts"`
	FaultShare     float64 `json:"fault_share"`
	Retried        int     `json:"retried"`
	// Results counts the Judged requests by their verdict.
	Judged  int                    `json:"judged"`
	Results map[record.Verdict]int `json:"results"`
	// Endings has the commonest first.
	Endings []summary.Trouble      `json:"endings"`
	Latest  []string               `json:"latest_request_ids,omitempty"`
	Times   map[string]Percentiles `json:"times"`
	summary.Sums
	Sides Sides    `json:"gateway,omitzero"`
	Other *Figures `json:"other_traffic,omitempty"`
}

// otherTraffic is the key in Figures.States for the requests that were not to a model.
const otherTraffic record.State = "other"

// Percentiles are in seconds.
type Percentiles struct {
	Count int     `json:"count"`
	P50   float64 `json:"p50"`
	P90   float64 `json:"p90"`
	P95   float64 `json:"p95"`
	P99   float64 `json:"p99"`
	Max   float64 `json:"max"`
}

// rank orders groups from good to bad, by the share of faults and then the wait that they surely have.
type rank struct{ faults, wait float64 }

func (f *fold) report(input stored.Input) *Report {
	r := &Report{
		Version: 1, By: f.By, Where: f.Where, Since: f.Since, Until: f.Until, Objectives: []string{},
		From: f.first, To: f.last, SplitAt: f.SplitAt, Input: input, Groups: []*Group{},
		files: f.Files, timeline: f.timeline, earlier: &f.total[before],
		goesByAfter: !f.SplitAt.IsZero() && f.total[after].Requests() > 0,
	}
	for _, limit := range f.Objectives {
		r.Objectives = append(r.Objectives, limit.String())
	}
	for _, g := range f.groups {
		result := r.describe(f.periods[g.firstPeriod+before], f.periods[g.firstPeriod+after], len(f.groups))
		result.group = g
		result.Key = map[string]string{}
		for i, name := range f.By {
			result.Key[name] = g.values[i]
		}
		r.Groups = append(r.Groups, result)
	}
	slices.SortFunc(r.Groups, r.worseFirst)
	r.Total = r.describe(&f.total[before], &f.total[after], 1)
	if slices.ContainsFunc(r.Groups, func(g *Group) bool { return g.answersClearlyFewer(f.periods) }) {
		r.Total.Changes = onlyWorse(r.Total.Changes)
	}
	r.findings = r.find()
	return r
}

// worseFirst puts the later of two single requests first, since little else tells them apart.
func (r *Report) worseFirst(a, b *Group) int {
	second := cmp.Compare(b.rank.wait, a.rank.wait)
	if r.listsRequests() {
		second = b.group.last.Compare(a.group.last)
	}
	return cmp.Or(cmp.Compare(b.rank.faults, a.rank.faults), second,
		slices.Compare(a.group.values, b.group.values), b.Requests-a.Requests)
}

func (r *Report) listsRequests() bool { return slices.Contains(r.By, "request_id") }

// describe takes the number of groups, since among many some change is to be expected by chance.
func (r *Report) describe(earlier, later *period, groups int) *Group {
	g := &Group{current: later}
	if r.SplitAt.IsZero() {
		g.Figures = figuresOf(later)
	} else {
		whole := &period{}
		whole.merge(earlier)
		whole.merge(later)
		g.Figures, g.Before, g.After = figuresOf(whole), figuresOf(earlier), figuresOf(later)
		g.Changes = changes(&earlier.Tally, &later.Tally, groups)
		if !r.goesByAfter {
			g.current = earlier
		}
	}
	g.rank = rank{g.current.Faults().AtLeast(), g.current.Waits().TailAtLeast()}
	return g
}

func figuresOf(p *period) *Figures {
	f := tallyFigures(&p.Tally)
	f.Sides, f.Retried = p.sides, p.retried
	f.States[otherTraffic] = p.Other.Requests()
	f.Requests += p.Other.Requests()
	if p.Other != nil {
		f.Other = tallyFigures(p.Other)
	}
	return f
}

func tallyFigures(t *summary.Tally) *Figures {
	trouble := t.Trouble()
	f := &Figures{
		Requests: t.Requests(), States: map[record.State]int{},
		Trouble: trouble.Part, Rated: trouble.Whole, TroubleShare: trouble.Value(), UnknownShare: t.Unknown().Value(),
		FailedAttempts: t.FailedAttempts, FaultShare: t.Faults().Value(),
		Judged: t.Met().Whole, Results: map[record.Verdict]int{},
		Endings: t.Endings(), Latest: t.Examples(), Times: map[string]Percentiles{}, Sums: t.Sums,
	}
	for _, state := range record.States() {
		f.States[state] = t.States[state]
	}
	maps.Copy(f.Results, t.Verdicts)
	for m := range summary.Measures {
		if t.Times[m].Count() > 0 {
			f.Times[m.Name()] = percentilesOf(&t.Times[m])
		}
	}
	return f
}

// microseconds rounds seconds as records do.
func microseconds(seconds float64) float64 { return math.Round(seconds*1e6) / 1e6 }

func percentilesOf(d *summary.Distribution) Percentiles {
	at := func(share float64) float64 { return microseconds(d.Quantile(share)) }
	return Percentiles{d.Count(), at(0.5), at(0.9), at(0.95), at(0.99), at(1)}
}

// time returns a measure's percentiles, whose Count is 0 if no request had it.
func (f *Figures) time(m summary.Measure) Percentiles { return f.Times[m.Name()] }

func (f *Figures) toModels() int { return f.Requests - f.States[otherTraffic] }

func (f *Figures) troubleShare() summary.Share { return summary.Share{Part: f.Trouble, Whole: f.Rated} }

func (f *Figures) metShare() summary.Share {
	return summary.Share{Part: f.Results[record.VerdictMet], Whole: f.Judged}
}
