package measure

import (
	"time"

	"github.com/ssetap/ssetap/internal/measure/observe"
)

// maxSilences is how many of a stream's stalls its Record describes.
const maxSilences = 8

// stalls follows the current silence.
type stalls struct {
	after time.Duration
	// since is the arrival of the latest frame, or else of the response headers.
	since time.Duration
	// afterOutput reports that the silence follows the first output, so that nothing explains it.
	afterOutput bool
	// working reports that the latest frame opened reasoning, or a tool that the server runs.
	working bool
	shown   bool

	count, beforeOutput int64
	silences            []observe.Silence
	pulse               pulse
}

// maxPulseInterval is how far apart keep-alives may come and still explain a silence, unless stalls take longer.
const maxPulseInterval = time.Minute

// pulse follows the keep-alives before the first output. Servers send them at any interval, so each one explains the
// silence for twice the time that it took to come.
type pulse struct {
	// last is the arrival of the latest keep-alive, and chunk the number of the chunk that brought it.
	last  time.Duration
	chunk int64
	// until is when the explanation runs out, and untilBefore what that was before that chunk.
	until, untilBefore time.Duration
	// lapsed reports that the current silence has had too long a gap between keep-alives.
	lapsed bool
}

// Tick tells the Tracker the time, so that it can show a stall while it lasts. The stall is counted only when a frame
// or the end proves it, since the silence may be an abort of which the Tracker has not been told yet.
func (t *Tracker) Tick(now Moment) {
	t.showStall(t.canStall() && t.stalls.isStall(now, t.stalls.pulse.until))
}

func (t *Tracker) showStall(stalled bool) {
	if t.stalls.shown != stalled {
		t.stalls.shown = stalled
		t.observer.Stalled(stalled)
	}
}

func (t *Tracker) canStall() bool {
	return t.stalls.after > 0 && t.presumed() && !t.reader.Dialect().Feed && !t.Terminal()
}

// isStall reports whether the silence is a stall by now, given how long keep-alives explain it.
func (s *stalls) isStall(now Moment, explainedUntil time.Duration) bool {
	if now.Earliest()-s.since < s.after {
		return false
	}
	return s.afterOutput || !s.working && (s.pulse.lapsed || now.Earliest() >= explainedUntil)
}

// takeKeepAlives counts keep-alives that came with the latest chunk.
func (t *Tracker) takeKeepAlives(n int64) {
	t.keepAlives += n
	if t.proven {
		t.observer.KeepAlives(n)
	}
	s, p := &t.stalls, &t.stalls.pulse
	if s.afterOutput || p.chunk == t.chunks {
		return
	}
	previous := max(p.last, s.since)
	p.lapsed = p.lapsed || t.now.Earliest()-previous > max(maxPulseInterval, s.after)
	p.last, p.chunk, p.untilBefore = t.now.At, t.chunks, p.until
	if !p.lapsed {
		p.until = max(p.until, t.now.At+max(s.after, 2*(t.now.At-previous)))
		t.showStall(false)
	}
}

// endSilenceByFrame takes a frame's arrival. A keep-alive in the same chunk was held back with it, and so told the
// client nothing while it waited.
func (t *Tracker) endSilenceByFrame(couldStall bool) {
	s := &t.stalls
	var explainedUntil time.Duration
	if !s.afterOutput {
		explainedUntil = s.pulse.until
		if s.pulse.chunk == t.chunks {
			explainedUntil = s.pulse.untilBefore
		}
	}
	t.endSilence(t.now, couldStall && s.isStall(t.now, explainedUntil))
	if !s.afterOutput {
		s.pulse.lapsed = false
	}
}

// endLastSilence takes the end of the stream.
func (t *Tracker) endLastSilence(end Moment, how Ending) {
	t.endSilence(end, how != Dropped && t.canStall() && t.stalls.isStall(end, t.stalls.pulse.until))
}

func (t *Tracker) endSilence(now Moment, wasStall bool) {
	s := &t.stalls
	if wasStall {
		t.countStall(observe.Silence{From: s.since, To: now.At})
	}
	t.showStall(false)
	s.since = now.At
}

func (t *Tracker) countStall(silence observe.Silence) {
	s := &t.stalls
	s.count++
	if !s.afterOutput {
		s.beforeOutput++
	}
	if len(s.silences) < maxSilences {
		s.silences = append(s.silences, silence)
	}
	t.observer.Stall()
}
