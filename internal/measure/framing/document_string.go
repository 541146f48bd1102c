package framing

import "bytes"

// copyString puts a short stand-in in the place of a long string, which might be cut inside an escape otherwise.
func (o *outliner) copyString(chunk []byte) int {
	used := o.passed.scanString(chunk)
	text := chunk[:used]
	if !o.passed.inString {
		text = text[:used-1]
	}
	o.shortened = o.shortened || len(o.outline)-o.tokenStart+len(text) > outlineStringBytes
	switch {
	case !o.shortened:
		o.outline = append(o.outline, chunk[:used]...)
		return used
	case o.role == argumentsRole:
		o.checkArguments(text)
	}
	if !o.passed.inString {
		o.outline = append(o.outline[:o.tokenStart], o.standIn()...)
		o.outline = append(o.outline, '"')
	}
	return used
}

// checkArguments gives the validator what the outline has of the string, and then text. An escape that is not whole
// yet stays in the outline until the rest of it has come.
func (o *outliner) checkArguments(text []byte) {
	for len(text) > 0 {
		piece := text[:min(len(text), outlineStringBytes)]
		text = text[len(piece):]
		o.outline = append(o.outline, piece...)
		held := o.outline[o.tokenStart:]
		whole := wholeEscapes(held)
		o.arguments.WriteEscaped(held[:whole])
		o.outline = append(o.outline[:o.tokenStart], held[whole:]...)
	}
}

// wholeEscapes returns the length of the longest beginning of a string's inside that does not end in a cut escape.
func wholeEscapes(text []byte) int {
	for at := 0; ; {
		next := bytes.IndexByte(text[at:], '\\')
		if next < 0 {
			return len(text)
		}
		at += next
		size := len(`\n`)
		if at+1 < len(text) && text[at+1] == 'u' {
			size = len(`\u0000`)
		}
		if at+size > len(text) {
			return at
		}
		at += size
	}
}

// standIn returns the text that stands for a long string. For a tool's arguments it is JSON only if they were.
func (o *outliner) standIn() string {
	if v := &o.arguments; o.role == argumentsRole && (v.Whole() || v.Empty() || v.TooDeep()) {
		return "{}"
	}
	return "…"
}
