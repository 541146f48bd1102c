package livepage

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/tap/triage"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/internal/units"
)

const (
	// The health is that of the requests that ended in the last healthWindow, which is drawn as healthBars.
	healthWindow = 5 * time.Minute
	healthBars   = 30
	// maxReplicasShown and maxEndingsShown keep the health within the first screen.
	maxReplicasShown, maxEndingsShown = 4, 3
)

// count is how many requests there were, and how many of them were in trouble.
type count struct {
	Requests int `json:"requests"`
	Trouble  int `json:"trouble"`
}

func (c *count) add(e *entry) {
	c.Requests++
	if e.State.IsTrouble() {
		c.Trouble++
	}
}

type healthView struct {
	count
	// Period says how far back the count reaches.
	Period     string `json:"period"`
	LastMinute count  `json:"last_minute"`
	// Bars has the oldest first.
	Bars    [healthBars]count `json:"bars"`
	Endings []endingView      `json:"endings"`
	// Replicas has the slowest first, and then those with the most requests in trouble.
	Replicas     []*replicaView `json:"replicas"`
	ReplicaCount int            `json:"replica_count"`
}

type endingView struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

type replicaView struct {
	Upstream string `json:"upstream"`
	count
	// Wait is the 95th percentile of the wait for first output, or empty if no request had one.
	Wait string `json:"wait"`

	waits []float64
	p95   float64
}

// wait returns how long the client waited until its first output came, it left or it timed out, and if that is known.
func (e *entry) wait() (seconds float64, known bool) {
	if !triage.HasModelTimes(e.Record) {
		return 0, false
	}
	if e.FirstOutput != nil {
		return figure.FirstOutput.Sample(e.Record)
	}
	seconds, known = triage.AbandonedWait(e.Record)
	if !known {
		return triage.TimedOutWait(e.Record)
	}
	return seconds, true
}

// health looks only at the latest requests. Those that are kept for their trouble would inflate its share.
func (h *history) health(open []telemetry.Open, now time.Time) healthView {
	v := healthView{Period: "5 min"}
	endings := map[string]int{}
	replicas := replicaTable{}
	var oldest time.Duration
	latest := h.clients.appendTo(nil)
	for _, e := range latest {
		age := max(0, now.Sub(e.at))
		oldest = max(oldest, age)
		// Requests that say nothing of a model must not make the page look healthy.
		if age >= healthWindow || e.State == triage.Other {
			continue
		}
		v.add(e)
		v.Bars[healthBars-1-age/(healthWindow/healthBars)].add(e)
		if age < time.Minute {
			v.LastMinute.add(e)
		}
		if e.State.IsTrouble() {
			endings[e.Ending()]++
		}
		replicas.add(e)
	}
	if len(latest) == maxLatest && oldest < healthWindow {
		v.Period = units.Seconds(oldest.Seconds())
	}
	v.Endings = commonest(endings)
	v.Replicas, v.ReplicaCount = replicas.worst(open)
	return v
}

func commonest(endings map[string]int) []endingView {
	views := []endingView{}
	for name, count := range endings {
		views = append(views, endingView{name, count})
	}
	slices.SortFunc(views, func(a, b endingView) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Name, b.Name)) })
	return views[:min(len(views), maxEndingsShown)]
}

// replicaTable holds replicas by their address.
type replicaTable map[string]*replicaView

func (t replicaTable) get(upstream string) *replicaView {
	if t[upstream] == nil {
		t[upstream] = &replicaView{Upstream: upstream}
	}
	return t[upstream]
}

func (t replicaTable) add(e *entry) {
	if e.Upstream == "" {
		return
	}
	replica := t.get(e.Upstream)
	replica.add(e)
	if seconds, known := e.wait(); known {
		replica.waits = append(replica.waits, seconds)
	}
}

// worst returns the replicas to show, and how many there are.
func (t replicaTable) worst(open []telemetry.Open) ([]*replicaView, int) {
	// A replica that hangs ends no request. One that has not ended any with output may serve only feeds, which can
	// rightly be silent, and is left alone.
	for _, o := range open {
		replica := t[o.Record.Upstream]
		if replica != nil && len(replica.waits) > 0 && o.Frames == 0 && o.Age.Seconds() >= triage.Patience {
			replica.waits = append(replica.waits, o.Age.Seconds())
		}
	}
	replicas := slices.AppendSeq([]*replicaView{}, maps.Values(t))
	if len(replicas) == 0 {
		return replicas, 0
	}
	for _, r := range replicas {
		if len(r.waits) > 0 {
			slices.Sort(r.waits)
			r.p95 = r.waits[(95*len(r.waits)+99)/100-1]
			r.Wait = units.Seconds(r.p95)
		}
	}
	slices.SortFunc(replicas, func(a, b *replicaView) int {
		return cmp.Or(cmp.Compare(b.p95, a.p95), cmp.Compare(a.Upstream, b.Upstream))
	})
	slices.SortStableFunc(replicas[1:], func(a, b *replicaView) int { return b.Trouble - a.Trouble })
	return replicas[:min(len(replicas), maxReplicasShown)], len(replicas)
}
