// Package series holds counters, gauges and histograms in label sets, and writes them out for Prometheus and OTLP.
//
// A label set owns its series, so it is added and removed in one step. Counting uses atomic operations only. The one
// lock that counting shares with a scrape is held for the addition or removal of a single set. The vectors of
// client_golang cannot offer that: they hold a lock for a whole scrape, and search every series to remove a set.
package series

import (
	"sync"
	"time"
)

// Limits bound each Table of a Store.
type Limits struct {
	// Sets is the most label sets, and Values the most values of any one label. Overflow counts against neither.
	Sets, Values int
	// TTL is how long an unused set stays.
	TTL time.Duration
}

// Store holds every metric. All tables and families must be declared before the first Acquire.
type Store struct {
	limits   Limits
	started  time.Time
	tables   []*Table
	families []*Family // In the order of their declaration.

	// mu guards which sets the tables have. It is never held for work that grows with the number of sets.
	mu sync.Mutex

	// collecting guards the rest. Only scrapes and exports take it.
	collecting sync.Mutex
	collected  map[reader]time.Duration // When the previous collection for each reader began.
}

// reader is a kind of collection.
type reader int

const (
	byScrape reader = iota
	byExport
)

// seen returns the moment up to which every reader has seen the counts. A reader that has not come for a long time
// is not waited for. It needs collecting.
func (s *Store) seen(now time.Duration) time.Duration {
	seen := max(s.collected[byScrape], s.collected[byExport])
	for _, at := range s.collected {
		if now-at < maxInterval {
			seen = min(seen, at)
		}
	}
	return seen
}

// maxInterval is the longest time between two scrapes that Prometheus supports.
const maxInterval = 5 * time.Minute

// NewStore returns an empty Store.
func NewStore(limits Limits) *Store {
	return &Store{limits: limits, started: time.Now(), collected: map[reader]time.Duration{}}
}

// now returns the time on the Store's monotonic clock.
func (s *Store) now() time.Duration { return time.Since(s.started) }
