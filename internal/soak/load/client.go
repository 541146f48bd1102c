// Package load sends LLM requests, reads each response to its end, and says what a strict client saw.
package load

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

// maxKeptBody bounds what is kept of a response that is not a stream. The rest is read and dropped.
const maxKeptBody = 16 << 20

// envoyDisconnect is in the body of Envoy's 503 when the backend closed the connection before its headers.
const envoyDisconnect = "reset reason: connection termination"

var errTimeout = errors.New("the request's time limit passed")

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

// Do sends the request with this x-request-id.
func (c *Client) Do(ctx context.Context, r Request, id string) Result {
	limited, cancel := context.WithTimeoutCause(ctx, c.timeout, errTimeout)
	defer cancel()
	began := time.Now()
	result := c.exchange(limited, r, id, began)
	result.Latency = time.Since(began).Seconds()
	if result.Detail != "" && limited.Err() != nil {
		result.Cause = Cancelled
		if errors.Is(context.Cause(limited), errTimeout) {
			result.Cause = CauseTimeout
		}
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
	streamed := strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream")
	if streamed && result.Status < http.StatusMultipleChoices {
		result.readStream(response, r, began)
		result.judgeStream(c.IgnoredDefects)
	} else {
		result.readWhole(response)
	}
	if streamed != r.stream {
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
	body, err := io.ReadAll(io.LimitReader(response.Body, maxKeptBody))
	if err == nil {
		_, err = io.Copy(io.Discard, response.Body)
	}
	framing, _ := refclient.FramingOf(response.Header.Get("Content-Type"))
	r.RawAudio = framing == refclient.RawAudio
	switch {
	case r.Status >= http.StatusBadRequest:
		r.Outcome = refclient.HTTPError
	case r.RawAudio && err != nil:
		r.Outcome = refclient.Aborted
	case r.RawAudio:
		r.Outcome = refclient.Complete
	default:
		r.Outcome = refclient.NotStream
	}
	switch {
	case r.Status == http.StatusServiceUnavailable && bytes.Contains(body, []byte(envoyDisconnect)):
		r.Cause = causeUpstreamDisconnect
	case r.Status >= http.StatusMultipleChoices:
		r.Cause = fmt.Sprint("http_", r.Status)
	case err != nil:
		r.Cause, r.Detail = refclient.Aborted, err.Error()
	default:
		r.Cause = judgeBody(response.Header, body)
	}
}

// judgeBody names what is wrong with a whole answer whose status was good, such as a proxy's HTML page or an error in
// JSON. It returns "" for a sound answer, and for one that it cannot read: binary, compressed or over maxKeptBody.
func judgeBody(header http.Header, body []byte) (cause string) {
	contentType := strings.ToLower(header.Get("Content-Type"))
	isText := strings.Contains(contentType, "json") || strings.HasPrefix(contentType, "text/")
	readable := isText && header.Get("Content-Encoding") == "" && len(body) < maxKeptBody
	if len(body) == 0 || readable && !json.Valid(body) {
		return causeInvalidBody
	}
	answer, err := refclient.ReadWhole(body)
	if err == nil && answer.Failed {
		return causeStreamError
	}
	return ""
}
