package livepage

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	// An answer has defaultCards ended requests, and up to maxCards when asked for more.
	defaultCards, maxCards = 30, 240
	// notableAfter is the wait for output, or the gap, in seconds, from which a request is shown unasked.
	notableAfter = 1.0
)

// The values of the filter by state, besides a record.State.
const (
	showNotable = ""
	showAll     = "all"
	showTrouble = "trouble"
)

// query is what a page asks to see.
type query struct {
	// text is in lower case. It is part of a request id or trace id, the whole value of a label or field, or
	// NAME=VALUE for a name that `ssetap report --where` takes.
	text                   string
	state, model, upstream string
	limit                  int
	// before, unless it is 0, asks only for requests with a lower serial.
	before int64
	// have holds the serials of the cards that the page has already, which are not sent again.
	have map[int64]bool
}

func parseQuery(values url.Values) (query, error) {
	q := query{
		text: strings.ToLower(strings.TrimSpace(values.Get("find"))), state: values.Get("state"),
		model: values.Get("model"), upstream: values.Get("replica"), limit: defaultCards, have: map[int64]bool{},
	}
	if !isState(q.state) {
		return q, fmt.Errorf("there is no state %q", q.state)
	}
	var err error
	if values.Has("limit") {
		q.limit, err = strconv.Atoi(values.Get("limit"))
		if err != nil || q.limit < 1 {
			return q, fmt.Errorf("the limit %q is not a positive number", values.Get("limit"))
		}
		q.limit = min(q.limit, maxCards)
	}
	if values.Has("before") {
		q.before, err = strconv.ParseInt(values.Get("before"), 10, 64)
		if err != nil {
			return q, fmt.Errorf("before must be a serial number, not %q", values.Get("before"))
		}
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
	isOne := slices.Contains(record.States(), record.State(name))
	return isOne || name == showNotable || name == showAll || name == showTrouble
}

// choose returns the entries that match, in the same order.
func (q *query) choose(entries []*entry) (chosen []*entry) {
	onlyNotable := q.state == showNotable && q.text == ""
	for _, e := range entries {
		// The backend's side of a sound request would only repeat the client's.
		repeats := e.Side == record.Backend && q.text == "" && !e.State.IsTrouble()
		if repeats || q.before != 0 && e.serial >= q.before || !q.matches(e.Record, e.State) {
			continue
		}
		// The latest is shown whatever it is, so that a first try of the page shows something.
		isLatest := len(chosen) == 0 && q.before == 0
		if !onlyNotable || isLatest || e.isNotable() {
			chosen = append(chosen, e)
		}
	}
	return chosen
}

// matches is asked of open and ended requests alike.
func (q *query) matches(r *record.Record, state record.State) bool {
	return hasState(state, q.state) && q.matchesText(r, state) && q.matchesReplica(r) &&
		(q.model == "" || q.model == r.RequestModel || q.model == r.Model)
}

func hasState(state record.State, wanted string) bool {
	if wanted == showTrouble {
		return state.IsTrouble()
	}
	return wanted == showNotable || wanted == showAll || wanted == string(state)
}

func (q *query) matchesReplica(r *record.Record) bool {
	triedThere := func(a record.Attempt) bool { return a.Upstream == q.upstream }
	return q.upstream == "" || q.upstream == r.Upstream || slices.ContainsFunc(r.FailedAttempts, triedThere)
}

func (q *query) matchesText(r *record.Record, state record.State) bool {
	holds := func(id string) bool { return strings.Contains(strings.ToLower(id), q.text) }
	if q.text == "" || holds(r.RequestID) || holds(r.TraceID) {
		return true
	}
	name, value, isPair := strings.Cut(q.text, "=")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	if isPair && name == "state" {
		return hasState(state, value)
	}
	for _, named := range []map[string]string{r.Labels, r.Fields} {
		for own, ownValue := range named {
			isThatPair := isPair && strings.EqualFold(own, name) && strings.EqualFold(ownValue, value)
			if isThatPair || strings.EqualFold(ownValue, q.text) {
				return true
			}
		}
	}
	return isPair && strings.EqualFold(summary.FieldNamed(name)(r), value)
}

func (e *entry) isNotable() bool {
	notable := e.State.IsTrouble() || e.State == record.Unknown || e.Attempts > 1
	summary.EachTime(e.Record, func(m summary.Measure, seconds float64) {
		notable = notable || seconds >= notableAfter && (m.IsWait() || m == summary.LongestGap)
	})
	return notable
}
