package histogram

import (
	"math"
	"slices"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"pgregory.net/rapid"

	"github.com/ssetap/ssetap/internal/testkit"
)

func near(got, want, share float64) bool { return math.Abs(got-want) <= share*want }

func TestQuantilesAreWithinATenthOfAPercent(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64Range(1e-5, 1e3), 1, 50).Draw(t, "values")
		var halves [2]Histogram
		for i, v := range values {
			halves[i%2].Add(v)
		}
		h := &halves[0]
		h.Merge(&halves[1])
		slices.Sort(values)
		i := rapid.IntRange(0, len(values)-1).Draw(t, "rank")
		if got := h.Quantiles((float64(i) + 0.5) / float64(len(values)))[0]; !near(got, values[i], 0.001) || h.Count() != len(values) {
			t.Fatalf("got %v of %d, want %v", got, h.Count(), values[i])
		}
	})
}

func TestZeroStaysZero(t *testing.T) {
	var h Histogram
	for _, v := range []float64{0, 0, 0, 2} {
		h.Add(v)
	}
	if q := h.Quantiles(0.5, 0.99); q[0] != 0 || !near(q[1], 2, 0.001) || h.Mean() != 0.5 {
		t.Errorf("quantiles %v, mean %v", q, h.Mean())
	}
}

// observe adds the values to a real histogram, and scrapes it.
func observe(t *testing.T, source prometheus.Histogram, values ...float64) *Histogram {
	t.Helper()
	for _, v := range values {
		source.Observe(v)
	}
	var scraped dto.Metric
	if err := source.Write(&scraped); err != nil {
		t.Fatal(err)
	}
	return FromPrometheus(scraped.GetHistogram())
}

func native(buckets uint32) prometheus.Histogram {
	return prometheus.NewHistogram(prometheus.HistogramOpts{Name: "h", NativeHistogramBucketFactor: 1.1, NativeHistogramMaxBucketNumber: buckets})
}

func TestNativeBuckets(t *testing.T) {
	h := observe(t, native(160), 0, 0.003, 0.05, 0.05, 12)
	for i, got := range h.Quantiles(0.1, 0.3, 0.6, 0.9) {
		if want := []float64{0, 0.003, 0.05, 12}[i]; !near(got, want, 0.1) {
			t.Errorf("got %v, want about %v", got, want)
		}
	}
}

func TestClassicBuckets(t *testing.T) {
	h := observe(t, prometheus.NewHistogram(prometheus.HistogramOpts{Name: "h", Buckets: []float64{1, 3}}), 0.5, 2, 2, 100)
	if q := h.Quantiles(0.5, 0.99); h.Count() != 4 || !near(q[0], 2, 1e-6) || !near(q[1], 3, 1e-6) {
		t.Errorf("%d values, quantiles %v", h.Count(), q)
	}
}

func TestSince(t *testing.T) {
	t.Run("the buckets widened", func(t *testing.T) {
		source := native(3)
		before := observe(t, source, 1.05, 1.15, 1.25)
		gained := observe(t, source, 100, 100).Since(before)
		if low := gained.Quantiles(0.01)[0]; gained.Count() != 2 || !near(gained.Mean(), 100, 1e-9) || low < 50 {
			t.Errorf("%d values from %v, mean %v", gained.Count(), low, gained.Mean())
		}
	})
	t.Run("the series began again", func(t *testing.T) {
		if gained := observe(t, native(160), 5, 5, 5).Since(observe(t, native(160), 1)); gained.Count() != 3 || gained.Mean() != 5 {
			t.Errorf("%d values, mean %v", gained.Count(), gained.Mean())
		}
	})
	t.Run("the series is new", func(t *testing.T) {
		if gained := observe(t, native(160), 5).Since(FromPrometheus(nil)); gained.Count() != 1 {
			t.Errorf("%d values", gained.Count())
		}
	})
}

func TestTheMaximumIsExactAndNoPercentilePassesIt(t *testing.T) {
	var small, all Histogram
	small.Add(0.3)
	all.Add(0.1)
	all.Merge(&small)
	if got := all.Quantiles(1)[0]; all.Max() != 0.3 || got != 0.3 {
		t.Errorf("the maximum is %v, and the 100th percentile %v", all.Max(), got)
	}
}
