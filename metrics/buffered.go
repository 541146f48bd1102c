package metrics

import (
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/telemetry/series"
	"github.com/ssetap/ssetap/sse/record"
)

// bufferedMetrics count the answers that did not stream. They are labelled as streamMetrics are.
type bufferedMetrics struct {
	table
	responses, aborts, defects, duration *series.Family
	usage                                usageMetrics
}

func newBufferedMetrics(t table) *bufferedMetrics {
	outcomes := []record.Outcome{record.Complete, record.Error, record.Truncated, record.Aborted}
	return &bufferedMetrics{
		table: t,
		responses: t.counter("buffered_responses_total", "{response}", by("outcome", outcomes),
			"Answers that did not stream."),
		aborts: t.counter("buffered_aborts_total", "{response}", onceUsedBy("cause"),
			"Aborted answers that did not stream."),
		defects: t.counter("buffered_defects_total", "{response}", onceUsedBy("kind"),
			"Answers that did not stream, and from which an SDK gets nothing usable."),
		duration: t.latency("buffered_duration_seconds",
			"Time from the request to the end of an answer that did not stream.", "outcome"),
		usage: newUsageMetrics(t, "buffered_"),
	}
}

func (m *bufferedMetrics) ended(t tally) {
	r := t.record
	t.observeFigure(m.duration, string(r.Outcome), figure.Duration)
	m.usage.ended(t)
	for kind := range r.Defects {
		t.add(m.defects, string(kind), 1)
	}
	if r.Outcome == record.Aborted {
		t.add(m.aborts, string(r.AbortCause), 1)
	}
	t.add(m.responses, string(r.Outcome), 1)
}
