package framing

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/ssetap/ssetap/sse/record"
)

// EventStream is AWS's binary framing, which Bedrock uses. A frame is a message: a prelude with its two lengths and
// their checksum, headers, a payload, and a checksum of all that.
var EventStream = &Format{
	Labelled: func(r *Response) bool { return r.mayBeAnswer() && r.is("application/vnd.amazon.eventstream") },
	New: func(r *Response, sink Sink) Framer {
		return &messageFramer{sink: sink, body: buffer{limit: r.MaxFrameBytes}}
	},
}

const (
	preludeBytes  = 12
	checksumBytes = 4
)

type messageFramer struct {
	sink Sink
	// start is the offset of the current message, and offset that of the next byte.
	start, offset int64

	prelude [preludeBytes]byte
	// body is the message's headers and payload, and length that of all of it once the prelude has come.
	body     buffer
	length   int64
	sum      uint32
	checksum [checksumBytes]byte

	// badPrelude reports that the latest prelude failed its checksum. Its lengths are tried all the same, and a
	// good prelude after the message shows that they held.
	badPrelude bool
	// lost reports that the next message cannot be found, for the format has no mark to look for.
	lost bool

	frame   Frame
	decoded []byte
}

func (f *messageFramer) Write(chunk []byte) {
	for len(chunk) > 0 && !f.lost {
		at := f.offset - f.start
		var used int
		switch bodyEnd := f.length - checksumBytes; {
		case at < preludeBytes:
			used = f.takePrelude(chunk, at)
		case at < bodyEnd:
			used = f.takeBody(chunk, bodyEnd-at)
		default:
			used = f.takeChecksum(chunk, at-bodyEnd)
		}
		f.offset += int64(used)
		chunk = chunk[used:]
	}
}

func (f *messageFramer) takePrelude(chunk []byte, at int64) int {
	used := copy(f.prelude[at:], chunk)
	if at+int64(used) < preludeBytes {
		return used
	}
	f.length = int64(binary.BigEndian.Uint32(f.prelude[:]))
	f.sum = crc32.ChecksumIEEE(f.prelude[:8])
	good := f.sum == binary.BigEndian.Uint32(f.prelude[8:])
	possible := f.headerBytes() <= f.length-preludeBytes-checksumBytes
	f.sum = crc32.Update(f.sum, crc32.IEEETable, f.prelude[8:])
	if f.badPrelude && !good {
		f.lost = true // That is the same fault.
		return used
	}
	f.badPrelude, f.lost = !good, !possible
	if f.badPrelude || f.lost {
		f.frame = Frame{Offset: f.start, End: f.start + preludeBytes, Fault: record.BadChecksum}
		f.sink.Frame(&f.frame)
	}
	return used
}

func (f *messageFramer) headerBytes() int64 { return int64(binary.BigEndian.Uint32(f.prelude[4:])) }

func (f *messageFramer) takeBody(chunk []byte, left int64) int {
	piece := chunk[:min(int64(len(chunk)), left)]
	f.sum = crc32.Update(f.sum, crc32.IEEETable, piece)
	if int64(len(chunk)) >= left+checksumBytes {
		f.endMessage(piece, chunk[left:])
		return len(piece) + checksumBytes
	}
	if !f.badPrelude {
		f.body.add(piece)
	}
	return len(piece)
}

func (f *messageFramer) takeChecksum(chunk []byte, at int64) int {
	used := copy(f.checksum[at:], chunk)
	if at+int64(used) == checksumBytes {
		f.endMessage(nil, f.checksum[:])
	}
	return used
}

// endMessage takes the last piece of the body, and the checksum.
func (f *messageFramer) endMessage(piece, checksum []byte) {
	start := f.start
	f.start += f.length
	if f.badPrelude {
		return
	}
	f.readBody(piece, start, f.start)
	if f.sum != binary.BigEndian.Uint32(checksum) {
		f.frame.Fault = record.BadChecksum
	} else if string(f.frame.Name) == "chunk" {
		f.unwrapChunk()
	}
	f.sink.Frame(&f.frame)
	f.decoded = emptied(f.decoded)
}

func (f *messageFramer) readBody(piece []byte, start, end int64) {
	body, oversize := f.body.finish(piece)
	headers := body[:min(f.headerBytes(), int64(len(body)))]
	f.frame = Frame{Data: body[len(headers):], Offset: start, End: end, Oversize: oversize}
	f.frame.Name, f.frame.Exception = readHeaders(headers)
}

func (f *messageFramer) Close(clean bool) {
	if !clean || f.offset == f.start || f.lost || f.badPrelude {
		return
	}
	f.readBody(nil, f.start, f.offset)
	f.frame.Fault, f.frame.Cut = record.Unterminated, true
	f.sink.Unfinished(&f.frame)
}

func (f *messageFramer) Held() int { return cap(f.body.bytes) + cap(f.decoded) }
