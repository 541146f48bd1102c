package deploy

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/e2e/prom"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

const (
	wave        = 30 // Streams sent at once.
	firstHalf   = `data: {"model":"m","choices":[{"index":0,"delta":{"content":"Hello"}}]}` + "\n\n"
	secondHalf  = `data: {"model":"m","choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
	everScraped = `sum(last_over_time(%s[10m]))` // Includes a replica that has gone.
)

// A replica is replaced while it watches a third of a wave. Then the sums must hold every request but those.
func TestReplacingOneOfThreeReplicas(t *testing.T) {
	for name, signal := range map[string]os.Signal{"drained": nil, "terminated": syscall.SIGTERM, "killed": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := startFleet(t, harness.Observing)
			old, rest := f.taps[0], f.taps[1:]
			f.send("/whole")()
			f.prometheus.Await(wave, `sum(ssetap_streams_total{outcome="complete"})`)
			awaitHeld := f.send("/held")
			f.prometheus.Await(wave, `sum(ssetap_streams_active)`)
			f.prometheus.Await(3, `count(ssetap_streams_active > 0)`)

			lost := 0.0
			if signal != nil {
				lost = old.Metrics().Sum("ssetap_streams_active")
				harness.Must(t, old.Signal(signal))
				<-old.Done()
				harness.Must(t, f.envoy.AwaitTaps(t.Context(), 2))
			} else {
				f.announce(rest[:2])
			}
			f.send("/whole")()
			f.announce(rest)
			f.send("/whole")()
			f.release()
			awaitHeld()

			f.prometheus.Await(4*wave, fmt.Sprintf(everScraped, `ssetap_requests_total`))
			f.prometheus.Await(4*wave-lost, fmt.Sprintf(everScraped, `ssetap_streams_total{outcome="complete"}`))
			f.prometheus.Await(0, fmt.Sprintf(everScraped, `ssetap_streams_total{outcome!="complete"}`))
			f.prometheus.Await(lost, fmt.Sprintf(everScraped, `ssetap_streams_active`))
			if rest[2].Metrics().Sum("ssetap_streams_total") == 0 {
				t.Error("the new replica got no traffic")
			}
			// A tap that shuts down lets go of its streams, which Envoy does not count as a failure.
			failures := 0.0
			if signal == syscall.SIGKILL {
				failures = lost
			}
			f.prometheus.Await(failures, `sum(envoy_http_ext_proc_ssetap_failure_mode_allowed)`)
			t.Logf("%v of %d streams went unmeasured", lost, 4*wave)
		})
	}
}

// Envoy's access log reaches one replica, which must tell the causes of the others' aborts too.
func TestEveryCauseReachesTheMetricsAndTheRecords(t *testing.T) {
	t.Parallel()
	const each = 2 * wave
	f := startFleet(t, harness.Observing)
	var leaving []io.Closer
	for _, path := range slices.Repeat([]string{"/held", "/reset"}, each) {
		response, err := http.Get(f.envoy.URL + path)
		harness.Must(t, err)
		defer response.Body.Close()
		if path == "/held" {
			leaving = append(leaving, response.Body)
		}
	}
	f.prometheus.Await(2*each, `sum(ssetap_frames_total)`)
	for _, body := range leaving {
		body.Close()
	}
	f.prometheus.Await(2*each, `sum(ssetap_aborts_total)`)
	for _, cause := range []string{"client_left", "upstream_reset"} {
		f.prometheus.Await(each, fmt.Sprintf(`sum(ssetap_aborts_total{cause=%[1]q}) + sum(ssetap_logged_causes_total{cause=%[1]q,phase="stream"})`, cause))
	}
	f.prometheus.Await(3, `count(sum by (instance) (ssetap_aborts_total) > 0)`)

	requests, lines := f.records()
	causes := map[any]int{}
	for _, r := range requests {
		if line := lines[r["log_key"]]; line != nil {
			line.Expect(t, harness.Record{"request_id": r["request_id"], "upstream": r["upstream"], "outcome": nil, "skipped": nil})
			r = line
		}
		causes[r["abort_cause"]]++
	}
	if len(requests) != 2*each || len(lines) == 0 || causes["client_left"] != each || causes["upstream_reset"] != each {
		t.Errorf("%d records and %d cause lines give the causes %v", len(requests), len(lines), causes)
	}
}

// These are the settings that docs/envoy.md gives for several taps.
func TestHashingKeepsTheLegsOfARedirectOnOneReplica(t *testing.T) {
	t.Parallel()
	f := startFleet(t, harness.Observing.
		With(t, "timeout: 0s}", "timeout: 0s, internal_redirect_policy: {}}").
		With(t, "grpc_service: {envoy_grpc: {cluster_name: ssetap}}\n              # Leave",
			`grpc_service: {envoy_grpc: {cluster_name: ssetap}, initial_metadata: [{key: x-ssetap-request, value: "%REQ(x-request-id)%"}]}`+"\n              # Leave").
		With(t, "    common_lb_config:", "    lb_policy: MAGLEV\n    common_lb_config:").
		With(t, "        explicit_http_config:", "        hash_policy: [{header: {header_name: x-ssetap-request}}]\n        explicit_http_config:"))
	f.send("/moved")()
	f.send("/moved")()
	f.prometheus.Await(2*wave, `sum(ssetap_streams_total{outcome="complete"})`)
	f.prometheus.Await(2*wave, `sum(ssetap_requests_total)`)
	f.prometheus.Await(3, `count(ssetap_requests_total > 0)`)
	if requests, lines := f.records(); len(requests) != 2*wave || len(lines) > 0 {
		t.Errorf("there are %d records and %d cause lines", len(requests), len(lines))
	}
}

// records stops the taps. It returns the requests' records, and the cause lines by their key.
func (f *fleet) records() (requests []harness.Record, lines map[any]harness.Record) {
	lines = map[any]harness.Record{}
	for _, tap := range f.taps {
		tap.Stop()
		for _, r := range tap.Records(0) {
			if r["kind"] == "cause" {
				lines[r["log_key"]] = r
			} else {
				requests = append(requests, r)
			}
		}
	}
	return requests, lines
}

// fleet is one Envoy with three taps, and a fourth that it does not know yet.
type fleet struct {
	t          *testing.T
	taps       []*harness.Tap
	envoy      *gateway.Envoy
	prometheus *prom.Prometheus
	members    string // The file from which Envoy learns of the taps, as it would from a control plane.
	release    func() // Lets the backend finish the streams of /held.
}

func startFleet(t *testing.T, form harness.Form) *fleet {
	released := make(chan struct{})
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "http://elsewhere/whole", http.StatusFound)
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
	f := &fleet{t: t, members: filepath.Join(t.TempDir(), "members.yaml"), release: sync.OnceFunc(func() { close(released) })}
	t.Cleanup(f.release)

	var targets []string
	for range 4 {
		tap := harness.StartTap(t, gateway.TapOptions{})
		f.taps, targets = append(f.taps, tap), append(targets, tap.MetricsURL)
	}
	f.writeMembers(f.taps[:3])
	static := regexp.MustCompile(`(?s)load_assignment:\s+cluster_name: ssetap.*?port_value: 9702\}\}\}`).FindString(harness.Observing.Config)
	form = form.With(t, static, fmt.Sprintf(`type: EDS
    eds_cluster_config: {eds_config: {path_config_source: {path: %q}}}
    ignore_health_on_host_removal: true`, f.members))
	// Envoy's workers otherwise learn of a change up to a second after its statistics show it.
	form = form.With(t, "common_lb_config: {", "common_lb_config: {update_merge_window: 0s, ")
	f.envoy = harness.StartEnvoy(t, gateway.EnvoyOptions{Config: "node: {id: test, cluster: test}\n" + form.Config, Backend: backend.Listener.Addr().String()})
	harness.Must(t, f.envoy.AwaitTaps(t.Context(), 3))
	f.prometheus = prom.Start(t, prom.Options{Targets: append(targets, f.envoy.AdminURL+"/stats/prometheus?filter=ssetap")})
	return f
}

func (f *fleet) writeMembers(taps []*harness.Tap) {
	var members []string
	for _, tap := range taps {
		host, port, _ := net.SplitHostPort(tap.Address)
		members = append(members, fmt.Sprintf("{endpoint: {address: {socket_address: {address: %s, port_value: %s}}}}", host, port))
	}
	text := `resources:
