// Package load sends LLM requests, reads each response to its end, and says what a strict client saw.
package load

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

// envoyDisconnect is in the body of Envoy's 503 when the backend closed the connection before its headers.
const envoyDisconnect = "reset reason: connection termination"

var (
	errTimeout = errors.New("the request's time limit passed")
	errHungUp  = errors.New("the client hung up")
)

// Client speaks HTTP/1.1, or HTTP/2 where TLS offers it. It never retries and follows no redirect.
type Client struct {
	// IgnoredDefects are left out of every account, and so fail no request.
	IgnoredDefects []string

	transport *http.Transport
	timeout   time.Duration
}

// NewClient returns a Client that gives each request this long, and keeps connections for reuse or not.
func NewClient(timeout time.Duration, reuse bool) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = MaxInFlight, MaxInFlight
	transport.DisableCompression, transport.DisableKeepAlives = true, !reuse
	return &Client{transport: transport, timeout: timeout}
}

// Close closes the idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Do sends the request with this x-request-id. Of a socket's API, it opens a socket for one turn.
func (c *Client) Do(ctx context.Context, r Request, id string) (result Result) {
	r.Turns = 1
	c.Converse(ctx, r, id, func(only Result) { result = only })
	return result
}

// Converse is Do for a socket of several turns: it calls each as a turn ends, until Request.Turns have or the socket
// does. A handshake that fails, like a request over HTTP, gives one Result whose Turn is 0.
func (c *Client) Converse(ctx context.Context, r Request, id string, each func(Result)) {
	if r.socket != nil {
		c.converse(ctx, r, id, each)
		return
	}
	each(c.limited(ctx, r.LeaveAfter, func(ctx context.Context, began time.Time) Result {
		return c.exchange(ctx, r, id, began)
	}))
}

// limited times one request or turn, and ends it when the time limit passes or its client is to leave.
func (c *Client) limited(
	ctx context.Context, leaveAfter time.Duration, attempt func(ctx context.Context, began time.Time) Result,
) Result {
	limit, why := c.timeout, errTimeout
	if leaveAfter > 0 && leaveAfter < limit {
		limit, why = leaveAfter, errHungUp
	}
	began := time.Now()
	ctx, cancel := context.WithTimeoutCause(ctx, limit, why)
	defer cancel()
	result := attempt(ctx, began)
	result.Latency = time.Since(began).Seconds()
	switch cause := context.Cause(ctx); {
	case result.Detail == "" || cause == nil:
	case errors.Is(cause, errTimeout):
		result.Cause = CauseTimeout
	case errors.Is(cause, errHungUp):
		result.Cause = HungUp
	default:
		result.Cause = Cancelled
	}
	return result
}

func (c *Client) exchange(ctx context.Context, r Request, id string, began time.Time) Result {
	var connected, reused atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		connected.Store(true)
		reused.Store(info.Reused)
	}})
	response, err := c.send(ctx, r, id)
	result := Result{Reused: reused.Load()}
	if err != nil {
		result.Outcome, result.Cause, result.Detail = refclient.NoResponse, CauseConnect, err.Error()
		if result.Reused {
			result.Cause = causeReusedClosed
		} else if connected.Load() {
			result.Cause = causeClosed
		}
		return result
	}
	defer func() { _ = response.Body.Close() }()

	result.Status = response.StatusCode
	framing, canStream := refclient.FramingOf(response.Header.Get("Content-Type"))
	streamed := canStream && framing != refclient.RawAudio
	if streamed && result.Status < http.StatusMultipleChoices {
		result.readStream(response, r, began)
	} else {
		result.readWhole(response)
	}
	if streamed != r.stream && result.Status < http.StatusMultipleChoices && result.Outcome != refclient.NotStream {
		result.addDefect(causeWrongMode)
	}
	result.judge(c.IgnoredDefects)
	if r.stream && result.Outcome == refclient.NotStream {
		result.Cause = cmp.Or(result.Cause, causeWrongMode)
	}
	return result
}

func (c *Client) send(ctx context.Context, r Request, id string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	request.GetBody = nil // With it, the transport would hide a closed connection by sending again.
	request.Header = r.header.Clone()
	request.Header.Set("X-Request-Id", id)
	request.Host = cmp.Or(r.header.Get("Host"), request.Host)
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	return c.transport.RoundTrip(request)
}

func (r *Result) readWhole(response *http.Response) {
	body, err := refclient.KeepWhole(response.Body)
	if r.Status >= http.StatusMultipleChoices {
		r.judgeStatus(body)
		return
	}
	framing, _ := refclient.FramingOf(response.Header.Get("Content-Type"))
	r.Account = refclient.AccountOfWhole(response.Header, body, err == nil)
	r.RawAudio = framing == refclient.RawAudio
	r.Buffered = !r.RawAudio && r.Outcome != refclient.NotStream
	isGarbage := len(body) == 0 || refclient.IsReadable(response.Header, body) && !json.Valid(body)
	switch {
	case err != nil:
		r.Detail = err.Error()
	case isGarbage && r.Outcome != refclient.Truncated: // Such as a proxy's page in HTML.
		r.Cause = causeInvalidBody
	}
}

// judgeStatus describes a response whose status is a redirect or an error.
func (r *Result) judgeStatus(body []byte) {
	r.Outcome, r.Cause = refclient.HTTPError, fmt.Sprint("http_", r.Status)
	switch {
	case r.Status < http.StatusBadRequest:
		r.Outcome = refclient.NotStream
	case r.Status == http.StatusServiceUnavailable && bytes.Contains(body, []byte(envoyDisconnect)):
		r.Cause = causeUpstreamDisconnect
	}
}
