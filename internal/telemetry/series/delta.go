package series

import (
	"maps"
	"time"
)

// deltas remembers what has been exported of each series, for a collector that wants only the changes.
type deltas struct {
	sent     map[seriesID]*sent // A counter that is still at 0 has no entry.
	previous time.Time          // When the previous export read its numbers.
}

type seriesID struct {
	family *Family
	set    *Set
	own    string
}

type sent struct {
	at        time.Time
	number    float64
	histogram *Histogram
}

// subtract leaves in p only what has not been sent, takes that as sent now, and returns when it began to be counted.
func (d *deltas) subtract(f *Family, p *point, now time.Time) (start time.Time) {
	id := seriesID{f, p.set, p.own}
	before := d.sent[id]
	if before == nil {
		before = &sent{at: later(p.created, d.previous)}
		if f.Kind == KindHistogram {
			before.histogram = &Histogram{}
		} else if p.number == 0 {
			return before.at
		}
		d.sent[id] = before
	}
	start, before.at = before.at, now
	p.number, before.number = p.number-before.number, p.number
	if f.Kind == KindHistogram {
		p.histogram = p.histogram.since(before.histogram)
	}
	return start
}

// finish ends an export, and forgets the sets that have been removed.
func (d *deltas) finish(taken time.Time) {
	d.previous = taken
	maps.DeleteFunc(d.sent, func(id seriesID, _ *sent) bool { return id.set.users.Load() == removed })
}