- "@type": type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment
  cluster_name: ssetap
  endpoints: [{lb_endpoints: [` + strings.Join(members, ", ") + "]}]\n"
	harness.Must(f.t, os.WriteFile(f.members+".new", []byte(text), 0o600))
	harness.Must(f.t, os.Rename(f.members+".new", f.members)) // Envoy watches for moves.
}

// announce makes these the cluster's members. Their number must differ from that of the healthy ones before.
func (f *fleet) announce(taps []*harness.Tap) {
	f.writeMembers(taps)
	harness.Must(f.t, f.envoy.AwaitTaps(f.t.Context(), len(taps)))
}

// send starts a wave, each of whose responses must arrive byte for byte.
func (f *fleet) send(path string) (await func()) {
	var clients sync.WaitGroup
	for range wave {
		clients.Go(func() {
			response, err := http.Get(f.envoy.URL + path)
			if err != nil {
				f.t.Error(err)
				return
			}
			defer response.Body.Close()
			if body, err := io.ReadAll(response.Body); err != nil || string(body) != firstHalf+secondHalf {
				f.t.Errorf("a client got %s, %q and the error %v", response.Status, body, err)
			}
		})
	}
	f.t.Cleanup(func() {
		f.release()
		clients.Wait()
	})
	return clients.Wait
}
