package decompress

import (
	"bytes"
	"compress/flate"
	"errors"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
	"go.uber.org/goleak"

	"github.com/ssetap/ssetap/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var text = bytes.Repeat([]byte("data: {\"n\":12345}\n\n"), 500)

func collect(into *[]byte) func([]byte) bool {
	return func(decoded []byte) bool {
		*into = append(*into, decoded...)
		return true
	}
}

func decode(t *testing.T, coding string, body []byte, size int) (out []byte, err error) {
	t.Helper()
	d, err := New(coding, collect(&out))
	if err != nil {
		t.Fatal(err)
	}
	for piece := range slices.Chunk(body, size) {
		_ = d.Write(piece) // Close returns the same error.
	}
	err = d.Close()
	return out, err
}

func compress(coding string, body []byte) []byte {
	return bytes.Join(testkit.Compress(coding, body), nil)
}

func TestEachFlushIsDeliveredAtOnce(t *testing.T) {
	pieces := [][]byte{[]byte("a"), text, []byte("data: b\n\n")}
	for _, coding := range testkit.Codings {
		for _, size := range []int{1, 1 << 20} {
			var got []byte
			d, _ := New(coding, collect(&got))
			for i, chunk := range testkit.Compress(coding, pieces...) {
				for piece := range slices.Chunk(chunk, size) {
					if err := d.Write(piece); err != nil {
						t.Fatalf("%s: %v", coding, err)
					}
				}
				if want := bytes.Join(pieces[:min(i+1, len(pieces))], nil); !bytes.Equal(got, want) || d.Held() == 0 {
					t.Errorf("%s in pieces of %d: %d bytes after flush %d, want %d; %d held", coding, size, len(got), i, len(want), d.Held())
				}
			}
			if err := d.Close(); err != nil {
				t.Errorf("%s: %v", coding, err)
			}
		}
	}
}

func TestBareDeflate(t *testing.T) {
	var body bytes.Buffer
	w, _ := flate.NewWriter(&body, flate.DefaultCompression)
	w.Write(text)
	w.Close()
	if got, err := decode(t, "deflate", body.Bytes(), 1); err != nil || !bytes.Equal(got, text) {
		t.Errorf("%d bytes, %v", len(got), err)
	}
}

func TestFaults(t *testing.T) {
	for _, coding := range testkit.Codings {
		body := compress(coding, text)
		if _, err := decode(t, coding, body[:len(body)-1], 7); !errors.Is(err, ErrCut) {
			t.Errorf("%s, cut: %v", coding, err)
		}
		if _, err := decode(t, coding, append(body, text...), 7); !errors.Is(err, ErrCorrupt) {
			t.Errorf("%s, with a tail: %v", coding, err)
		}
		bomb := compress(coding, make([]byte, 16<<20))
		if got, err := decode(t, coding, bomb, 1000); !errors.Is(err, ErrTooLarge) || len(got) > freeBytes+maxRatio*len(bomb) {
			t.Errorf("%s, a bomb: %v after %d bytes", coding, err, len(got))
		}
	}
}

func TestZstdWindowIsBounded(t *testing.T) {
	var body bytes.Buffer
	w, _ := zstd.NewWriter(&body, zstd.WithWindowSize(2*maxZstdWindow), zstd.WithEncoderConcurrency(1))
	w.Write(text)
	w.Flush()
	if _, err := decode(t, "zstd", body.Bytes(), 100); !errors.Is(err, ErrTooLarge) {
		t.Error(err)
	}
}

func TestNames(t *testing.T) {
	for name, want := range map[string]error{"": nil, ",identity": nil, " GZIP": nil, "compress": ErrUnsupported, "gzip, br": ErrUnsupported} {
		if d, err := New(name, nil); !errors.Is(err, want) || (d != nil) != (name == " GZIP") {
			t.Errorf("%q: %v, %v", name, d, err)
		}
	}
}

func FuzzDecoders(f *testing.F) {
	for i, coding := range testkit.Codings {
		f.Add(uint8(i), bytes.Join(testkit.Compress(coding, text[:100], text[:300]), nil), uint8(3))
	}
	f.Fuzz(func(t *testing.T, which uint8, body []byte, size uint8) {
		coding := testkit.Codings[int(which)%len(testkit.Codings)]
		whole, wholeErr := decode(t, coding, body, len(body)+1)
		split, splitErr := decode(t, coding, body, int(size)+1)
		if len(whole) > freeBytes+maxRatio*len(body) {
			t.Fatalf("%d bytes became %d", len(body), len(whole))
		}
		// A decoder that meets corruption may not deliver all that precedes it.
		if n := min(len(whole), len(split)); !bytes.Equal(whole[:n], split[:n]) || (wholeErr == nil) != (splitErr == nil) || wholeErr == nil && len(whole) != len(split) {
			t.Fatalf("%s: whole gives %d bytes and %v, split %d and %v", coding, len(whole), wholeErr, len(split), splitErr)
		}
	})
}
