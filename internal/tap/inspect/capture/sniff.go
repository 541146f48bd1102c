package capture

import (
	"bufio"
	"io"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxPeekBytes limits how far a pattern may look into the input.
const maxPeekBytes = 16 << 10

var (
	gzipStart = regexp.MustCompile(`^\x1f\x8b`)
	zstdStart = regexp.MustCompile(`^\x28\xb5\x2f\xfd`)
	// decodedStart matches a body that is plainly not compressed.
	decodedStart = regexp.MustCompile(`^(?:data:|event:|id:|retry:|:[ \r\n]|\xef\xbb\xbf|\[?\s*\{\s*"|\n\n|\r\n)`)
)

// framings tell the content type of a bare body that is not SSE. JSON must have the keys of a model's answer, because
// other JSON is more likely an error that was sent in place of a stream.
var framings = []struct {
	contentType string
	start       *regexp.Regexp
}{
	// Three 32-bit numbers, of which the first two are small, and then a header whose name starts with a colon.
	{"application/vnd.amazon.eventstream", regexp.MustCompile(`(?s)^[\x00\x01].{3}\x00.{8}:`)},
	{"audio/wav", regexp.MustCompile(`(?s)^RIFF.{4}WAVE`)},
	{"application/x-ndjson", regexp.MustCompile(`^\{[^\n]*?"done": ?[tf]`)},
	{"application/json", regexp.MustCompile(`^\[\s*\{\s*"(?:candidates|usageMetadata|promptFeedback)"`)},
	// A whole answer of OpenAI, Anthropic or Gemini.
	{"application/json", regexp.MustCompile(`(?s)^\s*\{.*?"(?:object": ?"(?:chat\.completion|response|embedding)"|` +
		`stop_reason": ?"|finishReason": ?")`)},
}

// peeker reads ahead without consuming. Each byte is a rune to it, so that patterns can match binary data.
type peeker struct {
	in     *bufio.Reader
	offset int
}

func (p *peeker) ReadRune() (r rune, size int, err error) {
	if p.offset == maxPeekBytes {
		return 0, 0, io.EOF
	}
	ahead, err := p.in.Peek(p.offset + 1)
	if err != nil {
		return 0, 0, err
	}
	p.offset++
	return rune(ahead[p.offset-1]), 1, nil
}

func (p *peeker) Read(buffer []byte) (int, error) {
	r, _, err := p.ReadRune()
	if err != nil {
		return 0, err
	}
	return copy(buffer, []byte{byte(r)}), nil
}

// peek returns the match and the groups of an anchored pattern at the start of the input, or nil. It consumes nothing,
// and waits for at most a few bytes more than it takes to tell.
func peek(in *bufio.Reader, pattern *regexp.Regexp) []string {
	bounds := pattern.FindReaderSubmatchIndex(&peeker{in: in})
	if bounds == nil {
		return nil
	}
	ahead, _ := in.Peek(bounds[1]) // These bytes are buffered.
	groups := make([]string, len(bounds)/2)
	for i := range groups {
		if bounds[2*i] >= 0 {
			groups[i] = string(ahead[bounds[2*i]:bounds[2*i+1]])
		}
	}
	return groups
}

// skip consumes the match of an anchored pattern, and reports whether there was one.
func skip(in *bufio.Reader, pattern *regexp.Regexp) bool {
	match := peek(in, pattern)
	if match != nil {
		_, _ = in.Discard(len(match[0])) // These bytes are buffered.
	}
	return match != nil
}

// asUTF8 takes off a byte-order mark, and undoes the UTF-16 in which Windows PowerShell saves a command's output.
func asUTF8(input io.Reader) *bufio.Reader {
	source := bufio.NewReaderSize(input, bufferBytes)
	text := transform.NewReader(source, unicode.BOMOverride(transform.Nop))
	return bufio.NewReaderSize(wholeChunks{text, source}, bufferBytes)
}

// wholeChunks reads all that has arrived at source in one call. A transform.Reader alone would cut it into pieces of
// 4 KiB, which a record would count as chunks.
type wholeChunks struct {
	text   io.Reader
	source *bufio.Reader
}

func (w wholeChunks) Read(p []byte) (n int, err error) {
	for {
		var more int
		more, err = w.text.Read(p[n:])
		n += more
		if err != nil || n == len(p) || w.source.Buffered() == 0 {
			return n, err
		}
	}
}

// framingOf returns the content type that a body's first bytes show, or "".
func framingOf(body *bufio.Reader) string {
	for _, framing := range framings {
		if peek(body, framing.start) != nil {
			return framing.contentType
		}
	}
	return ""
}

// setBody attaches the body and corrects the content encoding.
func (r *Response) setBody(body *bufio.Reader) {
	r.Body, r.ContentEncoding = body, encodingOf(body, r.ContentEncoding)
}

// encodingOf returns how a body is still compressed. `curl --compressed`, browsers and most recorders decode a body and
// keep its header, while a bare body may be compressed all the same.
func encodingOf(body *bufio.Reader, declared string) string {
	switch {
	case declared == "" && peek(body, gzipStart) != nil:
		return "gzip"
	case declared == "" && peek(body, zstdStart) != nil:
		return "zstd"
	case declared != "" && (peek(body, decodedStart) != nil || framingOf(body) != ""):
		return ""
	}
	return declared
}
