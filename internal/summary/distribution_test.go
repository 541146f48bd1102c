package summary

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// expect compares by the printed form.
func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func near(got, want, share float64) bool { return math.Abs(got-want) <= share*want }

// times takes pairs of a count and a value.
func times(pairs ...float64) *Distribution {
	d := &Distribution{}
	for pair := range slices.Chunk(pairs, 2) {
		for range int(pair[0]) {
			d.Add(pair[1])
		}
	}
	return d
}

func TestQuantilesAreExactForFewValuesAndCloseForMany(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for _, n := range []int{1, 20, maxExact, maxExact + 1, 50_000} {
		var values []float64
		var whole, part Distribution
		for i := range n {
			values = append(values, 1e-4*float64(int64(1)<<random.IntN(24))*(1+random.Float64()))
			[]*Distribution{&whole, &part, &part}[i%3].Add(values[i])
		}
		whole.Merge(&part)
		slices.Sort(values)
		for percent := 1; percent <= 100; percent++ {
			got, want := whole.Quantile(float64(percent)/100), values[(percent*n+99)/100-1]
			if !near(got, want, 0.002) || n <= maxExact && !near(got, want, 1e-6) {
				t.Errorf("p%d of %d values is %v, want %v", percent, n, got, want)
			}
		}
		expect(t, "count and maximum", []any{whole.Count(), whole.Max()}, []any{n, values[n-1]})
	}
}

func TestValuesComeBackAsTheyWent(t *testing.T) {
	for _, n := range []float64{1, 1000} {
		d := times(3*n, 0, n, 2)
		expect(t, "zeros", []any{d.Quantile(0.5), d.Quantile(0.99), d.Mean(), d.Above(1)}, []any{0, 2, 0.5, n})
	}
	expect(t, "a decimal", times(3, 0.1, 1, 7).Quantile(0.5), 0.1)
	var none *Distribution
	expect(t, "nil", []any{none.Count(), none.Mean(), none.Max(), none.Above(0)}, "[0 0 0 0]")
}

// observe adds the values to a real histogram, and scrapes it.
func observe(t *testing.T, source prometheus.Histogram, values ...float64) Scrape {
	t.Helper()
	for _, value := range values {
		source.Observe(value)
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

func TestScrapedBuckets(t *testing.T) {
	for _, copies := range []int{1, 5000} {
		values := []float64{0, 0.003, 0.05, 0.05, 12}
		d := observe(t, native(160), slices.Repeat(values, copies)...).Since(Scrape{})
		for i, want := range values {
			if got := d.Quantile(0.1 + 0.2*float64(i)); !near(got, want, 0.1) || d.Count() != 5*copies {
				t.Errorf("got %v of %d values, want about %v", got, d.Count(), want)
			}
		}
	}
	classic := prometheus.NewHistogram(prometheus.HistogramOpts{Name: "h", Buckets: []float64{1, 3}})
	d := observe(t, classic, 0.5, 2, 100).Since(FromPrometheus(nil))
	expect(t, "classic buckets", []any{d.Count(), d.Quantile(0.5), d.Quantile(0.99)}, "[3 2 3]")
}

func TestWhatASeriesGained(t *testing.T) {
	source := native(3)
	before := observe(t, source, 1.05, 1.15, 1.25)
	gained := observe(t, source, 100, 100).Since(before)
	if gained.Count() != 2 || !near(gained.Mean(), 100, 1e-9) || gained.Quantile(0) < 50 {
		t.Errorf("after its buckets widened: %d values from %v, mean %v", gained.Count(), gained.Quantile(0), gained.Mean())
	}
	again := observe(t, native(160), 5, 5, 5).Since(observe(t, native(160), 1))
	expect(t, "after it began again", []any{again.Count(), again.Mean()}, "[3 5]")
}
