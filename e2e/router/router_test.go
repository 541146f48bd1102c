// Package router runs examples/semantic-router through real Envoy, with a stand-in for the router.
package router

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/tap/envoycheck"
)

func example(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(harness.Root(), "examples", "semantic-router", name))
	harness.Must(t, err)
	return string(text)
}

const (
	firstWord = `data: {"model":"m","choices":[{"index":0,"delta":{"content":"Hello"}}]}` + "\n\n"
	lastWord  = `data: {"model":"m","choices":[{"index":0,"delta":{"content":"!"},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
	failure   = `data: {"error":{"type":"overloaded"}}` + "\n\n"
)

// deployment is the example as it is shipped, on free ports.
type deployment struct {
	t      *testing.T
	url    string
	tap    *harness.Tap
	decide func() // Lets the router pick a model.
	finish func() // Lets the backend go on after its first word.
}

func gate(t *testing.T) (opened <-chan struct{}, open func()) {
	c := make(chan struct{})
	open = sync.OnceFunc(func() { close(c) })
	t.Cleanup(open)
	return c, open
}

// startHeld adds these labels to the example's. The router and the backend wait for the test.
func startHeld(t *testing.T, labels string) deployment {
	t.Helper()
	decided, decide := gate(t)
	finished, finish := gate(t)
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		prompt, _ := promptOf(body)
		last := map[bool]string{false: lastWord, true: failure}[prompt == hide]
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, firstWord)
		w.(http.Flusher).Flush()
		select {
		case <-finished:
			fmt.Fprint(w, last)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(backend.Close)

	env := strings.Replace(example(t, "ssetap.env"), "SSETAP_LABEL=", "SSETAP_LABEL="+labels, 1)
	tap := harness.StartTap(t, gateway.TapOptions{Env: regexp.MustCompile(`(?m)^SSETAP_.*`).FindAllString(env, -1)})
	form := harness.Form{Name: "semantic-router", Config: example(t, "envoy.yaml")}.
		With(t, "port_value: 8801", "port_value: 0").With(t, "port_value: 50051", "port_value: "+standIn{decided}.start(t))
	e := harness.StartEnvoy(t, gateway.EnvoyOptions{Config: form.Config, Backend: backend.Listener.Addr().String(), Tap: tap.Address})
	harness.Must(t, e.AwaitTaps(t.Context(), 1))
	return deployment{t, e.URL, tap, decide, finish}
}

func start(t *testing.T, labels string) deployment {
	t.Helper()
	g := startHeld(t, labels)
	g.decide()
	g.finish()
	return g
}

// chat expects this answer byte for byte, and returns its headers.
func (g deployment) chat(prompt string, header http.Header, want string) http.Header {
	request, _ := http.NewRequestWithContext(g.t.Context(), http.MethodPost, g.url+"/v1/chat/completions",
		strings.NewReader(fmt.Sprintf(`{"model":"auto","stream":true,"messages":[{"role":"user","content":%q}]}`, prompt)))
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		g.t.Error(err)
		return nil
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err != nil || string(body) != want {
		g.t.Errorf("the client got %s, %q and the error %v", response.Status, body, err)
	}
	return response.Header
}

// sides waits for the two records of one request.
func (g deployment) sides() (client, backend harness.Record) {
	records := g.tap.Records(2)
	client, backend = records[0], records[1]
	if client["side"] != nil {
		client, backend = backend, client
	}
	client.Expect(g.t, harness.Record{"side": nil})
	backend.Expect(g.t, harness.Record{"side": "backend", "request_id": client["request_id"]})
	return client, backend
}

func TestTheExampleHasNoTrap(t *testing.T) {
	report, err := envoycheck.Check([]envoycheck.File{{Data: []byte(example(t, "envoy.yaml"))}}, envoycheck.Options{})
	harness.Must(t, err)
	if report.Traps > 0 {
		t.Fail()
		harness.Must(t, report.WriteText(t.Output()))
	}
}

func TestARoutedStreamIsWatchedFromBeforeTheRouting(t *testing.T) {
	g := startHeld(t, "")
	var client sync.WaitGroup
	client.Go(func() { g.chat("new", http.Header{}, firstWord+lastWord) })
	t.Cleanup(client.Wait)

	g.tap.Await(1, "ssetap_requests_waiting")
	routing := time.Now()
	time.Sleep(50 * time.Millisecond) // This is how long the router takes.
	routed := time.Since(routing)
	g.decide()
	// Had the router gone on buffering, this frame would wait for the last.
	g.tap.Await(1, "ssetap_frames_total", "selected_model", "large", "decision", "math", "response_path", "upstream")
	g.finish()
	client.Wait()
	front, back := g.sides()
	back.Expect(t, harness.Record{"outcome": "complete"})
	if delay, _ := back["entry_delay_s"].(float64); delay < routed.Seconds() {
		t.Errorf("the gateway's delay is %v s, and routing took %v", delay, routed)
	}
	g.tap.Await(1, "ssetap_requests_total")
	g.tap.Await(1, "ssetap_streams_total")
	front.Expect(t, harness.Record{
		"outcome": "complete", "output_frames": 2, "bytes": len(firstWord + lastWord), "route": "llm",
		"labels": map[string]string{"selected_model": "large", "decision": "math", "response_path": "upstream"},
	})
}

func TestTheRoutersOwnRepliesStayApartFromGeneratedStreams(t *testing.T) {
	g := start(t, "")
	for i, path := range ownPaths {
		g.chat(path, http.Header{}, cachedAnswer)
		g.tap.Records(i + 1)[i].Expect(t, harness.Record{
			"side": nil, "outcome": "complete", "frames": 3, "coalesced_frames": 2, "inter_frame_max_s": 0, "upstream": nil,
		})
	}
	g.chat("new", http.Header{}, firstWord+lastWord)
	for _, path := range append(ownPaths, "upstream") {
		g.tap.Await(1, "ssetap_streams_total", "outcome", "complete", "response_path", path)
		g.tap.Await(3, "ssetap_frames_total", "response_path", path)
	}
	g.tap.Await(1, "ssetap_backend_streams_total")
}

func TestDamageThatTheRouterMakesShowsOnlyOnTheClientsSide(t *testing.T) {
	g := start(t, "")
	g.chat(garble, http.Header{}, "data: "+firstWord+lastWord)
	client, backend := g.sides()
	client.Expect(t, harness.Record{"malformed": harness.Record{"double_prefix": 1}})
	backend.Expect(t, harness.Record{"malformed": harness.Record{}, "outcome": "complete"})
}

func TestAnErrorThatTheRouterHidesShowsOnTheBackendsSide(t *testing.T) {
	g := start(t, "")
	g.chat(hide, http.Header{}, firstWord+lastWord)
	client, backend := g.sides()
	client.Expect(t, harness.Record{"outcome": "complete"})
	backend.Expect(t, harness.Record{"outcome": "error", "error_type": "overloaded"})
	g.tap.Await(1, "ssetap_backend_streams_total", "outcome", "error")
	g.tap.Await(0, "ssetap_streams_total", "outcome", "error")
}

func TestTheRoutersBadGatewayIsTheGatewaysError(t *testing.T) {
	g := start(t, "")
	g.chat(refuse, http.Header{}, "")
	client, backend := g.sides()
	client.Expect(t, harness.Record{"skipped": "http_error", "status": 502, "error_source": "gateway", "upstream": backend["upstream"]})
	backend.Expect(t, harness.Record{"status": 200, "error_source": nil})
}

func TestTheRoutersOwnRequestsAreSkipped(t *testing.T) {
	g := start(t, "")
	g.chat("new", http.Header{"X-Vsr-Looper-Request": {"true"}}, firstWord+lastWord)
	if streams := g.tap.Await(1, "ssetap_skipped_total", "reason", "excluded").Sum("ssetap_streams_total"); streams != 0 {
		t.Errorf("%v streams were measured", streams)
	}
}

// The router's secrets share the prefix x-vsr-. The tap takes no label from a header named like one, so these stand in.
func TestTheRoutersOtherHeadersDoNotReachTheTap(t *testing.T) {
	g := start(t, "leak=response:x-vsr-unlisted,request_leak=request:x-vsr-unlisted,")
	if g.chat("new", http.Header{"X-Vsr-Unlisted": {secret}}, firstWord+lastWord).Get("x-vsr-unlisted") != secret {
		t.Fatal("the secret did not pass through Envoy")
	}
	if record := fmt.Sprint(g.tap.Records(2)); strings.Contains(record, secret) {
		t.Errorf("the tap read it: %s", record)
	}
}

func TestRoutingOutlivesTheTap(t *testing.T) {
	g := start(t, "")
	g.tap.Stop()
	if header := g.chat("new", http.Header{}, firstWord+lastWord); header.Get("x-vsr-selected-model") != "large" {
		t.Errorf("the response was not routed: %v", header)
	}
}
