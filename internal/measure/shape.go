package measure

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/ssetap/ssetap/internal/measure/dialect"
)

const (
	// A long frame's shape is its first and last bytes.
	shapeHead, shapeTail = 384, 128
	// maxSearchedBytes is how far into a frame keys are looked for.
	maxSearchedBytes = 64 << 10
)

// shape masks text but for the keys that its dialect defines, and puts prefix before each of its lines.
func (t *Tracker) shape(prefix string, text []byte) string {
	readable := readableKeys(text[:min(len(text), maxSearchedBytes)], t.reader.KindOfKey)
	var out strings.Builder
	out.WriteString(prefix)
	for at := 0; at < len(text); {
		if at >= shapeHead && at < len(text)-shapeTail {
			out.WriteString("…")
			at = runeStart(text, len(text)-shapeTail)
			continue
		}
		r, size := utf8.DecodeRune(text[at:])
		if at >= len(readable) || !readable[at] {
			r = mask(r)
		}
		out.WriteRune(r)
		at += size
	}
	return strings.ReplaceAll(out.String(), "\n", "\n"+prefix)
}

// runeStart returns the first index from at on at which a character may begin.
func runeStart(text []byte, at int) int {
	for i := 1; i < utf8.UTFMax && !utf8.RuneStart(text[at]); i++ {
		at++
	}
	return at
}

// jsonKey finds a key without parsing, since the text may be broken. It cannot match inside a valid string, whose
// quotes are escaped.
var jsonKey = regexp.MustCompile(`[{,]\s*"([\w-]{1,40})"\s*:\s*`)

// readableKeys reports for each byte of text whether it belongs to a key that may be shown.
func readableKeys(text []byte, kindOf func([]byte) dialect.KeyKind) []bool {
	readable := make([]bool, len(text))
	for at := 0; ; {
		match := jsonKey.FindSubmatchIndex(text[at:])
		if match == nil {
			return readable
		}
		from, to := at+match[2], at+match[3]
		at += match[1]
		kind := kindOf(text[from:to])
		for i := from; i < to && kind != dialect.UnknownKey; i++ {
			readable[i] = true
		}
		if kind != dialect.DialectKey {
			at += containerLength(text[at:])
		}
	}
}

// containerLength returns the length of the object or array that text begins with: 0 if there is none, and all of text
// if it does not end.
func containerLength(text []byte) int {
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case inString && c == '\\':
			i++
		case inString:
			inString = c != '"'
		case c == '{', c == '[':
			depth++
		case depth == 0:
			return 0
		case c == '"':
			inString = true
		case c == '}', c == ']':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

func mask(r rune) rune {
	switch {
	case r == utf8.RuneError, r == '\n':
		return r
	case r < ' ' || r == 0x7f:
		return '·'
	case '0' <= r && r <= '9':
		return '0'
	case r >= utf8.RuneSelf, 'a' <= r|0x20 && r|0x20 <= 'z':
		return 'x'
	}
	return r
}
