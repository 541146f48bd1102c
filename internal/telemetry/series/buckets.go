package series

import (
	"math"
	"slices"
)

// The native buckets, in the terms of https://prometheus.io/docs/specs/native_histograms/.
const (
	// nativeSchema gives each power of two 8 buckets, whose bounds grow by a factor of 1.09.
	nativeSchema = 3
	perOctave    = 1 << nativeSchema
	// The zero bucket ends at 2^minExponent, about 61 µs. Shorter gaps are frames that came together.
	minExponent   = -14
	zeroThreshold = 1.0 / (1 << -minExponent)
	// The last bucket ends at 2^maxExponent, about 48 days, and takes all larger samples too.
	maxExponent = 22
	// maxNativeBuckets is how many buckets may have samples. A histogram with more is shown at a coarser schema.
	maxNativeBuckets = 160
)

// Buckets is the layout of a family's histograms.
//
// The classic and the native bounds together cut the range into cells, so that each cell lies within one bucket of
// either kind. A sample then adds to a single counter, and both kinds of bucket are sums of cells.
type Buckets struct {
	bounds []float64 // The classic ones, without +Inf.

	edges []float64 // The upper bound of each cell. The last is +Inf.
	// firstCell holds, for each exponent from minExponent up, the first cell that a sample with it can fall in.
	firstCell [maxExponent - minExponent + 1]uint16
	// For each cell, classic is the index of its classic bucket, and native that of its native one.
	classic, native []int
}

// NewBuckets returns a layout with the native buckets, and classic ones with these upper bounds. The bounds must rise,
// and there is room for 30.
func NewBuckets(bounds ...float64) *Buckets {
	var native []float64
	for index := minExponent * perOctave; index <= maxExponent*perOctave; index++ {
		native = append(native, math.Exp2(float64(index)/perOctave))
	}
	edges := slices.Concat(bounds, native, []float64{math.Inf(1)})
	slices.Sort(edges)
	b := &Buckets{bounds: bounds, edges: slices.Compact(edges)}
	if len(b.edges) > maxCells {
		panic("series: a histogram has too many bounds")
	}
	for _, edge := range b.edges {
		classic, _ := slices.BinarySearch(bounds, edge)
		b.classic = append(b.classic, classic)
		position, _ := slices.BinarySearch(native, edge)
		b.native = append(b.native, min(position, len(native)-1)+minExponent*perOctave)
	}
	for i := 1; i < len(b.firstCell); i++ {
		cell, _ := slices.BinarySearch(b.edges, math.Ldexp(1, minExponent+i))
		b.firstCell[i] = uint16(cell)
	}
	return b
}

// cellOf returns the cell of a sample that is not negative. It reads two or three cache lines, where a binary search
// would read six.
func (b *Buckets) cellOf(sample float64) int {
	const fractionBits, bias = 52, 1023
	exponent := int(math.Float64bits(sample)>>fractionBits) - bias
	cell := int(b.firstCell[min(max(exponent, minExponent), maxExponent)-minExponent])
	for sample > b.edges[cell] {
		cell++
	}
	return cell
}
