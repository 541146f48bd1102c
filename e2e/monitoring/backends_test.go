package monitoring

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/mock"
)

func serve(t *testing.T, handler http.HandlerFunc) (address string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// startReplicas returns the address of each replica by its name.
func startReplicas(t *testing.T) map[string]string {
	backend, err := mock.New(mock.Config{Interval: 20 * time.Millisecond, Frames: 4, Seed: 1})
	harness.Must(t, err)
	withHeader := func(name, value string) string {
		return serve(t, func(w http.ResponseWriter, r *http.Request) {
			r.Header.Set(name, value)
			backend.ServeHTTP(w, r)
		})
	}
	return map[string]string{
		"sound":     serve(t, backend.ServeHTTP),
		"crawls":    withHeader("x-mock-first-frame", "8s"),
		"hangs":     withHeader("x-mock-fault", "hang"),
		"errs":      serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }),
		"dead":      serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
		"llama.cpp": serve(t, answerLikeLlamaCpp),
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
