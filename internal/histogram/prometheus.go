package histogram

import (
	"maps"
	"math"

	dto "github.com/prometheus/client_model/go"
)

// FromPrometheus reads a scraped histogram: its native buckets if it has them, else its classic ones.
func FromPrometheus(scraped *dto.Histogram) *Histogram {
	h := &Histogram{sum: scraped.GetSampleSum()}
	if scraped != nil && scraped.Schema != nil {
		h.put(bucket{}, int(scraped.GetZeroCount()))
		index, count, deltas := 0, 0, scraped.GetPositiveDelta()
		for _, span := range scraped.GetPositiveSpan() {
			index += int(span.GetOffset())
			for i := uint32(0); i < span.GetLength() && len(deltas) > 0; i++ {
				count, deltas = count+int(deltas[0]), deltas[1:]
				if b := exponential(int(scraped.GetSchema()), index); b.high < smallest {
					h.put(bucket{}, count)
				} else {
					h.put(b, count)
				}
				index++
			}
		}
		return h
	}
	var low float64
	for _, b := range scraped.GetBucket() {
		if high := b.GetUpperBound(); !math.IsInf(high, 1) {
			h.put(bucket{low, high}, int(b.GetCumulativeCount())-h.count)
			low = high
		}
	}
	h.put(bucket{low, low}, int(scraped.GetSampleCount())-h.count)
	return h
}

// Since returns what a series has gained since an earlier scrape of it. The series may have widened its
// buckets in between. If it has lost anything it began again, and all of it is new.
func (h *Histogram) Since(earlier *Histogram) *Histogram {
	left := maps.Clone(h.counts)
	for old, n := range earlier.counts {
		holder := old
		if _, same := left[old]; !same {
			for b := range left {
				if b.low <= old.low && old.high <= b.high {
					holder = b
				}
			}
		}
		if left[holder] < n {
			return h
		}
		left[holder] -= n
	}
	gained := &Histogram{sum: max(0, h.sum-earlier.sum)}
	for b, n := range left {
		gained.put(b, n)
	}
	return gained
}
