package sound

import (
	"bytes"
	"encoding/base64"
	"strconv"
)

// headChars is how much base64 is decoded to find a WAV file's format and the start of its samples.
const headChars = 1024

// Clip is the sound in one frame.
type Clip struct {
	// Bytes counts its samples, without any header.
	Bytes int64
	// Format is unknown for samples that continue an earlier clip, and for compressed sound.
	Format Format
	// Partial reports that the frame was too large to be read whole, so that there is more sound than Bytes.
	Partial bool
}

// ClipOf measures base64 as a JSON string holds it. A WAV header in it outranks the declared format.
func ClipOf(text []byte, declared Format) Clip {
	var buffer [headChars / 4 * 3]byte
	head, size := decodeHead(text, buffer[:])
	if !bytes.HasPrefix(head, []byte("RIFF")) {
		return Clip{Bytes: size, Format: declared}
	}
	var file WAV
	inHead := file.Take(head)
	rest := size - int64(len(head))
	if file.inHeader && rest > 0 {
		return Clip{Bytes: rest, Partial: true}
	}
	return Clip{Bytes: inHead + min(rest, file.samples), Format: file.Format}
}

// decodeHead returns the first bytes of base64 that may hold JSON's escapes, and the size of all of it.
func decodeHead(text, buffer []byte) (head []byte, size int64) {
	var plainHead [headChars]byte
	n, chars := 0, 0
	take := func(piece []byte) {
		piece = bytes.TrimRight(piece, "=")
		n += copy(plainHead[n:], piece)
		chars += len(piece)
	}
	for {
		plain, rest, escaped := bytes.Cut(text, []byte{'\\'})
		take(plain)
		if !escaped || len(rest) == 0 {
			break
		}
		text = rest[1:]
		switch {
		case rest[0] == '/':
			take(rest[:1])
		case rest[0] == 'u' && len(text) >= 4:
			if c, err := strconv.ParseUint(string(text[:4]), 16, 8); err == nil && c > ' ' {
				take([]byte{byte(c)})
			}
			text = text[4:]
		}
	}
	n, _ = base64.RawStdEncoding.Decode(buffer, plainHead[:n]) // What precedes a bad character is enough.
	return buffer[:n], int64(chars) * 3 / 4
}
