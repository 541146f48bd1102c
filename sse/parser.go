// Package sse parses Server-Sent Events from bytes that are pushed to it.
//
// It follows the WHATWG event-stream rules exactly. However the input is split, the same events come
// out, each during the Write that completes it. Time is linear in the input, and a warm Parser
// allocates nothing for events of up to 512 KiB.
package sse

import (
	"bytes"
	"errors"
	"math"
	"time"
)

// DefaultMaxEventBytes is the limit on an event's data when NewParser is given none.
const DefaultMaxEventBytes = 16 << 20

// maxLineBytes limits everything but data: types, ids, comments and unknown lines.
const maxLineBytes = 64 << 10

// ErrClosed is returned by a Write after Close.
var ErrClosed = errors.New("sse: write after Close")

const bom = "\xef\xbb\xbf"

type field uint8

const (
	undecided field = iota
	dataField
	eventField
	idField
	retryField
	comment
	unknown
)

// Parser reassembles events from the pieces of one stream. It is not safe for concurrent use.
type Parser struct {
	handler          Handler
	maxData, maxLine int

	offset   int64 // Of the next byte.
	bomBytes int   // Matched so far; len(bom) once the start of the stream is behind.
	afterCR  bool
	closed   bool

	// The current line. Its first bytes wait in start until there are enough to tell its field.
	line     Line
	field    field
	start    [len("retry: ")]byte
	startLen int
	other    value // The line's value, unless it is data.

	// The current block.
	event      Event
	hasFields  bool
	hasUnknown bool
	data       value
	name       []byte
	id         []byte
	message    [len("message")]byte
}

// NewParser returns a Parser for one stream.
//
// An event with more than maxEventBytes of data (DefaultMaxEventBytes if that is not positive) is
// delivered as Oversize with its first 4 KiB, and the rest is not held. Other values and lines are
// limited in the same way, to 64 KiB or maxEventBytes if that is less.
func NewParser(handler Handler, maxEventBytes int) *Parser {
	if maxEventBytes <= 0 {
		maxEventBytes = DefaultMaxEventBytes
	}
	return &Parser{handler: handler, maxData: maxEventBytes, maxLine: min(maxEventBytes, maxLineBytes)}
}

// Write parses the next bytes of the stream. It neither changes nor retains them, and no input is an error.
func (p *Parser) Write(input []byte) (int, error) {
	if p.closed {
		return 0, ErrClosed
	}
	rest := input
	if p.bomBytes < len(bom) {
		rest = p.dropBOM(rest)
	}
	// Each ending is searched for again only once it has been passed, so no byte is scanned twice.
	at, lf, cr := 0, -1, -1
	for at < len(rest) {
		if p.afterCR {
			p.afterCR = false
			if rest[at] == '\n' {
				at++
				p.offset++
				p.line.Offset = p.offset
				continue
			}
		}
		if lf < at {
			lf = next(rest, at, '\n')
		}
		if cr < at {
			cr = next(rest, at, '\r')
		}
		end := min(lf, cr)
		p.offset += int64(end - at)
		p.addToLine(rest[at:end], end < len(rest))
		if end < len(rest) {
			p.offset++
			p.afterCR = end == cr
			p.endLine()
		}
		at = end + 1
	}
	p.data.keep(p.maxData)
	p.other.keep(p.maxLine)
	return len(input), nil
}

// Close ends the stream. As the rules say, an event without its blank line is not dispatched; it goes
// to the Handler's Unfinished. The error is always nil.
func (p *Parser) Close() error {
	if p.closed {
		return nil
	}
	p.closed = true
	if p.bomBytes < len(bom) {
		p.notBOM()
	}
	if p.field != undecided || p.startLen > 0 {
		p.addToLine(nil, true)
		p.line.Cut = true
		p.event.Cut = p.field < comment
		p.endLine()
	}
	if p.hasFields {
		p.deliver(p.handler.Unfinished)
	}
	p.data, p.other, p.name, p.id = value{}, value{}, nil, nil
	return nil
}

// Buffered returns the bytes of memory that the Parser's buffers take.
func (p *Parser) Buffered() int {
	return cap(p.data.own) + cap(p.other.own) + cap(p.name) + cap(p.id)
}

// next returns the position of the first c at or after from, or len(b).
func next(b []byte, from int, c byte) int {
	if b[from] == c {
		return from
	}
	if i := bytes.IndexByte(b[from:], c); i >= 0 {
		return from + i
	}
	return len(b)
}

func (p *Parser) dropBOM(input []byte) []byte {
	for len(input) > 0 && p.bomBytes < len(bom) {
		if input[0] != bom[p.bomBytes] {
			p.notBOM()
			return input
		}
		input = input[1:]
		p.bomBytes++
		p.offset++
	}
	if p.bomBytes == len(bom) {
		p.line.Offset = p.offset
	}
	return input
}

// notBOM gives the bytes that looked like the start of a BOM back to the first line.
func (p *Parser) notBOM() {
	p.startLen = copy(p.start[:], bom[:p.bomBytes])
	p.bomBytes = len(bom)
}

