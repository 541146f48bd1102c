// Package llm measures a model's streamed response inside a Go program, with no Envoy: time to first token, gaps,
// tokens, the outcome, malformed frames and defects. It judges with the same code as `ssetap serve`.
//
// Give a Tracker the body as it arrives, or let Transport do that for an http.Client or a reverse proxy.
package llm

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/ssetap/ssetap/internal/exchange"
	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// The errors of NewTracker and Write.
var (
	// ErrNotStream means that the response is not one that can be measured.
	ErrNotStream = measure.ErrNotStream
	// ErrUnsupportedEncoding means that the body is compressed, but not with gzip, deflate, br or zstd.
	ErrUnsupportedEncoding = measure.ErrUnsupportedEncoding
	// ErrTooLarge means that a compressed body expands too far to be read safely.
	ErrTooLarge = measure.ErrTooLarge
	// ErrFinished is returned by a Write after Finish.
	ErrFinished = errors.New("llm: write after Finish")
)

// Options adjust the measuring. The zero value works.
type Options struct {
	// MaxFrameBytes limits the frames that are read whole, and so the memory of a Tracker. It is 16 MiB if it is 0.
	MaxFrameBytes int
	// StallAfter is the silence between frames that counts as a stall. With 0, none does.
	StallAfter time.Duration
	// IgnoreDefects are left out of the Record.
	IgnoreDefects []record.Defect
	// NoBuffered leaves a model's answers that do not stream unread.
	NoBuffered bool
	// Objectives, from record.ParseObjectives, are the limits by which a Record's State is judged.
	Objectives record.Objectives
}

// forExchange returns the options of an exchange that leaves its record in result.
func (o Options) forExchange(result **record.Record) *exchange.Options {
	return &exchange.Options{
		MaxFrameBytes: max(0, o.MaxFrameBytes), StallAfter: o.StallAfter, IgnoreDefects: o.IgnoreDefects,
		NoBuffered: o.NoBuffered, Objectives: o.Objectives,
		OnEnd: func(e *telemetry.Ended) { *result = &e.Record },
	}
}

// Response is what is known before the body. The zero value stands for an event stream whose start is not known.
type Response struct {
	// Method and Path are the request's. The path tells the API until a frame does.
	Method, Path string
	// Status is 200 if it is 0.
	Status int
	// Header gives Content-Type, Content-Encoding and X-Request-Id. If it is nil, the body is taken to be SSE.
	Header http.Header
	// Start is when the request was sent. If it is zero, only the gaps between frames are timed.
	Start time.Time
	// HeadersAt is when the response headers arrived, or zero if that is not known.
	HeadersAt time.Time
}

// Tracker follows one response body. It is not safe for concurrent use, and must be finished.
type Tracker struct {
	exchange exchange.Exchange
	// zero is the time from which the exchange counts.
	zero           time.Time
	headersUntimed bool
	// result is nil until Finish.
	result *record.Record
}

// NewTracker returns a Tracker, or ErrNotStream or ErrUnsupportedEncoding.
func NewTracker(response Response, options Options) (*Tracker, error) {
	if options.MaxFrameBytes < 0 || options.StallAfter < 0 {
		return nil, fmt.Errorf("llm: the options must not be negative: %+v", options)
	}
	t := &Tracker{zero: cmp.Or(response.Start, response.HeadersAt), headersUntimed: response.HeadersAt.IsZero()}
	place := exchange.Place{Start: measure.UnknownStart}
	if !response.Start.IsZero() {
		place = exchange.Place{StartedAt: response.Start.UTC()}
	}
	request := exchange.Request{Method: response.Method}
	request.SetTarget(response.Path)
	t.exchange.Begin(options.forExchange(&t.result), place, request)

	headers := exchange.Response{Status: response.Status}
	if response.Header == nil {
		headers.ContentType = "text/event-stream"
	}
	copyHeaders(response.Header, headers.SetHeader)
	var at exchange.Moment
	if !t.headersUntimed {
		at = t.moment(response.HeadersAt)
	}
	if skip := t.exchange.Respond(at, headers); skip != "" {
		return nil, errorFor(skip)
	}
	return t, nil
}

func copyHeaders(from http.Header, set func(name, value string)) {
	for name, values := range from {
		for _, value := range values {
			set(strings.ToLower(name), value)
		}
	}
}

// errorFor returns the error for an exchange's reason to read no more.
func errorFor(skip record.Skip) error {
	switch skip {
	case "":
		return nil
	case record.UnsupportedEncoding:
		return ErrUnsupportedEncoding
	case record.Capacity:
		return ErrTooLarge
	}
	return ErrNotStream
}

func (t *Tracker) moment(at time.Time) exchange.Moment {
	if t.zero.IsZero() {
		t.zero = at
	}
	return exchange.Moment{At: max(0, at.Sub(t.zero))}
}

// Write takes the next piece of the body, as it came off the wire at this time. It does not retain the chunk.
// A damaged stream is no error. After ErrNotStream or ErrTooLarge, it reads no more and returns the same again.
func (t *Tracker) Write(at time.Time, chunk []byte) error {
	if t.result != nil {
		return ErrFinished
	}
	return errorFor(t.exchange.ResponseBody(t.moment(at), chunk))
}

// Finish ends the response at this time, and returns its Record. The cause is nil or io.EOF if the body came to its
// end, and otherwise the error that broke it off. A second call returns the same Record.
func (t *Tracker) Finish(at time.Time, cause error) record.Record {
	if t.result != nil {
		return *t.result
	}
	end := exchange.End{At: t.moment(at)}
	if cause != nil && !errors.Is(cause, io.EOF) && !t.exchange.IsHTTPError() {
		end.Cut, end.Cause = true, causeOf(cause)
	}
	t.exchange.End(end)
	if t.headersUntimed {
		t.result.Headers, t.result.Wait = nil, nil
	}
	return *t.result
}
