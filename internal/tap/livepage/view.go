package livepage

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/internal/units"
)

const (
	// maxOpenShown limits the list of open requests to those that have been silent longest.
	maxOpenShown = 20
	// maxChoices limits the models, and the replicas, that a filter offers to those seen last.
	maxChoices = 200
	// longWait is the wait for headers from which the page no longer calls the traffic healthy.
	longWait = 10 * time.Second
)

// view is what the page's script reads. Unlike a record, it is no public format.
type view struct {
	Waiting int        `json:"waiting"`
	Open    int        `json:"open"`
	Stalled int        `json:"stalled"`
	Ended   int64      `json:"ended"`
	Health  healthView `json:"health"`
	// WaitingLong counts those of Waiting that have waited for longWait.
	WaitingLong int `json:"waiting_long"`

	// Silent lists the first of OpenMatches open requests that match the query.
	Silent      []openView `json:"silent"`
	OpenMatches int        `json:"open_matches"`

	// Order has the serials of the ended requests to show, and Cards those of them that the page lacks.
	Order   []int64 `json:"order"`
	Cards   []card  `json:"cards"`
	Matches int     `json:"matches"`
	Kept    int     `json:"kept"`
	// More reports that a higher limit would show more.
	More bool `json:"more"`

	Models   []string `json:"models"`
	Replicas []string `json:"replicas"`
}

type openView struct {
	State     string `json:"state"`
	RequestID string `json:"request_id"`
	Route     string `json:"route"`
	Model     string `json:"model"`
	Upstream  string `json:"upstream"`
	Frames    int64  `json:"frames"`
	Age       string `json:"age"`
	Silence   string `json:"silence"`
}

func (h *history) view(q query, open []telemetry.Open, now time.Time) view {
	entries := h.all()
	v := view{
		Ended: h.clients.added.Load(), Health: h.health(open, now), Kept: len(entries),
		Silent: []openView{}, Order: []int64{}, Cards: []card{},
	}
	v.addOpen(&q, open)
	v.addEnded(&q, entries)
	v.addChoices(open, entries)
	return v
}

func (v *view) addOpen(q *query, open []telemetry.Open) {
	slices.SortFunc(open, func(a, b telemetry.Open) int { return cmp.Compare(b.Age-b.Since, a.Age-a.Since) })
	for _, o := range open {
		state := "open"
		switch {
		case o.Waiting:
			state = "waiting"
			v.Waiting++
			if o.Age >= longWait {
				v.WaitingLong++
			}
		case o.Stalled:
			state = "stalled"
			v.Stalled++
			v.Open++
		default:
			v.Open++
		}
		if !q.matchesOpen(&o) {
			continue
		}
		v.OpenMatches++
		if len(v.Silent) < maxOpenShown {
			age, silence := units.Seconds(o.Age.Seconds()), units.Seconds((o.Age - o.Since).Seconds())
			shown := openView{state, o.Record.RequestID, o.Record.Route, o.Model, o.Record.Upstream, o.Frames, age, silence}
			v.Silent = append(v.Silent, shown)
		}
	}
}

func (v *view) addEnded(q *query, entries []*entry) {
	chosen := q.choose(entries)
	v.Matches = len(chosen)
	v.More = q.limit < min(len(chosen), maxCards)
	for _, e := range chosen[:min(len(chosen), q.limit)] {
		v.Order = append(v.Order, e.serial)
		if !q.have[e.serial] {
			v.Cards = append(v.Cards, e.card())
		}
	}
}

func (v *view) addChoices(open []telemetry.Open, entries []*entry) {
	models, replicas := choices{}, choices{}
	for _, o := range open {
		models.add(o.Model)
		replicas.add(o.Record.Upstream)
	}
	for _, e := range entries {
		models.add(e.Model)
		replicas.add(e.Upstream)
	}
	v.Models, v.Replicas = models.sorted(), replicas.sorted()
}

// choices are the values that a filter offers.
type choices map[string]bool

func (c choices) add(value string) {
	if value != "" && len(c) < maxChoices {
		c[value] = true
	}
}

func (c choices) sorted() []string { return append([]string{}, slices.Sorted(maps.Keys(c))...) }
