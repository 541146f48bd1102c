// Package jsonscan reads JSON in place, with no tree and no allocation. It takes half the time of the fastest strict
// library that was tried, and is fuzzed against encoding/json.
package jsonscan

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
)

// maxTextBytes limits the names taken from a frame, such as the model.
const maxTextBytes = 1024

const whitespace = " \t\r\n"

// Decoder walks a JSON value without allocating, and validates all of it on the way. Any value may have
// any type: one that is not what its reader wants, or that nobody reads, is skipped.
type Decoder struct {
	data []byte
	// at is the index of the next value. Once it is invalid it stays so.
	at int
}

// What a value of each type begins with.
const (
	Object = '{'
	Array  = '['
	String = '"'
)

// Reset starts on new data. A value that nests past MaxDepth is invalid, unless WithinDepth has cut it.
func (d *Decoder) Reset(data []byte) { d.data, d.at = data, skipSpace(data, 0) }

// Broken reports whether the data was invalid or cut.
func (d *Decoder) Broken() bool { return d.at == invalid }

// AtEnd reports whether the value was valid and that nothing follows it.
func (d *Decoder) AtEnd() bool { return skipSpace(d.data, d.at) == len(d.data) }

// Valid starts on new data, and reports whether it is one JSON value that does not nest past MaxDepth.
func (d *Decoder) Valid(data []byte) bool {
	d.Reset(data)
	d.Skip()
	return d.AtEnd()
}

// Skip passes the next value.
func (d *Decoder) Skip() { d.at = skipValue(d.data, d.at, MaxDepth) }

// Is reports whether the next value begins with this byte, such as Object.
func (d *Decoder) Is(first byte) bool { return peek(d.data, d.at) == first }

// Fields yields each key of an object. The loop may not break.
func (d *Decoder) Fields(yield func(key []byte) bool) {
	data := d.data
	for more := d.enter(Object, '}'); more; {
		key := d.at + 1
		end, escaped := skipString(data, d.at)
		// Most JSON has no space around its punctuation, and that case saves a call here and below.
		value := end + 1
		if peek(data, end) != ':' || peek(data, value) <= ' ' {
			value = skipColon(data, end)
		}
		d.at = value
		if value == invalid {
			return
		}
		if escaped {
			yield([]byte(Unquote(data[key : end-1])))
		} else {
			yield(data[key : end-1])
		}
		if d.at == value {
			d.at = skipValue(data, value, MaxDepth)
		}
		if peek(data, d.at) == ',' && peek(data, d.at+1) > ' ' {
			d.at++
			continue
		}
		more = d.leave(value, '}')
	}
}

// Items yields once for each item of an array. The loop may not break.
func (d *Decoder) Items(yield func() bool) {
	for more := d.enter(Array, ']'); more; {
		value := d.at
		yield()
		more = d.leave(value, ']')
	}
}

// enter moves to the first member of an object or array. It skips an empty one, or any other value.
func (d *Decoder) enter(opener, closer byte) (more bool) {
	if d.Is(opener) {
		if first := skipSpace(d.data, d.at+1); peek(d.data, first) != closer {
			d.at = first
			return true
		}
	}
	d.Skip()
	return false
}

// leave moves past the member whose value begins at value, whether or not that was read.
func (d *Decoder) leave(value int, closer byte) (more bool) {
	i := d.at
	if i == value {
		i = skipValue(d.data, i, MaxDepth)
	}
	i = skipSpace(d.data, i)
	switch peek(d.data, i) {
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

// Raw returns the next value as written, or nil if it is invalid or cut.
func (d *Decoder) Raw() []byte {
	from := d.at
	d.Skip()
	if d.Broken() {
		return nil
	}
	return d.data[from:d.at]
}

// Text returns a string without its quotes and with its escapes, or nil for any other value.
func (d *Decoder) Text() []byte {
	from := d.at
	if !d.Is(String) {
		d.Skip()
		return nil
	}
	d.at, _ = skipString(d.data, from)
	if d.Broken() {
		return nil
	}
	return d.data[from+1 : d.at-1]
}

// TextOf returns the text of one field of an object.
func (d *Decoder) TextOf(field string) (text []byte) {
	for key := range d.Fields {
		if string(key) == field {
			text = d.Text()
		}
	}
	return text
}

// Truthy reports whether a value is none of null, false, 0, "", [] and {}. One that the first bytes of an
// oversize frame end in is long, and so it is truthy too.
func (d *Decoder) Truthy() bool {
	raw := d.Raw()
	switch string(raw) {
	case "null", "false", "0", `""`:
		return false
	}
	if len(raw) > 0 && (raw[0] == '{' || raw[0] == '[') {
		return len(bytes.TrimLeft(raw[1:], whitespace)) > 1
	}
	return true
}

// AnyOf reports whether one of these fields of an object is truthy.
func (d *Decoder) AnyOf(fields ...string) (found bool) {
	for key := range d.Fields {
		for _, field := range fields {
			if string(key) == field && d.Truthy() {
				found = true
			}
		}
	}
	return found
}

// Count returns a whole number that could be a count or an index, and false for any other value.
func (d *Decoder) Count() (int64, bool) {
	const most = 1 << 40
	var n int64
	end := d.at
	for ; isDigit(peek(d.data, end)) && n <= most; end++ {
		n = n*10 + int64(d.data[end]-'0')
	}
	plain := end == d.at+1 || end > d.at && d.data[d.at] != '0'
	if next := peek(d.data, end); plain && n <= most && next != '.' && next|0x20 != 'e' {
		d.at = end
		return n, true
	}
	// Cohere writes its counts as floats.
	number, ok := d.Number()
	if !ok || number > most || number != math.Trunc(number) {
		return 0, false
	}
	return int64(number), true
}

// Number returns a number that is not negative, and false for any other value.
func (d *Decoder) Number() (float64, bool) {
	raw := d.Raw()
	if !isDigit(peek(raw, 0)) {
		return 0, false
	}
	number, err := strconv.ParseFloat(string(raw), 64)
	return number, err == nil
}

// Scalar returns the text of a string or the digits of a number, or nil for any other value.
func (d *Decoder) Scalar() []byte {
	if d.Is(String) {
		return d.Text()
	}
	if raw := d.Raw(); skipNumber(raw, 0) == len(raw) {
		return raw
	}
	return nil
}

// Unquote resolves the escapes in what Text returned, and cuts it at 1 KiB.
func Unquote(text []byte) string {
	text = text[:min(len(text), maxTextBytes)]
	if bytes.IndexByte(text, '\\') >= 0 {
		var s string
		if json.Unmarshal([]byte(`"`+string(text)+`"`), &s) == nil {
			return s
		}
	}
	return string(text)
}

// StartsWith reports whether c is the first byte of data that is not white space.
func StartsWith(data []byte, c byte) bool {
	for _, b := range data {
		if b != ' ' && b != '\t' && b != '\r' && b != '\n' {
			return b == c
		}
	}
	return false
}

// Rest returns the data from the next value on, and does not pass it.
func (d *Decoder) Rest() []byte { return d.data[max(0, d.at):] }
