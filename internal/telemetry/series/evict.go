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

// noteRefusal needs mu.
func (t *Table) noteRefusal(key string) {
	if known := t.refused[key]; known != nil {
		known.refusals++
	} else if len(t.refused) < maxCandidates {
		t.refused[key] = &candidate{key: key, since: t.store.now(), refusals: 1}
	}
}

// tidy removes the sets that have expired, and lets busy sets that did not fit take the place of idle ones.
func (t *Table) tidy(now time.Duration) {
	for _, set := range t.list() {
		t.remove(set, now-t.store.limits.TTL)
	}
	for _, busy := range t.takeBusyCandidates() {
		// A set that was used after the previous collection stays, or its last counts would never be seen.
		t.promote(strings.Split(busy.key, separator), min(busy.since, t.store.collected))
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

// remove removes a set unless it has been used after the cutoff.
func (t *Table) remove(set *Set, cutoff time.Duration) {
	if set.lastUse() > cutoff {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !set.users.CompareAndSwap(0, removed) {
		return
	}
	if time.Duration(set.used.Load()) > cutoff {
		set.users.Store(0) // A whole request came and went since the first look.
		return
	}
	t.sets.Delete(set.key)
	t.count(set, -1)
	t.store.balance.carry(set)
}

// takeBusyCandidates returns the busiest of the sets that have been refused often enough, and forgets them.
func (t *Table) takeBusyCandidates() []*candidate {
	t.mu.Lock()
	refused := t.refused
	t.refused = map[string]*candidate{}
	t.mu.Unlock()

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
		isTaken := c.refusals >= busyRequests && rank < maxPromotions
		if isTaken {
			busy = append(busy, c)
		}
		if isTaken || rank >= maxCandidates {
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
	t.mu.Lock()
	capped := t.capped(values)
	isFull := t.size >= t.store.limits.Sets
	t.mu.Unlock()

	sets := t.list()
	var victims []*Set
	for i := range values {
		if capped[i] == values[i] {
			continue
		}
		idle := idlest(sets, cutoff, func(s *Set) (string, bool) { return s.values[i], isCounted(s.values[i]) })
		if idle == nil {
			return
		}
		victims = append(victims, idle...)
	}
	if isFull && victims == nil {
		victims = idlest(sets, cutoff, func(s *Set) (string, bool) { return s.key, !isBackstop(s.values) })
	}
	for _, set := range victims {
		t.remove(set, cutoff)
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Equal(t.capped(values), values) {
		return // A request has taken the room meanwhile.
	}
	if set := t.holdOrAdd(values); set != nil {
		set.Release()
	}
}

// idlest returns the group of sets that has gone unused the longest, or nil if all were used after the cutoff.
func idlest(sets []*Set, cutoff time.Duration, groupOf func(*Set) (group string, eligible bool)) []*Set {
	lastUse := map[string]time.Duration{}
	for _, set := range sets {
		if group, eligible := groupOf(set); eligible {
			lastUse[group] = max(lastUse[group], set.lastUse())
		}
	}
	oldest, found := "", false
	for group, used := range lastUse {
		if used <= cutoff {
			oldest, cutoff, found = group, used, true
		}
	}
	var members []*Set
	for _, set := range sets {
		if group, _ := groupOf(set); found && group == oldest {
			members = append(members, set)
		}
	}
	return members
}
