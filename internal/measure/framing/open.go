package framing

import (
	"slices"
	"strings"
)

// maxBlankBytes is how much white space may precede the first byte of a stream with a vague content type.
const maxBlankBytes = 1024

const (
	whitespace = " \t\r\n"
	bom        = "\xef\xbb\xbf"
)

// isLead reports whether a byte may stand before a body's first token: white space, or a part of a byte order mark.
func isLead(c byte) bool { return strings.IndexByte(whitespace+bom, c) >= 0 }

// Open returns the Framer for a response, or nil if its headers show that it is in no format. Trusted reports that
// they show it to be a stream.
func Open(r *Response, sink Sink) (framer Framer, trusted bool) {
	for _, format := range formats {
		// An HTTP error is never a stream, whatever its label.
		if format.Labelled != nil && format.Labelled(r) && r.Failed == (format == Document) {
			sink.Begin(format)
			return format.New(r, sink), format.Trusted
		}
	}
	if r.Failed || !r.ModelPath && !r.is("", "text/plain", "application/json", "application/octet-stream") {
		return nil, false
	}
	return &sniffer{response: r, sink: sink}, false
}

// is reports whether the response has one of these media types.
func (r *Response) is(mediaTypes ...string) bool { return slices.Contains(mediaTypes, r.mediaType()) }

// IsJSON reports whether the response is labelled as one JSON value.
func (r *Response) IsJSON() bool { return r.is("application/json") }

// IsText reports whether the response is labelled as some kind of text, or not at all.
func (r *Response) IsText() bool {
	return r.is("", "application/json", "application/xml") || strings.HasPrefix(r.mediaType(), "text/")
}

func (r *Response) mediaType() string {
	name := r.ContentType
	// A header that was sent twice arrives joined by a comma.
	if end := strings.IndexAny(name, ";,"); end >= 0 {
		name = name[:end]
	}
	return strings.ToLower(strings.TrimSpace(name))
}

// mayBeAnswer reports whether the request could have asked a model for something. A GET only fetches what exists.
func (r *Response) mayBeAnswer() bool { return r.Method != "GET" }

// sniffer picks the format of a body with a vague content type by its first byte, and then stands for that framer.
type sniffer struct {
	response *Response
	sink     Sink
	blank    []byte
	chosen   Framer
}

func (s *sniffer) Write(chunk []byte) {
	if s.chosen != nil {
		s.chosen.Write(chunk)
		return
	}
	rest := chunk
	for len(rest) > 0 && isLead(rest[0]) {
		rest = rest[1:]
	}
	switch {
	case len(s.blank)+len(chunk)-len(rest) > maxBlankBytes:
		s.choose('{', chunk) // Only an answer that does not stream is padded so, to keep its connection alive.
	case len(rest) == 0:
		s.blank = append(s.blank, chunk...)
	default:
		s.choose(rest[0], chunk)
	}
}

func (s *sniffer) choose(first byte, chunk []byte) {
	for _, format := range formats {
		if format.Begins != nil && format.Begins(s.response, first) {
			s.sink.Begin(format)
			s.chosen = format.New(s.response, s.sink)
			s.chosen.Write(s.blank)
			s.chosen.Write(chunk)
			return
		}
	}
	s.sink.Refuse()
}

func (s *sniffer) Close(clean bool) {
	if s.chosen != nil {
		s.chosen.Close(clean)
	}
}

func (s *sniffer) Held() int {
	if s.chosen != nil {
		return s.chosen.Held()
	}
	return cap(s.blank)
}
