package tap

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/receivertest"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/e2e/prom"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// collector is the OpenTelemetry Collector's own OTLP receiver.
type collector struct {
	address string
	metrics consumertest.MetricsSink
	traces  consumertest.TracesSink
}

func startCollector(t *testing.T, protocol string) *collector {
	c := &collector{}
	var err error
	c.address, err = gateway.FreeAddress()
	harness.Must(t, err)
	factory := otlpreceiver.NewFactory()
	config := factory.CreateDefaultConfig().(*otlpreceiver.Config)
	if protocol == "grpc" {
		config.Protocols.GRPC.GetOrInsertDefault().NetAddr.Endpoint = c.address
	} else {
		config.Protocols.HTTP.GetOrInsertDefault().ServerConfig.NetAddr.Endpoint = c.address
	}
	settings := receivertest.NewNopSettings(factory.Type())
	_, err = factory.CreateMetrics(t.Context(), settings, config, &c.metrics)
	harness.Must(t, err)
	receiver, err := factory.CreateTraces(t.Context(), settings, config, &c.traces) // The same receiver, for both.
	harness.Must(t, err)
	harness.Must(t, receiver.Start(t.Context(), componenttest.NewNopHost()))
	t.Cleanup(func() { _ = receiver.Shutdown(t.Context()) })
	return c
}

// totals returns the latest export as "name unit" to the sum of its values, or of its samples and their count.
func (c *collector) totals() map[string][2]float64 {
	all, totals := c.metrics.AllMetrics(), map[string][2]float64{}
	for _, m := range all[len(all)-1].ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().All() {
		var sum, count float64
		switch m.Type() {
		case pmetric.MetricTypeSum:
			for _, p := range m.Sum().DataPoints().All() {
				count += p.DoubleValue()
			}
		case pmetric.MetricTypeHistogram:
			for _, p := range m.Histogram().DataPoints().All() {
				if provider, _ := p.Attributes().Get("gen_ai.provider.name"); provider.Str() == "vllm" || strings.HasPrefix(m.Name(), "ssetap.") {
					sum, count = sum+p.Sum(), count+float64(p.Count())
				}
			}
		default:
		}
		totals[m.Name()+" "+m.Unit()] = [2]float64{sum, count}
	}
	return totals
}

// spans returns the spans by their request id.
func (c *collector) spans() map[string]ptrace.Span {
	spans := map[string]ptrace.Span{}
	for _, batch := range c.traces.AllTraces() {
		for _, span := range batch.ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
			id, _ := span.Attributes().Get("ssetap.request_id")
			spans[id.Str()] = span
		}
	}
	return spans
}

