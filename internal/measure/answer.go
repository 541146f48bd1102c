package measure

import (
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/sse/record"
)

// takeAnswer takes the one frame of a response that does not stream.
func (t *Tracker) takeAnswer(f *framing.Frame) {
	if t.request.Refused {
		t.reader.ReadHTTPError(f)
	}
	t.answered = t.request.Refused || t.reader.ReadAnswer(f)
	t.refused = !t.answered
	t.stream.Frames.Add(t.now)
}

// finishOther returns the Result of a response that is no stream.
func (t *Tracker) finishOther() observe.Result {
	r := observe.Result{Record: record.Record{Version: record.Version, Skipped: record.NotStream}}
	if t.request.Refused {
		r.Skipped = record.HTTPError
	}
	if !t.answered {
		return r
	}
	verdict := t.reader.Verdict("", false)
	if t.request.Refused {
		r.ErrorType = Clean(verdict.ErrorType)
		return r
	}
	fillVerdict(&r, &verdict)
	r.Buffered, r.Chunks, r.Bytes = true, t.chunks, t.bytes
	if t.reader.Failed {
		r.Finish = record.FinishError
	}
	t.stream.Prefill = verdict.Prefill
	t.fillFigures(&r.Record, figure.Duration, figure.ServerPrefill)
	return r
}
