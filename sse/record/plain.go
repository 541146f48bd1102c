package record

import (
	"bytes"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

// plainLine reads the JSON that nearly every stored line is: no white space, escapes, arrays or unknown fields. It
// takes a quarter of the time of encoding/json, which reads every line that it declines and which it is fuzzed against.
// Each method consumes what it has read, and reports false to decline the line.
type plainLine struct{ rest []byte }

// fieldIndexes finds a Record's fields by their JSON names.
var fieldIndexes = sync.OnceValue(func() map[string][]int {
	indexes := map[string][]int{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Record]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" && name != "-" {
			indexes[name] = field.Index
		}
	}
	return indexes
})

// decodePlain fills a zero Record, and leaves it partly filled if it reports false.
func decodePlain(line []byte, r *Record) bool {
	plain := plainLine{line}
	fields := reflect.ValueOf(r).Elem()
	indexes := fieldIndexes()
	whole := plain.object(func(key []byte) bool {
		index, known := indexes[string(key)]
		return known && plain.value(fields.FieldByIndex(index))
	})
	return whole && len(plain.rest) == 0
}

func (p *plainLine) take(c byte) bool {
	if len(p.rest) == 0 || p.rest[0] != c {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

// object calls member for each key, which must consume the value.
func (p *plainLine) object(member func(key []byte) bool) bool {
	if !p.take('{') {
		return false
	}
	if p.take('}') {
		return true
	}
	for {
		key, ok := p.text()
		if !ok || !p.take(':') || !member(key) {
			return false
		}
		if !p.take(',') {
			return p.take('}')
		}
	}
}

func (p *plainLine) value(target reflect.Value) bool {
	switch target.Kind() {
	case reflect.String:
		text, ok := p.text()
		target.SetString(string(text))
		return ok
	case reflect.Int, reflect.Int64:
		number, err := strconv.ParseInt(string(p.number()), 10, target.Type().Bits())
		target.SetInt(number)
		return err == nil
	case reflect.Float64:
		number, err := strconv.ParseFloat(string(p.number()), 64)
		target.SetFloat(number)
		return err == nil
	case reflect.Bool:
		var isTrue bool
		p.rest, isTrue = bytes.CutPrefix(p.rest, []byte("true"))
		target.SetBool(true)
		return isTrue
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return p.value(target.Elem())
	case reflect.Map:
		return p.entries(target)
	}
	moment, isTime := target.Addr().Interface().(*time.Time)
	text, ok := p.text()
	return isTime && ok && moment.UnmarshalText(text) == nil
}

// entries reads a map whose keys are strings.
func (p *plainLine) entries(target reflect.Value) bool {
	if target.IsNil() {
		target.Set(reflect.MakeMap(target.Type()))
	}
	return p.object(func(name []byte) bool {
		key := reflect.New(target.Type().Key()).Elem()
		key.SetString(string(name))
		value := reflect.New(target.Type().Elem()).Elem()
		ok := p.value(value)
		target.SetMapIndex(key, value)
		return ok
	})
}

// text reads a string, and returns it without its quotes.
func (p *plainLine) text() ([]byte, bool) {
	if !p.take('"') {
		return nil, false
	}
	var allBits byte
	for i, c := range p.rest {
		switch {
		case c == '"':
			text := p.rest[:i]
			p.rest = p.rest[i+1:]
			return text, allBits < utf8.RuneSelf || utf8.Valid(text)
		case c == '\\' || c < ' ':
			return nil, false
		}
		allBits |= c
	}
	return nil, false
}

// number reads digits and an optional fraction as JSON allows them, or returns nil. A sign or an exponent is left
// unread, which makes the caller decline the line.
func (p *plainLine) number() []byte {
	start := p.rest
	whole := p.digits()
	if whole == 0 || whole > 1 && start[0] == '0' {
		return nil
	}
	if p.take('.') && p.digits() == 0 {
		return nil
	}
	return start[:len(start)-len(p.rest)]
}

func (p *plainLine) digits() int {
	n := 0
	for n < len(p.rest) && '0' <= p.rest[n] && p.rest[n] <= '9' {
		n++
	}
	p.rest = p.rest[n:]
	return n
}
