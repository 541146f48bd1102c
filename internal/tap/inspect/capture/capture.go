// Package capture finds the HTTP responses in what people save: a bare body, the output of curl, a paste from a log,
// a HAR file or a test's recording. It does not judge them.
package capture

import (
	"errors"
	"io"
	"iter"
	"regexp"
	"strings"
	"time"
)

// bufferBytes limits one header line, and one piece of a longer line in a body.
const bufferBytes = 1 << 20

var (
	// ErrNoBody comes from the body of a response that was saved without it.
	ErrNoBody = errors.New("the response was saved without its body")
	// ErrBroken ends a body in place of io.EOF when the capture says that the transfer failed.
	ErrBroken = errors.New("the transfer failed")
)

// Kind is the layout of an input.
type Kind int

// The kinds.
const (
	Single  Kind = iota // One body, with or without the header blocks of `curl -i`.
	Verbose             // The output of `curl -v`, which can hold several exchanges.
	Archive             // A HAR file or a recording. When its bytes arrive says nothing about its responses.
)

// Capture is an input whose layout is known.
type Capture struct {
	Kind Kind
	// Removed names what was taken off the lines of a paste. It is empty for any other input.
	Removed string
	// Hint tells how saving or pasting may have damaged the input. It is worth showing only if a stream is malformed.
	Hint string
	// Responses yields the responses in order, and stops after an error. A body is valid until the next is asked for.
	Responses iter.Seq2[*Response, error]
}

// Response is one HTTP response.
type Response struct {
	// Request is empty if the capture does not show it.
	Request Request

	// Status is 0 for a bare body, whose ContentType and ContentEncoding come from its first bytes.
	Status      int
	ContentType string
	// ContentEncoding tells how Body is still compressed, which is not always what the header said.
	ContentEncoding string
	RequestID       string
	// AWSErrorType is the header in which Bedrock names an error.
	AWSErrorType string
	// HeadersAt is what the clock said when the header block had been read.
	HeadersAt time.Duration

	Body io.Reader
	// Messages are those of a WebSocket, in both directions. The Body is then empty.
	Messages []Message
	// Failed reports that the browser noted a failure. With a Status of 0, no response came.
	Failed bool
}

// Message is one message of a WebSocket.
type Message struct {
	FromClient, Binary bool
	At                 time.Time
	Data               []byte
}

// Open tells the layout of an input by its first bytes. It waits for no more of them than that takes, so the input may
// be a live pipe. The clock tells when the latest bytes arrived.
func Open(input io.Reader, clock func() time.Duration) Capture {
	in := unfence(asUTF8(input))
	archive := openArchive(in)
	if archive != nil {
		return Capture{Kind: Archive, Responses: archive}
	}
	in, removed := unpaste(in)
	isVerbose := peek(in, verboseStart) != nil
	opened := Capture{Kind: Single, Removed: removed, Hint: lookalikeHint(in)}
	if isVerbose {
		opened.Kind = Verbose
		opened.Responses = verboseResponses(in, clock)
		return opened
	}
	if skip(in, meterStart) {
		in = withoutMessages(in, func([]byte) bool { return false })
	}
	opened.Responses = func(yield func(*Response, error) bool) { yield(readSingle(in, clock)) }
	return opened
}

var streamType = regexp.MustCompile(`(?i)event-?stream|ndjson|stream\+json`)

// LabelledAsStream reports whether the content type is one that only streams have.
func (r *Response) LabelledAsStream() bool { return streamType.MatchString(r.ContentType) }

// setHeader keeps a response header if it is one of those that matter.
func (r *Response) setHeader(name, value string) {
	value = strings.TrimSpace(value)
	switch strings.ToLower(name) {
	case "content-type":
		r.ContentType = value
	case "content-encoding":
		r.ContentEncoding = value
	case "x-request-id":
		r.RequestID = value
	case "x-amzn-errortype":
		r.AWSErrorType = value
	}
}
