package series

import (
	"sync/atomic"
	"time"
)

const (
	// A page of cells fills one cache line.
	cellsPerPage = 8
	maxCells     = 40 * cellsPerPage
)

type page [cellsPerPage]atomic.Uint64

// Histogram counts samples. It is safe for concurrent use, and takes no lock.
type Histogram struct {
	buckets *Buckets
	sum     Number
	// exemplars holds the latest of each classic bucket. It is nil until the first.
	exemplars atomic.Pointer[[]atomic.Pointer[exemplar]]
	// pages are allocated by their first sample, since most histograms use a few.
	pages [maxCells / cellsPerPage]atomic.Pointer[page]
}

// Origin names the request that a sample came from. It must not change once it has been given to a Histogram.
type Origin struct{ TraceID, RequestID string }

type exemplar struct {
	*Origin
	value    float64
	unixNano int64
}

func (e *exemplar) time() time.Time { return time.Unix(0, e.unixNano) }

// Observe adds a sample, and keeps it as an exemplar if it has an origin. A sample below 0 counts as 0.
func (h *Histogram) Observe(sample float64, origin *Origin) {
	if !(sample > 0) { // This is true of NaN too, which would spoil the sum for good.
		sample = 0
	}
	cell := h.buckets.cellOf(sample)
	slot := &h.pages[cell/cellsPerPage]
	if slot.Load() == nil {
		slot.CompareAndSwap(nil, new(page))
	}
	h.sum.Add(sample)
	slot.Load()[cell%cellsPerPage].Add(1)
	if origin == nil {
		return
	}
	if h.exemplars.Load() == nil {
		h.exemplars.CompareAndSwap(nil, new(make([]atomic.Pointer[exemplar], len(h.buckets.bounds)+1)))
	}
	(*h.exemplars.Load())[h.buckets.classic[cell]].Store(&exemplar{origin, sample, time.Now().UnixNano()})
}

// since returns what has been observed since the previous call with the same seen, which it brings up to date.
func (h *Histogram) since(seen *Histogram) *Histogram {
	change := &Histogram{buckets: h.buckets}
	change.exemplars.Store(h.exemplars.Load())
	for p := range h.pages {
		cells := h.pages[p].Load()
		if cells == nil {
			continue
		}
		change.pages[p].Store(new(page))
		if seen.pages[p].Load() == nil {
			seen.pages[p].Store(new(page))
		}
		for i := range cells {
			count := cells[i].Load()
			before := seen.pages[p].Load()[i].Swap(count)
			change.pages[p].Load()[i].Store(count - before)
		}
	}
	growth := h.sum.load() - seen.sum.load()
	change.sum.Add(growth)
	seen.sum.Add(growth)
	return change
}

// distribution is a copy of a Histogram. Its count and both kinds of bucket always agree.
type distribution struct {
	buckets *Buckets
	sum     float64
	count   uint64
	// classic and exemplars have an entry for each bound, and one for +Inf. The counts are not cumulative.
	classic   []uint64
	exemplars []*exemplar

	schema    int32
	zeroCount uint64
	native    []nativeBucket // Those that have samples, in order.
}

type nativeBucket struct {
	index int
	count uint64
}

// read copies a histogram, and reuses the memory of the one before.
func (d *distribution) read(h *Histogram) {
	size := len(h.buckets.bounds) + 1
	*d = distribution{
		buckets: h.buckets, schema: nativeSchema, native: d.native[:0],
		classic:   append(d.classic[:0], make([]uint64, size)...),
		exemplars: append(d.exemplars[:0], make([]*exemplar, size)...),
	}
	for p := range h.pages {
		cells := h.pages[p].Load()
		if cells == nil {
			continue
		}
		for i := range cells {
			d.addCell(p*cellsPerPage+i, cells[i].Load())
		}
	}
	d.sum = h.sum.load()
	for len(d.native) > maxNativeBuckets {
		d.halveResolution()
	}
	if exemplars := h.exemplars.Load(); exemplars != nil {
		for i := range *exemplars {
			d.exemplars[i] = (*exemplars)[i].Load()
		}
	}
}

func (d *distribution) addCell(cell int, count uint64) {
	if count == 0 {
		return
	}
	d.count += count
	d.classic[d.buckets.classic[cell]] += count
	if d.buckets.edges[cell] <= zeroThreshold {
		d.zeroCount += count
	} else {
		d.addNative(d.buckets.native[cell], count)
	}
}

func (d *distribution) addNative(index int, count uint64) {
	if last := len(d.native) - 1; last >= 0 && d.native[last].index == index {
		d.native[last].count += count
	} else {
		d.native = append(d.native, nativeBucket{index, count})
	}
}

// halveResolution merges each pair of native buckets.
func (d *distribution) halveResolution() {
	fine := d.native
	d.native = d.native[:0]
	d.schema--
	for _, bucket := range fine {
		d.addNative((bucket.index+1)>>1, bucket.count)
	}
}

// labels yields the exemplar's labels that have a value.
func (o *Origin) labels(yield func(name, value string) bool) {
	if o.RequestID != "" && !yield("request_id", o.RequestID) {
		return
	}
	if o.TraceID != "" {
		yield("trace_id", o.TraceID)
	}
}
