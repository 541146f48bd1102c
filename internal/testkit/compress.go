package testkit

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

// Codings lists the content encodings that Compress takes.
var Codings = []string{"gzip", "deflate", "br", "zstd"}

// Compress flushes after each piece, as a streaming server does. It returns what each piece became,
// and then the end of the body.
func Compress(coding string, pieces ...[]byte) (chunks [][]byte) {
	var out bytes.Buffer
	var w interface {
		io.WriteCloser
		Flush() error
	}
	switch coding {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "deflate":
		w = zlib.NewWriter(&out)
	case "br":
		w = brotli.NewWriterLevel(&out, 4)
	case "zstd":
		w, _ = zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<17),
			zstd.WithEncoderLevel(zstd.SpeedFastest))
	}
	take := func(err error) {
		if err != nil {
			panic(err) // Writing to memory does not fail.
		}
		chunks = append(chunks, slices.Clone(out.Bytes()))
		out.Reset()
	}
	for _, piece := range pieces {
		_, _ = w.Write(piece) // Flush returns its error.
		take(w.Flush())
	}
	take(w.Close())
	return chunks
}
