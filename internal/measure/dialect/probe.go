package dialect

import (
	"slices"
	"sync"

	"github.com/ssetap/ssetap/internal/measure/jsonscan"
)

// maxProbed limits the fields of a frame that detection looks at.
const maxProbed = 64

// probe holds a frame's outermost fields, so that every dialect can be asked about it after one walk.
type probe struct {
	// name is the event's, and kind is the field "type" or else that name.
	name, kind []byte
	fields     []field
	valid      bool
	json       jsonscan.Decoder
}

// field has the rest of the data as its value if that is broken or cut.
type field struct{ key, value []byte }

// probes are pooled since a stream needs one only until its dialect is known.
var probes = sync.Pool{New: func() any { return new(probe) }}

func newProbe(name, data []byte) *probe {
	p := probes.Get().(*probe)
	p.name, p.kind = name, name
	p.json.Reset(data)
	for key := range p.json.Fields {
		value := p.json.Rest()
		if len(p.fields) < maxProbed {
			p.fields = append(p.fields, field{key, value})
		}
	}
	p.valid = p.json.AtEnd()
	if kind := p.text("type"); len(kind) > 0 {
		p.kind = kind
	}
	return p
}

func (p *probe) free() {
	clear(p.fields)
	*p = probe{fields: p.fields[:0]}
	probes.Put(p)
}

// at returns a decoder at the value of a field, which reads nothing if there is no such field.
func (p *probe) at(key string) *jsonscan.Decoder {
	p.json.Reset(nil)
	for _, f := range p.fields {
		if string(f.key) == key {
			p.json.Reset(f.value)
		}
	}
	return &p.json
}

func (p *probe) text(key string) []byte { return p.at(key).Text() }

// has reports whether the frame has any of these fields.
func (p *probe) has(keys ...string) bool {
	return slices.ContainsFunc(p.fields, func(f field) bool { return isAny(f.key, keys...) })
}

// hasOnly reports whether the frame has no fields but these.
func (p *probe) hasOnly(keys ...string) bool {
	return !slices.ContainsFunc(p.fields, func(f field) bool { return !isAny(f.key, keys...) })
}

// fieldHas reports whether a field is an object with any of these keys.
func (p *probe) fieldHas(key string, inner ...string) bool { return hasKey(p.at(key), inner) }

// itemsHave reports whether a field is an array in which an object has any of these keys.
func (p *probe) itemsHave(key string, inner ...string) (found bool) {
	json := p.at(key)
	for range json.Items {
		found = hasKey(json, inner) || found
	}
	return found
}

func hasKey(json *jsonscan.Decoder, keys []string) (found bool) {
	for key := range json.Fields {
		found = found || isAny(key, keys...)
	}
	return found
}

func (p *probe) reportsError() bool {
	return isErrorName(p.name) || isErrorName(p.kind) || isErrorName(p.text("object")) ||
		p.has("error") && p.at("error").Truthy()
}

func isAny(text []byte, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return string(text) == name })
}

func hasPrefix(text []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix {
			return true
		}
	}
	return false
}

func hasSuffix(text []byte, suffix string) bool {
	return len(text) >= len(suffix) && string(text[len(text)-len(suffix):]) == suffix
}
