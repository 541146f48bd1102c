package metrics

import (
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/internal/telemetry/series"
	"github.com/ssetap/ssetap/sse/record"
)

// backendMetrics count what a second filter sees behind the gateway's others, before those change it.
type backendMetrics struct {
	byRequest              table // Labelled as requestMetrics are.
	states, skipped, delay *series.Family

	byStream                                          table // Labelled as streamMetrics are.
	streams, damaged, malformed, defects, firstOutput *series.Family
}

func newBackendMetrics(byRequest, byStream table) *backendMetrics {
	failures := []record.Skip{record.HTTPError, record.NoResponse}
	return &backendMetrics{
		byRequest: byRequest,
		states: byRequest.counter("backend_requests_ended_total", "{request}", byState(),
			"Requests that ended, by how they went on the backend's side."),
		skipped: byRequest.counter("backend_skipped_total", "{request}", by("reason", failures),
			"Requests that ended without an outcome, on the backend's side."),
		delay: byRequest.latency("gateway_delay_seconds",
			"Time that a request spent in the filters before the backend's side."),

		byStream: byStream,
		streams: byStream.counter("backend_streams_total", "{stream}", by("outcome", record.Outcomes()),
			"Streams that ended, on the backend's side."),
		damaged: byStream.counter("backend_damaged_streams_total", "{stream}", single,
			"Streams with a malformed frame or a defect, on the backend's side."),
		malformed: byStream.counter("backend_malformed_frames_total", "{frame}", by("reason", record.Reasons()),
			"Malformed frames, on the backend's side."),
		defects: byStream.counter("backend_defects_total", "{stream}", by("kind", record.Defects()),
			"Streams with a defect, on the backend's side."),
		firstOutput: byStream.latency("backend_first_output_seconds",
			"Time from the request to the first frame with model output, on the backend's side."),
	}
}

func (m *backendMetrics) requestEnded(t tally) {
	r := t.record
	if r.GatewayDelay != nil && !r.IsUncertain("gateway_delay_s") {
		t.observe(m.delay, "", *r.GatewayDelay)
	}
	if r.Skipped != "" {
		t.add(m.skipped, string(r.Skipped), 1)
	}
	t.add(m.states, stateOf(r), 1)
}

func (m *backendMetrics) streamEnded(t tally) {
	r := t.record
	t.observeFigure(m.firstOutput, "", figure.FirstOutput)
	for reason, frames := range r.Malformed {
		t.add(m.malformed, string(reason), frames)
	}
	for kind := range r.Defects {
		t.add(m.defects, string(kind), 1)
	}
	t.addIf(r.Damaged(), m.damaged)
	t.add(m.streams, string(r.Outcome), 1)
}

// backendWatch reports one request on the backend's side. It takes everything from the record, at the end.
type backendWatch struct {
	observe.Nothing
	report
}

func (w *backendWatch) LimitHit(limit telemetry.Limit) { w.sink.LimitHit(limit) }

func (w *backendWatch) Update(r telemetry.Request) { w.request = r }

func (w *backendWatch) Withdraw() {}

func (w *backendWatch) Respond(r telemetry.Request) { w.request = r }

func (w *backendWatch) End(ended telemetry.Ended) {
	m := w.sink.backend
	w.finish(&ended)
	w.tallyIn(m.byRequest, w.requestValues(), &ended, m.requestEnded)
	if ended.Outcome != "" && !ended.Buffered {
		w.tallyIn(m.byStream, w.streamValues(ended.Model, ended.Dialect), &ended, m.streamEnded)
	}
}
