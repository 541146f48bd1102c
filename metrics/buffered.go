package metrics

import (
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/telemetry/series"
)

// bufferedMetrics count the answers that did not stream. They are labelled as streamMetrics are.
type bufferedMetrics struct {
	table
	responses, duration *series.Family
	usage               usageMetrics
}

func newBufferedMetrics(t table) *bufferedMetrics {
	return &bufferedMetrics{
		table:     t,
		responses: t.counter("buffered_responses_total", "{response}", single, "Answers that did not stream."),
		duration: t.latency("buffered_duration_seconds",
			"Time from the request to the end of an answer that did not stream."),
		usage: newUsageMetrics(t, "buffered_"),
	}
}

func (m *bufferedMetrics) ended(t tally) {
	t.observeFigure(m.duration, "", figure.Duration)
	m.usage.ended(t)
	t.add(m.responses, "", 1)
}
