package llm

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/ssetap/ssetap/internal/exchange"
	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/sse/record"
)

// Transport returns a RoundTripper that measures the requests of next, or of http.DefaultTransport if that is nil.
// It changes no byte of a request or a response.
//
// It calls done once for each request, on the goroutine that read the end of the body or closed it. A response that
// is no model's answer gets a Record too, with the reason in Skipped. A frame's time is that of the Read that returned
// it, so a caller that reads slowly sees its own delays as gaps.
func Transport(next http.RoundTripper, options Options, done func(record.Record)) http.RoundTripper {
	if next == nil {
		next = http.DefaultTransport
	}
	if done == nil {
		done = func(record.Record) {}
	}
	return &transport{next, options, done}
}

type transport struct {
	next    http.RoundTripper
	options Options
	done    func(record.Record)
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	trip := t.begin(request)
	sent := request
	if request.Body != nil && request.Body != http.NoBody {
		sent = new(*request) // A RoundTripper must not change its caller's request.
		sent.Body = &requestBody{request.Body, trip}
	}
	response, err := t.next.RoundTrip(sent)
	if err != nil {
		trip.feed(func(now exchange.Moment) bool {
			trip.readUnsent(now, request)
			return true
		}, err)
		return response, err
	}
	if response.Request == sent {
		response.Request = request
	}
	headers := exchange.Response{Status: response.StatusCode}
	copyHeaders(response.Header, headers.SetHeader)
	if trip.feed(func(now exchange.Moment) bool { return trip.exchange.Respond(now, headers) == "" }, nil) {
		response.Body = &responseBody{response.Body, trip}
	}
	return response, nil
}

// CloseIdleConnections lets http.Client's method of that name reach the transport below.
func (t *transport) CloseIdleConnections() {
	(&http.Client{Transport: t.next}).CloseIdleConnections()
}

func (t *transport) begin(request *http.Request) *roundTrip {
	trip := &roundTrip{ctx: request.Context(), start: time.Now(), done: t.done}
	headers := exchange.Request{Method: cmp.Or(request.Method, http.MethodGet)}
	headers.SetTarget(request.URL.RequestURI())
	copyHeaders(request.Header, headers.SetHeader)
	place := exchange.Place{Upstream: measure.Clean(request.URL.Host), StartedAt: trip.start.UTC()}
	trip.exchange.Begin(t.options.forExchange(&trip.result), place, headers)
	return trip
}

// roundTrip feeds one request to an exchange.
type roundTrip struct {
	ctx   context.Context
	start time.Time
	done  func(record.Record)

	// mu is needed because net/http sends the request on a goroutine of its own, and any may close the response.
	mu       sync.Mutex
	exchange exchange.Exchange
	// sending reports that the transport has begun to read the request's body.
	sending bool
	// result is nil until the exchange has ended.
	result *record.Record
}

// feed gives the exchange an event, which reports whether more is wanted. If not, or if err says that there is no
// more, it ends the exchange. It reports whether that is still open.
func (t *roundTrip) feed(event func(now exchange.Moment) (more bool), err error) (open bool) {
	t.mu.Lock()
	if t.result != nil {
		t.mu.Unlock()
		return false
	}
	now := exchange.Moment{At: time.Since(t.start)}
	open = event(now) && err == nil
	if !open {
		t.end(now, err)
	}
	t.mu.Unlock()
	if !open {
		t.done(*t.result)
	}
	return open
}

func (t *roundTrip) end(now exchange.Moment, err error) {
	end := exchange.End{At: now}
	reachedEnd := t.exchange.Responded() && errors.Is(err, io.EOF)
	if err != nil && !reachedEnd && !t.exchange.IsHTTPError() {
		end.Cut, end.Cause = true, causeIn(t.ctx, err)
	}
	t.exchange.End(end)
}

// readUnsent reads a copy of a body that was never sent, so that a model that cannot be reached is still named.
func (t *roundTrip) readUnsent(now exchange.Moment, request *http.Request) {
	if t.sending || request.GetBody == nil {
		return
	}
	body, err := request.GetBody()
	if err != nil {
		return
	}
	defer func() { _ = body.Close() }()
	piece := make([]byte, 4<<10)
	for more := true; more && err == nil; {
		var n int
		n, err = body.Read(piece)
		more = t.exchange.RequestBody(now, piece[:n])
	}
}

// requestBody passes a request's body on, and shows it to the exchange.
type requestBody struct {
	io.ReadCloser
	trip *roundTrip
}

func (b *requestBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.trip.feed(func(now exchange.Moment) bool {
		b.trip.sending = true
		b.trip.exchange.RequestBody(now, p[:n])
		return true
	}, nil)
	return n, err
}

// responseBody passes a response's body on, and shows it to the exchange.
type responseBody struct {
	io.ReadCloser
	trip *roundTrip
}

func (b *responseBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.trip.feed(func(now exchange.Moment) bool { return b.trip.exchange.ResponseBody(now, p[:n]) == "" }, err)
	return n, err
}

func (b *responseBody) Close() error {
	b.trip.feed(func(exchange.Moment) bool { return true }, context.Canceled)
	return b.ReadCloser.Close()
}
