package metrics

import (
	"slices"
	"strings"
	"sync"
	"time"
)

// overflow is every label's value in the set that takes what does not fit.
const overflow = "__overflow__"

// table holds the label sets of one scope, up to a limit, and forgets those that go unused.
type table[S any] struct {
	scope  *scope
	config *Config
	create func(values []string) S
	full   func()

	mu       sync.Mutex
	sets     map[string]*set[S]
	searched time.Time // For expired sets.
}

// set is one label set, and the series that are worth keeping at hand.
type set[S any] struct {
	series S
	values []string
	users  int
	used   time.Time
}

func newTable[S any](scope *scope, config *Config, full func(), create func([]string) S) *table[S] {
	return &table[S]{scope: scope, config: config, create: create, full: full, sets: map[string]*set[S]{}}
}

// acquire returns the set for these values, which stays until it is released. It keeps values.
func (t *table[S]) acquire(values []string) *set[S] {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := keyOf(values)
	s := t.sets[key]
	if s == nil && !t.hasRoom() {
		t.full()
		values = slices.Repeat([]string{overflow}, len(values))
		key = keyOf(values)
		s = t.sets[key]
	}
	if s == nil {
		s = &set[S]{series: t.create(values), values: values}
		t.sets[key] = s
	}
	s.users++
	return s
}

// keyOf relies on values being UTF-8, in which no byte is 0xff.
func keyOf(values []string) string { return strings.Join(values, "\xff") }

func (t *table[S]) hasRoom() bool {
	if len(t.sets) >= t.config.MaxLabelSets && time.Since(t.searched) >= min(time.Second, t.config.LabelTTL) {
		t.dropExpired()
	}
	return len(t.sets) < t.config.MaxLabelSets
}

func (t *table[S]) release(s *set[S]) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.users--
	s.used = time.Now()
}

func (t *table[S]) expire() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dropExpired()
}

// maxDrops limits the sets that expire at once, since new streams wait meanwhile.
const maxDrops = 64

func (t *table[S]) dropExpired() {
	t.searched = time.Now()
	dropped := 0
	for key, s := range t.sets {
		if s.users == 0 && t.searched.Sub(s.used) >= t.config.LabelTTL {
			t.scope.forget(s.values)
			delete(t.sets, key)
			if dropped++; dropped == maxDrops {
				return
			}
		}
	}
}
