package dialect

import (
	"bytes"
	"errors"
	"io"
	"strconv"

	"github.com/go-faster/jx"
)

// MaxDepth is how deeply a frame's JSON is read. Reading recurses, so this bounds each stream's stack.
const MaxDepth = 128

// maxTextBytes limits the names taken from a frame, such as the model.
const maxTextBytes = 1024

const whitespace = " \t\r\n"

// decoder walks a JSON value without allocating, and validates all of it on the way. Any value may have
// any type: one that is not what its reader wants, or that nobody reads, is skipped.
type decoder struct {
	jx     jx.Decoder
	broken bool
	unread bool // The current field's or item's value.
}

func (d *decoder) reset(data []byte) {
	d.jx.ResetBytes(data)
	d.broken = false
}

// atEnd tells that the value was valid and that nothing follows it.
func (d *decoder) atEnd() bool {
	//nolint:errorlint // Only the bare EOF means that no value began; a wrapped one means that it was cut.
	return !d.broken && d.jx.Next() == jx.Invalid && d.jx.Skip() == io.EOF
}

func (d *decoder) valid(data []byte) bool {
	d.reset(data)
	d.skip()
	return d.atEnd()
}

func (d *decoder) check(err error) { d.broken = d.broken || err != nil }

func (d *decoder) skip() {
	d.unread = false
	d.check(d.jx.Skip())
}

func (d *decoder) is(t jx.Type) bool { return d.jx.Next() == t }

var errBroken = errors.New("invalid JSON")

// fields yields each key of an object. The loop may not break.
func (d *decoder) fields(yield func(key []byte) bool) {
	if !d.is(jx.Object) {
		d.skip()
		return
	}
	d.check(d.jx.ObjBytes(func(_ *jx.Decoder, key []byte) error {
		d.unread = true
		yield(key)
		return d.finishValue()
	}))
	d.unread = false
}

// items yields once for each item of an array. The loop may not break.
func (d *decoder) items(yield func() bool) {
	if !d.is(jx.Array) {
		d.skip()
		return
	}
	d.check(d.jx.Arr(func(*jx.Decoder) error {
		d.unread = true
		yield()
		return d.finishValue()
	}))
	d.unread = false
}

func (d *decoder) finishValue() error {
	if d.unread {
		d.skip()
	}
	if d.broken {
		return errBroken
	}
	return nil
}

// raw returns the next value as written, or nil if it is invalid or cut.
func (d *decoder) raw() []byte {
	d.unread = false
	d.jx.Next() // Passes the whitespace.
	raw, err := d.jx.Raw()
	d.check(err)
	return raw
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
		if s, err := jx.DecodeStr(`"` + string(text) + `"`).Str(); err == nil {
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
