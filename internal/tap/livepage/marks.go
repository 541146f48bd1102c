package livepage

import (
	"fmt"

	"github.com/ssetap/ssetap/internal/units"
	"github.com/ssetap/ssetap/sse/record"
)

// longSilence is the time without a frame, in seconds, that a timeline marks.
const longSilence = 0.5

// mark is a stretch of a timeline in seconds, or a moment if it ends where it begins. Later ones are drawn on top.
type mark struct {
	// Kind is the class by which the style sheet colours it.
	Kind string  `json:"kind"`
	From float32 `json:"from"`
	To   float32 `json:"to"`
	Hint string  `json:"hint"`
}

func seconds(value float32) string { return units.Seconds(float64(value)) }

func (e *entry) marks() []mark {
	runs := e.runs()
	marks := e.waitMarks(runs)
	for _, r := range runs {
		m := mark{"other", r.from, r.to, "frame at " + seconds(r.from)}
		if r.output {
			m.Kind = "output"
		}
		if r.frames > 1 {
			m.Hint = fmt.Sprintf("%d frames from %s to %s", r.frames, seconds(r.from), seconds(r.to))
		}
		marks = append(marks, m)
	}
	return append(marks, e.damageMarks(runs)...)
}

// waitMarks has the wait for headers and each long silence, including one that lasted to the end.
func (e *entry) waitMarks(runs []run) []mark {
	end := float32(e.length.Seconds())
	last := end
	switch {
	case e.Transport == record.WebSocket && e.Turn == 0 && e.Outcome != "":
		// The socket ended between turns, when nobody was waiting.
		return []mark{{"headers", 0, end, "open for " + seconds(end)}}
	case e.Headers != nil:
		last = float32(*e.Headers)
	case len(runs) > 0:
		// A socket's turn has no headers of its own.
		last = runs[0].from
	}
	marks := []mark{{"headers", 0, last, "waited " + seconds(last)}}
	silenceUntil := func(at float32) {
		if at-last >= longSilence {
			marks = append(marks, mark{"gap", last, at, "silent " + seconds(at-last)})
		}
	}
	for _, r := range runs {
		silenceUntil(r.from)
		last = r.to
	}
	// A body that was not read as frames, such as that of a whole answer, was not silent for that.
	if e.Outcome != "" && !e.Buffered {
		silenceUntil(end)
	}
	return marks
}

// damageMarks never paints a whole run for some of its frames. The first damage has evidence that tells its exact
// time; later damage is marked in the middle of its run.
func (e *entry) damageMarks(runs []run) (marks []mark) {
	for _, at := range e.evidenceAt {
		moment := float32(at.Seconds())
		marks = append(marks, mark{"malformed", moment, moment, "damage at " + seconds(moment)})
	}
	exact := marks
	for _, r := range runs {
		if int(r.malformed) <= countWithin(exact, r) {
			continue
		}
		m := mark{"malformed", r.from, r.to, fmt.Sprintf("%d of %d frames malformed", r.malformed, r.frames)}
		if r.malformed < r.frames {
			m.From = (r.from + r.to) / 2
			m.To = m.From
		}
		marks = append(marks, m)
	}
	return marks
}

func countWithin(moments []mark, r run) (count int) {
	for _, m := range moments {
		if r.from <= m.From && m.From <= r.to {
			count++
		}
	}
	return count
}
