package series

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Overflow stands for the values of a label that do not fit.
const Overflow = "__overflow__"

// Table holds the label sets of the metrics that share a list of labels.
type Table struct {
	// Attributes gives the OTLP name of each label that has another there. It must be set before Declare.
	Attributes map[string]string

	store             *Store
	labels            []string
	families, numbers int      // How many of each a Set has room for.
	sets              sync.Map // From a key to its *Set. It changes only under Store.mu.
	names             []*Names // For each label.

	// Store.mu guards these.
	size    int
	refused map[string]*candidate // What has overflowed since the previous collection, by key.

	candidates map[string]*candidate // What overflowed before that. Store.collecting guards it.
}

// Table adds a table with these labels. Those that are in shared take their values from there.
func (s *Store) Table(shared map[string]*Names, labels ...string) *Table {
	t := &Table{store: s, labels: labels, refused: map[string]*candidate{}, candidates: map[string]*candidate{}}
	for i, label := range labels {
		names := cmp.Or(shared[label], s.Names(s.limits.Values))
		names.holders = append(names.holders, holder{t, i})
		t.names = append(t.names, names)
	}
	s.tables = append(s.tables, t)
	return t
}

// Set is one value for each label of a Table, and the series that have those values.
type Set struct {
	table   *Table
	key     string
	values  []string
	created time.Time

	numbers []Number                 // The series that start at 0.
	members []atomic.Pointer[member] // The others, by family.

	users atomic.Int64 // It is removed once the set has left its table.
	used  atomic.Int64 // When it was last released, on the Store's clock.
}

const removed = -1

// Acquire returns the set for these values, which must be valid UTF-8. The set stays until it is released. If the
// values do not fit within the limits, Acquire reports so and returns a set that has Overflow in their place.
func (t *Table) Acquire(values ...string) (set *Set, overflowed bool) {
	key := keyOf(values)
	set = t.hold(key)
	if set != nil {
		return set, false
	}

	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	set = t.holdOrAdd(t.capped(values))
	if set == nil {
		set = t.holdOrAdd(slices.Repeat([]string{Overflow}, len(values)))
	}
	if set.key == key {
		return set, false
	}
	t.noteRefusal(key)
	return set, true
}

// Release ends one use of the set.
func (s *Set) Release() {
	s.used.Store(int64(s.table.store.now()))
	s.users.Add(-1)
}

// separator is a byte that UTF-8 never has.
const separator = "\xff"

func keyOf(values []string) string { return strings.Join(values, separator) }

// hold adds a user to the set with this key, and returns nil if there is no such set.
func (t *Table) hold(key string) *Set {
	found, exists := t.sets.Load(key)
	if !exists {
		return nil
	}
	set := found.(*Set)
	for users := set.users.Load(); users != removed; users = set.users.Load() {
		if set.users.CompareAndSwap(users, users+1) {
			return set
		}
	}
	return nil
}

// capped returns the values with Overflow in the place of each that its label has no room for. It needs Store.mu.
func (t *Table) capped(values []string) []string {
	values = slices.Clone(values)
	for i, value := range values {
		if !t.names[i].fits(value) {
			values[i] = Overflow
		}
	}
	return values
}

// isBackstop reports whether these are the values of the set that takes everything once the table is full.
func isBackstop(values []string) bool {
	return !slices.ContainsFunc(values, func(value string) bool { return value != Overflow })
}

// holdOrAdd returns nil if the set does not exist and the table is full. It keeps values, and needs Store.mu.
func (t *Table) holdOrAdd(values []string) *Set {
	key := keyOf(values)
	if set := t.hold(key); set != nil {
		return set
	}
	if t.size >= t.store.limits.Sets && !isBackstop(values) {
		return nil
	}
	set := &Set{
		table: t, key: key, values: values, created: time.Now(),
		numbers: make([]Number, t.numbers), members: make([]atomic.Pointer[member], t.families),
	}
	set.users.Store(1)
	t.count(set, 1)
	t.sets.Store(key, set)
	return set
}

// count enters a set's addition (1) or removal (-1) in the table's sizes. It needs Store.mu.
func (t *Table) count(set *Set, change int) {
	if !isBackstop(set.values) {
		t.size += change
	}
	for i, value := range set.values {
		t.names[i].count(value, change)
	}
}

// list returns the table's sets, and takes no lock.
func (t *Table) list() []*Set {
	var sets []*Set
	for _, set := range t.sets.Range {
		sets = append(sets, set.(*Set))
	}
	return sets
}
