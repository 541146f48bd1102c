package measure

import (
	"errors"
	"time"

	"github.com/ssetap/ssetap/internal/measure/decompress"
	"github.com/ssetap/ssetap/internal/measure/dialect"
	"github.com/ssetap/ssetap/sse"
)

// Ending is how a body came to its end.
type Ending uint8

// The endings.
const (
	// CleanEnd is the end of the body.
	CleanEnd Ending = iota + 1
	// Abort is the end of the request without the end of the body.
	Abort
	// Dropped is the tap's own decision or trouble, which says nothing of the stream.
	Dropped
)

// Finish ends the stream at this time, and fills in its part of the Record. It sets the Outcome, unless
// the stream was Dropped before it had one or proved to be NotStream.
func (t *Tracker) Finish(end Moment, how Ending, r *Record) {
	t.flush(how)
	if t.unproven() {
		r.Skipped = NotStream
		return
	}
	t.endSilence(end, t.canStall() && how != Dropped)
	r.Outcome = t.outcome()
	if r.Outcome == Complete && t.reader.Dialect == dialect.OpenAIChat && !t.sawDone {
		t.count(MissingDone, 1)
	}
	if r.Outcome != "" || t.frames.n > 0 {
		t.identify(&t.reader.Summary)
	}
	t.fillCounts(r)
	t.fillTimes(r, end)
}

// Discard frees a Tracker that a panic left in an unknown state.
func (t *Tracker) Discard() {
	if t.stalls.shown {
		t.stalls.shown = false
		t.observer.Stalled(false)
	}
	if t.decoder != nil {
		t.sniffer.refused = true
		_ = t.decoder.Close() // Nothing more is judged.
	}
}

// flush judges what the decoder and the parser still hold. It arrived with the last chunk.
func (t *Tracker) flush(how Ending) {
	cut := false
	if t.decoder != nil {
		err := t.decoder.Close()
		cut = errors.Is(err, decompress.ErrCut)
		if errors.Is(err, decompress.ErrCorrupt) && how == CleanEnd {
			t.badEncoding()
		}
	}
	if t.ending = how; t.corrupt {
		t.ending = Abort // The decoded bytes broke off, for a reason that is already counted.
	}
	_ = t.parser.Close() // It never fails.
	t.endStrays(true)
	if t.ending == CleanEnd && t.counts[Unterminated] == 0 {
		switch {
		case t.strays.cutName && (t.sawEvent || !t.strays.any):
			t.malformed(Unterminated, t.describe(t.frames.n+1, t.decoded, t.decoded))
		case cut:
			t.badEncoding()
		}
	}
	t.ending = how
}

// unfinished takes the fields that no blank line followed.
func (t *Tracker) unfinished(e *sse.Event) {
	t.reader.ReadName(e.Type)
	switch {
	case t.sniffer.refused, !t.sniffer.accepted:
	case t.ending != CleanEnd:
		t.endStrays(false)
	case e.DataLines > 0 && t.reader.IsWhole(e):
		frames := t.frames.n
		if t.event(e); t.frames.n > frames {
			t.count(NoFinalBlankLine, 1)
		}
	case !t.sawEvent && t.strays.any && e.DataLines == 0:
		// Some other content, of which one line looks like a field.
	case e.DataLines > 0 || e.Named || e.Cut:
		if !t.sawEvent {
			t.firstEvent()
		}
		t.endStrays(false)
		t.malformedEvent(Unterminated, e)
	}
}

func (t *Tracker) outcome() Outcome {
	switch {
	case t.reader.Failed:
		return Error
	case t.reader.Terminal:
		return Complete
	case t.ending == Dropped:
		return ""
	case !t.sawEvent && t.strays.any && !t.corrupt:
		return NotSSE
	case t.ending == Abort:
		return Aborted
	case t.reader.Complete():
		return Complete
	}
	return Truncated
}

func (t *Tracker) fillCounts(r *Record) {
	s := &t.reader.Summary
	r.Dialect, r.Model, r.ErrorType, r.FinishReason = s.Dialect, Clean(s.Model), Clean(s.ErrorType), Clean(s.FinishReason)
	r.InputTokens, r.OutputTokens = t.reader.Tokens()
	r.Chunks, r.Bytes, r.Frames, r.OutputFrames = t.chunks, t.bytes, t.frames.n, t.outputs.n
	r.Keepalives, r.Stalls = t.counts[Keepalives], t.counts[Stalls]
	r.SplitFrames, r.CoalescedFrames = t.counts[SplitFrames], t.counts[CoalescedFrames]
	r.Malformed, r.Irregular, r.Evidence = map[string]int64{}, map[string]int64{}, t.evidence.list
	for c := range Counters {
		switch n := t.counts[c]; {
		case n > 0 && c.IsMalformed():
			r.Malformed[c.Name()] = n
		case n > 0 && c.IsIrregular():
			r.Irregular[c.Name()] = n
		}
	}
}

func (t *Tracker) fillTimes(r *Record, end Moment) {
	r.Headers = Seconds(t.headers.At)
	r.FirstFrame, r.InterFrameMean, r.InterFrameMax = t.frames.times()
	r.FirstOutput, r.InterOutputMean, r.InterOutputMax = t.outputs.times()
	r.Blurred.AddIf(t.frames.longestBlurred, InterFrameMax)
	r.Blurred.AddIf(t.startBlurred || t.outputs.first.Blur > 0, FirstOutput)
	if t.frames.n > 0 {
		r.Duration = Seconds(t.frames.last.At)
		r.Blurred.AddIf(t.startBlurred || t.frames.last.Blur > 0, Duration)
	}
	if r.Outcome == Complete && t.texts.n > 1 && r.OutputTokens != nil && *r.OutputTokens > 1 && !t.reader.SeveralChoices() {
		r.TimePerOutputToken = Seconds(t.texts.span() / time.Duration(*r.OutputTokens-1))
		r.Blurred.AddIf(t.texts.first.Blur > 0 || t.texts.last.Blur > 0, TimePerOutputToken)
	}
	if r.Outcome == Aborted || r.Outcome == Truncated {
		r.FinalSilence = Seconds(max(0, end.At-t.frames.last.At))
	}
	t.audio.fill(r, t.startBlurred)
	r.Silences = t.stalls.silences
	if t.timeline != nil {
		r.Timeline = t.timeline.runs
	}
}
