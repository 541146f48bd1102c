package websocket

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
)

// windowBytes is how far back DEFLATE can refer.
const windowBytes = 32 << 10

// messageEnd is the end of the flush that the sender took off (RFC 7692, section 7.2.1), and then an empty last block,
// at which the decompressor stops.
const messageEnd = "\x00\x00\xff\xff" + "\x01\x00\x00\xff\xff"

// inflater undoes permessage-deflate. It always keeps the window, which a sender without context takeover never refers
// to.
type inflater struct {
	compressed []byte
	window     []byte
}

// decompressor is the large state that is needed only while one message is inflated.
type decompressor struct {
	source bytes.Reader
	flate  io.Reader
	output [windowBytes]byte
}

var decompressors = sync.Pool{New: func() any { return &decompressor{flate: flate.NewReader(nil)} }}

func (f *inflater) held() int { return cap(f.compressed) + cap(f.window) }

// add takes the next piece of a compressed message.
func (f *inflater) add(piece []byte, m mask) error {
	if len(f.compressed)+len(piece) > MaxMessageBytes {
		return ErrTooLarge
	}
	f.compressed = m.appendUnmasked(f.compressed, piece)
	return nil
}

// inflate gives the whole message to its builder.
func (f *inflater) inflate(message *builder) error {
	d := decompressors.Get().(*decompressor)
	defer func() {
		f.compressed = emptied(f.compressed)
		d.source.Reset(nil)
		decompressors.Put(d)
	}()
	f.compressed = append(f.compressed, messageEnd...)
	d.source.Reset(f.compressed)
	if d.flate.(flate.Resetter).Reset(&d.source, f.window) != nil {
		return ErrProtocol
	}
	for {
		n, readErr := d.flate.Read(d.output[:])
		if err := f.take(d.output[:n], message); err != nil {
			return err
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		}
		if readErr != nil {
			return ErrProtocol
		}
	}
}

// take passes on at most windowBytes of inflated bytes.
func (f *inflater) take(plain []byte, message *builder) error {
	switch {
	case len(plain) == 0:
		return nil
	case message.Size+int64(len(plain)) > MaxMessageBytes:
		return ErrInflatesMuch
	case !message.handler.Spend(len(plain)):
		return ErrOverBudget
	}
	if f.window == nil {
		f.window = make([]byte, 0, windowBytes)
	}
	if excess := len(f.window) + len(plain) - windowBytes; excess > 0 {
		f.window = f.window[:copy(f.window, f.window[excess:])]
	}
	f.window = append(f.window, plain...)
	return message.add(plain, 0)
}
