package metrics

import (
	"cmp"
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/tap/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// tracer makes one span for each stream, from the times in its record.
type tracer struct {
	// A child follows its parent's sampling, whatever sampler is configured for roots.
	roots, children trace.Tracer
	provider        string
}

func newTracer(processor sdktrace.SpanProcessor, r *resource.Resource, config *Config) *tracer {
	with := func(options ...sdktrace.TracerProviderOption) trace.Tracer {
		options = append(options, sdktrace.WithSpanProcessor(processor), sdktrace.WithResource(r))
		return sdktrace.NewTracerProvider(options...).Tracer(scopeName, trace.WithInstrumentationVersion(config.Version))
	}
	return &tracer{with(), with(sdktrace.WithSampler(sdktrace.ParentBased(sdktrace.NeverSample()))), measure.Clean(config.GenAIProvider)}
}

func parentOf(r telemetry.Request) trace.SpanContext {
	if r.Traceparent == "" {
		return trace.SpanContext{}
	}
	headers := propagation.MapCarrier{"traceparent": r.Traceparent, "tracestate": r.Tracestate}
	return trace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), headers))
}

// start returns nil if the request is not sampled.
func (t *tracer) start(r telemetry.Request) trace.Span {
	ctx, from := context.Background(), t.roots
	if parent := parentOf(r); parent.IsValid() {
		ctx, from = trace.ContextWithRemoteSpanContext(ctx, parent), t.children
	}
	_, span := from.Start(ctx, "ssetap.stream", trace.WithSpanKind(trace.SpanKindInternal), trace.WithTimestamp(r.StartedAt))
	if !span.IsRecording() {
		return nil
	}
	return span
}

func (t *tracer) end(span trace.Span, r *telemetry.Ended) {
	span.SetAttributes(t.attributes(r)...)
	event := func(name string, at time.Duration, attributes ...attribute.KeyValue) {
		span.AddEvent(name, trace.WithTimestamp(r.StartedAt.Add(at)), trace.WithAttributes(attributes...))
	}
	first := func(name string, seconds *float64) {
		if seconds != nil {
			event(name, time.Duration(*seconds*float64(time.Second)))
		}
	}
	first("first_frame", r.FirstFrame)
	first("first_output", r.FirstOutput)
	first("first_audio", r.FirstAudio)
	for _, s := range r.Silences {
		event("stall", s.From, attribute.Float64("ssetap.silence_s", (s.To-s.From).Seconds()))
	}
	for i, e := range r.Evidence {
		event("malformed_frame", r.EvidenceAt[i], attribute.String("ssetap.reason", e.Reason), attribute.Int64("ssetap.frame", e.Frame),
			attribute.Int64("ssetap.offset", e.Offset), attribute.Int64Slice("ssetap.chunk_boundaries", e.ChunkBoundaries),
			attribute.String("ssetap.shape", e.Shape))
	}
	if failure := failureOf(r); failure != "" {
		span.SetStatus(codes.Error, failure)
		span.SetAttributes(attribute.String("error.type", cmp.Or(r.ErrorType, failure)))
	}
	span.End(trace.WithTimestamp(r.StartedAt.Add(r.Length)))
}

// failureOf returns "" unless the request itself failed. The tap's own trouble is no failure.
func failureOf(r *telemetry.Ended) string {
	switch {
	case r.Skipped == record.HTTPError, r.Skipped == record.NoResponse:
		return string(r.Skipped)
	case r.Outcome == record.Complete:
		return ""
	}
	return string(r.Outcome)
}

func (t *tracer) attributes(r *telemetry.Ended) []attribute.KeyValue {
	list := []attribute.KeyValue{
		attribute.Int64("ssetap.frames", r.Frames), attribute.Int64("ssetap.output_frames", r.OutputFrames),
		attribute.Int64("ssetap.malformed_frames", r.MalformedFrames()), attribute.Int64("ssetap.stalls", r.Stalls),
	}
	text := func(key, value string) {
		if value != "" {
			list = append(list, attribute.String(key, value))
		}
	}
	count := func(key string, value *int64) {
		if value != nil {
			list = append(list, attribute.Int64(key, *value))
		}
	}
	seconds := func(key string, value *float64) {
		if value != nil {
			list = append(list, attribute.Float64(key, *value))
		}
	}
	text("ssetap.request_id", r.RequestID)
	text("ssetap.route", r.Route)
	text("ssetap.cluster", r.Cluster)
	text("ssetap.upstream", r.Upstream)
	text("ssetap.dialect", r.Dialect)
	text("ssetap.outcome", string(r.Outcome))
	text("ssetap.skipped", string(r.Skipped))
	text("ssetap.abort_cause", string(r.AbortCause))
	for name, value := range r.Labels {
		text("ssetap.label."+name, value)
	}
	for _, f := range figure.All {
		seconds("ssetap."+f.Name, f.Of(&r.Record))
	}
	seconds("ssetap.tap_pause_s", r.TapPause)
	if r.Status != 0 {
		list = append(list, attribute.Int("http.response.status_code", r.Status))
	}
	if operation := r.Operation; operation != "" {
		text("gen_ai.operation.name", operation)
		text("gen_ai.provider.name", t.provider)
		text("gen_ai.response.model", r.Model)
		count("gen_ai.usage.input_tokens", r.InputTokens)
		count("gen_ai.usage.output_tokens", r.OutputTokens)
		if r.FinishReason != "" {
			list = append(list, attribute.StringSlice("gen_ai.response.finish_reasons", []string{r.FinishReason}))
		}
	}
	return list
}
