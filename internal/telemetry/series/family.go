package series

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"
	"time"
)

// Kind is a metric's type, as the text formats spell it.
type Kind string

// The kinds.
const (
	KindCounter   Kind = "counter"
	KindGauge     Kind = "gauge"
	KindHistogram Kind = "histogram"
)

// Spec describes a metric.
type Spec struct {
	Kind Kind
	// Name is for Prometheus. A counter's ends in _total.
	Name, Help string
	// OTLPName and Unit are for OTLP.
	OTLPName, Unit string
	// Labels are the metric's own, beside those of its Table. The caller bounds their values. Wherever this package
	// takes those, they are one string: joined by commas, or "" if the metric has no labels of its own.
	Labels []string
	// AtZero lists the own values whose series start at 0 with their set, so that rate() sees the first increase.
	// All other series appear when they are first used.
	AtZero []string
	// Buckets is for a histogram. ClassicOnly keeps its native buckets from Prometheus.
	Buckets     *Buckets
	ClassicOnly bool
}

// Family is one metric, which has series in every Set of its Table.
type Family struct {
	Spec
	table   *Table
	index   int      // In Set.members.
	offset  int      // Of its first series in Set.numbers.
	columns []column // Sorted by name.
}

// column tells where one label of a Family gets its value.
type column struct {
	name, attribute string
	isOwn           bool
	index           int // In the family's own values, or else in those of the set.
}

// Declare adds a metric to the table.
func (t *Table) Declare(spec Spec) *Family {
	f := &Family{Spec: spec, table: t, index: t.families, offset: t.numbers}
	t.families++
	t.numbers += len(spec.AtZero)

	for i, name := range t.labels {
		f.columns = append(f.columns, column{name, cmp.Or(t.Attributes[name], name), false, i})
	}
	for i, name := range spec.Labels {
		f.columns = append(f.columns, column{name, cmp.Or(t.Attributes[name], name), true, i})
	}
	slices.SortFunc(f.columns, func(a, b column) int { return cmp.Compare(a.name, b.name) })
	t.store.families = append(t.store.families, f)
	return f
}

// Number returns the counter or gauge in a set that has these own values.
func (f *Family) Number(set *Set, own string) *Number {
	if i := slices.Index(f.AtZero, own); i >= 0 {
		return &set.numbers[f.offset+i]
	}
	return &f.member(set, own).number
}

// Histogram returns the histogram in a set that has these own values.
func (f *Family) Histogram(set *Set, own string) *Histogram { return f.member(set, own).histogram }

// member is a series that appeared when it was first used. Those of one family and set form a list.
type member struct {
	own       string
	created   time.Time
	next      *member
	number    Number
	histogram *Histogram
}

func (f *Family) member(set *Set, own string) *member {
	head := &set.members[f.index]
	for {
		first := head.Load()
		for m := first; m != nil; m = m.next {
			if m.own == own {
				return m
			}
		}
		added := &member{own: own, created: time.Now(), next: first}
		if f.Kind == KindHistogram {
			added.histogram = &Histogram{buckets: f.Buckets}
		}
		if head.CompareAndSwap(first, added) {
			return added
		}
	}
}

// Number is the value of a counter or a gauge. It is safe for concurrent use.
type Number struct{ bits atomic.Uint64 }

// Add changes the value.
func (n *Number) Add(amount float64) {
	for {
		old := n.bits.Load()
		if n.bits.CompareAndSwap(old, math.Float64bits(math.Float64frombits(old)+amount)) {
			return
		}
	}
}

func (n *Number) load() float64 { return math.Float64frombits(n.bits.Load()) }
