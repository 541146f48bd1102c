package measure

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"strconv"
	"time"

	"github.com/ssetap/ssetap/internal/measure/figure"
)

// wavHeadChars is how much base64 is decoded to find a WAV file's format and the start of its samples.
const wavHeadChars = 1024

// audio measures sound from WAV headers and lengths, as a player that starts at the first chunk and
// never pauses would meet it.
type audio struct {
	format   wavFormat
	unknown  bool  // Some of the sound could not be measured.
	bytes    int64 // Of samples.
	playFrom time.Duration
}

type wavFormat struct {
	channels, frameBytes uint16
	rate                 uint32
}

func (a *audio) add(s *figure.Sound, now Moment, sound []byte, partial bool) {
	s.Frames.Add(now)
	defer func() { s.Duration = a.duration() }()
	a.unknown = a.unknown || partial
	if len(sound) == 0 || a.unknown {
		return
	}
	var buffer [wavHeadChars / 4 * 3]byte
	head, size := decodeHead(sound, buffer[:])
	if bytes.HasPrefix(head, []byte("RIFF")) {
		format, samples, ok := readWAV(head, size)
		if !ok {
			a.unknown = true
			return
		}
		if a.format == (wavFormat{}) {
			a.format, a.playFrom = format, now.At
		}
		if format != a.format {
			return
		}
		size = samples
	} else if a.format == (wavFormat{}) {
		a.unknown = true // Bare samples, at a rate that the wire does not tell.
		return
	}
	s.Underrun = max(s.Underrun, now.At-a.playFrom-a.duration())
	s.Blurred = s.Blurred || now.Blur > 0
	a.bytes += size
}

func (a *audio) duration() time.Duration {
	if a.unknown || a.bytes == 0 {
		return 0
	}
	return time.Duration(float64(a.bytes/int64(a.format.frameBytes)) / float64(a.format.rate) * float64(time.Second))
}

// decodeHead returns the first bytes of base64 that may hold JSON's escapes, and the size of all of it.
func decodeHead(sound, buffer []byte) (head []byte, size int64) {
	var text [wavHeadChars]byte
	n, chars := 0, 0
	take := func(piece []byte) {
		piece = bytes.TrimRight(piece, "=")
		n += copy(text[n:], piece)
		chars += len(piece)
	}
	for {
		plain, rest, escaped := bytes.Cut(sound, []byte{'\\'})
		take(plain)
		if !escaped || len(rest) == 0 {
			break
		}
		switch sound = rest[1:]; {
		case rest[0] == '/':
			take(rest[:1])
		case rest[0] == 'u' && len(sound) >= 4:
			if c, err := strconv.ParseUint(string(sound[:4]), 16, 8); err == nil && c > ' ' {
				take([]byte{byte(c)})
			}
			sound = sound[4:]
		}
	}
	n, _ = base64.RawStdEncoding.Decode(buffer, text[:n]) // What precedes a bad character is enough.
	return buffer[:n], int64(chars) * 3 / 4
}

// readWAV returns the format of a WAV file of this size, and how many of its bytes are samples.
func readWAV(head []byte, size int64) (format wavFormat, samples int64, ok bool) {
	le := binary.LittleEndian
	for at := int64(len("RIFF....WAVE")); at+8 <= int64(len(head)); {
		id, length, body := head[at:at+4], int64(le.Uint32(head[at+4:])), head[at+8:]
		switch {
		case string(id) == "fmt " && len(body) >= 14:
			format = wavFormat{channels: le.Uint16(body[2:]), rate: le.Uint32(body[4:]), frameBytes: le.Uint16(body[12:])}
		case string(id) == "data":
			// A header that is written ahead of its samples declares none, or too many.
			if samples = size - at - 8; length > 0 {
				samples = min(samples, length)
			}
			return format, samples, format.rate > 0 && format.frameBytes > 0
		}
		at += 8 + length + length%2
	}
	return format, 0, false
}
