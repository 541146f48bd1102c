package metrics

import (
	"fmt"
	"testing"

	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	endedRequests = "ssetap_requests_ended_total" + counted
	openRequests  = "ssetap_(requests_waiting|streams_active|streams_stalled)" + counted
)

func endedLine(model string, state record.State, count int) string {
	return fmt.Sprintf(`ssetap_requests_ended_total{request_model=%q,route="",state=%q,traffic="model",transport=""} %d`, model, state, count)
}

func TestARequestEndsUnderTheRouteAndReplicaThatServedIt(t *testing.T) {
	s := newSink(t, Config{Labels: []string{"upstream"}})
	w := s.reporter.Begin(telemetry.Request{Route: "first"})
	w.End(ended(record.Record{Route: "last", Skipped: record.HTTPError, Status: 503}, "a:1"))
	expectLines(t, s, endedRequests,
		`ssetap_requests_ended_total{request_model="",route="last",state="failed",traffic="model",transport="",upstream="a:1"} 1`)
	expectLines(t, s, openRequests)
}

func TestTrafficAndTransportTellRequestsApart(t *testing.T) {
	s := newSink(t, Config{})
	play(s, record.Record{NotModel: true, Skipped: record.Excluded})
	play(s, record.Record{Transport: record.WebSocket, Outcome: record.Error})
	expectLines(t, s, endedRequests,
		`ssetap_requests_ended_total{request_model="",route="",state="unknown",traffic="other",transport=""} 1`,
		`ssetap_requests_ended_total{request_model="",route="",state="failed",traffic="model",transport="websocket"} 1`)
}

func TestANameIsALabelOnceARequestWithItWasNotRejected(t *testing.T) {
	s := newSink(t, Config{})
	answer := func(status int) { play(s, record.Record{RequestModel: "m", Skipped: record.HTTPError, Status: status}) }
	wait := func() { s.reporter.Begin(telemetry.Request{}).Update(telemetry.Request{RequestModel: "m"}) }
	answer(404)
	wait()
	expectLines(t, s, `.*model="m"`)
	answer(503)
	answer(404)
	wait()
	expectLines(t, s, endedRequests, endedLine("", record.Rejected, 1), endedLine("m", record.Rejected, 1), endedLine("m", record.Failed, 1))
	expectLines(t, s, openRequests,
		`ssetap_requests_waiting{request_model="",route="",traffic="model"} 1`,
		`ssetap_requests_waiting{request_model="m",route="",traffic="model"} 1`)
	expectLines(t, s, `ssetap_http_errors_total\{code="503"`+`.* [^0]`, `ssetap_http_errors_total{code="503",request_model="m",route="",source=""} 1`)
}

func TestGaugesFollowTheLabelsOfTheResponse(t *testing.T) {
	s := newSink(t, Config{Labels: []string{"pool"}})
	play(s, record.Record{RequestModel: "m", Outcome: record.Complete}, "")
	w := s.reporter.Begin(telemetry.Request{NotModel: true})
	expectLines(t, s, openRequests, `ssetap_requests_waiting{pool="",request_model="",route="",traffic="other"} 1`)
	w.Respond(telemetry.Request{RequestModel: "m", LabelValues: []string{"a"}})
	w.Stalled(true)
	expectLines(t, s, openRequests,
		`ssetap_streams_active{pool="a",request_model="m",route="",traffic="model"} 1`,
		`ssetap_streams_stalled{pool="a",request_model="m",route="",traffic="model"} 1`)
	w.End(ended(record.Record{Skipped: record.Shutdown}, "b"))
	expectLines(t, s, openRequests)
}

func TestAProvisionalRequestArrivesOnlyIfItIsOne(t *testing.T) {
	s := newSink(t, Config{})
	request := telemetry.Request{Provisional: true, EntryDelay: new(1.0)}
	withdrawn, answered, refused := s.reporter.Begin(request), s.reporter.Begin(request), s.reporter.Begin(request)
	const anything = `ssetap_(\w+_(total|count|waiting|active))(\{.*\})? [^0]`
	expectLines(t, s, anything, `ssetap_requests_waiting{request_model="",route="",traffic="model"} 3`)
	withdrawn.Withdraw()
	expectLines(t, s, anything, `ssetap_requests_waiting{request_model="",route="",traffic="model"} 2`)
	answered.Respond(request)
	refused.End(ended(record.Record{Skipped: record.HTTPError, Status: 503}))
	expectLines(t, s, "ssetap_(requests_total|entry_delay_seconds_count)", `ssetap_requests_total{route=""} 2`, `ssetap_entry_delay_seconds_count 2`)
	expectBalance(t, scrape(s, ""))
}
