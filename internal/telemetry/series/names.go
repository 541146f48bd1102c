package series

// Names bounds the values of a label. Several tables may share one, and then have the same values between them. A
// name stays for as long as any set has it.
type Names struct {
	store   *Store
	limit   int
	sets    map[string]int // How many sets have each name. Store.mu guards it.
	holders []holder
}

// holder is one label of one table.
type holder struct {
	table *Table
	label int
}

// Names returns room for this many values, or for Limits.Values if that is less.
func (s *Store) Names(limit int) *Names {
	return &Names{store: s, limit: min(limit, s.limits.Values), sets: map[string]int{}}
}

// Has reports whether some set has this name.
func (n *Names) Has(name string) bool {
	n.store.mu.Lock()
	defer n.store.mu.Unlock()
	return n.sets[name] > 0
}

// fits reports whether the name is there already, or has room. It needs Store.mu.
func (n *Names) fits(name string) bool {
	return !isCounted(name) || n.sets[name] > 0 || len(n.sets) < n.limit
}

// count enters the addition (1) or removal (-1) of a set with this name. It needs Store.mu.
func (n *Names) count(name string, change int) {
	if !isCounted(name) {
		return
	}
	n.sets[name] += change
	if n.sets[name] == 0 {
		delete(n.sets, name)
	}
}

// setsByName returns the sets that have each name, in whichever table.
func (n *Names) setsByName() map[string][]*Set {
	groups := map[string][]*Set{}
	for _, h := range n.holders {
		for _, set := range h.table.list() {
			if name := set.values[h.label]; isCounted(name) {
				groups[name] = append(groups[name], set)
			}
		}
	}
	return groups
}

// isCounted reports whether a value counts against its label's limit. To Prometheus an empty label is an absent one.
func isCounted(value string) bool { return value != "" && value != Overflow }
