package metrics

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/ssetap/ssetap/internal/slo"
	"github.com/ssetap/ssetap/internal/telemetry/series"
	"github.com/ssetap/ssetap/sse/record"
)

// requestMetrics are labelled by what is known before any frame: the route and the operator's labels.
type requestMetrics struct {
	table
	objectives record.Objectives

	waiting, active, stalled                      *series.Family
	requests, skipped, keepalives, stalls         *series.Family
	httpErrors, judged, unexplained, loggedCauses *series.Family
	noResponses                                   *series.Family
	headers, failedWait, abandonedWait            *series.Family
}

func newRequestMetrics(t table, objectives record.Objectives) *requestMetrics {
	results, phases := onceUsedBy("result"), onceUsedBy("phase")
	if len(objectives) > 0 {
		results, phases = by("result", slo.Results()), by("phase", []string{phaseWaiting, phaseStream})
	}
	return &requestMetrics{
		table: t, objectives: objectives,
		// A scrape reads these first, so one that shows nothing open shows everything counted.
		waiting: t.gauge("requests_waiting", "{request}", single, "Requests with no response headers yet."),
		active:  t.gauge("streams_active", "{stream}", single, "Responses that are being read."),
		stalled: t.gauge("streams_stalled", "{stream}", single, "Streams that have had no frame for --stall-after."),

		requests: t.counter("requests_total", "{request}", single, "Requests that Envoy told of."),
		skipped: t.counter("skipped_total", "{request}", by("reason", record.Skips()),
			"Requests that ended without a stream outcome."),
		keepalives: t.counter("keepalives_total", "{event}", single, "Comments, pings and empty events."),
		stalls:     t.counter("stalls_total", "{stall}", single, "Silences that lasted --stall-after or longer."),
		httpErrors: t.counter("http_errors_total", "{request}", byCodeAndSource(),
			"Responses with a status of 400 or more."),
		noResponses: t.counter("no_responses_total", "{request}", by("cause", []record.Cause{record.ClientLeft}),
			"Requests that ended before any response headers."),
		judged: t.counter("slo_requests_total", "{request}", results, "Requests that the objectives judged."),
		unexplained: t.counter("slo_unexplained_total", "{request}", phases,
			"Requests that count as failed, but would not have been judged if it was their client that left."),
		loggedCauses: t.counter("logged_causes_total", "{request}", byCauseAndPhase(),
			"Access-log entries of requests that another tap observed."),

		headers: t.latency("response_headers_seconds", "Time from the request to a stream's response headers."),
		failedWait: t.latency("failed_wait_seconds",
			"Time that a request waited for an HTTP error, or until it was abandoned.", "reason"),
		abandonedWait: t.latency("abandoned_wait_seconds",
			"Time that a client waited before it left with no output."),
	}
}

// byCodeAndSource starts at 0 the errors that a failing replica or gateway usually answers with.
func byCodeAndSource() breakdown {
	b := breakdown{labels: []string{"code", "source"}}
	for _, code := range []int{429, 500, 502, 503, 504} {
		b.atZero = append(b.atZero, codeAndSource(code, record.FromUpstream), codeAndSource(code, record.FromGateway))
	}
	return b
}

// codeAndSource bounds the label, since an upstream may send any number as its status.
func codeAndSource(status int, source record.Source) string {
	code := "other"
	if status >= 400 && status <= 599 {
		code = strconv.Itoa(status)
	}
	return code + "," + string(source)
}

// The phases tell how far a request had come when it was cut off.
const phaseWaiting, phaseHTTPError, phaseStream = "waiting", "http_error", "stream"

func phaseOf(r *record.Record) string {
	switch {
	case r.Status == 0:
		return phaseWaiting
	case r.Status >= http.StatusBadRequest:
		return phaseHTTPError
	}
	return phaseStream
}

func byCauseAndPhase() breakdown {
	b := breakdown{labels: []string{"cause", "phase"}, atZero: []string{causeAndPhase(record.ClientLeft, phaseWaiting)}}
	for _, cause := range record.Causes() {
		if cause != record.UnknownCause {
			b.atZero = append(b.atZero, causeAndPhase(cause, phaseStream))
		}
	}
	return b
}

func causeAndPhase(cause record.Cause, phase string) string { return string(cause) + "," + phase }

func (m *requestMetrics) ended(t tally) {
	r := t.record
	if r.SLO != "" {
		t.add(m.judged, r.SLO, 1)
	}
	if m.mayBeExcused(r) {
		t.add(m.unexplained, phaseOf(r), 1)
	}
	if wait, isKnown := slo.WaitForOutput(r); isKnown && leftWithNoOutput(r) {
		t.observe(m.abandonedWait, "", wait)
	}
	if r.Skipped == record.HTTPError {
		t.add(m.httpErrors, codeAndSource(r.Status, r.ErrorSource), 1)
	}
	if r.Skipped == record.NoResponse {
		t.add(m.noResponses, string(cmp.Or(r.AbortCause, record.UnknownCause)), 1)
	}
	if r.Skipped == "" {
		return
	}
	if r.Wait != nil && !r.IsUncertain("wait_s") {
		t.observe(m.failedWait, string(r.Skipped), *r.Wait)
	}
	t.add(m.skipped, string(r.Skipped), 1)
}

// mayBeExcused reports whether a request has failed only because this tap did not learn its cause. In a fleet, the
// access-log entry that says that the client left goes to any one of the taps.
func (m *requestMetrics) mayBeExcused(r *record.Record) bool {
	if r.SLO != string(slo.Failed) || hasCause(r) {
		return false
	}
	left := *r
	left.AbortCause = record.ClientLeft
	state, _ := record.Judge(&left, m.objectives)
	return state == record.Left
}

func hasCause(r *record.Record) bool {
	return r.AbortCause != "" && r.AbortCause != record.UnknownCause
}

// leftWithNoOutput reports whether a client gave up on a model before its first output.
func leftWithNoOutput(r *record.Record) bool {
	if r.OutputFrames > 0 || r.IsFeed() || r.NotModel {
		return false
	}
	// When Envoy gives up on a request it answers with an error. So one that ends with no response at all was ended by
	// its client, unless the access log says otherwise.
	return slo.ClientLeft(r) || r.Skipped == record.NoResponse && !hasCause(r)
}
