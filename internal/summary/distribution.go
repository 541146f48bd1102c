// Package summary sums up requests for people. `ssetap report`, the live page and the soak all use its quantiles,
// comparisons, tables and plots, so that the same records give the same figures on every page.
package summary

import (
	"math"
	"slices"
	"strconv"
)

const (
	// maxExact is how many values a Distribution keeps to seven digits before it turns to buckets.
	maxExact = 1024
	// A bucket is a 256th of an octave, so its middle is within 0.2% of every value in it.
	octaveBits    = 8
	bitsPerBucket = 52 - octaveBits
	// In buckets, a value under smallest counts as 0, and one over largest as that. In seconds these are about a
	// microsecond and 12 days.
	smallest, largest = 1.0 / (1 << 20), 1 << 20
)

// Distribution holds any number of values that are not negative, in at most 80 KiB and typically in 8. The zero value
// is empty, and so is nil. It is not safe for concurrent use, since reading it sorts it.
type Distribution struct {
	count    int
	sum, top float64

	exact  []float32
	sorted bool

	// Past maxExact values, buckets[i] counts those in the bucket first+i, and zeros those too small for any.
	buckets      []int
	first, zeros int
}

// bucketOf uses that the bits of a positive float rise with its value: the exponent, and then the fraction.
func bucketOf(value float64) int { return int(math.Float64bits(min(value, largest)) >> bitsPerBucket) }

func middleOf(bucket int) float64 {
	return math.Float64frombits(uint64(bucket)<<bitsPerBucket + 1<<(bitsPerBucket-1))
}

// Add records one value. A negative one counts as 0.
func (d *Distribution) Add(value float64) {
	value = min(max(value, 0), math.MaxFloat32)
	d.sum += value
	d.top = max(d.top, value)
	d.place(value, 1)
}

// place counts a value n times, and leaves the sum and the maximum to its caller.
func (d *Distribution) place(value float64, n int) {
	d.count += n
	if d.isExact() {
		for range n {
			d.exact = append(d.exact, float32(value))
		}
		d.sorted = false
		return
	}
	for _, earlier := range d.exact {
		d.placeInBucket(float64(earlier), 1)
	}
	d.exact = nil
	// Rounding as the exact values are makes the bucket independent of the order in which values come.
	d.placeInBucket(float64(float32(value)), n)
}

func (d *Distribution) isExact() bool { return d.count <= maxExact }

func (d *Distribution) placeInBucket(value float64, n int) {
	if !(value >= smallest) {
		d.zeros += n
		return
	}
	bucket := bucketOf(value)
	if len(d.buckets) == 0 {
		d.first = bucket
	}
	if bucket < d.first {
		d.buckets = slices.Insert(d.buckets, 0, make([]int, d.first-bucket)...)
		d.first = bucket
	}
	if missing := bucket - d.first + 1 - len(d.buckets); missing > 0 {
		d.buckets = append(d.buckets, make([]int, missing)...)
	}
	d.buckets[bucket-d.first] += n
}

// Merge adds every value of other.
func (d *Distribution) Merge(other *Distribution) {
	if other.Count() == 0 {
		return
	}
	d.sum += other.sum
	d.top = max(d.top, other.top)
	for _, value := range other.exact {
		d.place(float64(value), 1)
	}
	d.place(0, other.zeros)
	for i, n := range other.buckets {
		if n > 0 {
			d.place(middleOf(other.first+i), n)
		}
	}
}

// Count returns the number of values.
func (d *Distribution) Count() int {
	if d == nil {
		return 0
	}
	return d.count
}

// Mean is exact, and 0 if there are no values.
func (d *Distribution) Mean() float64 {
	if d.Count() == 0 {
		return 0
	}
	return d.sum / float64(d.count)
}

// Max is exact. Of scraped values, it is the upper bound of the highest bucket that held any.
func (d *Distribution) Max() float64 { return d.Quantile(1) }

// Quantile returns the least value that this share of the values does not exceed, or 0 if there are none. It is exact
// for up to 1,024 values, and within 0.2% for more.
func (d *Distribution) Quantile(share float64) float64 {
	if d.Count() == 0 {
		return 0
	}
	if share >= 1 {
		return d.top
	}
	// The small term keeps a product such as 0.95 * 20 from being rounded up past a whole number.
	rank := max(1, int(math.Ceil(share*float64(d.count)-1e-9)))
	if d.isExact() {
		return min(widen(d.inOrder()[rank-1]), d.top)
	}
	rank -= d.zeros
	if rank <= 0 {
		return 0
	}
	i := 0
	for ; rank > d.buckets[i]; i++ {
		rank -= d.buckets[i]
	}
	return min(middleOf(d.first+i), d.top)
}

// Above returns how many values exceed a limit.
func (d *Distribution) Above(limit float64) (n int) {
	if d.Count() == 0 {
		return 0
	}
	for _, value := range d.exact {
		if value > float32(limit) {
			n++
		}
	}
	for i, count := range d.buckets {
		if min(middleOf(d.first+i), d.top) > limit {
			n += count
		}
	}
	return n
}

func (d *Distribution) inOrder() []float32 {
	if !d.sorted {
		slices.Sort(d.exact)
		d.sorted = true
	}
	return d.exact
}

// widen gives back the decimal that was stored: 0.1, where a conversion would give 0.10000000149.
func widen(value float32) float64 {
	wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(value), 'g', -1, 32), 64) // It was just written.
	return wide
}
