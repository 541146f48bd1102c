package framing

import (
	"strings"

	"github.com/ssetap/ssetap/internal/measure/sound"
)

// RawAudio is sound with nothing around it. A frame is a chunk that has samples, so the frames are the one thing
// that depends on where the chunks are cut.
var RawAudio = &Format{
	Labelled: func(r *Response) bool { return r.mayBeAnswer() && strings.HasPrefix(r.mediaType(), "audio/") },
	Begins: func(r *Response, first byte) bool {
		return r.mayBeAnswer() && r.is("application/octet-stream") && first != '{'
	},
	New: func(r *Response, sink Sink) Framer {
		return &audioFramer{sink: sink, declared: sound.FormatOf([]byte(r.ContentType))}
	},
	Trusted: true, NeedsPath: true,
}

type audioFramer struct {
	sink     Sink
	declared sound.Format
	file     sound.WAV
	frame    Frame
	offset   int64
}

func (f *audioFramer) Write(chunk []byte) {
	start := f.offset
	f.offset += int64(len(chunk))
	clip := sound.Clip{Bytes: f.file.Take(chunk), Format: f.declared}
	if clip.Bytes == 0 {
		return
	}
	if f.file.Format.Known() {
		clip.Format = f.file.Format
	}
	f.frame = Frame{Offset: start, End: f.offset, Sound: clip}
	f.sink.Frame(&f.frame)
}

func (*audioFramer) Close(bool) {}

func (*audioFramer) Held() int { return 0 }
