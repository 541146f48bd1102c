package capture

import (
	"bufio"
	"io"
	"net/url"
	"regexp"
	"strings"
)

// Request is the part of a request that a record can use. Its other headers and the rest of its query can hold keys.
type Request struct {
	Method string
	// Path has no query, and Query has at most the model.
	Path, Query            string
	RequestID, Traceparent string
	// ContentEncoding tells how Body is still compressed.
	ContentEncoding string
	// Body is nil if it was not saved. It holds the prompt, so it is for reading and never for showing.
	Body io.Reader
}

// target has a URL's path and query as its groups, and matches any text. url.Parse would refuse the placeholders, such
// as <API_BASE>, that recorders put where the host was.
var target = regexp.MustCompile(`^(?:[^/?#]*://)?[^/?#]*([^?#;]*)[^?#]*\??([^#]*)`)

// newRequest takes a URL, or the target of a request line.
func newRequest(method, address string) Request {
	parts := target.FindStringSubmatch(address)
	request := Request{Method: strings.ToUpper(method), Path: parts[1]}
	query, _ := url.ParseQuery(parts[2]) // The pairs that do parse are still returned.
	if query.Has("model") {
		request.Query = "?model=" + url.QueryEscape(query.Get("model"))
	}
	return request
}

// setHeader keeps a header if it is one of those that matter.
func (r *Request) setHeader(name, value string) {
	value = strings.TrimSpace(value)
	switch strings.ToLower(name) {
	case "content-encoding":
		r.ContentEncoding = value
	case "x-request-id":
		r.RequestID = value
	case "traceparent":
		r.Traceparent = value
	}
}

// setBody attaches the body, unless it is empty, and corrects the content encoding.
func (r *Request) setBody(saved io.Reader) {
	body := bufio.NewReader(saved)
	if _, err := body.Peek(1); err == nil {
		r.Body, r.ContentEncoding = body, encodingOf(body, r.ContentEncoding)
	}
}
