// Package wiretext decides what may be kept of the strings that come from the wire.
package wiretext

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxBytes limits each name, id and label value that comes from the wire.
const MaxBytes = 128

// Clean makes text from the wire fit for a label, a log or a terminal: valid UTF-8, with no control
// characters, and at most MaxBytes long.
func Clean(text string) string {
	plain := len(text) <= MaxBytes
	for i := 0; plain && i < len(text); i++ {
		plain = ' ' <= text[i] && text[i] <= '~'
	}
	if plain {
		return text
	}
	var clean strings.Builder
	for _, r := range text {
		if !unicode.IsGraphic(r) {
			r = utf8.RuneError
		}
		if clean.Len()+utf8.RuneLen(r) > MaxBytes {
			break
		}
		clean.WriteRune(r)
	}
	return clean.String()
}
