package series

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// Sets are removed only at the start of a collection. So no request pays for a removal, and a scrape never shows one
// that is half done.

const (
	// busyRequests is how many times a set must be refused, while another goes unused, to take that one's place.
	// Values that are made up for one request then displace nothing.
	busyRequests = 10
	// maxCandidates limits the refused sets that a table remembers.
	maxCandidates = 1024
	// maxPromotions limits the sets that take another's place in one collection, since each costs a search.
	maxPromotions = 16
)

// candidate is a set that did not fit.
type candidate struct {
	key      string
	since    time.Duration
	refusals int
}

// noteRefusal needs Store.mu.
func (t *Table) noteRefusal(key string) {
	if known := t.refused[key]; known != nil {
		known.refusals++
		return
	}
	if len(t.refused) >= maxCandidates {
		t.weakenOne()
	}
	if len(t.refused) < maxCandidates {
		t.refused[key] = &candidate{key: key, since: t.store.now(), refusals: 1}
	}
}

// weakenOne takes a refusal from an arbitrary candidate, and forgets it if that was its last. So a flood of values
// that come once cannot keep a busy one from being noticed. It needs Store.mu.
func (t *Table) weakenOne() {
	for key, c := range t.refused {
		c.refusals--
		if c.refusals == 0 {
			delete(t.refused, key)
		}
		return
	}
}

// tidy removes the sets that have expired, and lets busy sets that did not fit take the place of idle ones.
func (t *Table) tidy(now time.Duration) {
	for _, set := range t.list() {
		set.remove(now - t.store.limits.TTL)
	}
	seen := t.store.seen(now)
	for _, busy := range t.busyCandidates() {
		// A set that was used after the previous collection stays, or its last counts would never be seen. A candidate
		// for which that leaves no room gets a second try.
		t.promote(strings.Split(busy.key, separator), min(busy.since, seen))
		if _, isIn := t.sets.Load(busy.key); isIn || busy.since <= seen {
			delete(t.candidates, busy.key)
		}
	}
}

// lastUse returns when the set was last in use, which for one that is in use lies in the far future.
func (s *Set) lastUse() time.Duration {
	if s.users.Load() != 0 {
		return never
	}
	return time.Duration(s.used.Load())
}

const never = time.Duration(1<<63 - 1)

// remove takes the set out of its table, unless it has been used after the cutoff.
func (s *Set) remove(cutoff time.Duration) {
	if s.lastUse() > cutoff {
		return
	}
	t := s.table
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	if !s.users.CompareAndSwap(0, removed) {
		return
	}
	if time.Duration(s.used.Load()) > cutoff {
		s.users.Store(0) // A whole request came and went since the first look.
		return
	}
	t.sets.Delete(s.key)
	t.count(s, -1)
}

// busyCandidates returns the busiest of the sets that have been refused often enough.
func (t *Table) busyCandidates() []*candidate {
	t.store.mu.Lock()
	refused := t.refused
	t.refused = map[string]*candidate{}
	t.store.mu.Unlock()

	for key, recent := range refused {
		if known := t.candidates[key]; known != nil {
			known.refusals += recent.refusals
		} else {
			t.candidates[key] = recent
		}
	}
	busiestFirst := func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(b.refusals, a.refusals), cmp.Compare(b.since, a.since))
	}
	var busy []*candidate
	for rank, c := range slices.SortedFunc(maps.Values(t.candidates), busiestFirst) {
		if c.refusals >= busyRequests && rank < maxPromotions {
			busy = append(busy, c)
		}
		if rank >= maxCandidates {
			delete(t.candidates, c.key)
		}
	}
	return busy
}

// promote adds the set with these values, if sets that have been idle since the cutoff can make room for it.
func (t *Table) promote(values []string, cutoff time.Duration) {
	if _, exists := t.sets.Load(keyOf(values)); exists {
		return
	}
	t.store.mu.Lock()
	capped := t.capped(values)
	isFull := t.size >= t.store.limits.Sets
	t.store.mu.Unlock()

	var victims []*Set
	for i := range values {
		if capped[i] == values[i] {
			continue
		}
		idle := idlest(t.names[i].setsByName(), cutoff)
		if idle == nil {
			return
		}
		victims = append(victims, idle...)
	}
	if isFull && victims == nil {
		victims = idlest(t.setsByKey(), cutoff)
	}
	for _, set := range victims {
		set.remove(cutoff)
	}

	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	if !slices.Equal(t.capped(values), values) {
		return // A request has taken the room meanwhile.
	}
	if set := t.holdOrAdd(values); set != nil {
		set.Release()
	}
}

// setsByKey returns each set that counts against the table's limit, as a group of its own.
func (t *Table) setsByKey() map[string][]*Set {
	groups := map[string][]*Set{}
	for _, set := range t.list() {
		if !isBackstop(set.values) {
			groups[set.key] = []*Set{set}
		}
	}
	return groups
}

// idlest returns the group of sets that has gone unused the longest, or nil if all were used after the cutoff.
func idlest(groups map[string][]*Set, cutoff time.Duration) []*Set {
	var oldest []*Set
	for _, group := range groups {
		var used time.Duration
		for _, set := range group {
			used = max(used, set.lastUse())
		}
		if used <= cutoff {
			oldest, cutoff = group, used
		}
	}
	return oldest
}
