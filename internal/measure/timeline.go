package measure

import (
	"slices"
	"time"
)

// maxRuns limits a timeline.
const maxRuns = 128

// Run is one frame, or several close ones.
type Run struct {
	From, To          time.Duration
	Frames            int32
	Output, Malformed bool // Of any of its frames.
}

// timeline keeps a stream's arrivals in bounded space, by merging across the shortest gaps.
type timeline struct{ runs []Run }

func (t *timeline) add(at time.Duration, output, malformed bool) {
	if len(t.runs) == maxRuns {
		t.halve()
	}
	t.runs = append(t.runs, Run{at, at, 1, output, malformed})
}

// halve keeps the longer half of the gaps.
func (t *timeline) halve() {
	var gaps [maxRuns - 1]time.Duration
	for i := range gaps {
		gaps[i] = t.runs[i+1].From - t.runs[i].To
	}
	sorted := gaps
	slices.Sort(sorted[:])
	kept := t.runs[:1]
	for i, run := range t.runs[1:] {
		last := &kept[len(kept)-1]
		if gaps[i] > sorted[len(sorted)/2] {
			kept = append(kept, run)
			continue
		}
		*last = Run{last.From, run.To, last.Frames + run.Frames, last.Output || run.Output, last.Malformed || run.Malformed}
	}
	t.runs = kept
}
