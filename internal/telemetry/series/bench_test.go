//go:build unix

package series

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/common/expfmt"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
)

// BenchmarkScrape compares this package's encoders with one client_golang collector over the same Store. Its figure
// is CPU time, the garbage collector's included, which holds on a busy machine too.
func BenchmarkScrape(b *testing.B) {
	s := filled(2000)
	registry := prometheus.NewRegistry()
	for _, format := range []struct {
		name   string
		accept expfmt.Format
	}{{"text", expfmt.FmtText}, {"OpenMetrics", expfmt.FmtOpenMetrics_1_0_0}, {"protobuf", expfmt.FmtProtoDelim}} {
		library := prometheus.NewRegistry()
		library.MustRegister(collector{s})
		handlers := map[string]http.Handler{
			"own":     s.Handler(registry),
			"library": promhttp.HandlerFor(library, promhttp.HandlerOpts{EnableOpenMetrics: true}),
		}
		for _, encoding := range []string{"identity", "gzip"} {
			for _, name := range []string{"own", "library"} {
				b.Run(format.name+"/"+encoding+"/"+name, func(b *testing.B) {
					r := httptest.NewRequest(http.MethodGet, "/", nil)
					r.Header = http.Header{"Accept": {string(format.accept)}, "Accept-Encoding": {encoding}}
					b.ReportAllocs()
					before := cpuTime()
					for b.Loop() {
						w := &httptest.ResponseRecorder{} // It keeps no body.
						handlers[name].ServeHTTP(w, r)
						if w.Code != http.StatusOK {
							b.Fatalf("the status is %d", w.Code)
						}
					}
					b.ReportMetric((cpuTime()-before).Seconds()*1e3/float64(b.N), "cpu-ms/op")
				})
			}
		}
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano())
}

// filled returns a store whose sets are shaped like those of streams: 50 counters and 8 histograms.
func filled(sets int) *Store {
	s := NewStore(roomy)
	t := s.Table(nil, "route", "model", "upstream")
	buckets := NewBuckets(prometheus.ExponentialBucketsRange(0.001, 600, 24)...)
	kinds := []string{"first", "second", "third", "fourth", "fifth"}
	for i := range 10 {
		t.Declare(Spec{Kind: KindCounter, Name: fmt.Sprint("counter_", i, "_total"), Labels: []string{"kind"}, AtZero: kinds})
	}
	var histograms []*Family
	for i := range 8 {
		spec := Spec{Kind: KindHistogram, Name: fmt.Sprint("histogram_", i, "_seconds"), Buckets: buckets}
		histograms = append(histograms, t.Declare(spec))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range sets {
		set, _ := t.Acquire("llm", fmt.Sprint("model-", i%20), fmt.Sprint("10.0.0.", i/20, ":8000"))
		for _, f := range slices.Repeat(histograms, 20) {
			f.Histogram(set, "").Observe(0.05*math.Exp2(2*random.Float64()), nil)
		}
	}
	return s
}

// collector gives a Store to client_golang. It leaves out native buckets and exemplars, which favours the library.
type collector struct{ store *Store }

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	all := c.store.collect(byScrape)
	var d distribution
	for _, f := range c.store.families {
		var names []string
		for _, column := range f.columns {
			names = append(names, column.name)
		}
		desc, values := prometheus.NewDesc(f.Name, f.Help, names, nil), make([]string, len(names))
		for p := range all.points(f) {
			for i, column := range f.columns {
				values[i] = p.value(column)
			}
			if f.Kind == KindCounter {
				metrics <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, p.number, values...)
				continue
			}
			d.read(p.histogram)
			buckets := make(map[float64]uint64, len(d.classic))
			var count uint64
			for i, bound := range f.Buckets.bounds {
				count += d.classic[i]
				buckets[bound] = count
			}
			metrics <- prometheus.MustNewConstHistogram(desc, d.count, d.sum, buckets, values...)
		}
	}
}

// BenchmarkObserve compares a sample here with one in an instrument of OpenTelemetry's SDK. Without a Producer, each
// gap between frames would cost both.
func BenchmarkObserve(b *testing.B) {
	bounds := prometheus.ExponentialBucketsRange(0.001, 600, 24)
	own := &Histogram{buckets: NewBuckets(bounds...)}
	meter := sdkmetric.NewMeterProvider(sdkmetric.WithReader(sdkmetric.NewManualReader())).Meter("bench")
	instrument := must(meter.Float64Histogram("h", metric.WithExplicitBucketBoundaries(bounds...)))
	labels := []metric.RecordOption{metric.WithAttributeSet(attribute.NewSet(attribute.String("model", "m")))}
	ctx := b.Context()
	for name, observe := range map[string]func(float64){
		"own":     func(sample float64) { own.Observe(sample, nil) },
		"library": func(sample float64) { instrument.Record(ctx, sample, labels...) },
	} {
		b.Run(name, func(b *testing.B) {
			before := cpuTime()
			for b.Loop() {
				observe(0.02)
			}
			b.ReportMetric(float64(cpuTime()-before)/float64(b.N), "cpu-ns/op")
		})
	}
}
