// Package wsframe writes WebSocket frames. It gives saved messages the form that they had on the wire.
package wsframe

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/klauspost/compress/flate"
)

// Opcode is the kind of a frame.
type Opcode byte

// The opcodes.
const (
	Text   Opcode = 1
	Binary Opcode = 2
	Close  Opcode = 8
	Ping   Opcode = 9
)

const finalBit, compressedBit, maskedBit = 0x80, 0x40, 0x80

// Sender writes one direction of a socket. The zero Sender writes each message as one plain frame.
type Sender struct {
	// Masked is for a client's frames.
	Masked bool
	// Compressed turns on permessage-deflate, with context takeover.
	Compressed bool
	// FragmentBytes, if set, cuts each message into frames of this size, with a ping between them.
	FragmentBytes int

	frames   uint32
	deflater *flate.Writer
	deflated bytes.Buffer
}

// Message returns the frames of a text or binary message.
func (s *Sender) Message(kind Opcode, payload []byte) (wire []byte) {
	first := byte(kind)
	if s.Compressed {
		first |= compressedBit
		payload = s.deflate(payload)
	}
	for s.FragmentBytes > 0 && len(payload) > s.FragmentBytes {
		wire = s.appendFrame(wire, first, payload[:s.FragmentBytes])
		wire = s.appendFrame(wire, finalBit|byte(Ping), []byte("ping"))
		first, payload = 0, payload[s.FragmentBytes:]
	}
	return s.appendFrame(wire, finalBit|first, payload)
}

// Close returns a close frame.
func (s *Sender) Close(code int, reason string) []byte {
	payload := binary.BigEndian.AppendUint16(nil, uint16(code))
	return s.appendFrame(nil, finalBit|byte(Close), append(payload, reason...))
}

func (s *Sender) deflate(payload []byte) []byte {
	// The level is valid, and writing to memory cannot fail.
	if s.deflater == nil {
		s.deflater, _ = flate.NewWriter(&s.deflated, flate.BestCompression)
	}
	s.deflated.Reset()
	_, _ = s.deflater.Write(payload)
	_ = s.deflater.Flush()
	return bytes.TrimSuffix(s.deflated.Bytes(), []byte("\x00\x00\xff\xff"))
}

func (s *Sender) appendFrame(wire []byte, first byte, payload []byte) []byte {
	second := len(wire) + 1
	switch size := len(payload); {
	case size < 126:
		wire = append(wire, first, byte(size))
	case size <= math.MaxUint16:
		wire = binary.BigEndian.AppendUint16(append(wire, first, 126), uint16(size))
	default:
		wire = binary.BigEndian.AppendUint64(append(wire, first, 127), uint64(size))
	}
	if !s.Masked {
		return append(wire, payload...)
	}
	wire[second] |= maskedBit
	s.frames++ // Each frame gets another key, the same in every run.
	key := binary.BigEndian.AppendUint32(nil, s.frames*0x9e3779b1)
	wire = append(wire, key...)
	for i, b := range payload {
		wire = append(wire, b^key[i%len(key)])
	}
	return wire
}
