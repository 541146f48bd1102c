// Package decompress decodes a compressed HTTP body from pieces that are pushed to it.
package decompress

import (
	"errors"
	"io"
	"iter"
	"strings"
)

// A body may decode to freeBytes plus maxRatio times its compressed size, and one piece to maxPieceBytes.
// Token streams repeat themselves and shrink 10 to 50 times; a bomb shrinks 1,000 times or more.
const (
	freeBytes     = 8 << 20
	maxRatio      = 256
	maxPieceBytes = 32 << 20
)

// What can be wrong with a body.
var (
	ErrUnsupported = errors.New("the content encoding is not one of gzip, deflate, br and zstd")
	ErrTooLarge    = errors.New("the compressed body expands too far, or needs too large a window")
	ErrCorrupt     = errors.New("the compressed body is corrupt")
	ErrCut         = errors.New("the compressed body ends early")
)

// Decoder decodes one body. The libraries pull their input, so each runs as a coroutine that is
// suspended whenever it wants more. It must be closed.
type Decoder struct {
	coding coding
	sink   func([]byte) bool

	resume  func() (struct{}, bool)
	stop    func()
	suspend func(struct{}) bool

	input []byte
	// first is the body's first byte, which tells brotli's window.
	first byte
	// zstd is set for that coding.
	zstd           *growingZstd
	in, out, piece int64
	writing        bool
	err            error
}

// New returns a Decoder that passes decoded bytes to sink, which must not retain them. If sink returns
// false, decoding ends with ErrTooLarge. New returns nil if the Content-Encoding value means that the body is not
// compressed.
func New(contentEncoding string, sink func([]byte) bool) (*Decoder, error) {
	var d *Decoder
	for name := range strings.SplitSeq(strings.ToLower(contentEncoding), ",") {
		name = strings.TrimSpace(name)
		if name == "" || name == "identity" {
			continue
		}
		coding, known := codingNamed(name)
		if !known || d != nil {
			return nil, ErrUnsupported
		}
		d = &Decoder{coding: coding, sink: sink}
	}
	return d, nil
}

// Write decodes as much as this piece allows. After an error it decodes nothing, and returns that error.
func (d *Decoder) Write(piece []byte) error {
	if d.err != nil || len(piece) == 0 {
		return d.err
	}
	if d.resume == nil {
		d.resume, d.stop = iter.Pull(d.run)
		d.first = piece[0]
	}
	d.input, d.piece = piece, 0
	d.in += int64(len(piece))
	// The sink may refuse before anything is allocated.
	d.writing = true
	if d.sink(nil) {
		d.resume()
	} else {
		d.err = ErrTooLarge
	}
	d.input, d.writing = nil, false
	return d.err
}

// Close ends the input, passes on what was still undelivered, and frees the Decoder.
func (d *Decoder) Close() error {
	if d.stop != nil {
		d.stop()
	}
	return d.err
}

// Held estimates the bytes of memory that the Decoder takes. Within Write, that is the most it may come to.
func (d *Decoder) Held() int {
	if d.resume == nil || d.err != nil {
		return 0
	}
	if d.writing {
		return d.coding.memory(d, d.out+maxPieceBytes)
	}
	return d.coding.memory(d, d.out)
}

func (d *Decoder) run(suspend func(struct{}) bool) {
	d.suspend = suspend
	switch err := d.coding.decode((*source)(d), d.drain); {
	case err == nil:
	case errors.Is(err, ErrTooLarge):
		d.err = ErrTooLarge
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		d.err = ErrCut
	default:
		d.err = ErrCorrupt
	}
}

// drain passes on all that r decodes.
func (d *Decoder) drain(r io.Reader, buffer []byte) error {
	for {
		n, err := r.Read(buffer)
		d.out += int64(n)
		d.piece += int64(n)
		if d.out > freeBytes+maxRatio*d.in || d.piece > maxPieceBytes || n > 0 && !d.sink(buffer[:n]) {
			return ErrTooLarge
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// source is the Decoder as the libraries see it. Having ReadByte keeps them from reading ahead.
type source Decoder

// wait tells that there is input, once there is or the body has ended.
func (s *source) wait() bool { return len(s.input) > 0 || s.suspend(struct{}{}) }

func (s *source) Read(p []byte) (int, error) {
	if len(p) > 0 && !s.wait() {
		return 0, io.EOF
	}
	n := copy(p, s.input)
	s.input = s.input[n:]
	return n, nil
}

func (s *source) ReadByte() (byte, error) {
	if !s.wait() {
		return 0, io.EOF
	}
	b := s.input[0]
	s.input = s.input[1:]
	return b, nil
}
