package metrics

import (
	"strconv"

	"github.com/ssetap/ssetap/internal/telemetry/series"
	"github.com/ssetap/ssetap/sse/record"
)

// stateMetrics tell where requests stand, and how they ended. They are labelled by the route, the model that was asked
// for and the operator's labels.
type stateMetrics struct {
	table
	waiting, active, stalled *series.Family
	states, httpErrors       *series.Family
}

func newStateMetrics(t table) *stateMetrics {
	byTraffic := by("traffic", []string{modelTraffic})
	return &stateMetrics{
		table:   t,
		waiting: t.gauge("requests_waiting", "{request}", byTraffic, "Requests with no response headers yet."),
		active:  t.gauge("streams_active", "{stream}", byTraffic, "Responses that are being read."),
		stalled: t.gauge("streams_stalled", "{stream}", byTraffic, "Streams that have had no frame for --stall-after."),

		states: t.counter("requests_ended_total", "{request}", byState(), "Requests that ended, by how they went."),
		httpErrors: t.counter("http_errors_total", "{request}", byCodeAndSource(),
			"Responses with a status of 400 or more."),
	}
}

func (m *stateMetrics) ended(t tally) {
	r := t.record
	if r.Skipped == record.HTTPError {
		t.add(m.httpErrors, codeAndSource(r.Status, r.ErrorSource), 1)
	}
	t.add(m.states, stateOf(r), 1)
}

// The values of the label traffic.
const modelTraffic, otherTraffic = "model", "other"

func trafficOf(notModel bool) string {
	if notModel {
		return otherTraffic
	}
	return modelTraffic
}

// byState starts at 0 every state of a model's request over HTTP.
func byState() breakdown {
	b := breakdown{labels: []string{"traffic", "transport", "state"}}
	for _, state := range record.States() {
		b.atZero = append(b.atZero, stateOf(&record.Record{State: state}))
	}
	return b
}

// stateOf returns a request's values for the labels of byState.
func stateOf(r *record.Record) string {
	return trafficOf(r.NotModel) + "," + string(r.Transport) + "," + string(r.State)
}

// byCodeAndSource starts at 0 the errors that a failing replica or gateway usually answers with.
func byCodeAndSource() breakdown {
	b := breakdown{labels: []string{"code", "source"}}
	for _, code := range []int{429, 500, 502, 503, 504} {
		b.atZero = append(b.atZero, codeAndSource(code, record.FromUpstream), codeAndSource(code, record.FromGateway))
	}
	return b
}

func codeAndSource(status int, source record.Source) string {
	return errorCode(status) + "," + string(source)
}

// errorCode bounds a label, since an upstream may send any number as its status.
func errorCode(status int) string {
	if status < 400 || status > 599 {
		return "other"
	}
	return strconv.Itoa(status)
}
