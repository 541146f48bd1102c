package measure

import (
	"strings"

	"github.com/ssetap/ssetap/internal/measure/dialect"
	"github.com/ssetap/ssetap/sse/record"
)

// maxSniffBytes is how many blank bytes may precede the first line of a mislabelled stream.
const maxSniffBytes = 1024

// sniffer tells from its first bytes whether a body under another content type is SSE.
type sniffer struct {
	needed, accepted, refused bool
	seen                      int
	line                      string
}

const eventStream = "text/event-stream"

// SkipFor returns why a response with this status is not read, or "" if its body may be a stream.
func SkipFor(status int) record.Skip {
	switch {
	case status >= 400:
		return record.HTTPError
	case status/100 != 2, status == 204, status == 205:
		return record.NotStream
	}
	return ""
}

// IsEventStream tells that a Content-Type value labels a body as SSE.
func IsEventStream(contentType string) bool { return mediaType(contentType) == eventStream }

func mediaType(contentType string) string {
	// A header that was sent twice arrives joined by a comma.
	if end := strings.IndexAny(contentType, ";,"); end >= 0 {
		contentType = contentType[:end]
	}
	return strings.ToLower(strings.TrimSpace(contentType))
}

// snifferFor returns false if no body of this content type is observed.
func snifferFor(contentType string) (s sniffer, possible bool) {
	switch mediaType(contentType) {
	case eventStream:
		return sniffer{accepted: true}, true
	case "", "text/plain", "application/json", "application/octet-stream":
		return sniffer{needed: true}, true
	}
	return sniffer{}, false
}

// allows takes the next bytes, and tells whether the body may still be SSE.
func (s *sniffer) allows(next []byte) bool {
	const bom = "\xef\xbb\xbf"
	for i := 0; i < len(next) && !s.accepted && !s.refused; i++ {
		s.seen++
		if s.line += string(next[i : i+1]); s.line == "\r" || s.line == "\n" || s.line == bom && s.seen == len(bom) {
			s.line = ""
		}
		s.refused = s.seen > maxSniffBytes || !beginsField(s.line) && !strings.HasPrefix(bom, s.line)
		s.accepted = !s.refused && strings.HasSuffix(s.line, ":")
	}
	return !s.refused
}

// beginsField tells that text is the beginning of a field or a comment, up to its colon at most.
func beginsField(text string) bool {
	for _, field := range [...]string{"data:", "event:", "id:", "retry:", ":"} {
		if strings.HasPrefix(field, text) {
			return true
		}
	}
	return false
}

// APIOf returns the dialect of the model API that a request's path names, or "" for any other path.
func APIOf(path string) string { return dialect.APIOf(path) }
