package measure

import (
	"github.com/ssetap/ssetap/internal/measure/dialect"
	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/sse/record"
)

const largeFrameBytes = 64 << 10

// sink is the Tracker as its framer sees it. A framer may go on to the end of a chunk after the body was refused.
type sink Tracker

func (s *sink) Begin(format *framing.Format) {
	s.format, s.reader = format, dialect.NewReader(s.request, format)
	switch {
	case format == framing.Page:
		s.refused, s.answer.garbled = true, true
	case format == framing.Document && (s.request.Refused || s.request.Path == ""):
		// Any HTTP error may have a type. With no path to go by, an answer's body may show its dialect.
	case format.NeedsPath && !s.reader.Expected():
		s.refused = true
	}
}

func (s *sink) Refuse() {
	if !s.proven && !s.refused {
		// llama.cpp answers several prompts with an array.
		s.refused, s.answer.garbled = true, s.answer.strict && s.format != framing.JSONArray
	}
}

func (s *sink) Frame(f *framing.Frame) bool {
	t := (*Tracker)(s)
	switch {
	case t.refused:
		return true
	case t.format == framing.Document:
		t.takeAnswer(f)
		return true
	}
	wellFormed := t.takeFrame(f).Fault == ""
	// The framer has let go of a large frame's buffer, which these would keep alive and uncounted.
	if len(f.Data) > largeFrameBytes {
		*f = framing.Frame{}
		t.reader.Forget()
	}
	return wellFormed
}

func (s *sink) Unfinished(f *framing.Frame) bool {
	t := (*Tracker)(s)
	if t.refused {
		return false
	}
	if t.reader.IsWhole(f) {
		if !t.takeFrame(f).KeepAlive && t.format == framing.SSE {
			t.countIrregular(record.NoFinalBlankLine)
		}
		return true
	}
	if !t.proven && t.reader.Recognised() {
		t.prove()
	}
	t.sawEvent = true
	t.reader.ReadCut(f)
	t.noteMalformed(record.Unterminated, f)
	return false
}

func (s *sink) Fields(f *framing.Frame) { s.reader.ReadFields(f) }

func (s *sink) Stray(text []byte, partial bool) bool {
	s.sawContent = true
	return s.reader.ReadStray(text, partial)
}

func (s *sink) KeepAlives(n int64) { (*Tracker)(s).takeKeepAlives(n) }

func (s *sink) EndMark() { s.sawEndMark = true }

func (s *sink) Describe(offset, end int64, text []byte) framing.Evidence {
	t := (*Tracker)(s)
	found := t.locate(offset, end)
	if t.evidence.hasRoom() {
		found.Shape = t.shape("", text)
	}
	return found
}

func (s *sink) Malformed(reason record.Reason, n int64, evidence ...framing.Evidence) {
	if s.refused {
		return
	}
	s.reader.Lose()
	s.countMalformed(reason, n)
	for _, found := range evidence {
		s.evidence.keep(reason, found)
	}
}

// IgnoresUnknownFields holds for an ordinary feed. In a model's stream such a line is output that the client loses.
func (s *sink) IgnoresUnknownFields() bool { return !s.reader.Expected() }

func (s *sink) Irregular(kind record.Irregularity) { s.countIrregular(kind) }
