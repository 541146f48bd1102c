// Package framing cuts a response body into frames. Each framing is a file with a Format, and a line in formats.
//
// Every framer takes pushed chunks, finds the same frames and faults wherever the chunks are cut, takes time in
// proportion to its input, and holds a bounded amount.
package framing

import (
	"time"

	"github.com/ssetap/ssetap/internal/measure/sound"
	"github.com/ssetap/ssetap/sse/record"
)

// formats lists the framings. The first that fits a response is taken.
var formats = []*Format{
	SSE,
	NDJSON,
	EventStream,
	JSONArray,
	Document,
	Page,
	RawAudio,
}

// Format is one way of cutting a body into frames.
type Format struct {
	// Labelled reports whether a response's headers name the format.
	Labelled func(*Response) bool
	// Begins reports whether a body with a vague content type may be in the format, given its first byte that is
	// not white space.
	Begins func(r *Response, first byte) bool
	New    func(*Response, Sink) Framer

	// Trusted reports that a response which is Labelled is a stream before any frame shows it.
	Trusted bool
	// NeedsPath reports that frames cannot show the body to be a model's, so that the request's path must.
	NeedsPath bool
	// HasEndMark reports that a body is cut short unless the framer has called EndMark.
	HasEndMark bool
	// NamePrefix and DataPrefix are what stands before a frame's name and each line of its data, for evidence.
	NamePrefix, DataPrefix string
}

// Response is what is known before the body.
type Response struct {
	Method, ContentType string
	// Failed reports that the status is an HTTP error.
	Failed bool
	// Buffered asks for answers that do not stream.
	Buffered bool
	// ModelPath reports that a model's answer is due, so that the body is looked at whatever its label.
	ModelPath     bool
	MaxFrameBytes int
}

// Framer cuts one body.
type Framer interface {
	// Write takes the next bytes, and does not retain them.
	Write(chunk []byte)
	// Close takes the end of the body. Only after a clean end is a cut frame a fault.
	Close(clean bool)
	// Held returns the bytes of memory that its buffers take.
	Held() int
}

// Sink receives what a Framer finds. The bytes that it is given are valid only during the call.
type Sink interface {
	// Begin comes first, once the format is known.
	Begin(*Format)
	// Refuse tells that the body is in no format after all.
	Refuse()

	// Frame takes a frame, and reports whether it was well formed.
	Frame(*Frame) bool
	// Unfinished takes a frame whose own end never came before the body's clean end. If its data is whole all the
	// same, it is a frame, and the result is true. If not, it is malformed.
	Unfinished(*Frame) bool
	// Fields takes the name and the id of a block that is no frame.
	Fields(*Frame)
	// Stray takes text that belongs to no frame, and reports whether it is an error message. Partial tells that
	// there is more of it.
	Stray(text []byte, partial bool) bool
	// IgnoresUnknownFields reports whether a stray line in the form of a field is harmless in this stream.
	IgnoresUnknownFields() bool
	KeepAlives(n int64)
	// EndMark tells that the format's own mark of the end has come.
	EndMark()

	// Describe returns masked evidence of damage between frames, for a later call of Malformed.
	Describe(offset, end int64, text []byte) Evidence
	// Malformed counts damage between frames.
	Malformed(reason record.Reason, n int64, evidence ...Evidence)
	Irregular(record.Irregularity)
}

// MaxEvidence is how many malformed frames a record describes.
const MaxEvidence = 5

// Evidence describes damage, and when it arrived.
type Evidence struct {
	record.Evidence
	At time.Duration
}

// Frame is one message of a stream.
type Frame struct {
	// Name is the event's name, or empty if the frame has none.
	Name, Data []byte
	// Offset and End are its place in the decoded body.
	Offset, End int64
	// Lines is the number of SSE data lines that were joined to make Data.
	Lines int
	// Fault is damage that the framer found.
	Fault record.Reason
	// Oversize reports that Data is only the beginning of a frame that passed the limit.
	Oversize bool
	// Cut reports that the body ended in the middle of one of the frame's lines.
	Cut bool
	// HasID reports that the stream has given an event id, from which a client could resume it.
	HasID bool
	// Exception reports that the framing marks the frame as a failure, of which Name is the type.
	Exception bool
	// Sound is the content of a frame of raw audio, which has no Data.
	Sound sound.Clip
}
