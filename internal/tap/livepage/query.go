package livepage

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/ssetap/ssetap/internal/slo"
	"github.com/ssetap/ssetap/internal/tap/triage"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	// A page shows defaultCards ended requests, and up to maxCards when asked for more.
	defaultCards, maxCards = 30, 240
	// notableAfter is the wait for output, or the gap, in seconds, from which a request is shown unasked.
	notableAfter = 1.0
)

// The values of the filter by state, besides the name of a triage.State.
const (
	showNotable = ""
	showAll     = "all"
	showTrouble = "trouble"
)

// query is what a page asks to see.
type query struct {
	// text is part of a request id or trace id, or the whole value of a label or field.
	text, state, model, upstream string
	limit                        int
	// have holds the serials of the cards that the page has already, which are not sent again.
	have map[int64]bool
}

func parseQuery(values url.Values) (query, error) {
	q := query{
		text: strings.TrimSpace(values.Get("find")), state: values.Get("state"), model: values.Get("model"),
		upstream: values.Get("replica"), limit: defaultCards, have: map[int64]bool{},
	}
	if !isState(q.state) {
		return q, fmt.Errorf("there is no state %q", q.state)
	}
	if values.Has("limit") {
		limit, err := strconv.Atoi(values.Get("limit"))
		if err != nil || limit < 1 {
			return q, fmt.Errorf("the limit %q is not a positive number", values.Get("limit"))
		}
		q.limit = min(limit, maxCards)
	}
	for text := range strings.FieldsSeq(values.Get("have")) {
		serial, err := strconv.ParseInt(text, 10, 64)
		if err != nil || len(q.have) == maxCards {
			return q, fmt.Errorf("have must be at most %d serial numbers", maxCards)
		}
		q.have[serial] = true
	}
	return q, nil
}

func isState(name string) bool {
	for state := range triage.States {
		if name == state.String() {
			return true
		}
	}
	return name == showNotable || name == showAll || name == showTrouble
}

// choose returns the entries that match, in the same order.
func (q *query) choose(entries []*entry) (chosen []*entry) {
	onlyNotable := q.state == showNotable && q.text == ""
	for _, e := range entries {
		// The latest is shown whatever it is, so that a first try of the page shows something.
		if q.matches(e) && (!onlyNotable || len(chosen) == 0 || e.isNotable()) {
			chosen = append(chosen, e)
		}
	}
	return chosen
}

func (q *query) matches(e *entry) bool {
	switch {
	case !q.matchesPlace(e.Model, e.Upstream) || !q.matchesText(e.Record):
		return false
	case e.Side == record.Backend && q.text == "" && !e.State.IsTrouble():
		// It would only repeat the client's side.
		return false
	case q.state == showTrouble:
		return e.State.IsTrouble()
	}
	return q.state == showNotable || q.state == showAll || q.state == e.State.String()
}

func (q *query) matchesOpen(o *telemetry.Open) bool {
	return q.matchesPlace(o.Model, o.Record.Upstream) && strings.Contains(o.Record.RequestID, q.text)
}

func (q *query) matchesPlace(model, upstream string) bool {
	return (q.model == "" || q.model == model) && (q.upstream == "" || q.upstream == upstream)
}

func (q *query) matchesText(r *record.Record) bool {
	if strings.Contains(r.RequestID, q.text) || strings.Contains(r.TraceID, q.text) {
		return true
	}
	for _, named := range []map[string]string{r.Labels, r.Fields} {
		for _, value := range named {
			if value == q.text {
				return true
			}
		}
	}
	return false
}

func (e *entry) isNotable() bool {
	wait, _ := e.wait()
	slow := triage.HasModelTimes(e.Record) && max(wait, slo.LongestGap(e.Record)) >= notableAfter
	return slow || e.State.IsTrouble()
}
