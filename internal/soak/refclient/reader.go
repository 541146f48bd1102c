// Package refclient is the reference client: it reads a model's answer the way a strict SDK does.
//
// It shares no code with the tap, so that a soak run can hold the two against each other. It is
// plain rather than fast, and knows only the dialects that the mock speaks.
package refclient

import (
	"bufio"
	"errors"
	"io"
	"strings"
)

// MaxEventBytes bounds one event.
const MaxEventBytes = 16 << 20

// ErrTooLarge reports an event past MaxEventBytes.
var ErrTooLarge = errors.New("an event is larger than 16 MiB")

// Framing is a way to divide a body into events.
type Framing int

// The framings.
const (
	SSE            Framing = iota
	NDJSON                 // One JSON object to a line, as Ollama sends.
	EventStream            // AWS's binary messages, as Bedrock sends.
	RawAudio               // Sound with no framing. Each read is an event, so their number depends on the network.
	realtimeSocket         // The Realtime API's messages, many of whose types the Responses API has too.
	responsesSocket
)

// FramingOf returns the framing of a Content-Type, and reports whether that type can be a stream.
func FramingOf(contentType string) (Framing, bool) {
	mediaType, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	mediaType = strings.TrimSpace(mediaType)
	switch {
	case mediaType == "application/x-ndjson":
		return NDJSON, true
	case mediaType == "application/vnd.amazon.eventstream":
		return EventStream, true
	case strings.HasPrefix(mediaType, "audio/"):
		return RawAudio, true
	}
	return SSE, mediaType == "text/event-stream"
}

// Event is one message of a stream. In SSE it is everything up to and including a blank line.
type Event struct {
	Raw   []byte   // The bytes as they came.
	Name  string   // SSE's event field, or the type in an AWS message's headers.
	Data  [][]byte // One for each SSE data line. The other framings have one payload.
	Stray int      // Runs of SSE lines that are neither comments nor known fields.
	Cut   bool     // The body ended before the event did.

	framing     Framing
	exception   bool // AWS's headers call the message an exception or an error.
	badChecksum bool
	decoded     object // The data, if that has been decoded already.
}

// Reader splits a body into events. It never waits for bytes past the end of an event before returning it.
type Reader struct {
	source  *bufio.Reader
	framing Framing
	started bool // What may only open a body, a byte order mark or a WAV header, is behind.
}

// NewReader returns a Reader of SSE.
func NewReader(body io.Reader) *Reader { return &Reader{source: bufio.NewReader(body)} }

// ReaderFor returns a Reader of the framing that the Content-Type names, or else of SSE.
func ReaderFor(contentType string, body io.Reader) *Reader {
	r := NewReader(body)
	r.framing, _ = FramingOf(contentType)
	return r
}

// Next returns the next event, or io.EOF after a clean end. Any other error drops the unfinished event.
func (r *Reader) Next() (e Event, err error) {
	switch r.framing {
	case SSE:
		e, err = r.nextSSE()
	case NDJSON:
		e, err = r.nextLine()
	case EventStream:
		e, err = r.nextMessage()
	case RawAudio:
		e, err = r.nextSound()
	}
	if err != nil {
		return Event{}, err
	}
	e.framing = r.framing
	return e, nil
}
