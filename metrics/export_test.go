package metrics

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/resource"
)

// slowCollector answers each request after a delay, and counts the points of each metric.
type slowCollector struct {
	sdkmetric.Exporter // The real one, for its preferences.
	delay              time.Duration
	mu                 sync.Mutex
	requests           int
	points             map[string]int
}

func (c *slowCollector) Export(ctx context.Context, request *metricdata.ResourceMetrics) error {
	c.mu.Lock()
	c.requests++
	c.mu.Unlock()
	select {
	case <-time.After(c.delay):
	case <-ctx.Done():
		return ctx.Err()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, metric := range request.ScopeMetrics[0].Metrics {
		if sum, isSum := metric.Data.(metricdata.Sum[float64]); isSum {
			c.points[metric.Name] += len(sum.DataPoints)
		}
	}
	return nil
}

func realExporter(t *testing.T) sdkmetric.Exporter {
	exporter, err := otlpmetrichttp.New(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return exporter
}

// exportSets starts the exports of a Sink with this many routes.
func exportSets(t *testing.T, sets int, delay time.Duration, log *slog.Logger) (*slowCollector, func(context.Context) error) {
	s := newSink(t, Config{})
	for i := range sets {
		open(s, fmt.Sprint("route-", i), "m")()
	}
	collector := &slowCollector{Exporter: realExporter(t), delay: delay, points: map[string]int{}}
	return collector, s.reporter.startExports(collector, resource.Empty(), &exportLog{log: log})
}

func TestASlowCollectorGetsEveryMetric(t *testing.T) {
	t.Setenv("OTEL_METRIC_EXPORT_TIMEOUT", "3000")
	synctest.Test(t, func(t *testing.T) {
		const sets = 2000
		collector, flush := exportSets(t, sets, 2*time.Second, slog.Default())
		time.Sleep(2*time.Minute - time.Second) // One export, and not yet the next.
		collector.mu.Lock()
		for name, want := range map[string]int{"ssetap.requests_ended": 8 * sets, "ssetap.requests": sets, "ssetap.frames": sets} {
			if collector.points[name] != want || collector.requests < 2 {
				t.Errorf("%s has %d points in %d requests, want %d", name, collector.points[name], collector.requests, want)
			}
		}
		collector.mu.Unlock()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_ = flush(ctx) // It has no time for another whole export.
	})
}

func TestASilentCollectorIsLoggedAndDoesNotHoldUpClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var logged strings.Builder
		collector, flush := exportSets(t, 500, time.Hour, slog.New(slog.NewTextHandler(&logged, nil)))
		time.Sleep(2*time.Minute + time.Second) // The second export has just begun.
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		if err := flush(ctx); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != time.Second {
			t.Errorf("it returned %v after %v", err, time.Since(start))
		}
		if collector.requests > 3 || strings.Count(logged.String(), "OTLP export failed") != 1 {
			t.Errorf("after %d requests the log is %q", collector.requests, logged.String())
		}
	})
}

func TestOTLPPreferences(t *testing.T) {
	const temporality, aggregation = "EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE=", "EXPORTER_OTLP_METRICS_DEFAULT_HISTOGRAM_AGGREGATION="
	for variables, want := range map[string]string{
		"":                        "{Cumulative Cumulative false true}",
		temporality + "Delta":     "{Delta Delta false true}",
		temporality + "lowmemory": "{Delta Delta false true}",
		aggregation + "explicit_bucket_histogram":          "{Cumulative Cumulative false true}",
		aggregation + "base2_exponential_bucket_histogram": "{Cumulative Cumulative true true}",
		"METRICS_EXEMPLAR_FILTER=always_off":               "{Cumulative Cumulative false false}",
	} {
		t.Run(variables, func(t *testing.T) {
			setOTELVariables(t, variables)
			if got := strings.ReplaceAll(fmt.Sprint(preferencesOf(realExporter(t))), "Temporality", ""); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}
