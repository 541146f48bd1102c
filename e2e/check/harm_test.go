package check

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	extprocv3 "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// The tests in this file show that real Envoy does the harm that a finding names, and not once it is mended.

const (
	firstEvent = `data: {"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}]}` + "\n\n"
	lastEvent  = "data: [DONE]\n\n"

	routeAction  = "route: {cluster: backend, timeout: 0s}"
	routerFilter = "- name: envoy.filters.http.router"
)

// answer streams two events, and calls pause between them.
func answer(pause func(*http.Request)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		io.WriteString(w, firstEvent)
		w.(http.Flusher).Flush()
		pause(r)
		io.WriteString(w, lastEvent)
	}
}

func start(t *testing.T, config string, backend http.Handler) (*gateway.Envoy, *harness.Tap) {
	t.Helper()
	server := httptest.NewServer(backend)
	t.Cleanup(server.Close)
	return harness.Start(t, harness.Form{Config: config}, server.Listener.Addr().String())
}

// chat returns as much of a response as arrives. If started is not nil, it is closed at the first byte.
func chat(t *testing.T, e *gateway.Envoy, started chan struct{}) string {
	response, err := http.Post(e.URL+"/v1/chat/completions", "application/json", nil)
	if err != nil {
		t.Error(err)
		return ""
	}
	defer response.Body.Close()
	reader := bufio.NewReader(response.Body)
	if _, err := reader.Peek(1); err == nil && started != nil {
		close(started)
	}
	body, _ := io.ReadAll(reader) // A cut shows in what is missing.
	return string(body)
}

func expectFinding(t *testing.T, config, want string) {
	t.Helper()
	if _, _, status := run(t, config); status != 1 || strings.Fields(ids(t, config))[0] != want {
		t.Errorf("status %d and %q, want the trap %s", status, ids(t, config), want)
	}
}

func awaitCounter(t *testing.T, e *gateway.Envoy, name string, atLeast int) {
	t.Helper()
	harness.Eventually(t, func() error {
		if n, err := e.Stat(t.Context(), name); err != nil || n < atLeast {
			return fmt.Errorf("%s is %d, want at least %d (%w)", name, n, atLeast, err)
		}
		return nil
	})
}

func TestEachTimerCutsAStream(t *testing.T) {
	t.Parallel()
	const manager, host, cluster = "stat_prefix: gateway", `domains: ["*"]`, "cluster_name: backend"
	onRoute := func(setting string) [2]string {
		return [2]string{"backend, timeout: 0s", "backend, timeout: 0s, " + setting}
	}
	for name, c := range map[string]struct {
		id, counter string
		edit        [2]string
	}{
		"a route's timeout": {"route-timeout", "cluster.backend.upstream_rq_timeout",
			[2]string{"backend, timeout: 0s", "backend, timeout: 1s"}},
		"stream_idle_timeout": {"idle-timeout", "http.gateway.downstream_rq_idle_timeout",
			[2]string{manager, manager + "\n          stream_idle_timeout: 1s"}},
		"a route's idle_timeout": {"idle-timeout", "http.gateway.downstream_rq_idle_timeout", onRoute("idle_timeout: 1s")},
		"the manager's max_stream_duration": {"max-stream-duration", "http.gateway.downstream_rq_max_duration_reached",
			[2]string{manager, manager + "\n          common_http_protocol_options: {max_stream_duration: 1s}"}},
		"a route's max_stream_duration": {"max-stream-duration", "http.gateway.downstream_rq_max_duration_reached",
			onRoute("max_stream_duration: {max_stream_duration: 1s}")},
		"a cluster's max_stream_duration": {"max-stream-duration", "cluster.backend.upstream_rq_max_duration_reached",
			[2]string{"load_assignment:\n      " + cluster,
				"common_http_protocol_options: {max_stream_duration: 1s}\n    load_assignment:\n      " + cluster}},
		"a route's per_try_idle_timeout": {"per-try-idle-timeout", "cluster.backend.upstream_rq_per_try_idle_timeout",
			onRoute("retry_policy: {per_try_idle_timeout: 1s}")},
		"a host's per_try_idle_timeout": {"per-try-idle-timeout", "cluster.backend.upstream_rq_per_try_idle_timeout",
			[2]string{host, host + "\n              retry_policy: {per_try_idle_timeout: 1s}"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := harness.Observing.With(t, c.edit[0], c.edit[1]).Config
			expectFinding(t, config, c.id)

			// The mended Envoy's stream begins first, and lasts until the other's has been cut.
			mended := beginStream(t, fix(t, config))
			harmful, _ := start(t, config, answer(func(r *http.Request) { <-r.Context().Done() }))
			if body := chat(t, harmful, nil); strings.Contains(body, lastEvent) {
				t.Error("the stream was not cut")
			}
			close(mended.resume)
			awaitCounter(t, harmful, c.counter, 1)
			if body := <-mended.body; body != firstEvent+lastEvent {
				t.Errorf("once mended, the client got %q", body)
			}
		})
	}
}

func luaFilter(script string) string {
	return `- {name: lua, typed_config: {"@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua, ` +
		fmt.Sprintf("default_source_code: {inline_string: %q}}}\n          ", script) + routerFilter
}

// passThrough is an ext_proc server that changes nothing.
type passThrough struct{}

