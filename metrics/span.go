package metrics

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// tracer makes one span for each request, from the times in its record.
type tracer struct {
	spans    trace.Tracer
	provider string
}

// newTracer leaves the choice of the sampler to the SDK, which reads OTEL_TRACES_SAMPLER.
func newTracer(processor sdktrace.SpanProcessor, origin *resource.Resource, config *Config) *tracer {
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(processor), sdktrace.WithResource(origin))
	return &tracer{
		spans:    provider.Tracer(scopeName, trace.WithInstrumentationVersion(config.Version)),
		provider: config.GenAIProvider,
	}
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
	ctx := trace.ContextWithRemoteSpanContext(context.Background(), parentOf(r))
	name := "ssetap.stream"
	if r.Side == record.Backend {
		name = "ssetap.backend_stream"
	}
	_, span := t.spans.Start(ctx, name, trace.WithSpanKind(trace.SpanKindInternal), trace.WithTimestamp(r.StartedAt))
	if !span.IsRecording() {
		return nil
	}
	return span
}

func (t *tracer) end(span trace.Span, r *telemetry.Ended) {
	span.SetAttributes(attributesOf(r, t.provider)...)
	addEvents(span, r)
	if failure := errorTypeOf(&r.Record); failure != "" {
		span.SetStatus(codes.Error, failure)
		span.SetAttributes(attribute.String("error.type", cmp.Or(r.ErrorType, failure)))
	}
	span.End(trace.WithTimestamp(r.StartedAt.Add(r.Length)))
}

func addEvents(span trace.Span, r *telemetry.Ended) {
	add := func(name string, at time.Duration, attributes ...attribute.KeyValue) {
		span.AddEvent(name, trace.WithTimestamp(r.StartedAt.Add(at)), trace.WithAttributes(attributes...))
	}
	for _, f := range figure.All {
		if seconds := f.Of(&r.Record); f.Live && seconds != nil {
			add(strings.TrimSuffix(f.Name, "_s"), time.Duration(*seconds*float64(time.Second)))
		}
	}
	for _, attempt := range r.FailedAttempts {
		var a attributes
		a.attempt(attempt)
		add("failed_attempt", 0, a...)
	}
	for _, silence := range r.Silences {
		add("stall", silence.From, attribute.Float64("ssetap.silence_s", (silence.To-silence.From).Seconds()))
	}
	for i, e := range r.Evidence {
		name := "malformed_frame"
		if slices.Contains(record.Defects(), record.Defect(e.Reason)) {
			name = "defect"
		}
		add(name, r.EvidenceAt[i],
			attribute.String("ssetap.reason", e.Reason), attribute.String("ssetap.shape", e.Shape),
			attribute.Int64("ssetap.frame", e.Frame), attribute.Int64("ssetap.offset", e.Offset),
			attribute.Int64Slice("ssetap.chunk_boundaries", e.ChunkBoundaries))
	}
}
