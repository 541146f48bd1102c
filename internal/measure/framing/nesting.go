package framing

import "bytes"

// nesting finds where a JSON object or array ends, across chunks. It does not validate.
type nesting struct {
	depth             int
	inString, escaped bool
}

// scan takes the next bytes of a container, from its opening bracket on. It returns how many of them belong to it,
// and whether it ends there.
func (n *nesting) scan(text []byte) (used int, ended bool) {
	// plain counts the bytes since the last string.
	plain := 0
	for used < len(text) {
		if n.inString {
			used += n.scanString(text[used:])
			plain = 0
			continue
		}
		if plain++; plain > longPlainRun {
			used += plainLength(text[used:])
			plain = 0
			continue
		}
		c := text[used]
		used++
		switch c {
		case '"':
			n.inString = true
		case '{', '[':
			n.depth++
		case '}', ']':
			n.depth--
			if n.depth == 0 {
				return used, true
			}
		}
	}
	return used, false
}

// A run of longPlainRun bytes with no string in it is likely to be an array of numbers. The rest of it is passed in
// steps of up to plainStep bytes, without a look at each.
const (
	longPlainRun = 32
	plainStep    = 4 << 10
)

// plainLength returns how many bytes, up to plainStep, come before the next quote or bracket.
func plainLength(text []byte) int {
	text = text[:min(len(text), plainStep)]
	for _, mark := range []byte(`]["{}`) {
		if at := bytes.IndexByte(text, mark); at >= 0 {
			text = text[:at]
		}
	}
	return len(text)
}

// scanString takes bytes inside a string up to the next quote, and returns how many those are.
func (n *nesting) scanString(text []byte) int {
	quote := bytes.IndexByte(text, '"')
	before := text
	if quote >= 0 {
		before = text[:quote]
	}
	// An odd run of backslashes escapes what follows it. The run may have begun in the chunk before.
	run := 0
	for run < len(before) && before[len(before)-1-run] == '\\' {
		run++
	}
	n.escaped = (run%2 == 1) != (n.escaped && run == len(before))
	if quote < 0 {
		return len(text)
	}
	n.inString, n.escaped = n.escaped, false
	return quote + 1
}
