package tap

import (
	"cmp"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// withTimeouts adds routes that a request picks with the header x-route.
func withTimeouts(t *testing.T, form harness.Form) harness.Form {
	for name, setting := range map[string]string{
		"route_timeout": "timeout: 2s",
		"idle_timeout":  "timeout: 0s, idle_timeout: 2s",
		"per_try_idle":  "timeout: 0s, retry_policy: {per_try_idle_timeout: 2s}",
		"max_duration":  "timeout: 0s, max_stream_duration: {max_stream_duration: 2s}",
	} {
		form = form.With(t, "routes:\n", "routes:\n              - {name: "+name+", route: {cluster: backend, "+setting+"}, "+
			"match: {prefix: /, headers: [{name: x-route, string_match: {exact: "+name+"}}]}}\n")
	}
	return form
}

func TestAbortCauses(t *testing.T) {
	t.Parallel()
	harness.BothForms(t, func(t *testing.T, form harness.Form) {
		p := newPuppet(t)
		envoy, tap := harness.Start(t, withTimeouts(t, form), p.address, "--stall-after", "4s")
		want := map[string]record{}
		begin := func(protocol, cause string) *call {
			id := protocol + " " + cause
			want[id] = record{"outcome": "aborted", "abort_cause": cause, "frames": 1, "malformed": record{}, "stalls": nil}
			return p.askOver(t, protocol, envoy.URL, "x-request-id", id, "x-route", cause).stream().send(word, word[:20])
		}
		for protocol := range clients {
			begin(protocol, "client_left").leave()
			begin(protocol, "upstream_reset").reset()
			for _, cause := range []string{"route_timeout", "idle_timeout", "max_duration"} {
				begin(protocol, cause)
			}
		}
		want["per try"] = record{"abort_cause": "idle_timeout", "gateway_reason": "upstream_per_try_idle_timeout"}
		p.ask(t, envoy.URL, "x-request-id", "per try", "x-route", "per_try_idle").stream().send(word)
		want["queued"] = record{
			"skipped": "no_response", "abort_cause": "client_left", "outcome": nil, "upstream": p.address, "cluster": "backend",
		}
		p.ask(t, envoy.URL, "x-request-id", "queued").leave()

		for _, r := range tap.Records(len(want)) {
			id, _ := r["request_id"].(string)
			if r.Expect(t, want[id]); want[id] == nil || (r["final_silence_s"] == nil) == (r["wait_s"] == nil) {
				t.Errorf("unexpected: %v", r)
			}
		}
		for cause, n := range map[string]float64{"client_left": 2, "upstream_reset": 2, "route_timeout": 2, "idle_timeout": 3, "max_duration": 2} {
			tap.Await(n, "ssetap_aborts_total", "cause", cause)
		}
		tap.Await(0, "ssetap_streams_stalled")
		tap.Await(0, "ssetap_requests_waiting")
	})
}

func TestTheAccessLogIsOptional(t *testing.T) {
	t.Parallel()
	harness.BothForms(t, func(t *testing.T, form harness.Form) {
		p := newPuppet(t)
		envoy, tap := harness.Start(t, form.WithoutAccessLog(t), p.address)
		// To an observing tap, these look just like a route whose bodies Envoy withholds.
		const streams = 10
		for range streams {
			p.ask(t, envoy.URL).stream().reset()
		}
		for _, r := range tap.Records(streams) {
			r.Expect(t, record{"outcome": "aborted", "abort_cause": "unknown", "state": "unknown"})
		}
	})
}

func TestALostEnvoyIsNotBlamedOnTheStream(t *testing.T) {
	t.Parallel()
	harness.BothForms(t, func(t *testing.T, form harness.Form) {
		p := newPuppet(t)
		envoy, tap := harness.Start(t, form, p.address)
		p.ask(t, envoy.URL).stream().send(word)
		tap.Await(1, "ssetap_frames_total")
		envoy.Stop()
		tap.Records(1)[0].Expect(t, record{"skipped": "disconnected", "outcome": nil, "frames": 1, "state": "unknown"})
	})
}

func TestTheEndComesFromTheAccessLog(t *testing.T) {
	t.Parallel()
	onEveryEnvoy(t, func(s *scene) {
		if s.form == harness.Observing {
			s.form = s.form.With(s, "observability_mode: true\n", "observability_mode: true\n              deferred_close_timeout: 8s\n")
		}
		s.start(gateway.TapOptions{})
		began := time.Now()
		waiting, streaming := s.ask(), s.ask().stream().send(word)
		s.tap.Await(1, "ssetap_frames_total")
		time.Sleep(time.Second) // The length of the silence.
		waiting.leave()
		streaming.leave()
		longest := time.Since(began).Seconds() + 1 // A busy Envoy may be slow to notice.
		for _, r := range s.tap.Records(2) {
			silence, _ := cmp.Or(r["final_silence_s"], r["wait_s"]).(float64)
			if r["state"] != "left" || r["uncertain"] == nil && (silence < 0.9 || silence > longest) {
				s.Errorf("a silence of 1 s is recorded as %v", r)
			}
		}
	})
}
