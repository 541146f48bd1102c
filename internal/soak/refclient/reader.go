// Package refclient reads an event stream the way a strict client does.
//
// It shares no code with the tap, so that a soak run can hold the two against each other. It is
// plain rather than fast, and knows only the dialects that the mock speaks.
package refclient

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// MaxEventBytes bounds one event.
const MaxEventBytes = 16 << 20

// ErrTooLarge reports an event past MaxEventBytes.
var ErrTooLarge = errors.New("an event is larger than 16 MiB")

// Event is everything up to and including a blank line.
type Event struct {
	Raw   []byte
	Name  string
	Data  [][]byte // One for each data line.
	Stray int      // Runs of lines that are neither comments nor known fields.
	Cut   bool     // The body ended before the blank line.
}

// Reader splits a body into events. Lines end in LF or CRLF.
type Reader struct {
	source  *bufio.Reader
	started bool
}

// NewReader returns a Reader that never reads past the end of an event before returning it.
func NewReader(body io.Reader) *Reader { return &Reader{source: bufio.NewReader(body)} }

// Next returns the next event, or io.EOF after a clean end. Any other error drops the unfinished event.
func (r *Reader) Next() (Event, error) {
	var e Event
	for lineStart, inStray := 0, false; ; {
		part, err := r.source.ReadSlice('\n')
		if e.Raw = append(e.Raw, part...); len(e.Raw) > MaxEventBytes {
			return Event{}, ErrTooLarge
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil && (!errors.Is(err, io.EOF) || len(e.Raw) == 0) {
			return Event{}, err
		}
		line := bytes.TrimSuffix(bytes.TrimSuffix(e.Raw[lineStart:], []byte("\n")), []byte("\r"))
		lineStart = len(e.Raw)
		if !r.started {
			line, r.started = bytes.TrimPrefix(line, []byte("\ufeff")), true
		}
		stray := len(line) > 0 && !e.takeField(line)
		if stray && !inStray {
			e.Stray++
		}
		inStray = stray
		if e.Cut = err != nil; e.Cut || len(line) == 0 {
			return e, nil
		}
	}
}

// takeField reports whether the line is a comment or a known field.
func (e *Event) takeField(line []byte) bool {
	name, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(name) {
	case "data":
		e.Data = append(e.Data, value)
	case "event":
		e.Name = string(value)
	case "", "id", "retry":
	default:
		return false
	}
	return true
}
