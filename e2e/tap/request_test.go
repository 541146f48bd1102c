package tap

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/testkit"
)

func TestTheModelIsReadFromAnyRequestAndNoPromptIsKept(t *testing.T) {
	t.Parallel()
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got, _ := io.Copy(io.Discard, r.Body)
		if got != r.ContentLength {
			t.Errorf("the upstream got %d bytes and a content-length of %d", got, r.ContentLength)
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(backend.Close)
	envoy, tap := harness.Start(t, harness.Observing, backend.Listener.Addr().String())

	const chat = "/v1/chat/completions"
	ask := func(words int) string {
		return `{"messages":[{"content":"` + strings.Repeat("CANARY ", words) + `"}],"model":"small","stream":true}`
	}
	for i, c := range []struct {
		path, coding, body string
		model, stream      any
	}{
		{chat, "", ask(1), "small", true},
		{chat, "", ask(300_000), "small", true},
		{chat, "gzip", ask(1000), "small", true},
		{chat, "zstd", ask(1000), "small", true},
		{chat, "", `{"model":"small"}`, "small", false},
		{chat, "", `{"model":"CANARY is what I would like to ask you about.","stream":true}`, nil, true},
		{chat, "", "CANARY", nil, nil},
		{"/api/chat", "", `{"model":"llama3:8b"}`, "llama3:8b", true},
		{"/v1beta/models/gemini-pro:streamGenerateContent?key=CANARY", "", `{"contents":"CANARY"}`, "gemini-pro", true},
		{"/model/amazon.nova-lite-v1%3A0/converse", "", `{"messages":"CANARY"}`, "amazon.nova-lite-v1:0", false},
		{"/openai/deployments/mine/chat/completions", "", `{"stream":true}`, "mine", true},
		{"/invocations", "", `{"model":"hosted","stream":true}`, "hosted", true},
		{"/cars", "", `{"model":"CANARY"}`, nil, nil},
	} {
		body := []byte(c.body)
		if c.coding != "" {
			body = bytes.Join(testkit.Compress(c.coding, body), nil)
		}
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, envoy.URL+c.path, bytes.NewReader(body))
		harness.Must(t, err)
		request.Header.Set("content-encoding", c.coding)
		response, err := http.DefaultClient.Do(request)
		harness.Must(t, err)
		response.Body.Close()
		tap.Records(i + 1)[i].Expect(t, record{"state": "failed", "request_model": c.model, "stream_requested": c.stream})
	}
	tap.Await(5, "ssetap_requests_ended_total", "request_model", "small", "state", "failed")
	page, err := gateway.Get(t.Context(), tap.MetricsURL)
	harness.Must(t, err)
	if all := fmt.Sprint(page, tap.Records(1), tap.Output()); strings.Contains(all, "CANARY") {
		t.Errorf("a prompt or a credential reached the telemetry:\n%s", all)
	}
}

// next waits until the upstream has Envoy's next attempt at the request.
func (c *call) next() *call {
	c.writer = <-c.writers
	return c
}

func TestEachAttemptIsRecorded(t *testing.T) {
	t.Parallel()
	onEveryEnvoy(t, func(s *scene) {
		s.form = s.form.With(s, "timeout: 0s}", "timeout: 0s, retry_policy: {retry_on: 5xx, num_retries: 2}}")
		s.start(gateway.TapOptions{})
		refuse := func(c *call) *call {
			c.writer.WriteHeader(http.StatusServiceUnavailable)
			c.over <- true
			return c.next()
		}
		replica := s.puppet.address
		expect := func(n int, want record, failed string) {
			s.Helper()
			r := s.tap.Records(n)[n-1]
			r.Expect(s, want)
			attempts, _ := r["failed_attempts"].([]any)
			for _, attempt := range attempts {
				delete(attempt.(map[string]any), "duration_s")
			}
			if wait, _ := r["retry_wait_s"].(float64); fmt.Sprint(attempts) != failed || (wait > 0) != (len(attempts) > 0) {
				s.Errorf("want %s in %v", failed, r)
			}
		}
		refused := "map[status:503 upstream:" + replica + "]"

		s.ask().stream().end(word, done)
		expect(1, record{"state": "ok", "attempts": nil}, "[]")

		c := refuse(s.ask())
		c.reset()
		c.next().stream().end(word, done)
		expect(2, record{"state": "ok", "attempts": 3}, "["+refused+" map[cause:upstream_reset upstream:"+replica+"]]")

		refuse(refuse(s.ask())).respond(http.StatusServiceUnavailable).end()
		expect(3, record{"state": "failed", "attempts": 3}, "["+refused+" "+refused+"]")

		refuse(s.ask()).leave()
		expect(4, record{"state": "left", "attempts": 2}, "["+refused+"]")
		s.tap.Await(5, "ssetap_failed_attempts_total", "route", "llm", "upstream", replica)
	})
}
