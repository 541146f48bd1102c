package dialect

// Generic is any SSE that is in no other dialect. Its data need not be JSON.
var Generic = &Dialect{
	Name:      "generic",
	Framings:  overSSE,
	Detect:    func(*probe) match { return noMatch },
	NewReader: func() frameReader { return genericReader },
	Feed:      true, EndsAtDone: true, MayBeEmpty: true,
}

var genericReader feedReader

type feedReader struct{}

func (feedReader) read(r *Reader) {
	mayHaveFailed := readGenericFields(r)
	if !r.valid() || isKeepAlive(r.event.kind) {
		return
	}
	// A feed that tells of a failure and goes on has not failed, so each frame replaces what the one before said.
	r.lastWords = nil
	mayHaveFailed = mayHaveFailed || hasSuffix(r.frame.Name, ".failed")
	if mayHaveFailed && !r.event.failure.reported && !isErrorName(r.frame.Name) {
		r.lastWords = new(r.event.errorType())
	}
}

// readGenericFields reports whether an object tells of a failure that may not be the stream's own. Anything may have
// an error field, so only an object with nothing else is certain to be an error.
func readGenericFields(r *Reader) (mayHaveFailed bool) {
	e := &r.event
	var fields int
	var hasError, hasErrorType bool
	for key := range r.json.Fields {
		fields++
		switch string(key) {
		case "error":
			r.errorValue()
			hasError = e.failure.reported
		case "error_type": // TGI
			r.common(key)
			hasErrorType = true
		case "last_error": // OpenAI's Assistants
			r.errorValue()
		case "type", "code":
			r.common(key)
		}
	}
	e.failure.reported = hasError && fields == 1
	return hasError && hasErrorType || endsInError(e.kind)
}
