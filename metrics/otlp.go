package metrics

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/instrumentation"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

const (
	scopeName = "github.com/ssetap/ssetap"
	// errorInterval is the least time between two log lines about a failing collector.
	errorInterval = time.Minute
)

// startOTLP only logs what it cannot use. OTEL_* variables are often set for a whole pod, with other programs in mind.
func (s *Sink) startOTLP(ctx context.Context) {
	log := s.config.Log
	metrics, traces := protocolFor("METRICS", log), protocolFor("TRACES", log)
	if metrics == off && traces == off {
		return
	}
	otel.SetLogger(logr.FromSlogHandler(log.Handler())) // The SDK tells of some bad variables only there.
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		log.Warn("ignoring an OTEL_* variable", "error", err)
	}))
	defer otel.SetErrorHandler(exportErrorHandler(log))

	// Without an instance id, the cumulative series of several replicas would overwrite each other.
	origin, err := resource.New(ctx, resource.WithAttributes(
		attribute.String("service.name", "ssetap"), attribute.String("service.version", s.config.Version),
		attribute.String("service.instance.id", rand.Text()),
	), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		log.Warn("ignoring a part of OTEL_RESOURCE_ATTRIBUTES", "error", err)
	}
	if err := s.exportMetrics(ctx, metrics, origin); err != nil {
		log.Warn("no metrics are sent over OTLP", "error", err)
	}
	if err := s.exportSpans(ctx, traces, origin); err != nil {
		log.Warn("no spans are sent over OTLP", "error", err)
	}
}

func exportErrorHandler(log *slog.Logger) otel.ErrorHandlerFunc {
	var logged atomic.Int64
	return func(err error) {
		last, now := logged.Load(), time.Now().UnixNano()
		if now-last >= int64(errorInterval) && logged.CompareAndSwap(last, now) {
			log.Warn("OTLP export failed; traffic and /metrics are unaffected", "error", err)
		}
	}
}

func (s *Sink) exportMetrics(ctx context.Context, p protocol, origin *resource.Resource) (err error) {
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
	reader := sdkmetric.NewPeriodicReader(storeExporter{exporter, s})
	provider := sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader), sdkmetric.WithResource(origin))
	s.flushes = append(s.flushes, provider.Shutdown)
	return nil
}

// storeExporter sends the Sink's series whenever the SDK's reader exports. The reader supplies only the schedule and
// the resource, because it would hold a copy of every series at once.
type storeExporter struct {
	sdkmetric.Exporter
	sink *Sink
}

func (e storeExporter) Export(ctx context.Context, empty *metricdata.ResourceMetrics) error {
	done := e.sink.config.Busy()
	defer done()
	scope := instrumentation.Scope{Name: scopeName, Version: e.sink.config.Version}
	var firstErr error
	for batch := range e.sink.store.Batches() {
		// A collector that rejects a part of one batch still gets the others.
		err := e.Exporter.Export(ctx, &metricdata.ResourceMetrics{
			Resource: empty.Resource, ScopeMetrics: []metricdata.ScopeMetrics{{Scope: scope, Metrics: batch}},
		})
		if firstErr == nil {
			firstErr = err
		}
		if err != nil && ctx.Err() != nil {
			break
		}
	}
	return firstErr
}

func (s *Sink) exportSpans(ctx context.Context, p protocol, origin *resource.Resource) (err error) {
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
	processor := sdktrace.NewBatchSpanProcessor(exporter)
	s.tracer = newTracer(processor, origin, &s.config)
	s.flushes = append(s.flushes, processor.Shutdown)
	return nil
}
