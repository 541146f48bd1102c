package decompress

import (
	"errors"
	"io"
	"math/bits"

	"github.com/klauspost/compress/zstd"
)

const (
	// maxZstdWindow is what RFC 9659 allows in HTTP.
	maxZstdWindow = 8 << 20
	// The window begins at firstZstdWindow, and reaches maxZstdWindow in four steps of zstdGrowth.
	firstZstdWindow = 32 << 10
	zstdGrowth      = 4
)

// growingZstd decodes with a window that grows with the body.
//
// A streaming encoder declares a window of megabytes, which the library would allocate at once for a body of a few
// KiB. No match can reach further back than what has been decoded, so this declares a small window in the header's
// place. When that proves too small, it decodes the body again from its start with a larger one.
type growingZstd struct {
	source  *source
	decoder *zstd.Decoder
	window  int
	// history is the compressed body so far, until the window is full size. Replayed is how much of it the current
	// decoder has had.
	history  []byte
	replayed int
	// delivered counts the bytes that Read has returned, and decoded those that the current decoder has.
	delivered, decoded int64
}

func decodeZstd(s *source, drain drain) error {
	z := &growingZstd{source: s, window: firstZstdWindow}
	s.zstd = z
	defer z.close()
	if err := z.restart(); err != nil {
		return err
	}
	err := drainAll(s, drain, z)
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return ErrTooLarge
	}
	return err
}

func (z *growingZstd) close() {
	if z.decoder != nil {
		z.decoder.Close()
	}
}

func (z *growingZstd) restart() (err error) {
	z.close()
	z.replayed, z.decoded = 0, 0
	z.decoder, err = zstd.NewReader((*zstdInput)(z), zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true),
		zstd.WithDecoderMaxWindow(uint64(z.window)))
	return err
}

func (z *growingZstd) Read(p []byte) (int, error) {
	for {
		n, err := z.readOnce(p)
		ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if n > 0 && !ended {
			return n, nil // The library repeats an error at the next read.
		}
		if ended || z.window == maxZstdWindow {
			return n, err
		}
		if err == nil {
			continue
		}
		// A window that is too small shows as one of several errors, which a corrupt body gives too.
		z.window *= zstdGrowth
		if !z.source.sink(nil) {
			return 0, ErrTooLarge
		}
		if err := z.restart(); err != nil {
			return 0, err
		}
	}
}

var errOutgrown = errors.New("the body has outgrown its window")

// readOnce passes over what an earlier decoder has delivered.
func (z *growingZstd) readOnce(p []byte) (int, error) {
	// Growing in step with the body bounds both the history and the work of a restart.
	outgrown := len(z.history) > z.window || z.delivered > int64(zstdGrowth*z.window)
	if outgrown && z.window < maxZstdWindow {
		return 0, errOutgrown
	}
	skipped, err := io.CopyN(io.Discard, z.decoder, z.delivered-z.decoded)
	z.decoded += skipped
	if err != nil {
		return 0, err
	}
	n, err := z.decoder.Read(p)
	z.delivered += int64(n)
	z.decoded += int64(n)
	return n, err
}

// zstdInput is the body as the library sees it: the history, and then what arrives.
type zstdInput growingZstd

// The first frame's header has a magic number, a byte of flags and, unless the frame is a single segment, a byte that
// describes its window (RFC 8878, section 3.1.1.1).
const (
	zstdMagic       = "\x28\xb5\x2f\xfd"
	singleSegment   = 1 << 5
	windowAt        = len(zstdMagic) + 1
	smallestLog2    = 10
	mantissaBits    = 3
	maxZstdWindowID = (23 - smallestLog2) << mantissaBits
)

func (in *zstdInput) Read(p []byte) (int, error) {
	if in.replayed == len(in.history) {
		n, err := in.source.Read(p)
		if err != nil || in.window == maxZstdWindow {
			in.history, in.replayed = nil, 0
			return n, err
		}
		in.history = append(in.history, p[:n]...)
	}
	from := in.replayed
	n := copy(p, in.history[from:])
	in.replayed += n
	if from <= windowAt && windowAt < from+n {
		p[windowAt-from] = in.windowDescriptor()
	}
	return n, nil
}

// windowDescriptor returns the byte at windowAt, lowered to the current window where it describes an allowed one.
func (in *zstdInput) windowDescriptor() byte {
	declared := in.history[windowAt]
	isDescriptor := string(in.history[:len(zstdMagic)]) == zstdMagic && in.history[len(zstdMagic)]&singleSegment == 0
	if !isDescriptor || declared > maxZstdWindowID {
		return declared
	}
	log2 := bits.TrailingZeros(uint(in.window))
	return min(declared, byte((log2-smallestLog2)<<mantissaBits))
}

func zstdMemory(d *Decoder, _ int64) int {
	// The library has tables, a history of up to twice the window, and buffers for one block.
	const tables, largestBlock = 64 << 10, 128 << 10
	window, history := firstZstdWindow, 0
	if d.zstd != nil {
		window, history = d.zstd.window, cap(d.zstd.history)
	}
	return tables + window + min(window, 1<<20) + 3*min(window, largestBlock) + history
}
