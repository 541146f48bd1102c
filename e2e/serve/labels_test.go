package serve

import (
	"fmt"
	"sync"
	"testing"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/receivertest"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/e2e/prom"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

func TestARealModelWinsOverInventedOnes(t *testing.T) {
	t.Parallel()
	envoy, tap := harness.Start(t, harness.Observing, startBackend(t), "--max-models", "20")
	askModels(t, envoy.URL, 200)
	tap.Await(180, "ssetap_streams_total", "model", "__overflow__", "dialect", "openai_chat")
	tap.Await(180, "ssetap_requests_ended_total", "request_model", "__overflow__")
	tap.Await(180, "ssetap_limit_hits_total", "limit", "label_sets")
	harness.Eventually(t, func() error {
		ask(t, envoy.URL, "real", "model=real")
		metrics := tap.Metrics()
		if metrics.Sum("ssetap_streams_total", "model", "real") == 0 ||
			metrics.Sum("ssetap_requests_ended_total", "request_model", "real") == 0 {
			return fmt.Errorf("the real model has no series")
		}
		return nil
	})
}

func TestStreamsStayObservedWhileLabelSetsExpire(t *testing.T) {
	envoy, tap := harness.Start(t, harness.Observing, startBackend(t), "--label-ttl", "2s", "--max-models", "2000")
	holdOpen(t, envoy.URL, tap)
	askModels(t, envoy.URL, 1000)
	const streams = 32
	var running sync.WaitGroup
	defer running.Wait()
	for i := range streams {
		running.Go(func() { ask(t, envoy.URL, fmt.Sprint("paced-", i), "model=paced&frames=60&gap=50ms") })
	}
	// This scrapes without a pause, until every model but that of the open stream has expired.
	tap.Await(1+1000+streams, "ssetap_requests_total")
	tap.Await(0, "ssetap_streams_total")
	for _, r := range tap.Records(1000 + streams) {
		r.Expect(t, harness.Record{"outcome": "complete"})
	}
}

func TestPrometheusSeesTheFirstFailuresOfAModelAndStoresNativeHistograms(t *testing.T) {
	t.Parallel()
	envoy, tap := harness.Start(t, harness.Observing, startBackend(t))
	prometheus := prom.Start(t, prom.Options{Targets: []string{tap.MetricsURL}, NativeHistograms: true, ScrapeInterval: "1s"})
	prometheus.Await(1, "up")
	holdOpen(t, envoy.URL, tap)
	for i := range 10 {
		ask(t, envoy.URL, fmt.Sprint("failure-", i), "model=down&status=503")
	}
	const failures = `ssetap_requests_ended_total{request_model="down",state="failed"}[5m]`
	prometheus.Await(10, `max_over_time(`+failures+`) - min_over_time(`+failures+`)`)
	prometheus.Await(1, `increase(`+failures+`) >= bool 10`)
	prometheus.Await(1, `round(histogram_quantile(0.5, ssetap_inter_output_seconds{model="open"}))`)
}

func TestACollectorWithItsDefaultLimitsTakesAFleet(t *testing.T) {
	for _, temporality := range []string{"Cumulative", "Delta"} {
		t.Run(temporality, func(t *testing.T) { exportAFleet(t, temporality) })
	}
}

func exportAFleet(t *testing.T, temporality string) {
	const models = 1000 // Their series take several times the 4 MiB of one request.
	address, err := gateway.FreeAddress()
	harness.Must(t, err)
	factory, received := otlpreceiver.NewFactory(), &consumertest.MetricsSink{}
	config := factory.CreateDefaultConfig().(*otlpreceiver.Config)
	config.Protocols.GRPC.GetOrInsertDefault().NetAddr.Endpoint = address
	receiver, err := factory.CreateMetrics(t.Context(), receivertest.NewNopSettings(factory.Type()), config, received)
	harness.Must(t, err)
	harness.Must(t, receiver.Start(t.Context(), componenttest.NewNopHost()))
	defer func() { _ = receiver.Shutdown(t.Context()) }()

	tap := harness.StartTap(t, gateway.TapOptions{Env: []string{
		"OTEL_EXPORTER_OTLP_METRICS_ENDPOINT=http://" + address, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc",
		"SSETAP_MAX_MODELS=1000", "OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE=" + temporality,
		"OTEL_METRIC_EXPORT_INTERVAL=600000", // The only export is then the one at the end.
	}})
	envoy := harness.StartEnvoy(t, gateway.EnvoyOptions{Config: harness.Observing.Config, Backend: startBackend(t), Tap: tap.Address})
	harness.Must(t, envoy.AwaitTaps(t.Context(), 1))
	askModels(t, envoy.URL, models)
	tap.Await(models, "ssetap_streams_total")
	tap.Stop()

	streams := 0.0
	for _, request := range received.AllMetrics() {
		for _, metric := range request.ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().All() {
			if metric.Name() != "ssetap.streams" || metric.Sum().AggregationTemporality().String() != temporality {
				continue
			}
			for _, point := range metric.Sum().DataPoints().All() {
				streams += point.DoubleValue()
			}
		}
	}
	if requests := len(received.AllMetrics()); streams != models || requests < 2 {
		t.Errorf("the collector got %v streams in %d requests", streams, requests)
	}
}
