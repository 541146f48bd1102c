package measure

import (
	"errors"

	"github.com/ssetap/ssetap/internal/measure/decompress"
	"github.com/ssetap/ssetap/internal/measure/dialect"
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/internal/measure/observe"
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

// Finish ends the response at this time. The Result has an Outcome, unless the body was Dropped before it had one,
// or the response is Skipped: as an HTTP error, or as neither a stream nor a model's whole answer.
func (t *Tracker) Finish(end Moment, how Ending) observe.Result {
	t.flush(how)
	t.presumeAskedStream()
	switch {
	case t.presumed():
		return t.finishStream(end, how)
	case t.isAnswer():
		return t.finishAnswer(end, how)
	}
	return t.finishOther()
}

// presumeAskedStream takes a body that ended before it showed its framing for the stream that was asked for.
func (t *Tracker) presumeAskedStream() {
	asked := t.request.Asked.Stream
	if asked == nil || !*asked || !t.answer.due || t.refused || !t.mayBeAnyText() {
		return
	}
	if reader := dialect.NewReader(t.request, framing.SSE); reader.Expected() {
		t.format, t.reader = framing.SSE, reader
		t.prove()
	}
}

func (t *Tracker) finishStream(end Moment, how Ending) observe.Result {
	if !t.proven {
		t.prove()
	}
	t.endLastSilence(end, how)
	if failedAtLast := t.reader.Close(how == CleanEnd); failedAtLast {
		t.stream.Outputs.DropLast()
	}
	if t.reader.Provisional() && !t.reader.Dialect().Feed {
		t.retractOutput()
	}

	r := observe.Result{Record: record.Record{Version: record.Version, Outcome: t.outcome(how)}}
	verdict := t.reader.Verdict(r.Outcome, t.outputs != 0)
	fillVerdict(&r, &verdict)
	t.reportVerdict(&verdict, r.Outcome != "")
	t.fillCounts(&r.Record)
	t.fillDamage(&r, verdict.Defects&^t.ignored)

	s := &t.stream
	s.End, s.Outcome, s.Prefill = end, r.Outcome, verdict.Prefill
	r.Burst = r.Outcome != "" && !t.reader.Dialect().Feed && s.Bursts.Found(s.Outputs.Count)
	if !r.Burst {
		s.StreamedTokens = streamedTokens(&verdict, t.outputs)
	}
	t.fillFigures(&r.Record, figure.All...)
	r.Silences = t.stalls.silences
	if t.timeline != nil {
		r.Timeline = t.timeline.runs
	}
	return r
}

// Discard frees a Tracker that a panic left in an unknown state.
func (t *Tracker) Discard() {
	t.showStall(false)
	if t.decoder != nil {
		t.refused = true
		_ = t.decoder.Close() // Nothing more is judged.
	}
}

// flush judges what the decoder and the framer still hold. It arrived with the last chunk.
func (t *Tracker) flush(how Ending) {
	var err error
	if t.decoder != nil {
		err = t.decoder.Close()
	}
	if errors.Is(err, decompress.ErrCorrupt) && how == CleanEnd {
		t.badEncoding()
	}
	// Where decompression failed, the decoded bytes broke off for a reason that is already counted.
	clean := how == CleanEnd && !t.corrupt
	if !t.refused {
		t.framer.Close(clean)
	}
	if clean && errors.Is(err, decompress.ErrCut) && t.malformed[record.Unterminated] == 0 {
		t.badEncoding()
	}
}

func (t *Tracker) outcome(how Ending) record.Outcome {
	switch {
	case t.reader.Failed:
		return record.Error
	case t.Terminal():
		return record.Complete
	case how == Dropped:
		return ""
	case t.sawContent && !t.sawEvent && !t.corrupt:
		return record.NotSSE
	case how == Abort:
		return record.Aborted
	case t.reader.Complete() && !t.format.HasEndMark:
		return record.Complete
	}
	return record.Truncated
}

func fillVerdict(r *observe.Result, v *dialect.Verdict) {
	r.Dialect, r.Operation, r.Model = v.Dialect, v.Operation, v.Model
	r.ErrorType, r.FinishReason, r.Finish = v.ErrorType, v.FinishReason, v.Finish
	r.InputTokens, r.CachedInputTokens, r.OutputTokens, r.ReasoningTokens = v.Input, v.Cached, v.Output, v.Reasoning
	r.CacheWriteTokens, r.InputAudioTokens, r.OutputAudioTokens = v.CacheWrite, v.InputAudio, v.OutputAudio
}

// reportVerdict tells the Observer what only the end has shown.
func (t *Tracker) reportVerdict(v *dialect.Verdict, hasOutcome bool) {
	for _, kind := range v.Irregular {
		t.countIrregular(kind)
	}
	if v.Limited {
		t.observer.LimitHit(observe.LimitChecks)
	}
	if !t.identified && (hasOutcome || t.stream.Frames.Count > 0) {
		t.identifyStream()
	}
}

func (t *Tracker) fillCounts(r *record.Record) {
	r.Chunks, r.Bytes, r.Frames, r.OutputFrames = t.chunks, t.bytes, t.stream.Frames.Count, t.stream.Outputs.Count
	r.Keepalives, r.SplitFrames, r.CoalescedFrames = t.keepAlives, t.split, t.coalesced
	r.Stalls, r.StallsBeforeOutput = t.stalls.count, t.stalls.beforeOutput
	r.Malformed, r.Irregular = orEmpty(t.malformed), orEmpty(t.irregular)
}

// streamedTokens returns how many of the output tokens the frames carried, or 0 if that cannot be told.
func streamedTokens(v *dialect.Verdict, outputs dialect.Output) int64 {
	switch {
	case v.Output == nil, v.SeveralChoices:
		return 0
	case outputs&dialect.Reasoning != 0:
		return *v.Output
	case outputs&dialect.Summary != 0:
		return 0
	case v.Reasoning != nil:
		return *v.Output - *v.Reasoning
	}
	return *v.Output
}
