package report

import (
	"maps"
	"slices"
	"time"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	// maxSteps limits the steps of a plot over time, and maxSlots the slots that hold any request while reading.
	maxSteps, maxSlots = 96, 128
	// Requests at one end are strays if they are at most one in strayPart of all, or a single one, and lie further
	// from the others than strayGap times what those span.
	strayPart, strayGap = 50, 5
)

// slotWidths are in seconds. Each divides the next, so that slots can be merged. Past a day they double.
var slotWidths = []int64{1, 2, 10, 30, 60, 300, 600, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600, 24 * 3600}

// timeline sums up requests by when they began. Only slots that hold any count towards its limit, so a record whose
// clock was never set costs the others no detail.
type timeline struct {
	// Slot n begins n times width seconds into Unix time.
	width int64
	slots map[int64]*slot
}

type slot struct {
	summary.Tally
	groups map[*group]troubleCount
}

// troubleCount is a summary.Share in half the room, as there is one for each group in each slot.
type troubleCount struct{ trouble, rated int32 }

func newTimeline() *timeline { return &timeline{width: slotWidths[0], slots: map[int64]*slot{}} }

func (t *timeline) slotFor(start time.Time) *slot {
	at := max(0, start.Unix())
	for len(t.slots) >= maxSlots && t.slots[at/t.width] == nil {
		t.widen()
	}
	return t.slot(at / t.width)
}

func (t *timeline) slot(n int64) *slot {
	if t.slots[n] == nil {
		t.slots[n] = &slot{groups: map[*group]troubleCount{}}
	}
	return t.slots[n]
}

func (t *timeline) widen() {
	narrow, width := t.slots, t.width
	t.slots, t.width = map[int64]*slot{}, 2*width
	if next, _ := slices.BinarySearch(slotWidths, width+1); next < len(slotWidths) {
		t.width = slotWidths[next]
	}
	for n, s := range narrow {
		t.slot(n * width / t.width).merge(s)
	}
}

func (s *slot) merge(other *slot) {
	s.Merge(&other.Tally)
	for g, count := range other.groups {
		known := s.groups[g]
		s.groups[g] = troubleCount{known.trouble + count.trouble, known.rated + count.rated}
	}
}

func (s *slot) addToGroup(g *group, state record.State) {
	count := s.groups[g]
	if state.IsTrouble() {
		count.trouble++
	}
	if state.IsRated() {
		count.rated++
	}
	s.groups[g] = count
}

// span is the part of a timeline that is plotted.
type span struct {
	// The steps follow each other from start, each width seconds long.
	start, width int64
	steps        []*slot
	// strays counts the requests that lie far outside it.
	strays int
}

func (t *timeline) span() span {
	kept := slices.Sorted(maps.Keys(t.slots))
	if len(kept) == 0 {
		return span{}
	}
	all := t.requestsIn(kept)
	kept = t.withoutStrays(kept, max(1, all/strayPart))
	plotted := &timeline{width: t.width, slots: map[int64]*slot{}}
	for _, n := range kept {
		plotted.slots[n] = t.slots[n]
	}
	first, last := kept[0]*t.width, kept[len(kept)-1]*t.width
	for last/plotted.width-first/plotted.width >= maxSteps {
		plotted.widen()
	}
	s := span{start: first / plotted.width * plotted.width, width: plotted.width, strays: all - t.requestsIn(kept)}
	for n := first / s.width; n <= last/s.width; n++ {
		s.steps = append(s.steps, plotted.slot(n))
	}
	return s
}

// withoutStrays takes the numbers of slots in order. It finds those that hold all but a few requests at each end, and
// keeps the slots that lie near them.
func (t *timeline) withoutStrays(slots []int64, few int) []int64 {
	first, last := 0, len(slots)-1
	for first < last && t.requestsIn(slots[:first+1]) <= few {
		first++
	}
	for first < last && t.requestsIn(slots[last:]) <= few {
		last--
	}
	// A pause of some minutes in a short recording makes no stray.
	reach := strayGap * max(slots[last]-slots[first]+1, 60/t.width)
	from, to := slots[first]-reach, slots[last]+reach
	return slices.DeleteFunc(slots, func(n int64) bool { return n < from || n > to })
}

func (t *timeline) requestsIn(slots []int64) (requests int) {
	for _, n := range slots {
		requests += t.slots[n].Requests()
	}
	return requests
}

// at returns when a step begins, in seconds of Unix time.
func (s span) at(step int) float64 { return float64(s.start + int64(step)*s.width) }
