// Package websocket finds the messages in one direction of a WebSocket (RFC 6455) that it only overhears.
//
// WebSocket libraries pull from a connection, answer pings and unmask every byte. A Reader is pushed chunks, finds the
// same messages wherever they are cut, and passes over sound without touching it.
package websocket

import (
	"encoding/binary"
	"errors"
)

// MaxMessageBytes limits what is kept of a message, its compressed size, and the size that it inflates to.
const MaxMessageBytes = 16 << 20

// Why a Reader stops.
var (
	ErrProtocol     = errors.New("the bytes are not WebSocket frames")
	ErrTooLarge     = errors.New("a WebSocket message is too large")
	ErrInflatesMuch = errors.New("a WebSocket message inflates to too much")
	ErrOverBudget   = errors.New("the budget for parsing is spent")
)

// NoStatus is the code of a close frame that has none.
const NoStatus = 1005

// Handler takes what a Reader finds. The bytes that it is given are valid only during the call.
type Handler interface {
	// NeedsRest is asked once about a message that is longer than HeadBytes. If it says no, the message keeps only
	// this head.
	NeedsRest(head []byte, isBinary bool) bool
	// Message takes a whole message. An error stops the Reader.
	Message(*Message) error
	// Closed takes the code of the close frame. Its reason is an error message, and is never read.
	Closed(code int)
	// Spend is told how many bytes are parsed or inflated. If it says no, the Reader stops.
	Spend(bytes int) bool
}

// The parts of a frame's first two bytes.
const (
	finalBit      = 0x80
	compressedBit = 0x40
	reservedBits  = 0x30
	opcodeBits    = 0x0f
	maskedBit     = 0x80
	lengthBits    = 0x7f
)

const (
	opContinuation = 0
	opText         = 1
	opBinary       = 2
	opClose        = 8
	opPing         = 9
	opPong         = 10
)

const (
	// These values of the length bits say that the length follows, in 16 or 64 bits.
	length16, length64 = 126, 127
	maxHeaderBytes     = 14
	maxControlBytes    = 125
)

// Reader reads one direction of a socket.
type Reader struct {
	handler Handler
	err     error
	closed  bool

	header    [maxHeaderBytes]byte
	headerLen int
	// inPayload reports that the header is whole. Of the payload, taken bytes have passed and left are to come.
	inPayload   bool
	taken, left uint64
	mask        [4]byte
	closeCode   [2]byte

	// inMessage reports that a data frame has begun a message, and no final one has ended it.
	inMessage, compressed bool
	message               builder
	inflater              inflater
}

// NewReader returns a Reader for the bytes that follow the handshake. It needs nothing from the handshake, since each
// frame says whether it is masked, and each message whether it is compressed.
func NewReader(handler Handler) *Reader {
	return &Reader{handler: handler, message: builder{handler: handler}}
}

// Write takes the next chunk, and neither changes nor retains it. It returns the same error from the first one on.
// Whatever follows a close frame is ignored.
func (r *Reader) Write(chunk []byte) error {
	r.message.Split = r.inMessage || r.headerLen > 0 && !r.inControlFrame()
	for len(chunk) > 0 && r.err == nil && !r.closed {
		if r.inPayload {
			chunk = r.takePayload(chunk)
		} else {
			chunk = r.takeHeader(chunk)
		}
		if r.inPayload && r.left == 0 && r.err == nil {
			r.err = r.endFrame()
		}
	}
	return r.err
}

// Held returns the bytes of memory that the Reader's buffers take.
func (r *Reader) Held() int { return cap(r.message.Data) + r.inflater.held() }

func (r *Reader) opcode() byte { return r.header[0] & opcodeBits }

func (r *Reader) inControlFrame() bool { return r.opcode() >= opClose }

// headerBytes returns how long the header is, as far as its first bytes tell.
func (r *Reader) headerBytes() int {
	size := 2
	if r.headerLen < size {
		return size
	}
	switch r.header[1] & lengthBits {
	case length16:
		size += 2
	case length64:
		size += 8
	}
	if r.header[1]&maskedBit != 0 {
		size += len(r.mask)
	}
	return size
}

func (r *Reader) takeHeader(chunk []byte) (rest []byte) {
	n := copy(r.header[r.headerLen:r.headerBytes()], chunk)
	r.headerLen += n
	if r.headerLen == r.headerBytes() {
		r.parseHeader()
		r.err = r.beginFrame()
	}
	return chunk[n:]
}

func (r *Reader) parseHeader() {
	r.inPayload, r.taken = true, 0
	r.left = uint64(r.header[1] & lengthBits)
	switch r.left {
	case length16:
		r.left = uint64(binary.BigEndian.Uint16(r.header[2:]))
	case length64:
		r.left = binary.BigEndian.Uint64(r.header[2:])
	}
	r.mask = [4]byte{}
	if r.header[1]&maskedBit != 0 {
		copy(r.mask[:], r.header[r.headerLen-len(r.mask):])
	}
}

func (r *Reader) beginFrame() error {
	flags := r.header[0]
	isCompressed := flags&compressedBit != 0
	var valid bool
	switch r.opcode() {
	case opText, opBinary:
		valid = !r.inMessage
		r.inMessage, r.compressed = true, isCompressed
		r.message.Binary = r.opcode() == opBinary
	case opContinuation:
		valid = r.inMessage && !isCompressed
	case opClose, opPing, opPong:
		valid = flags&finalBit != 0 && !isCompressed && r.left <= maxControlBytes
	}
	if !valid || flags&reservedBits != 0 {
		return ErrProtocol
	}
	return nil
}

func (r *Reader) takePayload(chunk []byte) (rest []byte) {
	piece := chunk[:min(uint64(len(chunk)), r.left)]
	mask := maskAt(r.mask, r.taken)
	switch {
	case r.opcode() == opClose && r.taken < uint64(len(r.closeCode)):
		code := r.closeCode[r.taken:]
		mask.apply(code[:copy(code, piece)])
	case r.inControlFrame():
	case r.compressed:
		r.err = r.inflater.add(piece, mask)
	default:
		r.err = r.message.add(piece, mask)
	}
	r.taken += uint64(len(piece))
	r.left -= uint64(len(piece))
	return chunk[len(piece):]
}

func (r *Reader) endFrame() error {
	r.inPayload, r.headerLen = false, 0
	if r.opcode() == opClose {
		r.closed = true
		r.handler.Closed(r.codeOfClose())
	}
	if r.inControlFrame() {
		return nil
	}
	r.message.WireBytes += int64(r.taken)
	if r.header[0]&finalBit == 0 {
		return nil
	}
	return r.endMessage()
}

func (r *Reader) codeOfClose() int {
	if r.taken < uint64(len(r.closeCode)) {
		return NoStatus
	}
	return int(binary.BigEndian.Uint16(r.closeCode[:]))
}

func (r *Reader) endMessage() error {
	r.inMessage = false
	if r.compressed {
		if err := r.inflater.inflate(&r.message); err != nil {
			return err
		}
	}
	return r.message.deliver()
}
