package metrics

import (
	"cmp"

	"github.com/ssetap/ssetap/internal/telemetry/series"
	"github.com/ssetap/ssetap/sse/record"
)

// requestMetrics are labelled by the route and the operator's labels.
type requestMetrics struct {
	table
	requests, skipped, noResponses, judged *series.Family
	keepalives, stalls                     *series.Family
	headers, failedWait, abandonedWait     *series.Family
}

func newRequestMetrics(t table, hasObjectives bool) *requestMetrics {
	results := onceUsedBy("result")
	if hasObjectives {
		results = by("result", record.Verdicts())
	}
	return &requestMetrics{
		table:    t,
		requests: t.counter("requests_total", "{request}", single, "Requests that arrived."),
		skipped: t.counter("skipped_total", "{request}", by("reason", record.Skips()),
			"Requests that ended without an outcome."),
		noResponses: t.counter("no_responses_total", "{request}", by("cause", []record.Cause{record.ClientLeft}),
			"Requests that ended before any response headers."),
		judged:     t.counter("slo_requests_total", "{request}", results, "Requests that the objectives judged."),
		keepalives: t.counter("keepalives_total", "{event}", single, "Comments, pings and empty events."),
		stalls:     t.counter("stalls_total", "{stall}", single, "Silences that lasted --stall-after or longer."),

		headers: t.latency("response_headers_seconds", "Time from the request to a stream's response headers."),
		failedWait: t.latency("failed_wait_seconds",
			"Time that a request waited for an HTTP error, or until it was abandoned.", "reason"),
		abandonedWait: t.latency("abandoned_wait_seconds",
			"Time that a client waited before it left with no output."),
	}
}

func (m *requestMetrics) ended(t tally) {
	r := t.record
	if r.SLO != "" {
		t.add(m.judged, r.SLO, 1)
	}
	if wait, isKnown := r.WaitForOutput(); isKnown && leftWithNoOutput(r) {
		t.observe(m.abandonedWait, "", wait)
	}
	if r.Skipped == "" {
		return
	}
	if r.Skipped == record.NoResponse {
		t.add(m.noResponses, string(cmp.Or(r.AbortCause, record.UnknownCause)), 1)
	}
	if r.Wait != nil && !r.IsUncertain("wait_s") {
		t.observe(m.failedWait, string(r.Skipped), *r.Wait)
	}
	t.add(m.skipped, string(r.Skipped), 1)
}

// leftWithNoOutput reports whether a client left a model's stream before its first output.
func leftWithNoOutput(r *record.Record) bool {
	wantsWholeAnswer := r.Buffered || r.Outcome == "" && r.StreamRequested != nil && !*r.StreamRequested
	if wantsWholeAnswer || r.OutputFrames > 0 || r.IsFeed() || r.NotModel {
		return false
	}
	return r.AbortCause == record.ClientLeft && (r.Outcome == record.Aborted || r.Skipped == record.NoResponse)
}
