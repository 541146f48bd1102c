package dialect

import (
	"slices"

	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/sse/record"
)

// AnswersAt reports whether a model's API answers with one JSON object at this path. Certain adds that no other text
// is right there.
func AnswersAt(path string) (likely, certain bool) {
	for _, d := range dialects {
		if d.answersAt(path) {
			return true, matches(path, d.AnswerPaths)
		}
	}
	return false, false
}

// IsModelPath reports whether a path is so much a model API's own that a web page has no place there.
func IsModelPath(path string) bool {
	return slices.ContainsFunc(dialects, func(d *Dialect) bool {
		return !d.Feed && (matches(path, d.Paths) || matches(path, d.AnswerPaths))
	})
}

func (d *Dialect) answersAt(path string) bool {
	return matches(path, d.AnswerPaths) || matches(path, d.LikelyAnswerPaths)
}

// ReadAnswer reads the outline of a response that does not stream. It reports whether that is a model's answer or an
// error, and not some other API's that shares the path. Due tells that the status and the path allow nothing else.
func (r *Reader) ReadAnswer(f *framing.Frame, due bool) (m *Meaning, isAnswer bool) {
	e := &r.event
	valid := r.json.Valid(f.Data)
	r.begin(f, f.Data)
	if !valid {
		e.Fault = record.InvalidJSON
		r.Lose()
		return &e.Meaning, true
	}
	if r.dialect == Generic {
		for key := range r.json.Fields {
			r.common(key)
		}
	} else {
		r.dialect.ReadAnswer(r)
	}
	if !e.own && !e.failure.reported {
		r.readOtherAnswer(f)
	}
	if !e.own && !e.failure.reported && due && r.promisedDialect() == OpenAIChat {
		r.readComplaint(f)
	}
	r.commit()
	// Outside chat, an answer with no finish, such as embeddings, is not one that a model wrote.
	isChat := e.own && r.dialect == OpenAIChat
	r.checks.mayBeEmpty = r.checks.mayBeEmpty || e.finish == "" && !isChat

	// Ollama answers a request that only loads a model in one piece, whatever was asked.
	wrongMode := r.request.Asked.wantsStream() && !r.Failed && !isAny(e.reason, ollamaChores...)
	isAnswer = e.own || r.Failed || wrongMode && due
	if isAnswer && wrongMode {
		r.report(record.WrongResponseMode)
	}
	return &e.Meaning, isAnswer
}

// readOtherAnswer tries each dialect on an answer that has no path, or that is not in the dialect that its path
// promises. Only one that names a model is believed.
func (r *Reader) readOtherAnswer(f *framing.Frame) {
	promised := r.promisedDialect()
	for _, d := range dialects {
		if len(d.AnswerPaths) == 0 && d != Ollama || promised == nil && r.request.Path != "" {
			continue
		}
		r.begin(f, f.Data)
		d.ReadAnswer(r)
		if !r.event.own || len(r.event.model) == 0 {
			continue
		}
		r.dialect = d
		if promised != nil {
			r.report(record.WrongDialect)
		}
		return
	}
	r.begin(f, f.Data)
	r.checks = checks{}
}

// readComplaint takes a message that has come in the place of an answer for an error, as gateways and web frameworks
// word theirs. With no such message, choices that are null make an empty answer.
func (r *Reader) readComplaint(f *framing.Frame) {
	r.begin(f, f.Data)
	for key := range r.json.Fields {
		switch string(key) {
		case "detail", "message", "msg":
			r.event.failure.reported = r.json.Truthy() || r.event.failure.reported
		case "choices":
			r.event.own = true
		default:
			r.common(key)
		}
	}
}

// ReadHTTPError reads the outline of an error response, in which any object is the error.
func (r *Reader) ReadHTTPError(f *framing.Frame) { r.readErrorObject(f.Data, false, true) }
