package framing

import (
	"strings"

	"github.com/ssetap/ssetap/sse"
	"github.com/ssetap/ssetap/sse/record"
)

// SSE is Server-Sent Events. A frame is an event by the WHATWG rules.
var SSE = &Format{
	Labelled: func(r *Response) bool { return IsSSE(r.ContentType) },
	Begins:   func(_ *Response, first byte) bool { return beginsField(string(rune(first))) },
	New:      newSSEFramer,
	Trusted:  true, NamePrefix: "event: ", DataPrefix: "data: ",
}

// IsSSE reports whether a Content-Type value labels a body as Server-Sent Events.
func IsSSE(contentType string) bool {
	return (&Response{ContentType: contentType}).is("text/event-stream")
}

type sseFramer struct {
	sink   Sink
	parser *sse.Parser
	frame  Frame

	mislabelled bool
	// lead is the first line of a mislabelled body, up to its colon.
	lead       string
	sawEvent   bool
	sawNoSpace bool
	// cleanEnd is set for Close, during which the parser hands over what no blank line followed.
	cleanEnd bool
	// sawUnfinished reports that the body's last block has been judged.
	sawUnfinished bool
	written       int64
	strays        strays
}

func newSSEFramer(r *Response, sink Sink) Framer {
	f := &sseFramer{sink: sink, mislabelled: !IsSSE(r.ContentType)}
	f.parser = sse.NewParser(sse.Handler{
		Event: f.event, Comment: f.comment, Unknown: f.strayLine, Undispatched: f.undispatched,
		Unfinished: f.unfinished,
	}, r.MaxFrameBytes)
	return f
}

func (f *sseFramer) Write(chunk []byte) {
	f.written += int64(len(chunk))
	if f.mislabelled && !f.mayBeginAsSSE(chunk) {
		f.sink.Refuse()
		return
	}
	_, _ = f.parser.Write(chunk) // It fails only once closed.
}

// mayBeginAsSSE reports whether the body's first line can still be a field or a comment. Other text is then let go
// at once, and not at the end of a line that may be long.
func (f *sseFramer) mayBeginAsSSE(chunk []byte) bool {
	for ; len(chunk) > 0 && !strings.HasSuffix(f.lead, ":"); chunk = chunk[1:] {
		f.lead += string(chunk[:1])
		if f.lead == "\r" || f.lead == "\n" || f.lead == bom {
			f.lead = ""
		}
		if !beginsField(f.lead) && !strings.HasPrefix(bom, f.lead) {
			return false
		}
	}
	return true
}

func (f *sseFramer) Held() int { return f.parser.Buffered() + cap(f.strays.text) }

func (f *sseFramer) Close(clean bool) {
	f.cleanEnd = clean
	_ = f.parser.Close() // It never fails.
	f.endStrays(true)
	if clean && f.strays.cutName && !f.sawUnfinished && !f.unproven() && !f.holdsOtherContent() {
		f.sink.Malformed(record.Unterminated, 1, f.sink.Describe(f.written, f.written, nil))
	}
}

// unproven reports whether neither the content type nor an event has shown the body to be SSE.
func (f *sseFramer) unproven() bool { return f.mislabelled && !f.sawEvent }

// holdsOtherContent reports whether the body has had text, and no event.
func (f *sseFramer) holdsOtherContent() bool { return !f.sawEvent && f.strays.any }

func (f *sseFramer) frameOf(e *sse.Event) *Frame {
	frame := &f.frame
	frame.Name, frame.Data, frame.Offset, frame.End, frame.Lines = nil, e.Data, e.Offset, e.End, e.DataLines
	frame.Oversize, frame.Cut, frame.HasID = e.Oversize, e.Cut, len(e.ID) > 0
	if e.Named {
		frame.Name = e.Type
	}
	return frame
}

func (f *sseFramer) comment(*sse.Line) {
	if f.holdsOtherContent() {
		f.strays.heldComments++
	} else {
		f.sink.KeepAlives(1)
	}
}

func (f *sseFramer) undispatched(e *sse.Event) {
	f.endStrays(true)
	f.sink.Fields(f.frameOf(e))
	if e.Named {
		f.sink.Irregular(record.EventWithoutData)
	}
}

func (f *sseFramer) event(e *sse.Event) {
	f.beforeEvent()
	f.afterEvent(e, f.sink.Frame(f.frameOf(e)))
}

func (f *sseFramer) beforeEvent() {
	if !f.sawEvent {
		f.sawEvent = true
		if f.mislabelled {
			f.sink.Irregular(record.WrongContentType)
		}
		f.countHeldStrays()
	}
	f.endStrayRun()
}

func (f *sseFramer) afterEvent(e *sse.Event, wellFormed bool) {
	if e.NoSpace && !f.sawNoSpace {
		f.sawNoSpace = true
		f.sink.Irregular(record.NoSpaceAfterColon)
	}
	// A raw line break inside JSON leaves a broken frame and a stray line, which are one fault.
	f.endStrays(wellFormed)
}

// unfinished takes the fields that no blank line followed.
func (f *sseFramer) unfinished(e *sse.Event) {
	f.sink.Fields(f.frameOf(e))
	switch {
	case !f.cleanEnd:
		f.endStrays(false)
	case e.DataLines == 0 && f.holdsOtherContent():
		// One line of some other content looks like a field.
	case f.unproven() && len(e.Data) == 0 && !e.Named:
		// So does all of a short text.
	case e.DataLines > 0 || e.Named || e.Cut:
		f.sawUnfinished = true
		f.beforeEvent()
		whole := f.sink.Unfinished(f.frameOf(e))
		if whole {
			f.afterEvent(e, true)
		} else {
			f.endStrays(false)
		}
	}
}

// beginsField reports whether text is the beginning of a field or a comment, up to its colon at most.
func beginsField(text string) bool {
	for _, field := range [...]string{"data:", "event:", "id:", "retry:", ":"} {
		if strings.HasPrefix(field, text) {
			return true
		}
	}
	return false
}
