package exchange

import (
	"regexp"
	"strings"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/measure/dialect"
)

// maxHeaderBytes limits the path and the trace headers, which are held for the life of a request.
const maxHeaderBytes = 512

// Request is what an exchange needs of a request's headers. The zero Request is one of which nothing is known.
type Request struct {
	Method string
	// SeesBothWays reports that the way in passes on what the client sends after an upgrade, and holds nothing up.
	SeesBothWays bool

	// The query may hold a credential, so Begin forgets it.
	path, query string
	// isModelPath reports that the path is that of a known API.
	isModelPath             bool
	id                      string
	contentEncoding         string
	traceparent, tracestate string
	// upgrades reports that the request asks for a WebSocket.
	upgrades bool
}

// SetTarget takes the path and its query. Of a long path it keeps the end, which tells the API.
func (r *Request) SetTarget(target string) {
	path, query, _ := strings.Cut(target, "?")
	r.path, r.query = strings.Clone(path[max(0, len(path)-maxHeaderBytes):]), query
	r.isModelPath = measure.APIOf(r.path) != ""
}

// SetHeader takes a header whose name is in lower case, and keeps it if it is one of those that matter.
func (r *Request) SetHeader(name, value string) {
	if len(value) > maxHeaderBytes && name != "x-request-id" {
		return
	}
	switch name {
	case "x-request-id":
		r.id = strings.Clone(measure.Clean(value))
	case "content-encoding":
		r.contentEncoding = joinCodings(r.contentEncoding, value)
	case "traceparent":
		r.traceparent = value
	case "tracestate":
		r.tracestate = value
	case "upgrade":
		r.upgrades = strings.EqualFold(value, "websocket")
	}
}

// ID returns the request's x-request-id.
func (r *Request) ID() string { return r.id }

// isHandshake reports whether the request may open a WebSocket that can be read. The path tells that too, where the
// upgrade header is not passed on.
func (r *Request) isHandshake() bool {
	return r.SeesBothWays && (r.upgrades || r.Method == "GET" && dialect.IsSocketPath(r.path))
}

// traceparent is the header of W3C Trace Context. A later version may add fields.
var traceparent = regexp.MustCompile(`^([0-9a-f]{2})-([0-9a-f]{32})-([0-9a-f]{16})-[0-9a-f]{2}(-.*)?$`)

// traceID returns the trace that the request belongs to, or "".
func (r *Request) traceID() string {
	parts := traceparent.FindStringSubmatch(r.traceparent)
	if parts == nil {
		return ""
	}
	version, trace, parent, more := parts[1], parts[2], parts[3], parts[4]
	if version == "ff" || version == "00" && more != "" || isZeros(trace) || isZeros(parent) {
		return ""
	}
	return trace
}

func isZeros(hex string) bool { return strings.Trim(hex, "0") == "" }

// Response is what an exchange needs of a response's headers.
type Response struct {
	// Status is 0 if it is not known.
	Status                       int
	ContentType, ContentEncoding string

	requestID, errorType string
}

// SetHeader takes a header whose name is in lower case, and keeps it if it is one of those that matter.
func (r *Response) SetHeader(name, value string) {
	switch name {
	case "content-type":
		r.ContentType = value
	case "content-encoding":
		r.ContentEncoding = joinCodings(r.ContentEncoding, value)
	case "x-request-id":
		r.requestID = strings.Clone(measure.Clean(value))
	case "x-amzn-errortype":
		// Bedrock names an error only here, and may add a colon and a URL.
		name, _, _ := strings.Cut(value, ":")
		r.errorType = strings.Clone(measure.Name(name))
	}
}

// joinCodings stops at the limit, long before which a body has too many codings to be read.
func joinCodings(earlier, next string) string {
	switch {
	case earlier == "":
		return next
	case len(earlier) > maxHeaderBytes:
		return earlier
	}
	return earlier + "," + next
}
