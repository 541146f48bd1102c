package sse

import (
	"strings"
	"time"
	"unicode/utf8"
)

// Handler receives what a Parser finds. Any of its functions may be nil.
//
// Their arguments, byte slices included, belong to the Parser and are valid only during the call.
// They must not call the Parser's Write or Close.
type Handler struct {
	// Event receives each event that the rules dispatch.
	Event func(*Event)
	// Retry receives each valid reconnection time.
	Retry func(time.Duration)

	// The rest is what the rules ignore, for callers that judge a stream rather than consume it.

	// Comment receives each line that starts with a colon.
	Comment func(*Line)
	// Unknown receives each other line whose field is not data, event, id or retry.
	Unknown func(*Line)
	// Undispatched receives each block of fields or unknown lines that ended without a data line.
	Undispatched func(*Event)
	// Unfinished receives, from Close, the fields that no blank line followed.
	Unfinished func(*Event)
}

// Event is a block of fields.
type Event struct {
	// Type is "message" unless Named.
	Type []byte
	// Data is the data lines joined with LF, as sent. Text decodes it.
	Data []byte
	// ID is the last event ID, which carries over from earlier events.
	ID []byte

	// Offset is the position in the stream of the block's first field, and End that of the byte after
	// the CR or LF that ended the block.
	Offset, End int64
	// DataLines is the number of data lines.
	DataLines int

	// Named tells that an event field set the type.
	Named bool
	// NoSpace tells that a data value directly followed its colon.
	NoSpace bool
	// Oversize tells that a value passed its limit, and that only its first bytes are here.
	Oversize bool
	// Cut tells that the stream ended in the middle of a field's line.
	Cut bool
}

// Text returns Data as a browser would deliver it, with U+FFFD for each invalid UTF-8 sequence.
func (e *Event) Text() string {
	if utf8.Valid(e.Data) {
		return string(e.Data)
	}
	var text strings.Builder
	for rest := e.Data; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if r == utf8.RuneError && size == 1 {
			// The bytes that could have begun a character make one replacement together.
			for size < len(rest) && !utf8.FullRune(rest[:size+1]) {
				size++
			}
		}
		text.WriteRune(r)
		rest = rest[size:]
	}
	return text.String()
}

// Line is a comment or an unknown line.
type Line struct {
	// Bytes is the whole line without its ending.
	Bytes []byte
	// Offset is its position in the stream.
	Offset int64
	// Number counts the stream's lines from 1, blank ones too.
	Number int64
	// Oversize tells that the line passed its limit, and that only its first bytes are here.
	Oversize bool
	// Cut tells that the stream ended before the line did.
	Cut bool
}
