package metrics

import (
	"cmp"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/internal/telemetry/series"
	"github.com/ssetap/ssetap/sse/record"
)

// The labels of genAIMetrics that hold a model's name.
const genAIRequestModel, genAIResponseModel = "gen_ai_request_model", "gen_ai_response_model"

var genAILabels = []string{"gen_ai_operation_name", "gen_ai_provider_name", genAIRequestModel, genAIResponseModel}

// genAIMetrics follow OpenTelemetry's GenAI conventions, bucket bounds included.
type genAIMetrics struct {
	table
	firstToken, perToken, duration, usage *series.Family
}

func newGenAIMetrics(t table) *genAIMetrics {
	t.Attributes = map[string]string{
		"gen_ai_operation_name": "gen_ai.operation.name",
		"gen_ai_provider_name":  "gen_ai.provider.name",
		genAIRequestModel:       "gen_ai.request.model",
		genAIResponseModel:      "gen_ai.response.model",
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
			Buckets: series.NewBuckets(bounds...), ClassicOnly: true,
		})
	}
	return &genAIMetrics{
		table: t,
		firstToken: histogram("gen_ai.server.time_to_first_token", "s",
			"Time to the first output of a complete stream.",
			[]float64{.001, .005, .01, .02, .04, .06, .08, .1, .25, .5, .75, 1, 2.5, 5, 7.5, 10}),
		perToken: histogram("gen_ai.server.time_per_output_token", "s",
			"Mean time for an output token after the first, in a complete stream.",
			[]float64{.01, .025, .05, .075, .1, .15, .2, .3, .4, .5, .75, 1, 2.5}),
		duration: histogram("gen_ai.server.request.duration", "s", "Time from a request to its end.",
			prometheus.ExponentialBuckets(.01, 2, 14), "error_type"),
		usage: histogram("gen_ai.client.token.usage", "{token}",
			"Tokens of each answer, as the upstream reported them.",
			prometheus.ExponentialBuckets(1, 4, 14), "gen_ai_token_type"),
	}
}

// operationOf returns gen_ai.operation.name, or "" for a request that is not a model's.
func operationOf(r *telemetry.Ended) string {
	if r.Operation != "" || r.NotModel || r.Outcome != "" {
		return r.Operation
	}
	return otherValue // Neither the path nor an answer told what the model was asked to do.
}

// otherValue is OpenTelemetry's word for a value that is none of the known ones.
const otherValue = "_OTHER"

// errorTypeOf returns "" unless the request's state is an error. It returns only the tap's own words and status codes,
// since upstreams choose the types of their errors freely.
func errorTypeOf(r *record.Record) string {
	switch {
	case !r.State.IsError():
		return ""
	case r.Status >= 400:
		return errorCode(r.Status)
	case r.State == record.Rejected:
		return string(r.State)
	}
	return cmp.Or(string(r.AbortCause), string(r.Outcome), otherValue)
}

// tallyGenAI counts an ended request, if it was a model's and the tap saw its end.
func (r *report) tallyGenAI(ended *telemetry.Ended, requestModel string) {
	m, operation := r.sink.genAI, operationOf(ended)
	sawTheEnd := ended.Outcome != "" || ended.Skipped == record.HTTPError || ended.Skipped == record.NoResponse
	if m == nil || operation == "" || !sawTheEnd {
		return
	}
	values := []string{operation, r.sink.config.GenAIProvider, requestModel, ended.Model}
	r.tallyIn(m.table, values, ended, func(t tally) {
		m.ended(t)
		t.observe(m.duration, errorTypeOf(t.record), durationOf(ended))
	})
}

// durationOf returns the time to an answer's last frame, or else to the request's end. Even a time that is uncertain
// gives a sample, because the count of these samples is what an error rate is made from.
func durationOf(r *telemetry.Ended) float64 {
	switch {
	case r.Wait != nil:
		return *r.Wait
	case r.Duration != nil && r.FinalSilence == nil:
		return *r.Duration
	}
	return r.Length.Seconds()
}

func (m *genAIMetrics) ended(t tally) {
	r := t.record
	if r.Outcome == record.Complete && !r.Buffered {
		t.observeFigure(m.firstToken, "", figure.FirstOutput)
		t.observeFigure(m.perToken, "", figure.TimePerOutputToken)
	}
	if r.InputTokens != nil {
		t.observe(m.usage, "input", float64(*r.InputTokens))
	}
	if r.OutputTokens != nil {
		t.observe(m.usage, "output", float64(*r.OutputTokens))
	}
}
