package dialect

import (
	"bytes"
	"time"
	"unicode"

	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/internal/measure/jsonscan"
	"github.com/ssetap/ssetap/internal/measure/wiretext"
	"github.com/ssetap/ssetap/sse/record"
)

// failure is what a frame says about an error. The message is never read.
type failure struct {
	// An error that is excused is no output, and does not fail the stream either.
	reported, excused bool
	// kind and code are the error object's. Senders that do not nest the error have flatCode.
	kind, code, flatCode []byte
}

// commonKeys are the keys that common reads, and those beside them.
const commonKeys = "type object error error_type code message param status id model usage timings"

// common reads the outermost fields that mean the same in every dialect.
func (r *Reader) common(key []byte) {
	e := &r.event
	switch string(key) {
	case "type":
		if kind := r.json.Text(); len(kind) > 0 {
			e.kind = kind
			e.failure.reported = e.failure.reported || isErrorName(kind)
		}
	case "object":
		if isErrorName(r.json.Text()) {
			e.failure.reported = true
		}
	case "error":
		r.errorValue()
	case "error_type":
		e.failure.kind = r.json.Text()
	case "code":
		e.failure.flatCode = r.json.Scalar()
	case "timings": // llama.cpp adds this to each of its APIs.
		for range r.under("prompt_ms") {
			r.prefillIn(time.Millisecond)
		}
	}
}

// errorValue reads the value of an error field, which reports one if it is truthy.
func (r *Reader) errorValue() {
	f := &r.event.failure
	if !r.json.Is(jsonscan.Object) {
		f.reported = r.json.Truthy() || f.reported
		return
	}
	for key := range r.json.Fields {
		f.reported = true
		switch string(key) {
		case "type":
			f.kind = r.json.Text()
		case "status": // Google names an error here, and gives the HTTP status as its code.
			if status := r.json.Text(); f.kind == nil {
				f.kind = status
			}
		case "code":
			f.code = r.json.Scalar()
		}
	}
}

// errorType returns the most exact name that the frame has for its error, or "".
func (e *event) errorType() string {
	flatKind := e.kind
	if !endsInError(flatKind) || isErrorName(flatKind) {
		flatKind = nil // It names the event, not the error.
	}
	names := [][]byte{e.failure.kind, e.failure.code, flatKind, e.failure.flatCode}
	if e.finish == record.FinishError && nameOf(e.reason) != "" {
		// Gemini's endpoint for OpenAI's API puts a prefix before its reason.
		names = append(names, e.reason[bytes.LastIndexByte(e.reason, ' ')+1:])
	}
	for _, name := range names {
		if text := nameOf(name); text != "" {
			return text
		}
	}
	return ""
}

// nameOf returns the inside of a JSON string if it looks like a name, and otherwise "".
func nameOf(text []byte) string {
	if len(text) == 0 {
		return ""
	}
	return wiretext.Name(jsonscan.Unquote(text))
}

// endsInError reports whether the last word of a name, in any of the usual spellings, is "error".
func endsInError(kind []byte) bool {
	if before, found := bytes.CutSuffix(kind, []byte("error")); found {
		return len(before) == 0 || !unicode.IsLetter(rune(before[len(before)-1]))
	}
	return hasSuffix(kind, "Error") || hasSuffix(kind, "ERROR")
}

// commitFailure keeps the type of the first error that has one.
func (r *Reader) commitFailure() {
	r.Failed = true
	if r.errorType == "" {
		r.errorType = r.event.errorType()
	}
}

// ReadStray reads text that is no part of any frame, and reports whether it is an error: an `error:` field, or a bare
// JSON object. Partial tells that text is only its beginning.
func (r *Reader) ReadStray(text []byte, partial bool) bool {
	text, isField := bytes.CutPrefix(text, []byte("error:"))
	if r.readErrorObject(text, partial, isField) {
		return true
	}
	trimmed := bytes.TrimSpace(text)
	isError := isField && len(trimmed) > 0 && string(trimmed) != "null"
	r.Failed = r.Failed || isError
	r.Lose()
	return isError
}

// readErrorObject reports whether text is an object that tells of an error, and if so takes note of it. Certain tells
// that any object does. It leaves the current frame's event as it was.
func (r *Reader) readErrorObject(text []byte, partial, certain bool) bool {
	if !jsonscan.StartsWith(text, '{') {
		return false
	}
	current := r.event
	defer func() { r.event = current }()
	r.json.Reset(text)
	r.event = event{partial: partial}
	if r.dialect == Generic {
		readGenericFields(r)
	} else {
		for key := range r.json.Fields {
			r.common(key)
		}
	}
	isError := certain || r.event.failure.reported && r.valid()
	if isError {
		r.commitFailure()
	}
	return isError
}

// A buried error is looked for at this many opening braces from the end of the frame, and within this many bytes.
const (
	buriedBraces = 16
	buriedBytes  = 64 << 10
)

// findBuriedError looks for an error that was written into an unfinished frame, as a proxy does when its upstream
// dies. That error is a whole object at the end of a line.
func (r *Reader) findBuriedError(data []byte) {
	if r.format == framing.EventStream {
		return
	}
	data = data[max(0, len(data)-buriedBytes):]
	start := len(data)
	for range buriedBraces {
		start = bytes.LastIndexByte(data[:start], '{')
		if start < 0 {
			return
		}
		line, _, _ := bytes.Cut(data[start:], []byte("\n"))
		isValue := hasSuffix(bytes.TrimRight(data[:start], " "), `":`)
		if !isValue && r.readErrorObject(line, false, false) {
			return
		}
	}
}
