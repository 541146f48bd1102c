package deploy

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// These tests run the examples' cluster against several taps behind one address.

const (
	wave       = 30 // Streams sent at once, each on a connection of its own.
	firstHalf  = `data: {"model":"m","choices":[{"index":0,"delta":{"content":"Hello"}}]}` + "\n\n"
	secondHalf = `data: {"model":"m","choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
)

func TestEachTapLearnsWhyItsOwnRequestsWereCut(t *testing.T) {
	t.Parallel()
	f := startFleet(t, 4, 3)
	f.stop(f.open("/held"))
	f.finish(f.open("/reset"), firstHalf)
	f.finish(f.open("/moved"), firstHalf+secondHalf)
	awaitStates(t, states{"left": wave, "failed": wave, "ok": wave}, f.taps...)
	busy := 0
	for _, tap := range f.taps {
		busy += min(1, len(tap.Records(0)))
	}
	if busy < 2 {
		t.Errorf("%d taps got requests, so nothing was shown", busy)
	}
}

func TestADrainingTapFinishesItsRequestsAndHandsOverTheLog(t *testing.T) {
	t.Parallel()
	f := startFleet(t, 1, 1, "--drain-timeout=40s")
	old, next := f.taps[0], harness.StartTap(t, gateway.TapOptions{})
	f.stop(f.open("/held")) // This opens the log's stream.
	awaitStates(t, states{"left": wave}, old)
	held := f.open("/held")
	old.Await(wave, "ssetap_streams_active")

	f.service.setMembers(next)
	harness.Must(t, old.Signal(syscall.SIGTERM))
	f.awaitStat("cluster.ssetap.upstream_cx_close_notify", 1)
	f.stop(f.open("/held"))
	awaitStates(t, states{"left": wave}, next)

	f.release()
	f.finish(held, firstHalf+secondHalf)
	<-old.Done()
	awaitStates(t, states{"left": wave, "ok": wave}, old)
}

func TestANewTapGetsRequestsOnceAConnectionIsReplaced(t *testing.T) {
	t.Parallel()
	f := startFleet(t, 1, 1)
	old, next := f.taps[0], harness.StartTap(t, gateway.TapOptions{})
	f.stop(f.open("/held"))
	f.service.setMembers(next)
	f.stop(f.open("/held"))
	awaitStates(t, states{"left": 2 * wave}, old)

	held := f.open("/held")
	harness.Must(t, old.Signal(syscall.SIGKILL))
	f.awaitStat("http.gateway.ext_proc.ssetap.failure_mode_allowed", wave)
	f.stop(f.open("/held"))
	awaitStates(t, states{"left": wave}, next)
	f.release()
	f.finish(held, firstHalf+secondHalf)
}

func TestAHealthCheckThatProbesAFrozenTapLeavesTheOthersObserving(t *testing.T) {
	t.Parallel()
	f := startFleet(t, 1, 1)
	sound, frozen := f.taps[0], harness.StartTap(t, gateway.TapOptions{})
	held := f.open("/held")
	harness.Must(t, frozen.Signal(syscall.SIGSTOP))
	defer func() { _ = frozen.Signal(syscall.SIGKILL) }()
	f.service.setMembers(sound, frozen)
	f.awaitStat("cluster.ssetap.health_check.failure", 2)
	f.stop(held)
	f.stop(f.open("/held"))
	awaitStates(t, states{"left": 2 * wave}, sound)
}

// Envoy opens a new connection for its requests, and keeps the old one for the log until that tap ends it.
func TestAfterFailedHealthChecksTheLogFollowsTheRequests(t *testing.T) {
	t.Parallel()
	f := startFleet(t, 1, 1)
	old, next := f.taps[0], harness.StartTap(t, gateway.TapOptions{})
	f.stop(f.open("/held"))
	awaitStates(t, states{"left": wave}, old)
	f.service.setMembers()
	harness.Must(t, f.envoy.AwaitTaps(t.Context(), 0))
	f.service.setMembers(next)
	f.awaitObserving(next)

	// The old tap learns from this request's entry that the log is not its own.
	held := f.open("/held")
	f.stop(held[:1])
	awaitStates(t, states{"unknown": 1}, next)
	f.stop(held[1:])
	awaitStates(t, states{"unknown": 1, "left": wave - 1}, next)
}

// fleet is one Envoy, and taps behind one address.
type fleet struct {
	t       *testing.T
	taps    []*harness.Tap
	service *service
	envoy   *gateway.Envoy
	release func() // Lets the backend finish the streams of /held.
}

func startFleet(t *testing.T, workers, taps int, tapFlags ...string) *fleet {
	released := make(chan struct{})
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "http://elsewhere/whole", http.StatusFound)
			return
		}
		if r.URL.Path == "/probe" {
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, firstHalf)
		w.(http.Flusher).Flush()
		switch r.URL.Path {
		case "/held":
			<-released
		case "/reset":
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, secondHalf)
	}))
	t.Cleanup(backend.Close)
	f := &fleet{t: t, release: sync.OnceFunc(func() { close(released) })}
	t.Cleanup(f.release)

	for range taps {
		f.taps = append(f.taps, harness.StartTap(t, gateway.TapOptions{Args: tapFlags}))
	}
	f.service = startService(t, f.taps...)
	bootstrap := documents(t, strings.ReplaceAll(istioBootstrap(t), tapService, "127.0.0.1"))[0]
	listener := at(bootstrap, "static_resources", "listeners", 0).(object)
	listener["connection_balance_config"] = object{"exact_balance": object{}} // Every worker gets requests.
	routes := at(listener, "filter_chains", 0, "filters", 0, "typed_config", "route_config", "virtual_hosts", 0, "routes")
	at(routes, 0, "route").(object)["internal_redirect_policy"] = object{}
	f.envoy = harness.StartEnvoy(t, gateway.EnvoyOptions{
		Config: toYAML(t, bootstrap), Backend: backend.Listener.Addr().String(), Tap: f.service.address, Workers: workers,
	})
	harness.Must(t, f.envoy.AwaitTaps(t.Context(), 1))
	return f
}

// open starts a wave, and returns once each response has begun.
func (f *fleet) open(path string) []io.ReadCloser {
	f.t.Helper()
	var bodies []io.ReadCloser
	for range wave {
		response, err := http.Get(f.envoy.URL + path)
		harness.Must(f.t, err)
		f.t.Cleanup(func() { _ = response.Body.Close() })
		bodies = append(bodies, response.Body)
	}
	return bodies
}

// stop hangs up on each response, as the Stop button does.
func (f *fleet) stop(bodies []io.ReadCloser) {
	for _, body := range bodies {
		_ = body.Close()
	}
}

// finish expects each response byte for byte.
func (f *fleet) finish(bodies []io.ReadCloser, want string) {
	f.t.Helper()
	for _, body := range bodies {
		if got, err := io.ReadAll(body); string(got) != want {
			f.t.Errorf("a client got %q and the error %v", got, err)
		}
	}
}

func (f *fleet) awaitStat(name string, atLeast int) {
	f.t.Helper()
	harness.Eventually(f.t, func() error {
		if n, err := f.envoy.Stat(f.t.Context(), name); n < atLeast {
			return fmt.Errorf("%s is %d, want at least %d (%w)", name, n, atLeast, err)
		}
		return nil
	})
}

// awaitObserving waits until requests reach the tap. A worker learns of its health later than Envoy's statistics do.
// The probes are no model's requests, and so leave no record.
func (f *fleet) awaitObserving(tap *harness.Tap) {
	f.t.Helper()
	harness.Eventually(f.t, func() error {
		if _, err := gateway.Get(f.t.Context(), f.envoy.URL+"/probe"); err != nil || tap.Metrics().Sum("ssetap_requests_total") == 0 {
			return fmt.Errorf("no request reaches the tap (%w)", err)
		}
		return nil
	})
}

// states counts records by their state.
type states map[any]int

func awaitStates(t *testing.T, want states, taps ...*harness.Tap) {
	t.Helper()
	harness.Eventually(t, func() error {
		got := states{}
		for _, tap := range taps {
			for _, r := range tap.Records(0) {
				got[r["state"]]++
			}
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("the states are %v, want %v", got, want)
		}
		return nil
	})
}
