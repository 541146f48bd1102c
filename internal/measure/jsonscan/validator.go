package jsonscan

import "strconv"

// MaxValidatorDepth is how deeply a Validator follows a value.
const MaxValidatorDepth = 64

// Validator checks a JSON value that arrives in pieces, such as a tool call's arguments, and keeps none of it.
// The zero Validator is ready.
type Validator struct {
	state state
	depth uint8
	// left counts the hex digits that an escape still needs, or indexes words inside a literal.
	left  uint8
	inKey bool
	// objects has a bit for each open container, which is set for an object. The lowest is the innermost.
	objects uint64
}

// state is what the Validator expects next.
type state uint8

const (
	atStart state = iota
	atValue
	atFirstItem
	atFirstKey
	atKey
	atColon
	afterValue
	inString
	inEscape
	inHex
	inWord
	afterMinus
	afterZero
	inInteger
	afterPoint
	inFraction
	afterE
	afterExponentSign
	inExponent
	failed
	tooDeep
)

// words holds the literals, each followed by a space.
const words = "true false null "

// Empty reports whether nothing but white space has come.
func (v *Validator) Empty() bool { return v.state == atStart }

// Failed reports whether no more text could make the value valid.
func (v *Validator) Failed() bool { return v.state == failed }

// TooDeep reports whether the value nested past MaxValidatorDepth, so that it cannot be judged.
func (v *Validator) TooDeep() bool { return v.state == tooDeep }

// Whole reports whether the text so far is exactly one JSON value.
func (v *Validator) Whole() bool {
	switch v.state {
	case afterValue, afterZero, inInteger, inFraction, inExponent:
		return v.depth == 0
	}
	return false
}

// WriteEscaped takes the next piece as Decoder.Text returned it: the inside of a valid JSON string.
func (v *Validator) WriteEscaped(text []byte) {
	for i := 0; i < len(text) && v.state < failed; {
		c, size := text[i], 1
		if c == '\\' {
			c, size = unescape(text[i:])
		}
		i += size
		v.state = v.next(c)
		// Quotes and control characters come escaped, so nothing before the next backslash can end a string.
		for v.state == inString && i < len(text) && text[i] != '\\' {
			i++
		}
	}
}

// unescape returns the byte that an escape stands for, and the escape's length. The grammar treats all characters
// outside ASCII alike, so 0x80 stands for each of them.
func unescape(text []byte) (c byte, size int) {
	switch peek(text, 1) {
	case 'b':
		return '\b', 2
	case 'f':
		return '\f', 2
	case 'n':
		return '\n', 2
	case 'r':
		return '\r', 2
	case 't':
		return '\t', 2
	case 'u':
		code, _ := strconv.ParseUint(string(text[2:min(len(text), 6)]), 16, 16) // The string is valid.
		return byte(min(code, 0x80)), 6
	}
	return peek(text, 1), 2
}

func (v *Validator) next(c byte) state {
	switch v.state {
	case inString, inEscape, inHex:
		return v.nextInString(c)
	case inWord:
		return v.nextInWord(c)
	case atStart, atValue, atFirstItem, atFirstKey, atKey, atColon, afterValue:
		return v.nextToken(v.state, c)
	}
	return v.nextInNumber(c)
}

func (v *Validator) nextToken(now state, c byte) state {
	inObject := v.objects&1 == 1
	switch {
	case c == ' ', c == '\t', c == '\r', c == '\n':
		return now
	case now == atFirstItem && c == ']', now == atFirstKey && c == '}':
		return v.pop()
	case now == atStart, now == atValue, now == atFirstItem:
		return v.beginValue(c)
	case (now == atFirstKey || now == atKey) && c == '"':
		v.inKey = true
		return inString
	case now == atColon && c == ':':
		return atValue
	case now != afterValue, v.depth == 0:
		return failed
	case c == ',' && inObject:
		return atKey
	case c == ',':
		return atValue
	case c == '}' && inObject, c == ']' && !inObject:
		return v.pop()
	}
	return failed
}

func (v *Validator) beginValue(c byte) state {
	switch c {
	case '{':
		return v.push(1, atFirstKey)
	case '[':
		return v.push(0, atFirstItem)
	case '"':
		v.inKey = false
		return inString
	case 't':
		v.left = uint8(len("t"))
	case 'f':
		v.left = uint8(len("true f"))
	case 'n':
		v.left = uint8(len("true false n"))
	case '-':
		return afterMinus
	default:
		return firstDigit(c)
	}
	return inWord
}

func (v *Validator) push(object uint64, next state) state {
	if v.depth == MaxValidatorDepth {
		return tooDeep
	}
	v.depth++
	v.objects = v.objects<<1 | object
	return next
}

func (v *Validator) pop() state {
	v.depth--
	v.objects >>= 1
	return afterValue
}

func (v *Validator) nextInWord(c byte) state {
	if c != words[v.left] {
		return failed
	}
	v.left++
	if words[v.left] == ' ' {
		return afterValue
	}
	return inWord
}

func (v *Validator) nextInString(c byte) state {
	switch {
	case v.state == inHex && !isHex(c), c < ' ':
		return failed
	case v.state == inHex && v.left > 1:
		v.left--
		return inHex
	case v.state == inEscape && c == 'u':
		v.left = 4
		return inHex
	case v.state == inEscape && !isShortEscape(c):
		return failed
	case v.state != inString:
		return inString
	case c == '\\':
		return inEscape
	case c == '"' && v.inKey:
		return atColon
	case c == '"':
		return afterValue
	}
	return inString
}

func firstDigit(c byte) state {
	switch {
	case c == '0':
		return afterZero
	case isDigit(c):
		return inInteger
	}
	return failed
}

func (v *Validator) nextInNumber(c byte) state {
	now := v.state
	whole := now == afterZero || now == inInteger
	switch {
	case now == afterMinus:
		return firstDigit(c)
	case isDigit(c) && now == inInteger:
		return inInteger
	case isDigit(c) && (now == afterPoint || now == inFraction):
		return inFraction
	case isDigit(c) && now != afterZero:
		return inExponent
	case c == '.' && whole:
		return afterPoint
	case (c == 'e' || c == 'E') && (whole || now == inFraction):
		return afterE
	case (c == '+' || c == '-') && now == afterE:
		return afterExponentSign
	case whole, now == inFraction, now == inExponent:
		return v.nextToken(afterValue, c)
	}
	return failed
}
