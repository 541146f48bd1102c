package jsonscan

import (
	"encoding/binary"
	"math/bits"
)

// Each skip function takes the index at which something begins, and returns the index after it, or invalid.
const invalid = -1

// peek returns 0 at the end.
func peek(data []byte, i int) byte {
	if uint(i) < uint(len(data)) {
		return data[i]
	}
	return 0
}

func skipSpace(data []byte, i int) int {
	for uint(i) < uint(len(data)) && data[i] <= ' ' && 1<<data[i]&uint64(1<<' '|1<<'\t'|1<<'\r'|1<<'\n') != 0 {
		i++
	}
	return i
}

// skipValue takes a value that nests more than this many levels for invalid, which bounds the recursion.
func skipValue(data []byte, i, levels int) int {
	switch peek(data, i) {
	case '"':
		i, _ = skipString(data, i)
		return i
	case '{':
		return skipMembers(data, i, levels-1, '}')
	case '[':
		return skipMembers(data, i, levels-1, ']')
	case 'n':
		return skipWord(data, i, "null")
	case 't':
		return skipWord(data, i, "true")
	case 'f':
		return skipWord(data, i, "false")
	}
	return skipNumber(data, i)
}

func skipMembers(data []byte, i, levels int, closer byte) int {
	if levels < 0 {
		return invalid
	}
	i = skipSpace(data, i+1)
	if peek(data, i) == closer {
		return i + 1
	}
	for {
		if closer == '}' {
			i, _ = skipString(data, i)
			i = skipColon(data, i)
		}
		i = skipSpace(data, skipValue(data, i, levels))
		switch peek(data, i) {
		case closer:
			return i + 1
		case ',':
			i = skipSpace(data, i+1)
		default:
			return invalid
		}
	}
}

// skipColon passes the space around it too.
func skipColon(data []byte, i int) int {
	i = skipSpace(data, i)
	if peek(data, i) != ':' {
		return invalid
	}
	return skipSpace(data, i+1)
}

func skipWord(data []byte, i int, word string) int {
	if end := i + len(word); end <= len(data) && string(data[i:end]) == word {
		return end
	}
	return invalid
}

// skipString also tells whether the string has an escape.
func skipString(data []byte, i int) (end int, escaped bool) {
	if peek(data, i) != '"' {
		return invalid, false
	}
	for i++; i < len(data); {
		// Eight bytes at once. The lowest set bit marks the first quote, backslash or control character.
		for rest := data[i:]; len(rest) > 8; rest = rest[8:] {
			const ones = 0x0101010101010101
			word := binary.LittleEndian.Uint64(rest)
			// Flipping this bit leaves the control characters below the space, and takes the quote to the space.
			quotesAndControls, backslashes := word^2*ones-'!'*ones, word^'\\'*ones-ones
			if special := (quotesAndControls | backslashes) &^ word & (0x80 * ones); special != 0 {
				i += bits.TrailingZeros64(special) / 8
				break
			}
			i += 8
		}
		switch c := data[i]; {
		case c == '"':
			return i + 1, escaped
		case c == '\\':
			i, escaped = skipEscape(data, i), true
			if i == invalid {
				return invalid, false
			}
		case c < ' ':
			return invalid, false
		default:
			i++
		}
	}
	return invalid, false
}

func skipEscape(data []byte, i int) int {
	c := peek(data, i+1)
	if isShortEscape(c) {
		return i + 2
	}
	if c != 'u' {
		return invalid
	}
	for n := range 4 {
		if !isHex(peek(data, i+2+n)) {
			return invalid
		}
	}
	return i + 6
}

// isShortEscape reports whether a backslash and c are a whole escape.
func isShortEscape(c byte) bool {
	switch c {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return true
	}
	return false
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isHex(c byte) bool { return isDigit(c) || c|0x20-'a' <= 5 }

func skipNumber(data []byte, i int) int {
	if peek(data, i) == '-' {
		i++
	}
	if peek(data, i) == '0' {
		i++
	} else {
		i = skipDigits(data, i)
	}
	if peek(data, i) == '.' {
		i = skipDigits(data, i+1)
	}
	if peek(data, i)|0x20 == 'e' {
		i++
		if peek(data, i) == '+' || peek(data, i) == '-' {
			i++
		}
		i = skipDigits(data, i)
	}
	return i
}

// skipDigits needs at least one.
func skipDigits(data []byte, from int) int {
	i := from
	for isDigit(peek(data, i)) {
		i++
	}
	if i == from {
		return invalid
	}
	return i
}
