package decompress

import (
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"

	"github.com/andybalholm/brotli"
)

const bufferBytes = 4 << 10

type drain func(r io.Reader, buffer []byte) error

type coding struct {
	decode func(*source, drain) error
	// memory estimates the decoder's size once it has decoded this many bytes.
	memory func(d *Decoder, decoded int64) int
}

func codingNamed(name string) (coding, bool) {
	switch name {
	case "gzip", "x-gzip":
		return coding{decodeGzip, flateMemory}, true
	case "deflate":
		return coding{decodeDeflate, flateMemory}, true
	case "br":
		return coding{decodeBrotli, brotliMemory}, true
	case "zstd":
		return coding{decodeZstd, zstdMemory}, true
	}
	return coding{}, false
}

// decodeGzip takes one member at a time. Left to itself, gzip holds back a member's last bytes until
// it has the next one's header.
func decodeGzip(s *source, drain drain) error {
	var r gzip.Reader
	buffer := make([]byte, bufferBytes)
	for s.wait() {
		if err := r.Reset(s); err != nil {
			return err
		}
		r.Multistream(false)
		if err := drain(&r, buffer); err != nil {
			return err
		}
	}
	return nil
}

// decodeDeflate takes zlib, as the standard says, and bare deflate, as some servers send.
func decodeDeflate(s *source, drain drain) error {
	var head [2]byte
	if _, err := io.ReadFull(s, head[:]); err != nil {
		return err
	}
	s.input = append(head[:], s.input...)
	if head[0]&0x8f != 8 || (int(head[0])<<8|int(head[1]))%31 != 0 {
		return drainAll(s, drain, flate.NewReader(s))
	}
	r, err := zlib.NewReader(s)
	if err != nil {
		return err
	}
	return drainAll(s, drain, r)
}

func decodeBrotli(s *source, drain drain) error { return drainAll(s, drain, brotli.NewReader(s)) }

// drainAll decodes a format after whose end nothing may come.
func drainAll(s *source, drain drain, r io.Reader) error {
	if err := drain(r, make([]byte, bufferBytes)); err != nil {
		return err
	}
	if s.wait() {
		return ErrCorrupt
	}
	return nil
}

func flateMemory(*Decoder, int64) int { return 64 << 10 }

// brotliMemory counts a ring that doubles with the output, up to the window in the first byte.
func brotliMemory(d *Decoder, decoded int64) int {
	window := int64(1 << 17)
	if d.first&1 == 1 {
		window <<= d.first >> 1 & 7
	}
	return 128<<10 + int(min(window, 2*decoded))
}
