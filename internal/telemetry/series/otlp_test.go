package series

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel/sdk/metric/metricdata"
)

const cumulative, delta = metricdata.CumulativeTemporality, metricdata.DeltaTemporality

// produce returns the data of one export, by the metric's name.
func produce(o *Producer) map[string]metricdata.Aggregation {
	data := map[string]metricdata.Aggregation{}
	for batch := range o.Batches() {
		for _, metric := range batch {
			data[metric.Name] = metric.Data
		}
	}
	return data
}

func TestOTLPHasTheSameValues(t *testing.T) {
	preferences := Preferences{Counters: cumulative, Histograms: cumulative}
	data := produce(mixed().Producer(preferences))
	sum := data["c"].(metricdata.Sum[float64])
	counter := sum.DataPoints[len(sum.DataPoints)-1] // That of the empty route sorts last.
	if !sum.IsMonotonic || counter.Value != 12345678 || counter.Attributes.Len() != 2 || counter.StartTime.IsZero() {
		t.Errorf("the counter is %+v", counter)
	}
	if gauge := data["g"].(metricdata.Gauge[float64]).DataPoints[0]; gauge.Value != -0.25 {
		t.Errorf("the gauge is %+v", gauge)
	}
	explicit := data["n"].(metricdata.Histogram[float64]).DataPoints[0]
	if fmt.Sprint(explicit.BucketCounts) != "[1 0 0 1 1 0 1]" || explicit.Exemplars != nil {
		t.Errorf("the explicit histogram is %+v", explicit)
	}

	preferences.Exponential, preferences.Exemplars = true, true
	h := produce(mixed().Producer(preferences))["n"].(metricdata.ExponentialHistogram[float64]).DataPoints[0]
	counts := h.PositiveBucket.Counts
	// OTLP's bucket -1 ends at 1.
	if h.Count != 4 || h.ZeroCount != 1 || h.Scale != 3 || h.PositiveBucket.Offset != -1 || len(counts) != 81 ||
		counts[0]+counts[8]+counts[80] != 3 || fmt.Sprintf("%x", h.Exemplars[0].TraceID) != traceID {
		t.Errorf("the exponential histogram is %+v", h)
	}
}

func TestDeltasHoldEachCountOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewStore(roomy)
		table := s.Table(nil)
		counter := table.Declare(Spec{Kind: KindCounter, OTLPName: "c", AtZero: []string{""}})
		histogram := table.Declare(Spec{Kind: KindHistogram, OTLPName: "h", Buckets: NewBuckets(1, 2)})
		producer := s.Producer(Preferences{Counters: delta, Histograms: delta, Exemplars: true})

		// interval counts these samples, and describes the export a second later.
		interval := func(want string, samples ...float64) {
			t.Helper()
			start := time.Now()
			time.Sleep(time.Second / 2)
			for _, sample := range samples {
				set, _ := table.Acquire()
				counter.Number(set, "").Add(1)
				histogram.Histogram(set, "").Observe(sample, &Origin{RequestID: "r"})
				set.Release()
			}
			time.Sleep(time.Second / 2)
			data, got := produce(producer), ""
			if len(data) > 0 {
				c := data["c"].(metricdata.Sum[float64]).DataPoints[0]
				h := data["h"].(metricdata.Histogram[float64]).DataPoints[0]
				got = fmt.Sprint(c.Value, c.StartTime.Sub(start), h.BucketCounts, h.Sum, len(h.Exemplars))
			}
			if got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		interval("2 500ms [1 0 1] 4 2", 1, 3)
		interval("")
		interval("1 0s [0 1 0] 2 1", 2)
		time.Sleep(roomy.TTL)
		interval("")
		if len(producer.deltas.sent) > 0 {
			t.Error("an expired set is remembered")
		}
		interval("1 500ms [1 0 0] 1 1", 1)
	})
}
