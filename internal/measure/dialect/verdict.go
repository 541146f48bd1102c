package dialect

import (
	"cmp"
	"time"

	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/internal/measure/wiretext"
	"github.com/ssetap/ssetap/sse/record"
)

// Verdict is what a stream's frames amount to. Its strings from the wire look like names, or are empty.
type Verdict struct {
	Dialect, Operation, Model string
	FinishReason, ErrorType   string
	Finish                    record.Finish

	// Input and Output include the counts that follow each. A count is nil if it was not reported.
	Input, Cached, CacheWrite, InputAudio *int64
	Output, Reasoning, OutputAudio        *int64
	Prefill                               time.Duration
	// SeveralChoices reports that the stream interleaved more than one answer.
	SeveralChoices bool

	Defects   DefectSet
	Irregular []record.Irregularity
	// Limited reports that a bound stopped some of the checks for defects.
	Limited bool
}

// completer is a frameReader of a feed that a clean end does not always complete.
type completer interface{ complete(*Reader) bool }

// Close takes the end of the body, and settles what only that can. It reports whether a feed's last output frame has
// turned out to be its error.
func (r *Reader) Close(clean bool) (failedAtLast bool) {
	if r.basis == byPath && r.strangers > 1 {
		r.adopt(Generic, unknown)
	}
	// A client may hang up as soon as it has read [DONE].
	if r.lastWords == nil || !clean && !r.sawDone {
		return false
	}
	r.Failed, r.errorType = true, cmp.Or(r.errorType, *r.lastWords)
	return true
}

// Complete reports whether a clean end of the body now would leave the stream complete.
func (r *Reader) Complete() bool {
	if c, ok := r.reader.(completer); ok && !r.Terminal {
		return c.complete(r)
	}
	return r.Terminal || r.dialect.Feed || r.choices.allFinished()
}

// Verdict sums the stream up, given its outcome and whether any frame had output.
func (r *Reader) Verdict(outcome record.Outcome, hadOutput bool) Verdict {
	v := Verdict{
		Dialect: r.dialect.Name, Operation: r.dialect.operationAt(r.request.Path), Model: wiretext.Name(r.Model),
		Finish: r.finish, ErrorType: r.errorType,
		Prefill: r.prefill, SeveralChoices: r.choices.seen > 1, Limited: r.checks.limited,
	}
	if r.reason != "" {
		v.FinishReason = cmp.Or(wiretext.Name(r.reason), string(record.FinishOther))
	}
	complete := outcome == record.Complete
	if reader, ok := r.reader.(reviewer); ok {
		reader.review(r, &v, complete)
	}
	v.Defects = r.defects(complete, hadOutput)
	hadZero := r.fillTokens(&v, hadOutput)
	// Until the end, usage may be a running count that has not started yet.
	v.note(record.ZeroUsage, complete && hadZero)
	lacksUsage := r.request.Asked.IncludeUsage && r.usage.known == 0 && r.checks.losses == 0
	v.note(record.MissingUsage, complete && lacksUsage && r.dialect.Operation != "" && r.format != framing.Document)
	v.note(record.Repetition, r.repetition.found())
	return v
}

// note adds an irregularity if it was found.
func (v *Verdict) note(kind record.Irregularity, found bool) {
	if found {
		v.Irregular = append(v.Irregular, kind)
	}
}

func (r *Reader) defects(complete, hadOutput bool) DefectSet {
	c := &r.checks
	if !complete || c.cut {
		return c.found
	}
	defects := c.found | c.ifWhole
	if c.losses > 0 {
		return defects
	}
	// vLLM sends a transcription as chat, and silence is a valid one. So is nothing to insert into code.
	mayBeEmpty := r.dialect.MayBeEmpty || c.mayBeEmpty || r.request.Asked.WarmUp ||
		matches(r.request.Path, OpenAIMedia.Paths) || matches(r.request.Path, []string{"/infill", "/fim/completions"})
	if !hadOutput && !mayBeEmpty {
		defects |= DefectsOf(record.EmptyAnswer)
	}
	return defects | r.openCallDefects()
}

// fillTokens leaves out a count that cannot be true, and reports whether that was a 0.
func (r *Reader) fillTokens(v *Verdict, hadOutput bool) (hadZero bool) {
	u := &r.usage
	v.Input = u.sum(inputTokens, cacheReadTokens, cacheWriteTokens, toolPromptTokens)
	v.Output = u.sum(outputTokens, thoughtTokens)
	for _, count := range []**int64{&v.Input, &v.Output} {
		if hadOutput && *count != nil && **count == 0 {
			*count, hadZero = nil, true
		}
	}
	v.Cached = partOf(v.Input, u.sum(cacheReadTokens, cachedPart))
	v.CacheWrite = partOf(v.Input, u.sum(cacheWriteTokens, cacheWritePart))
	v.InputAudio = partOf(v.Input, u.sum(inputAudioPart))
	v.OutputAudio = partOf(v.Output, u.sum(outputAudioPart))
	v.Reasoning = partOf(v.Output, u.sum(thoughtTokens, reasoningPart))
	return hadZero
}

func partOf(whole, part *int64) *int64 {
	if whole == nil || part == nil || *part > *whole {
		return nil
	}
	return part
}
