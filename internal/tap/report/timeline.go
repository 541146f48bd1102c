package report

import (
	"slices"

	"github.com/ssetap/ssetap/internal/tap/triage"
)

// maxSlots limits the steps of a plot over time.
const maxSlots = 96

// slotWidths are in seconds. Each divides the next, so that slots can be merged. Past a day they double.
var slotWidths = []int64{1, 2, 10, 30, 60, 300, 600, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600, 24 * 3600}

// timeline sums up requests by when they began. It widens its slots as the span of the input grows.
type timeline struct {
	// Slot n begins n times width seconds into Unix time.
	width       int64
	first, last int64
	slots       map[int64]*slot
}

type slot struct {
	states stateCounts
	times  [measures]sketch
	groups map[*group]troubleCount
}

type troubleCount struct{ trouble, all int32 }

func newTimeline() *timeline { return &timeline{width: slotWidths[0], slots: map[int64]*slot{}} }

func (t *timeline) add(r triage.Request, g *group, inTotal bool) {
	// A clock that was never set must not make the numbers of slots negative.
	at := max(0, r.StartedAt.Unix())
	if len(t.slots) == 0 {
		t.first, t.last = at, at
	}
	t.first, t.last = min(t.first, at), max(t.last, at)
	for t.length() > maxSlots {
		t.widen()
	}
	s := t.slot(at / t.width)
	count := troubleCount{all: 1}
	if r.State.IsTrouble() {
		count.trouble = 1
	}
	s.addToGroup(g, count)
	if inTotal {
		s.states[r.State]++
		eachTime(r, func(m measure, value float64) { s.times[m].add(value) })
	}
}

// length returns the number of slots from the first request to the last.
func (t *timeline) length() int { return int(t.last/t.width - t.first/t.width + 1) }

// at returns a slot by its place among those.
func (t *timeline) at(i int) *slot { return t.slot(t.first/t.width + int64(i)) }

func (t *timeline) slot(n int64) *slot {
	if t.slots[n] == nil {
		t.slots[n] = &slot{groups: map[*group]troubleCount{}}
	}
	return t.slots[n]
}

func (t *timeline) widen() {
	narrow, width := t.slots, t.width
	t.slots = map[int64]*slot{}
	t.width = widerThan(width)
	for n, s := range narrow {
		t.slot(n * width / t.width).merge(s)
	}
}

func widerThan(width int64) int64 {
	next, _ := slices.BinarySearch(slotWidths, width+1)
	if next == len(slotWidths) {
		return 2 * width
	}
	return slotWidths[next]
}

func (s *slot) merge(other *slot) {
	s.states.merge(&other.states)
	for m := range s.times {
		s.times[m].merge(&other.times[m])
	}
	for g, count := range other.groups {
		s.addToGroup(g, count)
	}
}

func (s *slot) addToGroup(g *group, count troubleCount) {
	known := s.groups[g]
	s.groups[g] = troubleCount{known.trouble + count.trouble, known.all + count.all}
}
