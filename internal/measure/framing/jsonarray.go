package framing

import (
	"strings"

	"github.com/ssetap/ssetap/sse/record"
)

// JSONArray is one array of objects, as Gemini sends it without alt=sse. A frame is an object, and ends at its
// closing brace, since the comma comes only with the next one.
var JSONArray = &Format{
	Begins: func(r *Response, first byte) bool { return first == '[' && r.mayBeAnswer() },
	New: func(r *Response, sink Sink) Framer {
		return &arrayFramer{sink: sink, object: buffer{limit: r.MaxFrameBytes}}
	},
	HasEndMark: true,
}

type arrayFramer struct {
	sink    Sink
	object  buffer
	nesting nesting
	frame   Frame
	// start is the offset of the current object, and offset that of the next byte.
	start, offset int64
	// last is the latest byte outside the objects that was not white space, or '}' after an object.
	last byte
	// inStray reports that the latest such byte had no place in an array.
	inStray bool
}

func (f *arrayFramer) Write(chunk []byte) {
	for len(chunk) > 0 {
		used := 1
		if f.nesting.depth > 0 || chunk[0] == '{' {
			used = f.inObject(chunk)
		} else {
			f.between(chunk[0])
		}
		f.offset += int64(used)
		chunk = chunk[used:]
	}
}

func (f *arrayFramer) inObject(chunk []byte) (used int) {
	if f.nesting.depth == 0 {
		f.start = f.offset
		if f.last != '[' && f.last != ',' && !f.inStray {
			f.fault(record.MissingSeparator)
		}
	}
	used, ended := f.nesting.scan(chunk)
	if !ended {
		f.object.add(chunk)
		return used
	}
	f.last, f.inStray = '}', false
	f.sink.Frame(f.endObject(chunk[:used]))
	return used
}

func (f *arrayFramer) endObject(piece []byte) *Frame {
	data, oversize := f.object.finish(piece)
	f.frame = Frame{Data: data, Offset: f.start, End: f.offset + int64(len(piece)), Oversize: oversize}
	return &f.frame
}

func (f *arrayFramer) between(c byte) {
	switch {
	case strings.IndexByte(whitespace, c) >= 0, f.last == 0 && isLead(c):
	case c == '[' && f.last == 0, c == ',' && f.last == '}':
		f.last, f.inStray = c, false
	case c == ']' && (f.last == '}' || f.last == '['):
		f.last, f.inStray = c, false
		f.sink.EndMark()
	case f.last == '[':
		f.sink.Refuse() // It is an array of something else.
	case !f.inStray:
		f.inStray = true
		f.fault(record.StrayLine)
	}
}

func (f *arrayFramer) fault(reason record.Reason) {
	f.sink.Malformed(reason, 1, f.sink.Describe(f.offset, f.offset, nil))
}

func (f *arrayFramer) Close(clean bool) {
	if clean && f.nesting.depth > 0 {
		f.endObject(nil).Cut = true
		f.sink.Unfinished(&f.frame)
	}
}

func (f *arrayFramer) Held() int { return cap(f.object.bytes) }
