// Package histogram holds distributions, whether of single values or read from Prometheus buckets.
package histogram

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// Single values go into buckets 0.07% wide, which makes about 30,000 at most between these bounds.
const (
	fineSchema = 10
	smallest   = 1e-6 // Anything less counts as 0.
	largest    = 1e6
)

// bucket holds the values above low, up to high.
type bucket struct{ low, high float64 }

// exponential returns a bucket of a Prometheus native histogram.
func exponential(schema, index int) bucket {
	return bucket{math.Exp2(math.Ldexp(float64(index-1), -schema)), math.Exp2(math.Ldexp(float64(index), -schema))}
}

// Histogram is a distribution of values that are not negative. The zero value is empty.
type Histogram struct {
	counts map[bucket]int
	count  int
	sum    float64
	top    float64 // The largest single value, or the upper bound of the highest scraped bucket.
}

// Add records one value.
func (h *Histogram) Add(value float64) {
	var b bucket
	if value >= smallest {
		b = exponential(fineSchema, int(math.Ceil(math.Ldexp(math.Log2(min(value, largest)), fineSchema))))
	}
	h.add(b, 1)
	h.sum += value
	h.top = max(h.top, value)
}

// put records values of which only the bucket is known.
func (h *Histogram) put(b bucket, n int) {
	if n > 0 {
		h.add(b, n)
		h.top = max(h.top, b.high)
	}
}

func (h *Histogram) add(b bucket, n int) {
	if h.counts == nil {
		h.counts = map[bucket]int{}
	}
	h.counts[b] += n
	h.count += n
}

// Merge adds everything in other, whose buckets need not line up with these.
func (h *Histogram) Merge(other *Histogram) {
	for b, n := range other.counts {
		h.add(b, n)
	}
	h.sum += other.sum
	h.top = max(h.top, other.top)
}

// Count returns the number of values. A nil Histogram has none.
func (h *Histogram) Count() int {
	if h == nil {
		return 0
	}
	return h.count
}

// Mean is exact. It needs a value or more.
func (h *Histogram) Mean() float64 { return h.sum / float64(h.count) }

// Max is exact for single values. Of scraped ones, it is the upper bound of the highest bucket that holds any.
func (h *Histogram) Max() float64 { return h.top }

// Quantiles returns the value at each share from 0 to 1, taking a bucket's values to be spread evenly over it.
// It needs a value or more.
func (h *Histogram) Quantiles(shares ...float64) []float64 {
	buckets := slices.SortedFunc(maps.Keys(h.counts), func(a, b bucket) int { return cmp.Compare(a.low, b.low) })
	counts := make([]float64, len(buckets))
	var top float64
	for i, b := range buckets {
		counts[i], top = float64(h.counts[b]), max(top, b.high)
	}
	upTo := func(x float64) (n float64) {
		for i, b := range buckets {
			if b.high <= x {
				n += counts[i]
			} else if b.low < x {
				n += counts[i] * (x - b.low) / (b.high - b.low)
			}
		}
		return n
	}
	// Bisection, because the buckets of merged histograms may overlap.
	values := make([]float64, len(shares))
	for i, share := range shares {
		rank := max(share*float64(h.count), 1e-9)
		low, high := 0.0, top
		if upTo(0) >= rank {
			continue
		}
		for range 50 {
			if middle := (low + high) / 2; upTo(middle) < rank {
				low = middle
			} else {
				high = middle
			}
		}
		values[i] = min(high, h.top)
	}
	return values
}