func TestPrometheusAndTheCollectorGetTheSameValues(t *testing.T) {
	const trace, parent = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
	harness.BothForms(t, func(t *testing.T, form harness.Form) {
		protocol := map[string]string{"observing": "grpc", "inline": "http/protobuf"}[form.Name]
		c, p := startCollector(t, protocol), newPuppet(t)
		tap := harness.StartTap(t, gateway.TapOptions{
			Args: []string{"--genai-provider", "vllm"},
			Env:  []string{"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + c.address, "OTEL_EXPORTER_OTLP_PROTOCOL=" + protocol},
		})
		prometheus := prom.Start(t, prom.Options{Targets: []string{tap.MetricsURL}})
		envoy := harness.StartEnvoy(t, gateway.EnvoyOptions{Config: form.Config, Backend: p.address, Tap: tap.Address})
		harness.Must(t, envoy.AwaitTaps(t.Context(), 1))
		p.ask(t, envoy.URL, "x-request-id", "good", "traceparent", "00-"+trace+"-"+parent+"-01").stream().end(role, word, word, finish, done)
		p.ask(t, envoy.URL, "x-request-id", "unsampled", "traceparent", "00-"+trace+"-"+parent+"-00").stream().end(word, done)
		p.ask(t, envoy.URL, "x-request-id", "bad").stream().end(word, "data: "+word)

		prometheus.Await(3, "sum(ssetap_streams_total)")
		prometheus.Await(9, "sum(ssetap_frames_total)")
		prometheus.Await(1, `sum(ssetap_malformed_frames_total{reason="double_prefix"})`)
		stored := func(query string) (sum float64) {
			for _, sample := range prometheus.Query(query) {
				sum += sample.Value
			}
			return sum
		}
		want := map[string][2]float64{}
		for otlp, name := range map[string]string{
			"ssetap.first_frame s": "ssetap_first_frame_seconds", "ssetap.inter_frame s": "ssetap_inter_frame_seconds",
			"ssetap.stream_duration s": "ssetap_stream_duration_seconds", "gen_ai.client.token.usage {token}": "gen_ai_client_token_usage",
			"gen_ai.server.time_to_first_token s": "gen_ai_server_time_to_first_token_seconds",
		} {
			want[otlp] = [2]float64{stored(name + "_sum"), stored(name + "_count")}
		}
		want["ssetap.frames {frame}"], want["ssetap.malformed_frames {frame}"], want["ssetap.tokens {token}"] = [2]float64{0, 9}, [2]float64{0, 1}, [2]float64{0, 9}

		// The export interval is a minute, so all that arrives was flushed at shutdown.
		tap.Stop()
		if len(c.metrics.AllMetrics()) == 0 {
			t.Fatal("the collector got no metrics")
		}
		got := c.totals()
		for name, value := range want {
			if fmt.Sprintf("%.6f", got[name]) != fmt.Sprintf("%.6f", value) {
				t.Errorf("%s is %v over OTLP and %v in Prometheus", name, got[name], value)
			}
		}

		spans := c.spans()
		if ids := slices.Sorted(maps.Keys(spans)); !slices.Equal(ids, []string{"bad", "good"}) {
			t.Fatalf("the spans are of %v", ids)
		}
		good, bad := spans["good"], spans["bad"]
		if good.Name() != "ssetap.stream" || good.Kind() != ptrace.SpanKindInternal || good.TraceID().String() != trace ||
			good.ParentSpanID().String() != parent || good.Status().Code() != ptrace.StatusCodeUnset {
			t.Errorf("the good span is %s, in %s under %s", good.Name(), good.TraceID(), good.ParentSpanID())
		}
		record(good.Attributes().AsRaw()).Expect(t, record{"gen_ai.response.model": "m", "gen_ai.usage.output_tokens": 2, "gen_ai.operation.name": "chat"})
		if bad.Status().Code() != ptrace.StatusCodeError || bad.ParentSpanID() != (pcommon.SpanID{}) || eventNames(bad) != "first_frame first_output malformed_frame" {
			t.Errorf("the bad span has the status %v and the events %s", bad.Status().Code(), eventNames(bad))
		}
		sent, err := (&ptrace.JSONMarshaler{}).MarshalTraces(c.traces.AllTraces()[0])
		if harness.Must(t, err); strings.Contains(string(sent), "SECRET") || strings.Contains(string(sent), "llo") {
			t.Errorf("a prompt, an output or a credential reached the spans: %s", sent)
		}
	})
}

func eventNames(span ptrace.Span) string {
	var names []string
	for _, event := range span.Events().All() {
		names = append(names, event.Name())
	}
	return strings.Join(names, " ")
}

func TestTheTapOutlivesTheReaderOfItsRecords(t *testing.T) {
	p := newPuppet(t)
	tap := harness.StartTap(t, gateway.TapOptions{Args: []string{"--records", "-"}, Stdout: brokenPipe{}})
	envoy := harness.StartEnvoy(t, gateway.EnvoyOptions{Config: harness.Inline.Config, Backend: p.address, Tap: tap.Address})
	harness.Must(t, envoy.AwaitTaps(t.Context(), 1))
	harness.Eventually(t, func() error {
		if p.ask(t, envoy.URL).stream().end(word, done); tap.Metrics().Sum("ssetap_limit_hits_total", "limit", "records_queue") < 2 {
			return fmt.Errorf("no lost record is counted")
		}
		return nil
	})
	expectOnce(t, tap, "records cannot be written")
}

type brokenPipe struct{}

func (brokenPipe) Write([]byte) (int, error) { return 0, syscall.EPIPE }
