package report

import (
	"math"
	"slices"
)

const (
	// maxExact is how many values a sketch keeps to seven digits, in less room than its buckets would take.
	maxExact = 1024
	// A bucket is a 64th of an octave, so its middle is within 0.8% of every value in it. The buckets reach from
	// about a microsecond to 18 hours.
	octaveBits     = 6
	lowest         = 1.0 / (1 << 20)
	bucketCount    = 36 << octaveBits
	fractionBits   = 52
	bitsPerBucket  = fractionBits - octaveBits
	middleOfBucket = 1 << (bitsPerBucket - 1)
)

// sketch is a distribution of seconds in at most 9 KiB. The soak's histogram is finer, but too large to have several
// for each of thousands of groups. The zero value is empty.
type sketch struct {
	count   int
	largest float64
	exact   []float32
	buckets []uint32
}

// bucketOf uses that the bits of a positive float rise with its value: the exponent, and then the fraction.
func bucketOf(value float64) int {
	offset := math.Float64bits(max(value, lowest)) - math.Float64bits(lowest)
	return int(min(offset>>bitsPerBucket, bucketCount-1))
}

// middleOf returns 0 for the first bucket, which also holds every smaller value.
func middleOf(bucket int) float64 {
	if bucket == 0 {
		return 0
	}
	return math.Float64frombits(math.Float64bits(lowest) + uint64(bucket)<<bitsPerBucket + middleOfBucket)
}

func (s *sketch) add(value float64) {
	value = float64(float32(min(value, math.MaxFloat32)))
	s.count++
	s.largest = max(s.largest, value)
	if s.buckets == nil && len(s.exact) < maxExact {
		s.exact = append(s.exact, float32(value))
		return
	}
	s.useBuckets()
	s.buckets[bucketOf(value)]++
}

func (s *sketch) useBuckets() {
	if s.buckets != nil {
		return
	}
	s.buckets = make([]uint32, bucketCount)
	for _, value := range s.exact {
		s.buckets[bucketOf(float64(value))]++
	}
	s.exact = nil
}

func (s *sketch) merge(other *sketch) {
	for _, value := range other.exact {
		s.add(float64(value))
	}
	if other.buckets == nil {
		return
	}
	s.useBuckets()
	s.count += other.count
	s.largest = max(s.largest, other.largest)
	for bucket, count := range other.buckets {
		s.buckets[bucket] += count
	}
}

// quantile returns the least value that this share of the values does not exceed, or 0 if there are none.
func (s *sketch) quantile(share float64) float64 {
	// The small term keeps a product such as 0.95 * 20 from being rounded up past a whole number.
	rank := max(1, int(math.Ceil(share*float64(s.count)-1e-9)))
	if rank >= s.count {
		return s.largest
	}
	if s.buckets == nil {
		slices.Sort(s.exact)
		return float64(s.exact[rank-1])
	}
	bucket := 0
	for ; rank > int(s.buckets[bucket]); bucket++ {
		rank -= int(s.buckets[bucket])
	}
	return min(middleOf(bucket), s.largest)
}
