package series

import (
	"fmt"
	"math"
)

// balance keeps the sum of one counter equal to that of several others, although their sets expire apart.
//
// What the removed sets leave unmatched is shown as one more series. If that series grew, rate() would take each
// expiry for a burst of traffic. So it never changes: whenever its value would, it gets another label instead.
type balance struct {
	whole *Family
	parts []*Family
	// excess is how much more the removed sets had of the parts than of the whole.
	excess float64

	shown      float64 // The excess at the previous collection.
	generation int
}

// Balance declares that the sum of whole equals that of the parts, and must still do so after sets are removed. A
// remainder of the parts is shown in the first of them, whose own label is then "expired".
func (s *Store) Balance(whole *Family, parts ...*Family) {
	s.balance = balance{whole: whole, parts: parts}
}

// carry takes the counts of a set that is being removed.
func (b *balance) carry(set *Set) {
	if b.whole != nil && b.whole.table == set.table {
		b.excess -= b.whole.total(set)
	}
	for _, part := range b.parts {
		if part.table == set.table {
			b.excess += part.total(set)
		}
	}
}

// remainder is the series that makes the sums equal. Its family is nil if they are equal without one.
type remainder struct {
	family *Family
	values []string
	amount float64
}

const expired = "expired"

func (b *balance) remainder() remainder {
	if b.excess != b.shown {
		b.shown = b.excess
		b.generation++
	}
	if b.excess == 0 {
		return remainder{}
	}
	family := b.whole
	if b.excess > 0 {
		family = b.parts[0]
	}
	values := make([]string, len(family.table.labels))
	values[0] = fmt.Sprintf("__%s_%d__", expired, b.generation)
	return remainder{family, values, math.Abs(b.excess)}
}
