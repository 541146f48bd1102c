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
	store     *Store
	tables    map[*Table]tableCopy
	remainder remainder
}

// tableCopy holds a table's sets, and their numbers as they were within one moment. So counters that belong together
// agree however slowly the scraper reads.
type tableCopy struct {
	sets    []*Set
	numbers []float64 // Table.numbers of them for each set.
}

func (s *Store) collect() *collection {
	s.collecting.Lock()
	defer s.collecting.Unlock()
	now := s.now()
	c := &collection{store: s, tables: map[*Table]tableCopy{}}
	for _, t := range s.tables {
		t.tidy(now)
		sets := t.list()
		slices.SortFunc(sets, func(a, b *Set) int { return cmp.Compare(a.key, b.key) })
		c.tables[t] = tableCopy{sets, make([]float64, len(sets)*t.numbers)}
	}
	for _, t := range s.tables {
		c.tables[t].readNumbers()
	}
	c.remainder = s.balance.remainder()
	s.collected = now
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
	values  []string // Its set's.
	own     string   // Those of the family's own labels.
	created time.Time
	// It has a number or a distribution, by the family's kind.
	number       float64
	distribution distribution
}

func (p *point) value(c column) string {
	if !c.isOwn {
		return p.values[c.index]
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
		table := c.tables[f.table]
		for i, set := range table.sets {
			if !p.visit(f, set, table.numbers[i*f.table.numbers:], yield) {
				return
			}
		}
		if rest := c.remainder; rest.family == f {
			yield(&point{values: rest.values, own: expired, created: c.store.started, number: rest.amount})
		}
	}
}

// visit yields p as each series that a family has in a set, and reports whether to go on.
func (p *point) visit(f *Family, set *Set, numbers []float64, yield func(*point) bool) bool {
	p.values, p.created = set.values, set.created
	for i, own := range f.AtZero {
		p.own, p.number = own, numbers[f.offset+i]
		if !yield(p) {
			return false
		}
	}
	for m := set.members[f.index].Load(); m != nil; m = m.next {
		p.own, p.created, p.number = m.own, m.created, m.number.load()
		if m.histogram != nil {
			p.distribution.read(m.histogram)
		}
		if !yield(p) {
			return false
		}
	}
	return true
}
