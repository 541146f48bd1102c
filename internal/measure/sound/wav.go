package sound

import (
	"encoding/binary"
	"math"
)

const (
	chunkHeaderBytes = 8
	formatBytes      = 16
	// endless is the length of samples that run to the end of the body.
	endless = math.MaxInt64
)

// WAV follows a RIFF file that arrives in pieces, and tells its samples from its headers. A body that is not such a
// file is all samples. The zero WAV is ready.
type WAV struct {
	// Format is known once the header that gives it has passed.
	Format Format

	field    [formatBytes]byte
	fieldLen int
	inFormat bool
	// inHeader reports that a file has begun and its samples have not.
	inHeader bool
	sawFile  bool
	// samples and then skip are the bytes that come before the next field.
	samples, skip int64
}

// Take takes the next bytes, and returns how many of them are samples.
func (w *WAV) Take(piece []byte) (samples int64) {
	for len(piece) > 0 {
		n := int64(len(piece))
		switch {
		case w.samples > 0:
			n = min(n, w.samples)
			w.samples -= n
			samples += n
		case w.skip > 0 && !w.inFormat:
			n = min(n, w.skip)
			w.skip -= n
		default:
			n = 1
			samples += w.addToField(piece[0])
		}
		piece = piece[n:]
	}
	return samples
}

// addToField returns the number of bytes that it held back and that have turned out to be samples.
func (w *WAV) addToField(b byte) int64 {
	w.field[w.fieldLen] = b
	w.fieldLen++
	held := w.fieldLen
	switch {
	case !w.sawFile && held <= len("RIFF") && b != "RIFF"[held-1]:
		w.samples = endless
		return int64(held)
	case w.inFormat && held == formatBytes:
		rate, frameBytes := binary.LittleEndian.Uint32(w.field[4:]), binary.LittleEndian.Uint16(w.field[12:])
		w.Format, w.inFormat, w.fieldLen = Format{rate, uint32(frameBytes)}, false, 0
	case !w.inFormat && held == chunkHeaderBytes:
		w.fieldLen = 0
		if !w.beginChunk(w.field[:4], int64(binary.LittleEndian.Uint32(w.field[4:]))) {
			w.samples = endless
			return int64(held)
		}
	}
	return 0
}

// beginChunk reports whether id names a chunk. If not, the header understated the samples, which go on.
func (w *WAV) beginChunk(id []byte, length int64) bool {
	padded := length + length%2
	switch {
	case string(id) == "RIFF": // Some servers send a whole file for each sentence.
		w.sawFile, w.inHeader, w.skip = true, true, int64(len("WAVE"))
	case w.inHeader && string(id) == "fmt " && length >= formatBytes:
		w.inFormat, w.skip = true, padded-formatBytes
	case w.inHeader && string(id) == "data" && length == 0: // It was written before the length was known.
		w.inHeader, w.samples = false, endless
	case w.inHeader && string(id) == "data":
		w.inHeader, w.samples, w.skip = false, length, length%2
	case w.inHeader, string(id) == "LIST", string(id) == "id3 ", string(id) == "cue ":
		w.skip = padded
	default:
		return false
	}
	return true
}
