// Package llm measures a model's streamed response inside a Go program, with no Envoy: time to first token, gaps,
// tokens, the outcome, malformed frames and defects. It judges with the same code as `ssetap serve`.
//
// Give a Tracker the body as it arrives, or let Transport do that for an http.Client or a reverse proxy.
package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/measure/observe"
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
	// Buffered also reads a model's answers that do not stream, and the type of its HTTP errors.
	Buffered bool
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
	tracker  *measure.Tracker
	response Response
	// zero is the time from which the tracker counts.
	zero time.Time
	// err is why no more is read.
	err    error
	result *record.Record
}

// NewTracker returns a Tracker, or ErrNotStream or ErrUnsupportedEncoding.
func NewTracker(response Response, options Options) (*Tracker, error) {
	if options.MaxFrameBytes < 0 || options.StallAfter < 0 {
		return nil, fmt.Errorf("llm: the options must not be negative: %+v", options)
	}
	t := &Tracker{response: response, zero: cmp.Or(response.Start, response.HeadersAt)}
	config := measure.Config{
		Method: response.Method, Path: response.Path, Status: response.Status, ContentType: "text/event-stream",
		MaxFrameBytes: options.MaxFrameBytes, StallAfter: options.StallAfter,
		IgnoreDefects: options.IgnoreDefects, Buffered: options.Buffered,
	}
	if response.Header != nil {
		config.ContentType = response.Header.Get("Content-Type")
		config.ContentEncoding = strings.Join(response.Header.Values("Content-Encoding"), ",")
	}
	if response.Start.IsZero() {
		config.Start = measure.UnknownStart
	}
	if !response.HeadersAt.IsZero() {
		config.Headers = t.moment(response.HeadersAt)
	}
	var err error
	t.tracker, err = measure.New(config, observe.Nothing{})
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (t *Tracker) moment(at time.Time) measure.Moment {
	if t.zero.IsZero() {
		t.zero = at
	}
	return measure.Moment{At: max(0, at.Sub(t.zero))}
}

// Write takes the next piece of the body, as it came off the wire at this time. It does not retain the chunk.
// A damaged stream is no error. After ErrNotStream or ErrTooLarge, it reads no more and returns the same again.
func (t *Tracker) Write(at time.Time, chunk []byte) error {
	if t.err == nil {
		t.err = t.tracker.Write(t.moment(at), chunk)
	}
	return t.err
}

// Finish ends the response at this time, and returns its Record. The cause is nil or io.EOF if the body came to its
// end, and otherwise the error that broke it off. A second call returns the same Record.
func (t *Tracker) Finish(at time.Time, cause error) record.Record {
	if t.result != nil {
		return *t.result
	}
	how := measure.Abort
	switch {
	case t.err != nil:
		how = measure.Dropped
	case cause == nil, errors.Is(cause, io.EOF):
		how = measure.CleanEnd
	}
	r := t.tracker.Finish(t.moment(at), how).Record
	switch {
	case r.Outcome == record.Aborted:
		r.AbortCause = causeOf(cause)
	case r.Outcome == "" && r.Skipped == "":
		r.Skipped = record.Capacity
	}
	t.response.describe(&r)
	t.err, t.result = ErrFinished, &r
	return r
}

// describe adds what is known of a response to its Record.
func (response *Response) describe(r *record.Record) {
	r.Version, r.Status = record.Version, response.Status
	r.RequestID = measure.Clean(response.Header.Get("X-Request-Id"))
	if !response.Start.IsZero() {
		r.StartedAt = response.Start.UTC()
	}
	switch {
	case response.HeadersAt.IsZero():
		r.Headers = nil
	case r.Skipped == record.HTTPError && !response.Start.IsZero():
		r.Wait = new(figure.Seconds(response.HeadersAt.Sub(response.Start)))
	}
}

// causeOf names the side that gave up. A deadline is the caller's own.
func causeOf(err error) record.Cause {
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return record.ClientLeft
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET):
		return record.UpstreamReset
	}
	return record.OtherCause
}
