package metrics

import (
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/internal/telemetry/series"
)

// attemptMetrics compare replicas, and so charge each with its own attempts only. They are labelled by route and
// upstream, and not by the operator's labels, which describe the last attempt.
type attemptMetrics struct {
	table
	attempts, failed, firstOutput *series.Family
}

func newAttemptMetrics(t table) *attemptMetrics {
	byTraffic := by("traffic", []string{modelTraffic})
	return &attemptMetrics{
		table:    t,
		attempts: t.counter("attempts_total", "{attempt}", byTraffic, "Attempts on a replica, however they ended."),
		failed: t.counter("failed_attempts_total", "{attempt}", byTraffic,
			"Attempts on a replica that another attempt followed."),
		firstOutput: t.latency("attempt_first_output_seconds",
			"Time from the request to the first output, less the time that earlier attempts took."),
	}
}

// tallyAttempts counts each attempt of an ended request under its replica.
func (r *report) tallyAttempts(ended *telemetry.Ended) {
	m := r.sink.attempts
	for _, attempt := range ended.FailedAttempts {
		r.tallyIn(m.table, []string{ended.Route, attempt.Upstream}, ended, m.retried)
	}
	if ended.Upstream != "" {
		r.tallyIn(m.table, []string{ended.Route, ended.Upstream}, ended, m.last)
	}
}

func (m *attemptMetrics) retried(t tally) {
	traffic := trafficOf(t.record.NotModel)
	t.add(m.attempts, traffic, 1)
	t.add(m.failed, traffic, 1)
}

func (m *attemptMetrics) last(t tally) {
	r := t.record
	t.add(m.attempts, trafficOf(r.NotModel), 1)
	firstOutput, isSound := figure.FirstOutput.Sample(r)
	switch {
	case !isSound || r.NotModel || r.IsFeed():
	case r.RetryWait != nil:
		t.observe(m.firstOutput, "", firstOutput-*r.RetryWait)
	case r.Attempts <= 1: // Otherwise the replica's own share of the time is not known.
		t.observe(m.firstOutput, "", firstOutput)
	}
}
