package measure

import (
	"github.com/ssetap/ssetap/internal/measure/dialect"
	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/sse/record"
)

// SkipFor returns why a response with this status is no stream, or "" if its body may be one.
func SkipFor(status int) record.Skip {
	switch {
	case status >= 400:
		return record.HTTPError
	case status/100 != 2, status == 204, status == 205:
		return record.NotStream
	}
	return ""
}

// IsEventStream reports whether a Content-Type value labels a body as SSE.
func IsEventStream(contentType string) bool { return framing.IsSSE(contentType) }

// APIOf returns the dialect of the model API that a request's path names, or "" for any other path.
func APIOf(path string) string { return dialect.APIOf(path) }

// AskedByPath returns what a request's path and query ask for. The model is "" if they name none. Stream is nil if the
// path leaves that to the body, and a body with no stream key then asks for streamsByDefault.
func AskedByPath(path string) (model string, stream *bool, streamsByDefault bool) {
	stream, streamsByDefault = dialect.StreamByPath(path)
	return Name(dialect.ModelByPath(path)), stream, streamsByDefault
}

// OperationOf returns OpenTelemetry's gen_ai.operation.name for a request's path, or "" if it is no model API's.
func OperationOf(path string) string { return dialect.OperationOf(path) }
