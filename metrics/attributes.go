package metrics

import (
	"slices"

	"go.opentelemetry.io/otel/attribute"

	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// attributes are those of a span. Each method leaves out a value that the record does not have.
type attributes []attribute.KeyValue

func attributesOf(r *telemetry.Ended, provider string) attributes {
	var a attributes
	a.identity(&r.Record)
	a.verdict(&r.Record)
	a.measurements(&r.Record)
	// The backend's side has no gen_ai attributes, or a sum of the tokens in a trace would double.
	if operationOf(r) != "" && r.Side != record.Backend {
		a.genAI(r, provider)
	}
	return a
}

func (a *attributes) identity(r *record.Record) {
	a.text("ssetap.request_id", r.RequestID)
	a.text("ssetap.route", r.Route)
	a.text("ssetap.cluster", r.Cluster)
	a.text("ssetap.upstream", r.Upstream)
	a.text("ssetap.dialect", r.Dialect)
	a.text("ssetap.request_model", r.RequestModel)
	a.text("ssetap.transport", string(r.Transport))
	a.nonZero("ssetap.turn", r.Turn)
	a.flag("ssetap.buffered", r.Buffered)
	a.flag("ssetap.not_model", r.NotModel)
	for name, value := range r.Labels {
		a.text("ssetap.label."+name, value)
	}
	for name, value := range r.Fields {
		a.text("ssetap.field."+name, value)
	}
}

func (a *attributes) verdict(r *record.Record) {
	a.text("ssetap.state", string(r.State))
	a.text("ssetap.outcome", string(r.Outcome))
	a.text("ssetap.skipped", string(r.Skipped))
	a.text("ssetap.abort_cause", string(r.AbortCause))
	a.text("ssetap.error_source", string(r.ErrorSource))
	a.text("ssetap.gateway_reason", r.GatewayReason)
	a.text("ssetap.finish", string(r.Finish))
	a.text("ssetap.slo", r.SLO)
	var defects []string
	for kind := range r.Defects {
		defects = append(defects, string(kind))
	}
	slices.Sort(defects)
	a.list("ssetap.defects", defects)
	a.nonZero("http.response.status_code", r.Status)
	a.nonZero("ssetap.close_code", r.CloseCode)
	a.flag("ssetap.burst", r.Burst)
}

func (a *attributes) measurements(r *record.Record) {
	*a = append(*a,
		attribute.Int64("ssetap.frames", r.Frames), attribute.Int64("ssetap.output_frames", r.OutputFrames),
		attribute.Int64("ssetap.malformed_frames", r.MalformedFrames()), attribute.Int64("ssetap.stalls", r.Stalls))
	for _, f := range figure.All {
		a.number("ssetap."+f.Name, f.Of(r))
	}
	a.nonZero("ssetap.attempts", r.Attempts)
	a.number("ssetap.retry_wait_s", r.RetryWait)
	a.number("ssetap.gateway_delay_s", r.GatewayDelay)
	a.number("ssetap.tap_pause_s", r.TapPause)
	a.list("ssetap.uncertain", r.Uncertain)
}

func (a *attributes) genAI(r *telemetry.Ended, provider string) {
	a.text("gen_ai.operation.name", operationOf(r))
	a.text("gen_ai.provider.name", provider)
	a.text("gen_ai.request.model", r.RequestModel)
	if r.StreamRequested != nil {
		*a = append(*a, attribute.Bool("gen_ai.request.stream", *r.StreamRequested))
	}
	a.text("gen_ai.response.model", r.Model)
	a.count("gen_ai.usage.input_tokens", r.InputTokens)
	a.count("gen_ai.usage.output_tokens", r.OutputTokens)
	a.count("gen_ai.usage.cache_read.input_tokens", r.CachedInputTokens)
	a.count("gen_ai.usage.cache_write.input_tokens", r.CacheWriteTokens)
	a.count("gen_ai.usage.audio.input_tokens", r.InputAudioTokens)
	a.count("gen_ai.usage.audio.output_tokens", r.OutputAudioTokens)
	a.count("gen_ai.usage.reasoning.output_tokens", r.ReasoningTokens)
	if r.FinishReason != "" {
		a.list("gen_ai.response.finish_reasons", []string{r.FinishReason})
	}
}

func (a *attributes) attempt(attempt record.Attempt) {
	a.text("ssetap.upstream", attempt.Upstream)
	a.nonZero("http.response.status_code", attempt.Status)
	a.text("ssetap.abort_cause", string(attempt.Cause))
	a.number("ssetap.duration_s", &attempt.Duration)
}

func (a *attributes) flag(key string, isSet bool) {
	if isSet {
		*a = append(*a, attribute.Bool(key, true))
	}
}

func (a *attributes) nonZero(key string, value int) {
	if value != 0 {
		*a = append(*a, attribute.Int(key, value))
	}
}

func (a *attributes) text(key, value string) {
	if value != "" {
		*a = append(*a, attribute.String(key, value))
	}
}

func (a *attributes) list(key string, values []string) {
	if len(values) > 0 {
		*a = append(*a, attribute.StringSlice(key, values))
	}
}

func (a *attributes) count(key string, value *int64) {
	if value != nil {
		*a = append(*a, attribute.Int64(key, *value))
	}
}

func (a *attributes) number(key string, value *float64) {
	if value != nil {
		*a = append(*a, attribute.Float64(key, *value))
	}
}
