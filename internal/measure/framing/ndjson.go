package framing

import "bytes"

// NDJSON is one JSON value a line, as Ollama sends it. A frame is a line that is not blank.
var NDJSON = &Format{
	Labelled: func(r *Response) bool {
		return r.mayBeAnswer() && r.is("application/x-ndjson", "application/ndjson", "application/jsonl")
	},
	New: func(r *Response, sink Sink) Framer {
		return &lineFramer{sink: sink, line: buffer{limit: r.MaxFrameBytes}}
	},
}

type lineFramer struct {
	sink  Sink
	line  buffer
	frame Frame
	// start is the offset of the current line, and offset that of the next byte.
	start, offset int64
}

func (f *lineFramer) Write(chunk []byte) {
	for {
		piece, rest, ended := bytes.Cut(chunk, []byte("\n"))
		f.offset += int64(len(chunk) - len(rest))
		if !ended {
			f.line.add(piece)
			return
		}
		if f.endLine(piece) {
			f.sink.Frame(&f.frame)
		}
		chunk = rest
	}
}

// endLine makes the frame from a line's last piece, and reports whether the line had anything in it.
func (f *lineFramer) endLine(piece []byte) bool {
	data, oversize := f.line.finish(piece)
	if f.start == 0 {
		data = bytes.TrimPrefix(data, []byte(bom))
	}
	f.frame = Frame{Data: bytes.TrimRight(data, whitespace), Offset: f.start, End: f.offset, Oversize: oversize}
	f.start = f.offset
	return len(f.frame.Data) > 0
}

func (f *lineFramer) Close(clean bool) {
	if f.endLine(nil) && clean {
		f.frame.Cut = true
		f.sink.Unfinished(&f.frame)
	}
}

func (f *lineFramer) Held() int { return cap(f.line.bytes) }
