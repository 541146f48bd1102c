package metrics

import (
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/tap/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// genAIAttributes gives the OTLP name of each label on the gen_ai metrics.
var genAIAttributes = map[string]string{
	"gen_ai_operation_name": "gen_ai.operation.name",
	"gen_ai_provider_name":  "gen_ai.provider.name",
	"gen_ai_response_model": "gen_ai.response.model",
	"gen_ai_token_type":     "gen_ai.token.type",
	"error_type":            "error.type",
}

// genAIMetrics follow OpenTelemetry's GenAI conventions, bucket bounds included.
type genAIMetrics struct {
	*table[struct{}]
	provider                              string
	firstToken, perToken, duration, usage *prometheus.HistogramVec
}

func newGenAIMetrics(c *catalog, config *Config, full func()) *genAIMetrics {
	s := c.scope("gen_ai_operation_name", "gen_ai_provider_name", "gen_ai_response_model")
	histogram := func(dotted, unit, help string, bounds []float64, labels ...string) *prometheus.HistogramVec {
		name := strings.ReplaceAll(dotted, ".", "_")
		if unit == "s" {
			name += "_seconds"
		}
		vec := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: bounds}, slices.Concat(s.labels, labels))
		s.add(name, unit, vec.MetricVec)
		s.otlp[name] = otlpName{dotted, unit}
		return vec
	}
	return &genAIMetrics{
		table:    newTable(s, config, full, func([]string) struct{} { return struct{}{} }),
		provider: measure.Clean(config.GenAIProvider),
		firstToken: histogram("gen_ai.server.time_to_first_token", "s", "Time to the first output of a complete stream.",
			[]float64{.001, .005, .01, .02, .04, .06, .08, .1, .25, .5, .75, 1, 2.5, 5, 7.5, 10}),
		perToken: histogram("gen_ai.server.time_per_output_token", "s", "Mean time for an output token after the first, in a complete stream.",
			[]float64{.01, .025, .05, .075, .1, .15, .2, .3, .4, .5, .75, 1, 2.5}),
		duration: histogram("gen_ai.server.request.duration", "s", "Time from the request to the last frame.",
			prometheus.ExponentialBuckets(.01, 2, 14), "error_type"),
		usage: histogram("gen_ai.client.token.usage", "{token}", "Tokens of each stream, as the upstream reported them.",
			prometheus.ExponentialBuckets(1, 4, 14), "gen_ai_token_type"),
	}
}

func (m *genAIMetrics) ended(r *telemetry.Ended, exemplar prometheus.Labels) {
	operation := r.Operation
	if r.Outcome == "" || operation == "" {
		return
	}
	s := m.acquire([]string{operation, m.provider, modelOrUnknown(r.Model)})
	defer m.release(s)
	// The outcome stands for the error's type, which upstreams choose freely.
	failure := r.Outcome
	if r.Outcome == record.Complete {
		failure = ""
		observeFigure(m.firstToken, s.values, figure.FirstOutput, &r.Record, exemplar)
		observeFigure(m.perToken, s.values, figure.TimePerOutputToken, &r.Record, exemplar)
	}
	observeFigure(m.duration, with(s.values, failure), figure.Duration, &r.Record, exemplar)
	for kind, n := range tokens(&r.Record) {
		observeValue(m.usage.WithLabelValues(with(s.values, kind)...), n, exemplar)
	}
}
