package tap

import (
	"net/http"
	"testing"

	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// redirect answers with a redirect that Envoy follows itself, and waits until the upstream has the next leg.
func (c *call) redirect() *call {
	c.writer.Header().Set("location", "http://elsewhere/v1/chat/completions")
	c.writer.WriteHeader(http.StatusFound)
	c.over <- true
	c.writer = <-c.writers
	return c
}

func TestARedirectedRequestHasOneResult(t *testing.T) {
	t.Parallel()
	onEveryEnvoy(t, func(s *scene) {
		s.form = s.form.With(s, "timeout: 0s}", "timeout: 0s, internal_redirect_policy: {max_internal_redirects: 2}}")
		s.start(gateway.TapOptions{Args: []string{"--stall-after", "300ms"}})
		stalling := s.ask("x-request-id", "stalling").redirect().stream().send(word)
		s.tap.Await(1, "ssetap_streams_stalled")
		stalling.end(done)
		s.ask("x-request-id", "twice").redirect().redirect().stream().end(word + done)
		s.ask("x-request-id", "reset").redirect().stream().send(word).reset()
		s.ask("x-request-id", "left").redirect().leave()

		want := map[any]record{
			"stalling": {"outcome": "complete"},
			"twice":    {"outcome": "complete"},
			"reset":    {"outcome": "aborted", "abort_cause": "upstream_reset"},
			"left":     {"skipped": "no_response", "abort_cause": "client_left"},
		}
		s.tap.Await(0, "ssetap_streams_active")
		s.tap.Await(0, "ssetap_requests_waiting")
		s.tap.Await(4, "ssetap_requests_total")
		s.tap.Await(1, "ssetap_skipped_total")
		s.tap.Stop()
		records := s.tap.Records(len(want))
		for _, r := range records {
			r.Expect(s, want[r["request_id"]])
		}
		if len(records) != len(want) {
			s.Errorf("the records are %v", records)
		}
	})
}
