package metrics

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	bridge "go.opentelemetry.io/contrib/bridges/prometheus"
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

func (s *Sink) startOTLP(ctx context.Context) error {
	metrics, metricsErr := protocolFor("METRICS")
	traces, tracesErr := protocolFor("TRACES")
	if err := cmp.Or(metricsErr, tracesErr); err != nil || metrics == off && traces == off {
		return err
	}
	var logged atomic.Int64
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		if last, now := logged.Load(), time.Now().UnixNano(); now-last >= int64(errorInterval) && logged.CompareAndSwap(last, now) {
			s.config.Log.Warn("OTLP export failed; traffic and /metrics are unaffected", "error", err)
		}
	}))
	// Without an instance id, the cumulative series of several replicas would overwrite each other.
	r, err := resource.New(ctx, resource.WithAttributes(
		attribute.String("service.name", "ssetap"), attribute.String("service.version", s.config.Version),
		attribute.String("service.instance.id", rand.Text()),
	), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	return errors.Join(s.exportMetrics(ctx, metrics, r), s.exportSpans(ctx, traces, r))
}

func (s *Sink) exportMetrics(ctx context.Context, p protocol, r *resource.Resource) (err error) {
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
		return fmt.Errorf("OTLP metrics: %w", err)
	}
	from := producer{s, bridge.NewMetricProducer(bridge.WithGatherer(prometheus.GathererFunc(s.gatherAttributes)))}
	reader := sdkmetric.NewPeriodicReader(busyExporter{exporter, s}, sdkmetric.WithProducer(from))
	s.flushes = append(s.flushes, sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader), sdkmetric.WithResource(r)).Shutdown)
	return nil
}

func (s *Sink) exportSpans(ctx context.Context, p protocol, r *resource.Resource) (err error) {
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
		return fmt.Errorf("OTLP traces: %w", err)
	}
	// Its queue is bounded by OTEL_BSP_MAX_QUEUE_SIZE, and drops spans when full.
	processor := sdktrace.NewBatchSpanProcessor(exporter)
	s.tracer = newTracer(processor, r, &s.config)
	s.flushes = append(s.flushes, processor.Shutdown)
	return nil
}

// gatherAttributes leaves out empty labels, which to Prometheus are absent, and gives the gen_ai ones their dots.
func (s *Sink) gatherAttributes() ([]*dto.MetricFamily, error) {
	families, err := s.gather()
	for _, family := range families {
		genAI := family.GetName()[:len(prefix)] != prefix
		for _, series := range family.GetMetric() {
			labels := make([]*dto.LabelPair, 0, len(series.GetLabel())) // The old ones belong to the registry.
			for _, pair := range series.GetLabel() {
				if genAI {
					pair = &dto.LabelPair{Name: new(genAIAttributes[pair.GetName()]), Value: pair.Value}
				}
				if pair.GetValue() != "" {
					labels = append(labels, pair)
				}
			}
			series.Label = labels
		}
	}
	return families, err
}

// producer gives the Prometheus metrics their OTLP names and units.
type producer struct {
	sink   *Sink
	bridge sdkmetric.Producer
}

func (p producer) Produce(ctx context.Context) ([]metricdata.ScopeMetrics, error) {
	defer p.sink.config.Busy()()
	scopes, err := p.bridge.Produce(ctx)
	for i := range scopes {
		scopes[i].Scope = instrumentation.Scope{Name: scopeName, Version: p.sink.config.Version}
		for j := range scopes[i].Metrics {
			m := &scopes[i].Metrics[j]
			renamed := p.sink.catalog.otlp[m.Name]
			m.Name, m.Unit = renamed.name, renamed.unit
		}
	}
	return scopes, err
}

type busyExporter struct {
	sdkmetric.Exporter
	sink *Sink
}

func (e busyExporter) Export(ctx context.Context, data *metricdata.ResourceMetrics) error {
	defer e.sink.config.Busy()()
	return e.Exporter.Export(ctx, data)
}
