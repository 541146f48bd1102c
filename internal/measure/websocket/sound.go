package websocket

import "bytes"

// Nearly all the bytes of a voice call are base64 in JSON strings, and only their number matters. So a string under one
// of soundKeys that begins as base64 is not kept from there to its next quote or escape. That leaves the JSON as valid
// as it was, and so too any JSON inside the string, such as a tool call's arguments.

var soundKeys = []string{`"delta"`, `"audio"`, `"data"`, `"audio_b64"`}

const (
	// minSoundRun is how much base64 a string must begin with.
	minSoundRun = 48
	// maxGaps limits the strings that are passed over in one message. Any more are kept.
	maxGaps = 32
)

// gap is what a message's Data lacks before an index.
type gap struct {
	at int
	// chars does not count base64's padding.
	chars int64
}

// Skipped returns how many characters of base64 were left out of text, which must be a part of Data.
func (m *Message) Skipped(text []byte) (chars int64) {
	from := cap(m.Data) - cap(text)
	for _, g := range m.gaps {
		if from < g.at && g.at <= from+len(text) {
			chars += g.chars
		}
	}
	return chars
}

// endsInSound reports whether JSON breaks off in the first characters of a string of sound.
func endsInSound(text []byte) bool {
	start := len(text)
	earliest := max(0, start-HeadBytes-minSoundRun) // A longer run has been looked at before.
	for start > earliest && isBase64[text[start-1]] {
		start--
	}
	before, isString := bytes.CutSuffix(text[:start], []byte(`"`))
	if !isString || len(text)-start < minSoundRun {
		return false
	}
	before = bytes.TrimRight(before, ": ")
	for _, key := range soundKeys {
		if bytes.HasSuffix(before, []byte(key)) {
			return true
		}
	}
	return false
}

var isBase64 = func() (table [256]bool) {
	for _, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_" {
		table[c] = true
	}
	return table
}()

// skipSound passes over a piece up to its first quote or escape, and returns how many bytes it passed.
func (b *builder) skipSound(piece []byte, m mask) int {
	if m != 0 {
		var plain [512]byte
		piece = m.appendUnmasked(plain[:0], piece[:min(len(piece), len(plain))])
	}
	sound, _, atQuote := bytes.Cut(piece, []byte{'"'})
	sound, _, atEscape := bytes.Cut(sound, []byte{'\\'})
	b.gaps[len(b.gaps)-1].chars += int64(len(bytes.TrimRight(sound, "=")))
	b.inSound = !atQuote && !atEscape
	return len(sound)
}
