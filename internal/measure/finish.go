package measure

import (
	"errors"

	"github.com/ssetap/ssetap/internal/measure/decompress"
	"github.com/ssetap/ssetap/internal/measure/dialect"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/sse"
	"github.com/ssetap/ssetap/sse/record"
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
func (t *Tracker) Finish(end Moment, how Ending) observe.Result {
	r := observe.Result{Record: record.Record{Version: record.Version}}
	t.flush(how)
	if t.unproven() {
		r.Skipped = record.NotStream
		return r
	}
	t.endSilence(end, t.canStall() && how != Dropped)
	r.Outcome = t.outcome()
	if r.Outcome == record.Complete && t.reader.Dialect == dialect.OpenAIChat && !t.sawDone {
		t.countIrregular(record.MissingDone)
	}
	if !t.identified && (r.Outcome != "" || t.stream.Frames.Count > 0) {
		t.identify(t.reader.Model, string(t.reader.Dialect))
		t.reportLiveFigures()
	}
	t.fillCounts(&r.Record)
	t.stream.End, t.stream.Outcome = end, r.Outcome
	if r.OutputTokens != nil && !t.reader.SeveralChoices() {
		t.stream.StreamedTokens = *r.OutputTokens
	}
	t.fillFigures(&r.Record)
	r.Operation, r.Silences, r.EvidenceAt = t.reader.Operation(), t.stalls.silences, t.evidence.times
	if t.timeline != nil {
		r.Timeline = t.timeline.runs
	}
	return r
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
	if t.ending == CleanEnd && t.malformed[record.Unterminated] == 0 {
		switch {
		case t.strays.cutName && (t.sawEvent || !t.strays.any):
			t.noteMalformed(record.Unterminated, t.describe(t.stream.Frames.Count+1, t.decoded, t.decoded))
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
		frames := t.stream.Frames.Count
		if t.event(e); t.stream.Frames.Count > frames {
			t.countIrregular(record.NoFinalBlankLine)
		}
	case !t.sawEvent && t.strays.any && e.DataLines == 0:
		// Some other content, of which one line looks like a field.
	case e.DataLines > 0 || e.Named || e.Cut:
		if !t.sawEvent {
			t.firstEvent()
		}
		t.endStrays(false)
		t.malformedEvent(record.Unterminated, e)
	}
}

func (t *Tracker) outcome() record.Outcome {
	switch {
	case t.reader.Failed:
		return record.Error
	case t.reader.Terminal:
		return record.Complete
	case t.ending == Dropped:
		return ""
	case !t.sawEvent && t.strays.any && !t.corrupt:
		return record.NotSSE
	case t.ending == Abort:
		return record.Aborted
	case t.reader.Complete():
		return record.Complete
	}
	return record.Truncated
}

func (t *Tracker) fillCounts(r *record.Record) {
	s := &t.reader.Summary
	r.Dialect, r.Model, r.ErrorType, r.FinishReason = string(s.Dialect), Clean(s.Model), Clean(s.ErrorType), Clean(s.FinishReason)
	r.InputTokens, r.OutputTokens = t.reader.Tokens()
	r.Chunks, r.Bytes, r.Frames, r.OutputFrames = t.chunks, t.bytes, t.stream.Frames.Count, t.stream.Outputs.Count
	r.Keepalives, r.Stalls = t.keepAlives, t.stalls.count
	r.SplitFrames, r.CoalescedFrames = t.split, t.coalesced
	r.Malformed, r.Irregular, r.Evidence = orEmpty(t.malformed), orEmpty(t.irregular), t.evidence.list
}
