package livepage

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ssetap/ssetap/internal/units"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	// maxOpenShown limits the list of open requests to those that hang, or have been silent longest.
	maxOpenShown = 20
	// maxChoices limits the models, and the replicas, that a filter offers to those seen last.
	maxChoices = 200
)

// view is what the page's script reads. Unlike a record, it is no public format.
type view struct {
	// Started is when the tap did, by which a page notices a restart.
	Started time.Time  `json:"started"`
	Waiting int        `json:"waiting"`
	Open    int        `json:"open"`
	Stalled int        `json:"stalled"`
	Ended   int64      `json:"ended"`
	Health  healthView `json:"health"`

	// Silent lists the first of OpenMatches open requests that match the query.
	Silent      []openView `json:"silent,omitempty"`
	OpenMatches int        `json:"open_matches"`

	// Order has the serials of the first of Matches ended requests, and Cards those of them that the page lacks.
	Order   []int64 `json:"order,omitempty"`
	Cards   []card  `json:"cards,omitempty"`
	Matches int     `json:"matches"`
	Kept    int     `json:"kept"`

	Models   []string `json:"models,omitempty"`
	Replicas []string `json:"replicas,omitempty"`
}

type openView struct {
	// Key tells it from the others for as long as it is open.
	Key       string `json:"key"`
	Phase     string `json:"phase"`
	Hangs     bool   `json:"hangs"`
	RequestID string `json:"request_id"`
	Socket    string `json:"socket"`
	Route     string `json:"route"`
	Model     string `json:"model"`
	Upstream  string `json:"upstream"`
	Frames    int64  `json:"frames"`
	Age       string `json:"age"`
	Silence   string `json:"silence"`
}

func (p *Page) view(q query, now time.Time) view {
	// A request that ends between these two calls is in both lists for one update, and never in neither.
	described := p.open()
	s := p.history.snapshot()
	open := judgeOpen(described, p.objectives, s.latest)
	v := view{
		Started: p.history.start, Ended: s.ended, Kept: len(s.all),
		Health: health(s, open, p.objectives, now.Sub(p.history.start)),
	}
	v.addOpen(&q, open)
	v.addEnded(&q, s.all)
	v.addChoices(open, s.all)
	return v
}

func (v *view) addOpen(q *query, open []openRequest) {
	for _, o := range open {
		if o.Waiting {
			v.Waiting++
		} else {
			v.Open++
		}
		if o.Stalled {
			v.Stalled++
		}
		if !q.matches(&o.Record, o.stateSoFar()) {
			continue
		}
		v.OpenMatches++
		if len(v.Silent) < maxOpenShown {
			v.Silent = append(v.Silent, o.view())
		}
	}
}

func (o openRequest) view() openView {
	r := &o.Record
	return openView{
		Key: fmt.Sprint(r.RequestID, r.Turn, r.StartedAt.UnixNano()), Phase: o.phase(), Hangs: o.hangs,
		RequestID: r.RequestID, Socket: placeInSocket(r), Route: r.Route, Model: modelOf(r), Upstream: r.Upstream,
		Frames: o.Frames, Age: units.Seconds(o.Age.Seconds()), Silence: units.Seconds(o.silence.Seconds()),
	}
}

func (v *view) addEnded(q *query, entries []*entry) {
	chosen := q.choose(entries)
	v.Matches = len(chosen)
	for _, e := range chosen[:min(len(chosen), q.limit)] {
		v.Order = append(v.Order, e.serial)
		if !q.have[e.serial] {
			v.Cards = append(v.Cards, e.card())
		}
	}
}

func (v *view) addChoices(open []openRequest, entries []*entry) {
	models, replicas := choices{}, choices{}
	add := func(r *record.Record) {
		models.add(r.RequestModel)
		models.add(r.Model)
		replicas.add(r.Upstream)
		for _, attempt := range r.FailedAttempts {
			replicas.add(attempt.Upstream)
		}
	}
	for _, o := range open {
		add(&o.Record)
	}
	for _, e := range entries {
		add(e.Record)
	}
	v.Models, v.Replicas = slices.Sorted(maps.Keys(models)), slices.Sorted(maps.Keys(replicas))
}

// choices are the values that a filter offers.
type choices map[string]bool

func (c choices) add(value string) {
	if value != "" && len(c) < maxChoices {
		c[value] = true
	}
}