func (passThrough) Process(stream extprocv3.ExternalProcessor_ProcessServer) error {
	for {
		message, err := stream.Recv()
		if err != nil {
			return nil
		}
		reply := &extprocv3.ProcessingResponse{}
		if message.GetRequestHeaders() != nil {
			reply.Response = &extprocv3.ProcessingResponse_RequestHeaders{RequestHeaders: &extprocv3.HeadersResponse{}}
		} else {
			reply.Response = &extprocv3.ProcessingResponse_ResponseBody{ResponseBody: &extprocv3.BodyResponse{}}
		}
		if err := stream.Send(reply); err != nil {
			return err
		}
	}
}

// processorFilter starts a passThrough, and returns a filter that sends it response bodies in the mode BODY_MODE.
func processorFilter(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	server := grpc.NewServer()
	extprocv3.RegisterExternalProcessorServer(server, passThrough{})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return fmt.Sprintf(`- name: guard
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
              grpc_service: {google_grpc: {target_uri: %q, stat_prefix: guard}}
              message_timeout: 30s
              processing_mode: {request_header_mode: SKIP, response_header_mode: SKIP, response_body_mode: BODY_MODE}
          `, listener.Addr()) + routerFilter
}

func TestEachBufferingFilterHoldsAStreamBack(t *testing.T) {
	t.Parallel()
	processor := processorFilter(t)
	for _, c := range []struct{ id, harmful, mended string }{
		{"lua-buffers", luaFilter("function envoy_on_response(h) h:body() end"),
			luaFilter("function envoy_on_response(h) for _ in h:bodyChunks() do end end")},
		{"processor-buffers", strings.Replace(processor, "BODY_MODE", "BUFFERED", 1),
			strings.Replace(processor, "BODY_MODE", "STREAMED", 1)},
	} {
		t.Run(c.id, func(t *testing.T) {
			t.Parallel()
			streams := func(config string, patience time.Duration) bool {
				started := make(chan struct{})
				var early atomic.Bool
				e, _ := start(t, config, answer(func(*http.Request) {
					select {
					case <-started:
						early.Store(true)
					case <-time.After(patience):
					}
				}))
				if body := chat(t, e, started); body != firstEvent+lastEvent {
					t.Errorf("the client got %q", body)
				}
				return early.Load()
			}
			harmful := harness.Observing.With(t, routerFilter, c.harmful).Config
			expectFinding(t, harmful, c.id)
			if streams(harmful, time.Second) {
				t.Error("the first event reached the client before the response ended")
			}
			mended := harness.Observing.With(t, routerFilter, c.mended).Config
			if _, _, status := run(t, mended); status != 0 || !streams(mended, time.Minute) {
				t.Errorf("once mended, the status is %d, or the first event is still held back", status)
			}
		})
	}
}

func TestEachBypassKeepsAStreamFromTheTap(t *testing.T) {
	t.Parallel()
	const turnOn = `typed_per_filter_config: {ssetap: {"@type": type.googleapis.com/envoy.config.route.v3.FilterConfig, config: {}}}`
	off := harness.Observing.With(t, "- name: ssetap\n            typed_config:", "- name: ssetap\n            disabled: true\n            typed_config:")
	setsHeader := luaFilter(`function envoy_on_request(h) h:headers():add("x-model", "a") h:clearRouteCache() end`)
	for id, form := range map[string]harness.Form{
		"tap-disabled": off,
		"route-without-tap": off.With(t, "- name: llm",
			"- {match: {path: /v1/messages}, route: {cluster: backend, timeout: 0s}, "+turnOn+"}\n              - name: llm"),
		"route-chosen-late": off.With(t, routerFilter, setsHeader).
			With(t, "{prefix: /}", "{prefix: /, headers: [{name: x-model, present_match: true}]}").
			With(t, routeAction, routeAction+"\n                "+turnOn),
	} {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			expectFinding(t, form.Config, id)
			for config, want := range map[string]int{form.Config: 0, fix(t, form.Config): 1} {
				e, _ := start(t, config, answer(func(*http.Request) {}))
				body := chat(t, e, nil)
				calls, err := e.Stat(t.Context(), "http.gateway.ext_proc.ssetap.streams_started")
				if body != firstEvent+lastEvent || calls != want || err != nil {
					t.Errorf("the client got %q, and the tap %d calls, want %d (%v)", body, calls, want, err)
				}
			}
		})
	}
}

func TestDefaultBreakersHoldBackTheStreamAfterThe1024th(t *testing.T) {
	const streams = 1025
	config := harness.Observing.With(t, "max_connections: 100000, ", "").Config
	expectFinding(t, config, "backend-breakers")
	open := func(config string, until func(e *gateway.Envoy, served *atomic.Int64)) {
		var served atomic.Int64
		release := make(chan struct{})
		e, _ := start(t, config, answer(func(*http.Request) {
			served.Add(1)
			<-release
		}))
		var clients sync.WaitGroup
		defer clients.Wait()
		defer close(release)
		for range streams {
			clients.Go(func() { chat(t, e, nil) })
		}
		until(e, &served)
	}
	serves := func(served *atomic.Int64, want int64) {
		harness.Eventually(t, func() error {
			if n := served.Load(); n != want {
				return fmt.Errorf("%d streams are open, want %d", n, want)
			}
			return nil
		})
	}
	open(config, func(e *gateway.Envoy, served *atomic.Int64) {
		awaitCounter(t, e, "cluster.backend.upstream_cx_overflow", 1)
		serves(served, streams-1)
	})
	open(fix(t, config), func(_ *gateway.Envoy, served *atomic.Int64) { serves(served, streams) })
}
