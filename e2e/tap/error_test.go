package tap

import (
	"net/http"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

func TestWhoseErrorItIs(t *testing.T) {
	t.Parallel()
	onEveryEnvoy(t, func(s *scene) {
		s.form = withTimeouts(s.T, s.form).With(s, "match: {prefix: /}\n", "match: {prefix: /v1}\n")
		if s.form.Name == "inline" {
			// The log alone must be enough for the gateway's errors.
			s.form = s.form.With(s, ", response.code_details]", "]")
		}
		s.start(gateway.TapOptions{Args: []string{"--label", "replica=attribute:upstream.address"}})
		s.ask("x-request-id", "upstream's").respond(http.StatusGatewayTimeout).end()
		s.ask("x-request-id", "timeout", "x-route", "route_timeout")
		s.ask("x-request-id", "reset").reset()
		request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, s.envoy.URL+"/logo.png", nil)
		harness.Must(s, err)
		request.Header.Set("x-request-id", "no route")
		response, err := http.DefaultClient.Do(request)
		harness.Must(s, err)
		response.Body.Close()

		want := map[any]record{
			"upstream's": {"status": 504, "error_source": "upstream", "abort_cause": nil, "upstream": s.puppet.address},
			"timeout":    {"status": 504, "error_source": "gateway", "abort_cause": "route_timeout", "upstream": s.puppet.address},
			"reset":      {"status": 503, "error_source": "gateway", "abort_cause": "upstream_reset", "cluster": "backend"},
			"no route":   {"status": 404, "error_source": "gateway", "gateway_reason": "route_not_found", "not_model": true},
		}
		if !strings.Contains(s.form.Config, "code_details]") {
			want["upstream's"]["error_source"] = nil
		}
		for _, r := range s.tap.Records(len(want)) {
			r.Expect(s, record{"skipped": "http_error"})
			r.Expect(s, want[r["request_id"]])
		}
		s.tap.Await(3, "ssetap_skipped_total", "reason", "http_error", "replica", s.puppet.address)
	})
}

func TestBufferedAnswersAndErrorsPassUnchangedAndAreRead(t *testing.T) {
	t.Parallel()
	harness.BothForms(t, func(t *testing.T, form harness.Form) {
		p := newPuppet(t)
		envoy, tap := harness.Start(t, form, p.address, "--ignore-defect", "empty_answer")
		p.ask(t, envoy.URL, askWhole...).respond(http.StatusOK, "content-type", "application/json").
			end(`{"model":"m","choices":[{"message":{"content":"Hi"},`, `"finish_reason":"stop"}],"usage":{"completion_tokens":3}}`)
		tap.Records(1)[0].Expect(t, record{"outcome": "complete", "skipped": nil, "state": "ok", "buffered": true, "model": "m", "output_tokens": 3})
		p.ask(t, envoy.URL).respond(http.StatusTooManyRequests, "content-type", "application/json").
			end(`{"error":{"type":"rate_limit","message":"SECRET"}}`)
		tap.Records(2)[1].Expect(t, record{"skipped": "http_error", "error_type": "rate_limit", "error_source": "upstream"})
		p.ask(t, envoy.URL).stream().end(role, finish, done)
		tap.Records(3)[2].Expect(t, record{"outcome": "complete", "defects": record{}})
		tap.Await(1, "ssetap_buffered_responses_total")

		cut := func() *call {
			return p.ask(t, envoy.URL, askWhole...).respond(http.StatusOK, "content-type", "application/json").send(`{"model":"m","choices":[`)
		}
		cut().end()
		tap.Records(4)[3].Expect(t, record{"outcome": "truncated", "buffered": true, "state": "failed"})
		cut().reset()
		tap.Records(5)[4].Expect(t, record{"outcome": "aborted", "abort_cause": "upstream_reset", "buffered": true, "state": "failed"})
	})
}
