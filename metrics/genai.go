package metrics

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/telemetry/series"
	"github.com/ssetap/ssetap/sse/record"
)

// genAIMetrics follow OpenTelemetry's GenAI conventions, bucket bounds included.
type genAIMetrics struct {
	table
	firstToken, perToken, duration, usage *series.Family
}

func newGenAIMetrics(store *series.Store) *genAIMetrics {
	t := store.Table("gen_ai_operation_name", "gen_ai_provider_name", "gen_ai_response_model")
	t.Attributes = map[string]string{
		"gen_ai_operation_name": "gen_ai.operation.name",
		"gen_ai_provider_name":  "gen_ai.provider.name",
		"gen_ai_response_model": "gen_ai.response.model",
		"gen_ai_token_type":     "gen_ai.token.type",
		"error_type":            "error.type",
	}
	histogram := func(otlpName, unit, help string, bounds []float64, labels ...string) *series.Family {
		name := strings.ReplaceAll(otlpName, ".", "_")
		if unit == "s" {
			name += "_seconds"
		}
		return t.Declare(series.Spec{
			Kind: series.KindHistogram, Name: name, Help: help, OTLPName: otlpName, Unit: unit, Labels: labels,
			Buckets: series.Classic(bounds...),
		})
	}
	return &genAIMetrics{
		table: table{t},
		firstToken: histogram("gen_ai.server.time_to_first_token", "s",
			"Time to the first output of a complete stream.",
			[]float64{.001, .005, .01, .02, .04, .06, .08, .1, .25, .5, .75, 1, 2.5, 5, 7.5, 10}),
		perToken: histogram("gen_ai.server.time_per_output_token", "s",
			"Mean time for an output token after the first, in a complete stream.",
			[]float64{.01, .025, .05, .075, .1, .15, .2, .3, .4, .5, .75, 1, 2.5}),
		duration: histogram("gen_ai.server.request.duration", "s", "Time from the request to the last frame.",
			prometheus.ExponentialBuckets(.01, 2, 14), "error_type"),
		usage: histogram("gen_ai.client.token.usage", "{token}",
			"Tokens of each stream, as the upstream reported them.",
			prometheus.ExponentialBuckets(1, 4, 14), "gen_ai_token_type"),
	}
}

func (m *genAIMetrics) ended(t tally) {
	r := t.record
	// The outcome stands for the error's type, which upstreams choose freely.
	failure := string(r.Outcome)
	if r.Outcome == record.Complete {
		failure = ""
		t.observeFigure(m.firstToken, "", figure.FirstOutput)
		t.observeFigure(m.perToken, "", figure.TimePerOutputToken)
	}
	t.observeFigure(m.duration, failure, figure.Duration)
	if r.InputTokens != nil {
		t.observe(m.usage, "input", float64(*r.InputTokens))
	}
	if r.OutputTokens != nil {
		t.observe(m.usage, "output", float64(*r.OutputTokens))
	}
}
