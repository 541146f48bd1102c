package livepage

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/internal/units"
	"github.com/ssetap/ssetap/sse/record"
)

// maxReplicasShown keeps the health within the first screen.
const maxReplicasShown = 4

type replicaView struct {
	// Upstream is empty for the requests that hang before Envoy has told their replica.
	Upstream string `json:"upstream"`
	// Remark says how it stands out from the others, if it does.
	Remark string `json:"remark"`
	// Wait is the 95th percentile of the wait for first output.
	Wait    string       `json:"wait"`
	Trouble string       `json:"trouble"`
	Tone    summary.Tone `json:"tone"`
}

// replica is one upstream's own part in the latest requests.
type replica struct {
	summary.Tally
	upstream, remark string
	// quiet is the time since it last showed any sign of life.
	quiet time.Duration
	// asked is the time since the start of the latest request that it answered.
	asked time.Duration
	// suspect reports that it has been quiet for as long as requests hang whose replica is not known.
	suspect bool
}

// replicaTable holds replicas by their address.
type replicaTable map[string]*replica

func (t replicaTable) get(upstream string) *replica {
	if t[upstream] == nil {
		t[upstream] = &replica{upstream: upstream, quiet: healthWindow, asked: math.MaxInt64}
	}
	return t[upstream]
}

func (t replicaTable) add(e *entry, age time.Duration, objectives record.Objectives) {
	for _, attempt := range e.FailedAttempts {
		if attempt.Upstream != "" {
			t.get(attempt.Upstream).AddAttempt(summary.Attempt(e.Record, attempt))
		}
	}
	if e.Upstream == "" {
		return
	}
	r := t.get(e.Upstream)
	r.Add(summary.LastAttempt(e.Record, objectives))
	if e.Outcome == record.Complete {
		r.quiet, r.asked = min(r.quiet, age), min(r.asked, age+e.length)
	}
}

// addOpen charges what hangs. Envoy names a request's replica only with the response, so a frozen replica has no
// request that hangs, and would look healthy. It is told by having sent nothing while the others have.
func (t replicaTable) addOpen(open []openRequest) {
	for _, o := range open {
		if o.hangs {
			o.addTo(&t.get(o.Record.Upstream).Tally)
		}
		if r := t[o.Record.Upstream]; r != nil && !o.Waiting {
			r.quiet, r.asked = min(r.quiet, o.silence), min(r.asked, o.Age)
		}
	}
	unplaced := t[""]
	if unplaced == nil {
		return
	}
	// Answers that were under way when it froze may have ended just after the first request began to hang.
	waits := unplaced.Waits()
	for _, r := range t {
		// One that answered a request younger than most of those that hang is only idle.
		r.suspect = r != unplaced && r.quiet.Seconds() > waits.Max()/2 && r.asked.Seconds() > waits.Quantile(0.5)
		if r.suspect {
			r.remark = "no answer for " + roughly(r.quiet)
		}
	}
}

// views returns the replicas to show, the worst first, and how many others there are.
func (t replicaTable) views() (views []replicaView, omitted int) {
	replicas := slices.Collect(maps.Values(t))
	type rank struct{ faults, wait float64 }
	ranks := map[*replica]rank{}
	for _, r := range replicas {
		ranks[r] = rank{r.Faults().AtLeast(), r.Waits().TailAtLeast()}
	}
	slices.SortFunc(replicas, func(a, b *replica) int {
		return cmp.Or(trueFirst(a.suspect, b.suspect), trueFirst(a.Hanging > 0, b.Hanging > 0),
			cmp.Compare(ranks[b].faults, ranks[a].faults), cmp.Compare(ranks[b].wait, ranks[a].wait),
			cmp.Compare(a.upstream, b.upstream))
	})
	remarkOnStandouts(slices.DeleteFunc(slices.Clone(replicas), func(r *replica) bool { return r.upstream == "" }))
	shown, omitted := summary.Cut(replicas, maxReplicasShown, func(r *replica) bool {
		return r.upstream == "" || r.remark != "" && !r.suspect
	})
	for _, r := range shown {
		views = append(views, r.view())
	}
	return views, omitted
}

// remarkOnStandouts names the replicas that `ssetap report` would name.
func remarkOnStandouts(replicas []*replica) {
	remark := func(text string, standout summary.Standout) {
		if standout.Clear {
			named, _ := summary.Cut(append([]int{standout.Index}, standout.Peers...), maxReplicasShown, nil)
			for _, i := range named {
				replicas[i].remark = cmp.Or(replicas[i].remark, text)
			}
		}
	}
	shares := make([]summary.Share, len(replicas))
	for i, r := range replicas {
		shares[i] = r.Faults()
	}
	worst, _ := summary.Worst(shares)
	remark("worst", worst)
	for _, m := range summary.ComparedTimes {
		times := make([]*summary.Distribution, len(replicas))
		for i, r := range replicas {
			times[i] = r.Compared(m)
		}
		slowest, _ := summary.Slowest(times)
		remark("slowest "+m.String(), slowest)
	}
}

func (r *replica) view() replicaView {
	v := replicaView{Upstream: r.upstream, Remark: r.remark, Wait: summary.Absent, Trouble: outOf(r.Faults())}
	if waits := r.Waits(); waits.Count() > 0 {
		v.Wait = units.Seconds(waits.Quantile(0.95))
	}
	if r.IsDoubtful() {
		v.Trouble += ", " + r.Unknown().String() + " unknown"
	}
	if v.Tone = tone(&r.Tally, r.Hanging); v.Tone == summary.Good {
		v.Tone = summary.Plain
	}
	return v
}
