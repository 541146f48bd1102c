package llm

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/sse/record"
)

// Transport returns a RoundTripper that measures the responses of next, or of http.DefaultTransport if that is nil.
// It changes no byte of a request or a response.
//
// It calls done once for each request, on the goroutine that read the end of the body or closed it. A response that
// is no stream gets a Record too, with the reason in Skipped. A frame's time is that of the Read that returned it, so
// a caller that reads slowly sees its own delays as gaps.
func Transport(next http.RoundTripper, options Options, done func(record.Record)) http.RoundTripper {
	if next == nil {
		next = http.DefaultTransport
	}
	return &transport{next, options, done}
}

type transport struct {
	next    http.RoundTripper
	options Options
	done    func(record.Record)
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	known := Response{Method: cmp.Or(request.Method, http.MethodGet), Path: request.URL.EscapedPath()}
	known.Start = time.Now()
	done := func(r record.Record) {
		r.RequestID = cmp.Or(measure.Clean(request.Header.Get("X-Request-Id")), r.RequestID)
		r.Upstream = measure.Clean(request.URL.Host)
		if t.done != nil {
			t.done(r)
		}
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		r := record.Record{Skipped: record.NoResponse, AbortCause: causeOf(err)}
		r.Wait = new(figure.Seconds(time.Since(known.Start)))
		known.describe(&r)
		done(r)
		return response, err
	}

	known.Status, known.Header, known.HeadersAt = response.StatusCode, response.Header, time.Now()
	tracker, err := NewTracker(known, t.options)
	if err != nil {
		r := record.Record{Skipped: cmp.Or(measure.SkipFor(known.Status), skipFor(err))}
		known.describe(&r)
		done(r)
		return response, nil
	}
	response.Body = &body{next: response.Body, tracker: tracker, done: done}
	return response, nil
}

// CloseIdleConnections lets http.Client's method of that name reach the transport below.
func (t *transport) CloseIdleConnections() {
	(&http.Client{Transport: t.next}).CloseIdleConnections()
}

func skipFor(err error) record.Skip {
	switch {
	case errors.Is(err, ErrNotStream):
		return record.NotStream
	case errors.Is(err, ErrUnsupportedEncoding):
		return record.UnsupportedEncoding
	}
	return record.Internal
}

// body passes a response body on, and shows it to a Tracker.
type body struct {
	next io.ReadCloser
	done func(record.Record)

	// mu is needed because a body may be closed while another goroutine reads it.
	mu sync.Mutex
	// tracker is nil once the Record is made.
	tracker *Tracker
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.next.Read(p)
	b.take(p[:n], err)
	return n, err
}

func (b *body) Close() error {
	b.take(nil, context.Canceled)
	return b.next.Close()
}

// take measures a chunk, and ends the Record if there is a cause.
func (b *body) take(chunk []byte, cause error) {
	if r, ended := b.track(time.Now(), chunk, cause); ended {
		b.done(r)
	}
}

func (b *body) track(now time.Time, chunk []byte, cause error) (r record.Record, ended bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.tracker == nil {
		return r, false
	}
	if err := b.tracker.Write(now, chunk); err == nil && cause == nil {
		return r, false
	}
	r = b.tracker.Finish(now, cause)
	b.tracker = nil
	return r, true
}
