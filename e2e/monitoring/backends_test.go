package monitoring

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/mock"
)

// gatewayDelay is what the auth service adds on the route "makes".
const gatewayDelay = 3 * time.Second

func serve(t *testing.T, handler http.HandlerFunc) (address string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func (s *site) startReplicas(t *testing.T) map[string]string {
	backend, err := mock.New(mock.Config{Interval: 20 * time.Millisecond, Frames: 8, Seed: 1})
	harness.Must(t, err)
	return map[string]string{
		"sound":     serve(t, backend.ServeHTTP),
		"llama.cpp": serve(t, answerLikeLlamaCpp),
		"errs":      serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }),
		"hangs": serve(t, func(_ http.ResponseWriter, r *http.Request) {
			// The server notices that a connection has closed only once the body has been read.
			_, _ = io.Copy(io.Discard, r.Body)
			if hangUp, found := s.hangUps.Load(r.Header.Get("x-request-id")); found {
				hangUp.(context.CancelFunc)()
			}
			<-r.Context().Done()
		}),
	}
}

// authorize takes the bearer token for the tenant's name, and refuses the token "expired".
func authorize(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("x-tenant", strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	switch {
	case strings.HasPrefix(r.URL.Path, "/makes/"):
		time.Sleep(gatewayDelay)
	case r.Header.Get("Authorization") == "Bearer expired":
		w.WriteHeader(http.StatusUnauthorized)
	}
}

// answerLikeLlamaCpp holds its headers through prefill, at 10,000 tokens a second, and reports that time.
func answerLikeLlamaCpp(w http.ResponseWriter, r *http.Request) {
	const cached = 50
	tokens, _ := strconv.Atoi(r.Header.Get("x-prompt-tokens"))
	prefill := time.Duration(tokens) * time.Second / 10_000
	time.Sleep(prefill)
	w.Header().Set("Content-Type", "text/event-stream")
	const chunk = `data: {"id":"1","object":"chat.completion.chunk","model":"local","choices":[{"index":0,%s}]%s}` + "\n\n"
	fmt.Fprintf(w, chunk, `"delta":{"role":"assistant","content":"Hello"}`, "")
	fmt.Fprintf(w, chunk, `"delta":{},"finish_reason":"stop"`, fmt.Sprintf(
		`,"usage":{"prompt_tokens":%d,"completion_tokens":1,"prompt_tokens_details":{"cached_tokens":%d}}`+
			`,"timings":{"cache_n":%[2]d,"prompt_n":%d,"prompt_ms":%d,"predicted_n":1}`,
		tokens+cached, cached, tokens, prefill.Milliseconds()))
	fmt.Fprint(w, "data: [DONE]\n\n")
}
