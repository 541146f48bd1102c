package request

import "bytes"

// maxMemberBytes limits a member that is kept until its end: its key, and its value without white space.
const maxMemberBytes = 1024

// members finds the top-level members of a JSON object that comes in pieces. It does not validate.
type members struct {
	depth             int
	inString, escaped bool
	// over reports that the object has closed, or that the body is no object.
	over, closed bool

	// member is the current one so far, unless it is passed over. Its value begins at valueStart.
	member     []byte
	valueStart int
	passedOver bool
}

func (m *members) scan(text []byte, r *Reader) {
	for len(text) > 0 && !m.over {
		used := 1
		if m.inString {
			used = m.scanString(text)
			m.keep(text[:used])
		} else {
			m.scanByte(text[:1], r)
		}
		text = text[used:]
	}
}

func (m *members) scanByte(one []byte, r *Reader) {
	switch c := one[0]; {
	case c == ' ', c == '\t', c == '\r', c == '\n':
	case m.depth == 0:
		isOrderMark := c == 0xef || c == 0xbb || c == 0xbf
		m.over = c != '{' && !isOrderMark
		if c == '{' {
			m.depth = 1
		}
	case m.depth == 1 && c == ':':
		m.valueStart = len(m.member)
		m.passedOver = m.passedOver || !r.wants(m.member)
	case m.depth == 1 && (c == ',' || c == '}'):
		m.endMember(r)
		m.closed = c == '}'
		m.over = m.closed
	default:
		m.keep(one)
		switch c {
		case '"':
			m.inString = true
		case '{', '[':
			m.depth++
		case '}', ']':
			m.depth--
			m.over = m.depth == 0
		}
	}
}

// scanString takes bytes inside a string up to the next quote, and returns how many those are.
func (m *members) scanString(text []byte) int {
	if m.escaped {
		m.escaped = false
		return 1
	}
	end := bytes.IndexByte(text, '"')
	if end < 0 {
		m.escaped = endsInEscape(text)
		return len(text)
	}
	m.inString = endsInEscape(text[:end])
	return end + 1
}

// endsInEscape reports whether text ends in an odd run of backslashes.
func endsInEscape(text []byte) bool { return (len(text)-len(bytes.TrimRight(text, `\`)))%2 == 1 }

func (m *members) keep(text []byte) {
	m.passedOver = m.passedOver || len(m.member)+len(text) > maxMemberBytes
	if !m.passedOver {
		m.member = append(m.member, text...)
	}
}

func (m *members) endMember(r *Reader) {
	if !m.passedOver && m.valueStart > 0 {
		r.take(string(m.member[:m.valueStart]), m.member[m.valueStart:])
	}
	m.member, m.valueStart, m.passedOver = m.member[:0], 0, false
}
