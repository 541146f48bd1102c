package check

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// The tests in this file show through real Envoy what the settings of the tap's own filter and cluster do to streams.

// openStream is a response that has begun, and goes on when resume is closed.
type openStream struct {
	envoy  *gateway.Envoy
	tap    *harness.Tap
	resume chan struct{}
	body   chan string
}

func beginStream(t *testing.T, config string) openStream {
	t.Helper()
	s := openStream{resume: make(chan struct{}), body: make(chan string, 1)}
	s.envoy, s.tap = start(t, config, answer(func(r *http.Request) {
		select {
		case <-s.resume:
		case <-r.Context().Done():
		}
	}))
	started := make(chan struct{})
	go func() { s.body <- chat(t, s.envoy, started) }()
	select {
	case <-started:
	case body := <-s.body:
		t.Fatalf("the client got only %q", body)
	}
	return s
}

func TestACrashOfTheTapCutsAStream(t *testing.T) {
	t.Parallel()
	for id, form := range map[string]harness.Form{
		"fail-closed":        harness.Observing.With(t, "failure_mode_allow: true", ""),
		"response-body-mode": harness.Inline.With(t, "response_body_mode: STREAMED", "response_body_mode: FULL_DUPLEX_STREAMED"),
	} {
		t.Run(id, func(t *testing.T) {
			expectFinding(t, form.Config, id)
			for config, wantWhole := range map[string]bool{form.Config: false, fix(t, form.Config): true} {
				s := beginStream(t, config)
				harness.Must(t, s.tap.Signal(syscall.SIGKILL))
				awaitCounter(t, s.envoy, "http.gateway.ext_proc.ssetap.streams_failed", 1)
				close(s.resume)
				if body := <-s.body; (body == firstEvent+lastEvent) != wantWhole {
					t.Errorf("the client got %q, and whole should be %v", body, wantWhole)
				}
			}
		})
	}
}

func TestWithoutKeepaliveAFrozenTapHoldsAStream(t *testing.T) {
	t.Parallel()
	// Each chunk of a real stream restarts the message timeout. A long one stands in for that.
	config := harness.Inline.With(t, "connection_keepalive: {interval: 1s, timeout: 1s}", "").
		With(t, "message_timeout: 1s", "message_timeout: 600s").Config
	expectFinding(t, config, "tap-keepalive")
	harmful, mended := beginStream(t, config), beginStream(t, fix(t, config))
	for _, s := range []openStream{harmful, mended} {
		harness.Must(t, s.tap.Signal(syscall.SIGSTOP))
		defer func() { _ = s.tap.Signal(syscall.SIGKILL) }()
		harness.Must(t, s.envoy.AwaitTaps(t.Context(), 0))
		close(s.resume)
	}
	if body := <-mended.body; body != firstEvent+lastEvent {
		t.Errorf("once mended, the client got %q", body)
	}
	if len(harmful.body) > 0 {
		t.Error("the stream ended although the tap is frozen")
	}
	harness.Must(t, harmful.tap.Signal(syscall.SIGCONT))
	<-harmful.body
}

func TestAFullBreakerKeepsAStreamFromTheTap(t *testing.T) {
	t.Parallel()
	config := harness.Observing.With(t, "[{max_requests: 100000", "[{max_requests: 1").Config
	expectFinding(t, config, "tap-breakers")
	for config, await := range map[string]func(openStream){
		config:         func(s openStream) { awaitCounter(t, s.envoy, "http.gateway.ext_proc.ssetap.failure_mode_allowed", 1) },
		fix(t, config): func(s openStream) { s.tap.Await(2, "ssetap_streams_active") },
	} {
		s := beginStream(t, config)
		go func() { s.body <- chat(t, s.envoy, nil) }()
		await(s)
		close(s.resume)
		<-s.body
		<-s.body
	}
}

func TestAnEnvoyThatStartsFirstWaitsLongToLookForTheTapAgain(t *testing.T) {
	t.Parallel()
	const attempts = "cluster.ssetap.health_check.attempt"
	config := harness.Observing.With(t, "no_traffic_interval: 1s", "").Config
	expectFinding(t, config, "tap-no-traffic-interval")
	nobody, err := gateway.FreeAddress()
	harness.Must(t, err)
	harmful := harness.StartEnvoy(t, gateway.EnvoyOptions{Config: config, Backend: nobody, Tap: nobody})
	mended := harness.StartEnvoy(t, gateway.EnvoyOptions{Config: fix(t, config), Backend: nobody, Tap: nobody})
	awaitCounter(t, mended, attempts, 3)
	if n, err := harmful.Stat(t.Context(), attempts); n != 1 || err != nil {
		t.Errorf("%d health checks, want only the first (%v)", n, err)
	}
}

func TestEnvoyAcceptsMendedStampsAndSides(t *testing.T) {
	t.Parallel()
	backendSide := strings.ReplaceAll(strings.TrimSpace(envoy.BackendFilter), "\n", "\n          ")
	const stamp = "- name: ssetap-stamp"
	// The second filter stands where the stamp should, and a processor follows both.
	config := harness.Form{Config: envoy.Stamped}.With(t, stamp, fmt.Sprintf("%s\n          %s", backendSide, stamp)).
		With(t, routerFilter, strings.Replace(processorFilter(t), "BODY_MODE", "STREAMED", 1)).Config
	fixed := fix(t, config)
	if before, after := ids(t, config), ids(t, fixed); before != "backend-side-misplaced stamp-misplaced" || after != "" {
		t.Errorf("found %q, and once mended %q", before, after)
	}
	validate(t, fixed)
}
