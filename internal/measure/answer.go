package measure

import (
	"cmp"

	"github.com/ssetap/ssetap/internal/measure/dialect"
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/sse/record"
)

// answer is the state of a response that does not stream: a whole answer, or an HTTP error.
type answer struct {
	// due reports that the request and the headers promise a model's answer, so that an empty body is a cut one.
	// Strict adds that any other text in its place is a failure too.
	due, strict bool
	// arrived reports that the JSON object has closed, and garbled that other text has come in its place.
	arrived, garbled bool
}

// expectAnswer notes what a 200 to a POST must hold, and tells the framers whether its path is a model's.
func (t *Tracker) expectAnswer(c *Config, response *framing.Response) {
	succeeded := cmp.Or(c.Status, 200) == 200 && cmp.Or(c.Method, "POST") == "POST"
	if !c.Buffered || !succeeded || framing.IsSSE(c.ContentType) || !response.IsText() {
		return
	}
	likely, certain := dialect.AnswersAt(c.Path)
	t.answer.due, t.answer.strict = certain || likely && response.IsJSON(), certain
	response.ModelPath = dialect.IsModelPath(c.Path)
}

// isAnswer reports whether the body so far is a whole answer, a part of one, or something in its place.
func (t *Tracker) isAnswer() bool {
	switch {
	case t.request.Refused:
		return false
	case t.answer.garbled:
		return true
	case t.refused:
		return false
	}
	return t.format == framing.Document || t.answer.due && t.mayBeAnyText()
}

// mayBeAnyText reports whether nothing has shown the body to be in a framing of JSON or of binary messages.
func (t *Tracker) mayBeAnyText() bool {
	return !t.proven && (t.format == nil || t.format == framing.SSE)
}

// takeAnswer takes the one frame of a response that does not stream.
func (t *Tracker) takeAnswer(f *framing.Frame) {
	if t.request.Refused {
		t.reader.ReadHTTPError(f)
		t.answer.arrived = true
		return
	}
	m, isAnswer := t.reader.ReadAnswer(f, t.answer.strict)
	t.answer.arrived, t.refused = isAnswer, !isAnswer
	t.outputs = m.Output
	t.noteSuspects(m.Suspects, f)
	t.judge(f, m, m.Output)
	t.stream.Frames.Add(t.now)
}

// finishOther returns the Result of a response that is neither a stream nor a model's answer.
func (t *Tracker) finishOther() observe.Result {
	r := observe.Result{Record: record.Record{Version: record.Version, Skipped: record.NotStream}}
	if t.request.Refused {
		r.Skipped = record.HTTPError
	}
	if t.answer.arrived {
		r.ErrorType = t.reader.Verdict("", false).ErrorType
	}
	return r
}

// finishAnswer returns the Result of a whole answer. None of it goes to the Observer, whose series are of streams.
func (t *Tracker) finishAnswer(end Moment, how Ending) observe.Result {
	if t.format != framing.Document {
		t.reader = dialect.NewReader(t.request, framing.Page)
	}
	r := observe.Result{Record: record.Record{Version: record.Version, Outcome: t.answerOutcome(how)}}
	verdict := t.reader.Verdict(r.Outcome, t.outputs != 0)
	fillVerdict(&r, &verdict)
	if t.reader.Failed {
		r.Finish = record.FinishError
	}
	r.Buffered, r.Chunks, r.Bytes = true, t.chunks, t.bytes
	r.Malformed, r.Irregular = orEmpty(t.malformed), map[record.Irregularity]int64{}
	for _, kind := range verdict.Irregular {
		r.Irregular[kind] = 1
	}
	t.fillDamage(&r, verdict.Defects&^t.ignored)

	s := &t.stream
	if t.answer.garbled {
		s.Frames.Add(t.now)
	}
	s.End, s.Outcome, s.Prefill = end, r.Outcome, verdict.Prefill
	t.fillFigures(&r.Record, figure.Duration, figure.FinalSilence, figure.ServerPrefill)
	return r
}

func (t *Tracker) answerOutcome(how Ending) record.Outcome {
	switch {
	case t.reader.Failed:
		return record.Error
	case t.answer.arrived:
		return record.Complete
	case t.answer.garbled:
		return record.NotSSE
	case how == Dropped:
		return ""
	case how == Abort:
		return record.Aborted
	}
	return record.Truncated
}
