package metrics

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

const (
	scopeName = "github.com/ssetap/ssetap"
	// errorInterval is the least time between two log lines about a failing collector.
	errorInterval = time.Minute
)

// startOTLP only logs what it cannot use. OTEL_* variables are often set for a whole pod, with other programs in mind.
func (s *reporter) startOTLP(ctx context.Context) {
	log := s.config.Log
	metrics, traces := protocolFor("METRICS", log), protocolFor("TRACES", log)
	if metrics == off && traces == off {
		return
	}
	// Without an instance id, the cumulative series of several replicas would overwrite each other.
	origin, err := resource.New(ctx, resource.WithAttributes(
		attribute.String("service.name", "ssetap"), attribute.String("service.version", s.config.Version),
		attribute.String("service.instance.id", rand.Text()),
	), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		log.Warn("ignoring a part of OTEL_RESOURCE_ATTRIBUTES", "error", err)
	}
	failures := &exportLog{log: log}
	if err := s.exportMetrics(ctx, metrics, origin, failures); err != nil {
		log.Warn("no metrics are sent over OTLP", "error", err)
	}
	if err := s.exportSpans(ctx, traces, origin, failures); err != nil {
		log.Warn("no spans are sent over OTLP", "error", err)
	}
}

// exportLog tells of failed exports. The SDK would give them to its global handler, which belongs to the program.
type exportLog struct {
	log    *slog.Logger
	logged atomic.Int64
}

func (l *exportLog) note(err error) {
	last, now := l.logged.Load(), time.Now().UnixNano()
	if err != nil && now-last >= int64(errorInterval) && l.logged.CompareAndSwap(last, now) {
		l.log.Warn("OTLP export failed; traffic and /metrics are unaffected", "error", err)
	}
}

func (s *reporter) exportMetrics(
	ctx context.Context, p protocol, origin *resource.Resource, failures *exportLog,
) (err error) {
	var exporter sdkmetric.Exporter
	switch p {
	case off:
		return nil
	case overGRPC:
		exporter, err = otlpmetricgrpc.New(ctx)
	case overHTTP:
		exporter, err = otlpmetrichttp.New(ctx)
	}
	if err != nil {
		return err
	}
	s.flushes = append(s.flushes, s.startExports(exporter, origin, failures))
	return nil
}

func (s *reporter) exportSpans(
	ctx context.Context, p protocol, origin *resource.Resource, failures *exportLog,
) (err error) {
	var exporter sdktrace.SpanExporter
	switch p {
	case off:
		return nil
	case overGRPC:
		exporter, err = otlptracegrpc.New(ctx)
	case overHTTP:
		exporter, err = otlptracehttp.New(ctx)
	}
	if err != nil {
		return err
	}
	// Its queue is bounded by OTEL_BSP_MAX_QUEUE_SIZE, and drops spans when full.
	processor := sdktrace.NewBatchSpanProcessor(spanExporter{exporter, failures})
	s.tracer = newTracer(processor, origin, &s.config)
	s.flushes = append(s.flushes, processor.Shutdown)
	return nil
}

// spanExporter logs its own failures.
type spanExporter struct {
	sdktrace.SpanExporter
	failures *exportLog
}

func (e spanExporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	e.failures.note(e.SpanExporter.ExportSpans(ctx, spans))
	return nil
}
