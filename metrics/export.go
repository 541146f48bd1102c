package metrics

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/sdk/instrumentation"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/resource"

	"github.com/ssetap/ssetap/internal/telemetry/series"
)

// storeExporter sends the Sink's series whenever the SDK's reader exports. The reader supplies only the schedule, the
// timeout and the resource, because it would hold a copy of every series at once.
type storeExporter struct {
	sdkmetric.Exporter
	producer *series.Producer
	config   *Config
	failures *exportLog
	// isClosing is set when Close begins, and alive ends when Close runs out of time.
	isClosing atomic.Bool
	alive     context.Context
}

// startExports returns what makes the last export, and stops them.
func (s *reporter) startExports(
	exporter sdkmetric.Exporter, origin *resource.Resource, failures *exportLog,
) (flush func(context.Context) error) {
	alive, abandon := context.WithCancel(context.Background())
	e := &storeExporter{
		Exporter: exporter, producer: s.store.Producer(preferencesOf(exporter)),
		config: &s.config, failures: failures, alive: alive,
	}
	reader := sdkmetric.NewPeriodicReader(e)
	provider := sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader), sdkmetric.WithResource(origin))
	return func(ctx context.Context) error {
		e.isClosing.Store(true)
		defer abandon()
		stop := context.AfterFunc(ctx, abandon)
		defer stop()
		if err := provider.Shutdown(ctx); err != nil {
			return err
		}
		return ctx.Err()
	}
}

// preferencesOf returns what the OTEL_* variables ask for. The exporter has read all but the one for exemplars.
func preferencesOf(exporter sdkmetric.Exporter) series.Preferences {
	aggregation := exporter.Aggregation(sdkmetric.InstrumentKindHistogram)
	_, isExponential := aggregation.(sdkmetric.AggregationBase2ExponentialHistogram)
	return series.Preferences{
		Counters:    exporter.Temporality(sdkmetric.InstrumentKindCounter),
		Histograms:  exporter.Temporality(sdkmetric.InstrumentKindHistogram),
		Exponential: isExponential,
		Exemplars:   !strings.EqualFold(variable("OTEL_METRICS_EXEMPLAR_FILTER"), "always_off"),
	}
}

// Export gives each request the whole of the reader's timeout. If they shared it, a slow collector would get the same
// first metrics every time, and never the others.
func (e *storeExporter) Export(ctx context.Context, empty *metricdata.ResourceMetrics) error {
	deadline, _ := ctx.Deadline() // The reader always sets one.
	timeout := time.Until(deadline)
	isLast := e.isClosing.Load()
	done := e.config.Busy()
	defer done()
	scope := instrumentation.Scope{Name: scopeName, Version: e.config.Version}
	for batch := range e.producer.Batches() {
		request := &metricdata.ResourceMetrics{
			Resource: empty.Resource, ScopeMetrics: []metricdata.ScopeMetrics{{Scope: scope, Metrics: batch}},
		}
		// A collector that rejects one batch still gets the others. One that does not answer is left until next time.
		if timedOut := e.send(request, timeout); timedOut {
			break
		}
		if !isLast && e.isClosing.Load() {
			break // The time that is left goes to the last export, which has newer counts.
		}
	}
	return nil
}

func (e *storeExporter) send(request *metricdata.ResourceMetrics, timeout time.Duration) (timedOut bool) {
	ctx, cancel := context.WithTimeout(e.alive, timeout)
	defer cancel()
	err := e.Exporter.Export(ctx, request)
	e.failures.note(err)
	return err != nil && ctx.Err() != nil
}
