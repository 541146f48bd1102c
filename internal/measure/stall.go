package measure

import (
	"time"

	"github.com/ssetap/ssetap/internal/measure/observe"
)

// maxSilences is how many of a stream's stalls its Record describes.
const maxSilences = 8

// stalls follows the current silence.
type stalls struct {
	after, closeDelay time.Duration
	// since is the arrival of the latest frame, or else of the response headers.
	since          time.Duration
	shown, counted bool
	silences       []observe.Silence
	count          int64
}

// Tick tells the Tracker the time, so that it can notice a stall while it lasts.
func (t *Tracker) Tick(now Moment) {
	s := &t.stalls
	silence := now.Earliest() - s.since
	if !t.canStall() || silence < s.after {
		return
	}
	if !s.shown {
		s.shown = true
		t.observer.Stalled(true)
	}
	// Until the close delay has passed, the silence may be an abort of which Envoy has not yet told.
	if !s.counted && silence >= s.after+s.closeDelay {
		s.counted = true
		s.count++
		t.observer.Stall()
	}
}

func (t *Tracker) canStall() bool {
	return t.stalls.after > 0 && t.presumed() && !t.reader.Dialect().Feed && !t.Terminal()
}

// endSilence takes a frame's arrival or the stream's end, either of which proves how long the silence was.
func (t *Tracker) endSilence(now Moment, couldStall bool) {
	s := &t.stalls
	if !s.counted && couldStall && now.Earliest()-s.since >= s.after {
		s.counted = true
		s.count++
		t.observer.Stall()
	}
	if s.counted && len(s.silences) < maxSilences {
		s.silences = append(s.silences, observe.Silence{From: s.since, To: now.At})
	}
	if s.shown {
		t.observer.Stalled(false)
	}
	s.since, s.shown, s.counted = now.At, false, false
}
