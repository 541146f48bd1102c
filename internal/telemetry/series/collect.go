package series

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"
)

// collection is what one scrape or export shows. It is written out series by series, and never held whole.
type collection struct {
	store  *Store
	tables map[*Table]tableCopy
	taken  time.Time
	// debut, unless it is zero, has the counters and histograms that were created after it shown at 0.
	debut time.Time
}

// tableCopy holds a table's sets, and their numbers as they were within one moment. So counters that belong together
// agree however slowly the scraper reads.
type tableCopy struct {
	sets    []*Set
	numbers []float64 // Table.numbers of them for each set.
}

func (s *Store) collect(by reader) *collection {
	s.collecting.Lock()
	defer s.collecting.Unlock()
	now := s.now()
	c := &collection{store: s, tables: map[*Table]tableCopy{}}
	for _, t := range s.tables {
		t.tidy(now)
	}
	for _, t := range s.tables {
		sets := t.list()
		slices.SortFunc(sets, func(a, b *Set) int { return cmp.Compare(a.key, b.key) })
		c.tables[t] = tableCopy{sets, make([]float64, len(sets)*t.numbers)}
	}
	for _, t := range s.tables {
		c.tables[t].readNumbers()
	}
	c.taken = time.Now()
	s.collected[by] = now
	return c
}

func (t tableCopy) readNumbers() {
	numbers := t.numbers[:0]
	for _, set := range t.sets {
		for i := range set.numbers {
			numbers = append(numbers, set.numbers[i].load())
		}
	}
}

// point is one series of a family.
type point struct {
	set     *Set
	own     string // The values of the family's own labels.
	created time.Time
	// It has a number or a histogram, by the family's kind.
	number    float64
	histogram *Histogram
	// isLive reports that it is read as it is yielded, and not from the collection's copy.
	isLive bool
}

func (p *point) value(c column) string {
	if !c.isOwn {
		return p.set.values[c.index]
	}
	value, rest, _ := strings.Cut(p.own, ",")
	for range c.index {
		value, rest, _ = strings.Cut(rest, ",")
	}
	return value
}

// points yields the series of a family. Each point is valid until the next.
func (c *collection) points(f *Family) iter.Seq[*point] {
	return func(yield func(*point) bool) {
		p := &point{}
		show := func() bool {
			if f.Kind != KindGauge && !c.debut.IsZero() && p.created.After(c.debut) {
				c.showAtZero(f, p)
			}
			return yield(p)
		}
		table := c.tables[f.table]
		for i, set := range table.sets {
			numbers := table.numbers[i*f.table.numbers+f.offset:]
			for j, own := range f.AtZero {
				*p = point{set: set, own: own, created: set.created, number: numbers[j]}
				if !show() {
					return
				}
			}
			for m := set.members[f.index].Load(); m != nil; m = m.next {
				*p = point{set, m.own, m.created, m.number.load(), m.histogram, true}
				if !show() {
					return
				}
			}
		}
	}
}

// showAtZero also marks the set as used, so that it stays until its counts have been shown.
func (c *collection) showAtZero(f *Family, p *point) {
	p.number = 0
	if f.Kind == KindHistogram {
		p.histogram = &Histogram{buckets: f.Buckets}
	}
	p.set.used.Store(int64(c.store.now()))
}
