package decompress

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// wideZstd returns a body that declares the largest window and is flushed after each piece, but not ended.
func wideZstd(pieces ...[]byte) (body *bytes.Buffer, w *zstd.Encoder) {
	body = new(bytes.Buffer)
	w, _ = zstd.NewWriter(body, zstd.WithWindowSize(maxZstdWindow), zstd.WithEncoderConcurrency(1))
	for _, piece := range pieces {
		w.Write(piece)
		w.Flush()
	}
	return body, w
}

func liveHeap() int {
	runtime.GC()
	runtime.GC() // Pools give up their buffers only at the second collection.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestAZstdDecoderCostsWhatItHasUsed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for frames, most := range map[int]int{20: 256 << 10, 3000: 2 << 20} {
		var pieces [][]byte
		for range frames {
			pieces = append(pieces, fmt.Appendf(nil, `data: {"id":"chatcmpl-1","choices":[{"delta":{"content":"%x"}}]}`+"\n\n", random.Uint64()))
		}
		body, _ := wideZstd(pieces...)
		decoders := make([]*Decoder, 5)
		before := liveHeap()
		for i := range decoders {
			decoders[i], _ = New("zstd", func([]byte) bool { return true })
			if err := decoders[i].Write(body.Bytes()); err != nil {
				t.Fatal(err)
			}
		}
		used, held := (liveHeap()-before)/len(decoders), decoders[0].Held()
		if used > held || held > most {
			t.Errorf("after %d frames a decoder takes %d bytes, and says %d; the most is %d", frames, used, held, most)
		}
		for _, d := range decoders {
			d.Close()
		}
	}
}

func TestAZstdWindowGrowsToReachFarMatches(t *testing.T) {
	noise := make([]byte, 700<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	pieces := [][]byte{text, noise[:40<<10], text, noise, text, noise, noise, noise, noise[:1], noise}
	body, w := wideZstd(pieces...)
	w.Close()
	want := bytes.Repeat(bytes.Join(pieces, nil), 2)
	for _, size := range []int{1400, 1 << 22} {
		if got, err := decode(t, "zstd", bytes.Repeat(body.Bytes(), 2), size); err != nil || !bytes.Equal(got, want) {
			t.Errorf("in pieces of %d: %v, and %d bytes of %d", size, err, len(got), len(want))
		}
	}
}
