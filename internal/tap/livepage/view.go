package livepage

import (
	"cmp"
	"slices"

	"github.com/ssetap/ssetap/internal/tap/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// maxOpenShown limits the table of open requests to those that have been silent longest.
const maxOpenShown = 20

// view is what the page's script reads. Unlike a record, it is no public format. Times are in seconds.
type view struct {
	Waiting int         `json:"waiting"`
	Open    int         `json:"open"`
	Stalled int         `json:"stalled"`
	Ended   int64       `json:"ended"`
	Silent  []openView  `json:"silent"`
	Recent  []endedView `json:"recent"`
}

type openView struct {
	State     string  `json:"state"`
	RequestID string  `json:"request_id"`
	Route     string  `json:"route"`
	Model     string  `json:"model"`
	Upstream  string  `json:"upstream"`
	Frames    int64   `json:"frames"`
	Age       float64 `json:"age"`
	Silence   float64 `json:"silence"`
}

type endedView struct {
	Serial int64         `json:"serial"`
	Kind   string        `json:"kind"`
	Record record.Record `json:"record"`
	Length float64       `json:"length"`
	Runs   []runView     `json:"runs"`
	Damage []float64     `json:"damage"` // When each piece of evidence arrived.
}

type runView struct {
	From      float64 `json:"from"`
	To        float64 `json:"to"`
	Frames    int32   `json:"frames"`
	Output    bool    `json:"output"`
	Malformed bool    `json:"malformed"`
}

var kindNames = [kinds]string{damaged: "damaged", refused: "refused", slow: "slow", healthy: "healthy"}

func (p *Page) view(open []telemetry.Open) view {
	v := view{Silent: []openView{}, Recent: []endedView{}}
	slices.SortFunc(open, func(a, b telemetry.Open) int { return cmp.Compare(b.Age-b.Since, a.Age-a.Since) })
	for _, o := range open {
		state := "open"
		switch {
		case o.Waiting:
			state = "waiting"
			v.Waiting++
		case o.Stalled:
			state = "stalled"
			v.Stalled++
			fallthrough
		default:
			v.Open++
		}
		if len(v.Silent) < maxOpenShown {
			v.Silent = append(v.Silent, openView{state, o.RequestID, o.Route, o.Model, o.Upstream, o.Frames, o.Age.Seconds(), (o.Age - o.Since).Seconds()})
		}
	}

	p.mu.Lock()
	recent := p.recent // What these slices hold is never overwritten.
	v.Ended = p.serial
	p.mu.Unlock()
	for k, list := range recent {
		for _, e := range list {
			v.Recent = append(v.Recent, e.view(kindNames[k]))
		}
	}
	slices.SortFunc(v.Recent, func(a, b endedView) int { return cmp.Compare(b.Serial, a.Serial) })
	return v
}

func (e ended) view(kind string) endedView {
	v := endedView{Serial: e.serial, Kind: kind, Record: e.result.Record, Length: e.length.Seconds(), Runs: []runView{}, Damage: []float64{}}
	for _, run := range e.result.Timeline {
		v.Runs = append(v.Runs, runView{run.From.Seconds(), run.To.Seconds(), run.Frames, run.Output, run.Malformed > 0})
	}
	for _, at := range e.result.EvidenceAt {
		v.Damage = append(v.Damage, at.Seconds())
	}
	return v
}
