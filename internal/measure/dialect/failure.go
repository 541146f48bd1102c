package dialect

import (
	"bytes"
	"regexp"

	"github.com/ssetap/ssetap/sse"
)

// failure is what a frame says about an error. The message is never read.
type failure struct {
	reported   bool
	kind, code []byte // Of the error object.
	flatCode   []byte // Of the frame itself, for senders that do not nest the error.
}

// common reads the top-level fields that mean the same in every dialect.
func (r *Reader) common(key []byte) {
	s := &r.said
	switch string(key) {
	case "type":
		if kind := r.json.text(); len(kind) > 0 {
			s.kind = kind
			s.error.reported = s.error.reported || string(kind) == "error"
		}
	case "object":
		if string(r.json.text()) == "error" {
			s.error.reported = true
		}
	case "error":
		r.errorValue()
	case "error_type":
		s.error.kind = r.json.text()
	case "code":
		s.error.flatCode = r.code()
	}
}

// errorValue reads the value of an error field, which reports one if it is truthy.
func (r *Reader) errorValue() {
	failure := &r.said.error
	if !r.json.is(jsonObject) {
		failure.reported = r.json.truthy() || failure.reported
		return
	}
	for key := range r.json.fields {
		failure.reported = true
		switch string(key) {
		case "type":
			failure.kind = r.json.text()
		case "code":
			failure.code = r.code()
		}
	}
}

func (r *Reader) code() []byte {
	if r.json.is(jsonString) {
		return r.json.text()
	}
	if raw := r.json.raw(); skipNumber(raw, 0) == len(raw) {
		return raw
	}
	return nil
}

// errorName admits names such as "Internal Server Error", but not a message in the wrong field.
var errorName = regexp.MustCompile(`^[\w.:/-]{1,64}( [\w.:/-]{1,16}){0,2}$`)

// commitError keeps the type of the first error that has one.
func (r *Reader) commitError() {
	r.Failed = true
	s := &r.said
	flatKind := s.kind
	if !bytes.HasSuffix(bytes.ToLower(flatKind), []byte("error")) || string(flatKind) == "error" {
		flatKind = nil // It names the event, not the error.
	}
	for _, name := range [][]byte{s.error.kind, s.error.code, flatKind, s.error.flatCode} {
		if text := unquote(name); r.ErrorType == "" && errorName.MatchString(text) {
			r.ErrorType = text
		}
	}
}

// ReadStray reads lines that are no part of any event, and tells whether they report an error: as an
// `error:` field, or as a bare JSON object. Partial tells that text is only their beginning.
func (r *Reader) ReadStray(text []byte, partial bool) bool {
	text, isField := bytes.CutPrefix(text, []byte("error:"))
	text, _ = withinDepth(text)
	r.begin(&sse.Event{}, text)
	if !startsWith(text, '{') {
		trimmed := bytes.Trim(text, whitespace)
		isField = isField && len(trimmed) > 0 && string(trimmed) != "null"
		r.Failed = r.Failed || isField
		return isField
	}
	if r.Dialect == Generic {
		r.generic()
	} else {
		for key := range r.json.fields {
			r.common(key)
		}
	}
	if !isField && (!r.said.error.reported || !partial && !r.json.atEnd()) {
		return false
	}
	r.commitError()
	return true
}
