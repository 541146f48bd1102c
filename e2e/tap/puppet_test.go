// Package tap tests ssetap through a real Envoy that runs the shipped bootstraps.
package tap

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
)

const (
	role   = `data: {"model":"m","choices":[{"index":0,"delta":{"role":"assistant"}}]}` + "\n\n"
	word   = `data: {"model":"m","choices":[{"index":0,"delta":{"content":"héllo"}}]}` + "\n\n"
	finish = `data: {"model":"m","choices":[{"index":0,"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":7,"completion_tokens":2}}` + "\n\n"
	done   = "data: [DONE]\n\n"
)

type record = harness.Record

// puppet is an upstream whose every write the test makes. Each write must reach the client unchanged
// before the next is made, so any test that uses it also proves that nothing is buffered or altered.
type puppet struct {
	address string
	calls   sync.Map // By request number.
	numbers atomic.Int64
}

func newPuppet(t *testing.T) *puppet {
	p := &puppet{}
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.address = server.Listener.Addr().String()
	return p
}

func (p *puppet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	found, _ := p.calls.Load(r.Header.Get("x-call"))
	c := found.(*call)
	c.writers <- w
	if cleanly := <-c.over; !cleanly {
		panic(http.ErrAbortHandler)
	}
}

// call is both ends of one request.
type call struct {
	t        *testing.T
	writers  chan http.ResponseWriter
	writer   http.ResponseWriter
	over     chan bool
	answered chan error
	response *http.Response
	leave    context.CancelFunc
}

var clients = map[string]*http.Client{"HTTP/1": client((*http.Protocols).SetHTTP1), "HTTP/2": client((*http.Protocols).SetUnencryptedHTTP2)}

func client(set func(*http.Protocols, bool)) *http.Client {
	transport := &http.Transport{Protocols: &http.Protocols{}, DisableCompression: true, MaxIdleConnsPerHost: 64}
	set(transport.Protocols, true)
	return &http.Client{Transport: transport}
}

// askWhole is the header with which ask requests an answer that does not stream.
var askWhole = []string{"x-whole", "1"}

// ask sends a chat request with these headers, as name, value..., and waits until the upstream has it.
func (p *puppet) ask(t *testing.T, gateway string, headers ...string) *call {
	t.Helper()
	return p.askOver(t, "HTTP/1", gateway, headers...)
}

func (p *puppet) askOver(t *testing.T, protocol, gateway string, headers ...string) *call {
	t.Helper()
	c := &call{t: t, writers: make(chan http.ResponseWriter, 1), over: make(chan bool, 1), answered: make(chan error, 1)}
	var ctx context.Context
	ctx, c.leave = context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(func() { close(c.over) })
	number := fmt.Sprint(p.numbers.Add(1))
	p.calls.Store(number, c)
	body := fmt.Sprintf(`{"prompt":"SECRET","model":"asked","stream":%t}`, !slices.Contains(headers, askWhole[0]))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, gateway+"/v1/chat/completions?key=SECRET", strings.NewReader(body))
	harness.Must(t, err)
	setHeaders(request.Header, append(headers, "x-call", number, "authorization", "Bearer SECRET"))
	go func() {
		var err error
		c.response, err = clients[protocol].Do(request) //nolint:bodyclose // The context closes it.
		c.answered <- err
	}()
	select {
	case c.writer = <-c.writers:
	case err := <-c.answered:
		t.Fatalf("the request never reached the upstream: %v %v", err, c.response)
	}
	return c
}

func setHeaders(header http.Header, pairs []string) {
	for pair := range slices.Chunk(pairs, 2) {
		header.Set(pair[0], pair[1])
	}
}

// stream begins a response that is SSE unless these headers say otherwise.
func (c *call) stream(headers ...string) *call {
	c.t.Helper()
	return c.respond(http.StatusOK, append([]string{"content-type", "text/event-stream"}, headers...)...)
}

func (c *call) respond(status int, headers ...string) *call {
	c.t.Helper()
	setHeaders(c.writer.Header(), headers)
	c.writer.WriteHeader(status)
	c.writer.(http.Flusher).Flush()
	if harness.Must(c.t, <-c.answered); c.response.StatusCode != status {
		c.t.Fatalf("the client got %s, want %d", c.response.Status, status)
	}
	return c
}

func (c *call) send(chunks ...string) *call {
	c.t.Helper()
	for _, chunk := range chunks {
		var writing sync.WaitGroup
		writing.Go(func() {
			io.WriteString(c.writer, chunk)
			c.writer.(http.Flusher).Flush()
		})
		got := make([]byte, len(chunk))
		n, err := io.ReadFull(c.response.Body, got)
		if writing.Wait(); string(got) != chunk {
			c.t.Fatalf("the client got %d bytes, %.200q (%v), for the upstream's %d, %.200q", n, got[:n], err, len(chunk), chunk)
		}
	}
	return c
}

// end sends the last chunks, and checks that the client then sees a clean end.
func (c *call) end(chunks ...string) {
	c.t.Helper()
	c.send(chunks...).over <- true
	if rest, err := io.ReadAll(c.response.Body); len(rest) > 0 || err != nil {
		c.t.Fatalf("after the end, the client got %q and %v", rest, err)
	}
}

func (c *call) reset() { c.over <- false }
