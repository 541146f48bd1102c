package dialect

import (
	"bytes"
	"encoding/json"
	"strconv"
)

// MaxDepth is how deeply a frame's JSON is read. Reading recurses, so this bounds each stream's stack.
const MaxDepth = 128

// maxTextBytes limits the names taken from a frame, such as the model.
const maxTextBytes = 1024

const whitespace = " \t\r\n"

// decoder walks a JSON value without allocating, and validates all of it on the way. Any value may have
// any type: one that is not what its reader wants, or that nobody reads, is skipped.
type decoder struct {
	data []byte
	at   int // Of the next value. Once it is invalid it stays so.
}

// What a value of each type begins with.
const (
	jsonObject = '{'
	jsonArray  = '['
	jsonString = '"'
)

func (d *decoder) reset(data []byte) { d.data, d.at = data, skipSpace(data, 0) }

// broken tells that the data was invalid or cut.
func (d *decoder) broken() bool { return d.at == invalid }

// atEnd tells that the value was valid and that nothing follows it.
func (d *decoder) atEnd() bool { return skipSpace(d.data, d.at) == len(d.data) }

func (d *decoder) valid(data []byte) bool {
	shallow, _ := withinDepth(data)
	d.reset(shallow)
	d.skip()
	return len(shallow) == len(data) && d.atEnd()
}

func (d *decoder) skip() { d.at = skipValue(d.data, d.at) }

func (d *decoder) is(first byte) bool { return peek(d.data, d.at) == first }

// fields yields each key of an object. The loop may not break.
func (d *decoder) fields(yield func(key []byte) bool) {
	for more := d.enter(jsonObject, '}'); more; {
		end, escaped := skipString(d.data, d.at)
		key, value := d.at+1, skipColon(d.data, end)
		if d.at = value; value == invalid {
			return
		}
		if escaped {
			yield([]byte(unquote(d.data[key : end-1])))
		} else {
			yield(d.data[key : end-1])
		}
		more = d.leave(value, '}')
	}
}

// items yields once for each item of an array. The loop may not break.
func (d *decoder) items(yield func() bool) {
	for more := d.enter(jsonArray, ']'); more; {
		value := d.at
		yield()
		more = d.leave(value, ']')
	}
}

// enter moves to the first member of an object or array. It skips an empty one, or any other value.
func (d *decoder) enter(opener, closer byte) (more bool) {
	if d.is(opener) {
		if first := skipSpace(d.data, d.at+1); peek(d.data, first) != closer {
			d.at = first
			return true
		}
	}
	d.skip()
	return false
}

// leave moves past the member whose value begins at value, whether or not that was read.
func (d *decoder) leave(value int, closer byte) (more bool) {
	i := d.at
	if i == value {
		i = skipValue(d.data, i)
	}
	switch i = skipSpace(d.data, i); peek(d.data, i) {
	case ',':
		d.at = skipSpace(d.data, i+1)
		return true
	case closer:
		d.at = i + 1
	default:
		d.at = invalid
	}
	return false
}

// raw returns the next value as written, or nil if it is invalid or cut.
func (d *decoder) raw() []byte {
	from := d.at
	if d.skip(); d.broken() {
		return nil
	}
	return d.data[from:d.at]
}

// text returns a string without its quotes and with its escapes, or nil for any other value.
func (d *decoder) text() []byte {
	if raw := d.raw(); len(raw) >= 2 && raw[0] == '"' {
		return raw[1 : len(raw)-1]
	}
	return nil
}

// textOf returns the text of one field of an object.
func (d *decoder) textOf(field string) (text []byte) {
	for key := range d.fields {
		if string(key) == field {
			text = d.text()
		}
	}
	return text
}

// truthy tells that a value is none of null, false, 0, "", [] and {}. One that the first bytes of an
// oversize frame end in is long, and so it is truthy too.
func (d *decoder) truthy() bool {
	raw := d.raw()
	switch string(raw) {
	case "null", "false", "0", `""`:
		return false
	}
	if len(raw) > 0 && (raw[0] == '{' || raw[0] == '[') {
		return len(bytes.TrimLeft(raw[1:], whitespace)) > 1
	}
	return true
}

// anyOf tells that one of these fields of an object is truthy.
func (d *decoder) anyOf(fields ...string) (found bool) {
	for key := range d.fields {
		for _, field := range fields {
			if string(key) == field && d.truthy() {
				found = true
			}
		}
	}
	return found
}

// count returns a whole number that could be a count or an index, and false for any other value.
func (d *decoder) count() (int64, bool) {
	const most = 1 << 40
	raw := d.raw()
	var n int64
	for i, c := range raw {
		if i > 0 && (c == '.' || c == 'e' || c == 'E') {
			f, err := strconv.ParseFloat(string(raw), 64)
			return int64(f), err == nil && f <= most && f == float64(int64(f))
		}
		if n = n*10 + int64(c-'0'); c < '0' || c > '9' || n > most {
			return 0, false
		}
	}
	return n, len(raw) > 0
}

// unquote resolves the escapes in what text returned.
func unquote(text []byte) string {
	text = text[:min(len(text), maxTextBytes)]
	if bytes.IndexByte(text, '\\') >= 0 {
		var s string
		if json.Unmarshal([]byte(`"`+string(text)+`"`), &s) == nil {
			return s
		}
	}
	return string(text)
}

func startsWith(data []byte, c byte) bool {
	for _, b := range data {
		if b != ' ' && b != '\t' && b != '\r' && b != '\n' {
			return b == c
		}
	}
	return false
}

// withinDepth returns data up to where it nests past MaxDepth and, if it does, whether its brackets balance.
func withinDepth(data []byte) (shallow []byte, balanced bool) {
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= MaxDepth {
		return data, true
	}
	shallow = data
	depth, inString := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			inString = !inString
		case inString:
			if c == '\\' {
				i++
			}
		case c == '{' || c == '[':
			if depth++; depth > MaxDepth && len(shallow) == len(data) {
				shallow = data[:i]
			}
		case c == '}' || c == ']':
			depth = max(0, depth-1)
		}
	}
	return shallow, depth == 0 && !inString
}
