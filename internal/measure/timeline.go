package measure

import (
	"slices"
	"time"

	"github.com/ssetap/ssetap/internal/measure/observe"
)

// maxRuns limits a timeline.
const maxRuns = 128

// timeline keeps a stream's arrivals in bounded space, by merging across the shortest gaps.
type timeline struct{ runs []observe.Run }

func (t *timeline) add(at time.Duration, output, malformed bool) {
	if len(t.runs) == maxRuns {
		t.halve()
	}
	run := observe.Run{From: at, To: at, Frames: 1, Output: output}
	if malformed {
		run.Malformed = 1
	}
	t.runs = append(t.runs, run)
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
		last.To = run.To
		last.Frames += run.Frames
		last.Malformed += run.Malformed
		last.Output = last.Output || run.Output
	}
	t.runs = kept
}