// addToLine takes the next piece of the current line; last tells that there is no more of it.
func (p *Parser) addToLine(piece []byte, last bool) {
	if p.field == undecided {
		if p.startLen == 0 && (last || len(piece) >= len(p.start)) {
			if len(piece) == 0 {
				return
			}
			piece = p.beginLine(piece)
		} else {
			n := copy(p.start[p.startLen:], piece)
			p.startLen += n
			if p.startLen < len(p.start) && !last {
				return
			}
			first := p.beginLine(p.start[:p.startLen])
			to, limit := p.destination()
			to.add(first, limit)
			piece, p.startLen = piece[n:], 0
		}
	}
	to, limit := p.destination()
	to.borrow(piece, limit)
}

func (p *Parser) destination() (*value, int) {
	if p.field == dataField {
		return &p.data, p.maxData
	}
	return &p.other, p.maxLine
}

// beginLine tells a line's field from its first bytes, and returns those of them that are its value.
func (p *Parser) beginLine(start []byte) []byte {
	colon := nameLength(start)
	switch string(start[:colon]) {
	case "data":
		p.field = dataField
	case "event":
		p.field = eventField
	case "id":
		p.field = idField
	case "retry":
		p.field = retryField
	case "":
		p.field = comment
		return start
	default:
		p.field = unknown
		return start
	}

	if !p.hasFields {
		p.hasFields, p.event.Offset = true, p.line.Offset
	}
	rest := start[min(colon+1, len(start)):]
	spaced := len(rest) > 0 && rest[0] == ' '
	if p.field == dataField {
		p.event.DataLines++
		if p.event.DataLines > 1 {
			p.data.add([]byte{'\n'}, p.maxData)
		}
		p.event.NoSpace = p.event.NoSpace || len(rest) > 0 && !spaced
	}
	if spaced {
		return rest[1:]
	}
	return rest
}

// nameLength returns the length of a line's field name, or a length that no known field has.
func nameLength(start []byte) int {
	switch {
	case len(start) >= len("data:") && string(start[:len("data:")]) == "data:":
		return len("data")
	case len(start) >= len("event:") && string(start[:len("event:")]) == "event:":
		return len("event")
	}
	length := 0
	for length < len(start) && length < len("retry: ") && start[length] != ':' {
		length++
	}
	return length
}

func (p *Parser) endLine() {
	p.line.Number++
	switch p.field {
	case undecided:
		p.endBlock()
	case dataField:
	default:
		p.endOtherLine()
		p.other.reset()
	}
	p.field, p.line.Offset = undecided, p.offset
}

func (p *Parser) endOtherLine() {
	text := p.other.bytes
	switch p.field {
	case eventField:
		p.name = append(p.name[:0], text...)
		p.event.Oversize = p.event.Oversize || p.other.oversize
	case idField:
		if bytes.IndexByte(text, 0) < 0 {
			p.id = append(p.id[:0], text...)
			p.event.Oversize = p.event.Oversize || p.other.oversize
		}
	case retryField:
		if wait, ok := milliseconds(text); ok && p.handler.Retry != nil && !p.line.Cut && !p.other.oversize {
			p.handler.Retry(wait)
		}
	case comment:
		p.report(p.handler.Comment)
	default:
		p.hasUnknown = true
		p.report(p.handler.Unknown)
	}
}

func (p *Parser) report(to func(*Line)) {
	if to != nil {
		p.line.Bytes, p.line.Oversize = p.other.bytes, p.other.oversize
		to(&p.line)
		p.line.Bytes = nil
	}
}

func (p *Parser) endBlock() {
	switch {
	case p.event.DataLines > 0:
		p.deliver(p.handler.Event)
	case p.hasFields:
		p.deliver(p.handler.Undispatched)
	case p.hasUnknown:
		p.event.Offset = p.line.Offset
		p.deliver(p.handler.Undispatched)
	}
}

// deliver hands the block over and starts the next.
func (p *Parser) deliver(to func(*Event)) {
	if to != nil {
		e := &p.event
		e.Type, e.Data, e.ID, e.End = p.name, p.data.bytes, p.id, p.offset
		e.Oversize = e.Oversize || p.data.oversize
		e.Named = len(p.name) > 0
		if !e.Named {
			e.Type = append(p.message[:0], "message"...)
		}
		to(e)
	}
	p.event, p.name, p.hasFields, p.hasUnknown = Event{}, p.name[:0], false, false
	p.data.reset()
}

// milliseconds reads a retry value, which counts only if it is all digits.
func milliseconds(digits []byte) (time.Duration, bool) {
	const most = math.MaxInt64 / time.Millisecond
	var n time.Duration
	for _, c := range digits {
		if c < '0' || c > '9' {
			return 0, false
		}
		n = min(most, n*10+time.Duration(c-'0'))
	}
	return n * time.Millisecond, len(digits) > 0
}
