package summary

import (
	"maps"
	"math"

	dto "github.com/prometheus/client_model/go"
)

// spreadPoints is the most distinct values that stand in for those of one scraped bucket.
const spreadPoints = 64

// span is a scraped bucket, which holds the values above low, up to high.
type span struct{ low, high float64 }

// Scrape is a Prometheus histogram at one moment. The zero value is empty.
type Scrape struct {
	counts map[span]int
	sum    float64
}

// FromPrometheus reads a histogram's native buckets if it has them, and else its classic ones. Nil is empty.
func FromPrometheus(h *dto.Histogram) Scrape {
	s := Scrape{counts: map[span]int{}, sum: h.GetSampleSum()}
	if h != nil && h.Schema != nil {
		s.readNative(h)
	} else {
		s.readClassic(h)
	}
	maps.DeleteFunc(s.counts, func(_ span, n int) bool { return n <= 0 })
	return s
}

func (s Scrape) readNative(h *dto.Histogram) {
	bound := func(index int) float64 { return math.Exp2(math.Ldexp(float64(index), -int(h.GetSchema()))) }
	s.counts[span{}] = int(h.GetZeroCount())
	index, count, deltas := 0, 0, h.GetPositiveDelta()
	for _, run := range h.GetPositiveSpan() {
		index += int(run.GetOffset())
		for i := uint32(0); i < run.GetLength() && len(deltas) > 0; i++ {
			count += int(deltas[0])
			deltas = deltas[1:]
			bucket := span{bound(index - 1), bound(index)}
			if bucket.high < smallest {
				bucket = span{}
			}
			s.counts[bucket] += count
			index++
		}
	}
}

// readClassic puts the values past the last bound at that bound, as Prometheus does.
func (s Scrape) readClassic(h *dto.Histogram) {
	var low float64
	var below int
	for _, bucket := range h.GetBucket() {
		if high := bucket.GetUpperBound(); !math.IsInf(high, 1) {
			s.counts[span{low, high}] += int(bucket.GetCumulativeCount()) - below
			low, below = high, int(bucket.GetCumulativeCount())
		}
	}
	s.counts[span{low, low}] += int(h.GetSampleCount()) - below
}

// Since returns what a series has gained since an earlier scrape of it, with each bucket's values spread evenly over
// the bucket. The series may have widened its buckets in between. If it has lost anything it began again, and all of
// it is new.
func (s Scrape) Since(earlier Scrape) *Distribution {
	gained := Scrape{maps.Clone(s.counts), max(0, s.sum-earlier.sum)}
	for old, n := range earlier.counts {
		holder := gained.holderOf(old)
		if gained.counts[holder] < n {
			return s.spread()
		}
		gained.counts[holder] -= n
	}
	return gained.spread()
}

func (s Scrape) holderOf(old span) span {
	if _, same := s.counts[old]; same {
		return old
	}
	for bucket := range s.counts {
		if bucket.low <= old.low && old.high <= bucket.high {
			return bucket
		}
	}
	return old
}

func (s Scrape) spread() *Distribution {
	d := &Distribution{sum: s.sum}
	for bucket, n := range s.counts {
		points := min(n, spreadPoints)
		for i := range points {
			value := bucket.low + (bucket.high-bucket.low)*(float64(i)+0.5)/float64(points)
			d.place(value, n*(i+1)/points-n*i/points)
			d.top = max(d.top, bucket.high)
		}
	}
	return d
}
