package tap

import (
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
)

// withTimeouts adds routes that a request picks with the header x-route.
func withTimeouts(t *testing.T, form harness.Form) harness.Form {
	for name, setting := range map[string]string{
		"route_timeout": "timeout: 2s",
		"idle_timeout":  "timeout: 0s, idle_timeout: 2s",
		"max_duration":  "timeout: 0s, max_stream_duration: {max_stream_duration: 2s}",
	} {
		form = form.With(t, "routes:\n", "routes:\n              - {name: "+name+", route: {cluster: backend, "+setting+"}, "+
			"match: {prefix: /, headers: [{name: x-route, string_match: {exact: "+name+"}}]}}\n")
	}
	return form
}

func TestAbortCauses(t *testing.T) {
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
		want["queued"] = record{"skipped": "no_response", "abort_cause": "client_left", "outcome": nil}
		p.ask(t, envoy.URL, "x-request-id", "queued").leave()

		for _, r := range tap.Records(len(want)) {
			id, _ := r["request_id"].(string)
			if r.Expect(t, want[id]); want[id] == nil || (r["final_silence_s"] == nil) == (r["wait_s"] == nil) {
				t.Errorf("unexpected: %v", r)
			}
		}
		for _, cause := range []string{"client_left", "upstream_reset", "route_timeout", "idle_timeout", "max_duration"} {
			tap.Await(2, "ssetap_aborts_total", "cause", cause)
		}
		tap.Await(0, "ssetap_streams_stalled")
		tap.Await(0, "ssetap_requests_waiting")
	})
}

func TestTheAccessLogIsOptional(t *testing.T) {
	harness.BothForms(t, func(t *testing.T, form harness.Form) {
		from, to := strings.Index(form.Config, "          access_log:"), strings.Index(form.Config, "          http_filters:")
		p := newPuppet(t)
		envoy, tap := harness.Start(t, form.With(t, form.Config[from:to], ""), p.address)
		p.ask(t, envoy.URL).stream().send(word).reset()
		tap.Records(1)[0].Expect(t, record{"outcome": "aborted", "abort_cause": "unknown"})
	})
}

func TestALostEnvoyIsNotBlamedOnTheStream(t *testing.T) {
	harness.BothForms(t, func(t *testing.T, form harness.Form) {
		p := newPuppet(t)
		envoy, tap := harness.Start(t, form, p.address)
		p.ask(t, envoy.URL).stream().send(word)
		tap.Await(1, "ssetap_frames_total")
		envoy.Stop()
		tap.Records(1)[0].Expect(t, record{"skipped": "disconnected", "outcome": nil, "frames": 1})
	})
}
