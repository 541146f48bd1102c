// Package serve tests the command `ssetap serve` as an operator runs it: its signals, its labels and its outputs.
package serve

import (
	"bufio"
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
)

// startBackend answers with a chat stream, as the request's query says.
func startBackend(t testing.TB) (address string) {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if status, err := strconv.Atoi(query.Get("status")); err == nil {
			w.WriteHeader(status)
			return
		}
		frames, _ := strconv.Atoi(cmp.Or(query.Get("frames"), "2"))
		gap, _ := time.ParseDuration(query.Get("gap"))
		w.Header().Set("Content-Type", "text/event-stream")
		send := func(rest string) {
			fmt.Fprintf(w, "data: {\"id\":\"1\",\"model\":%q,%s}\n\n", cmp.Or(query.Get("model"), "m"), rest)
		}
		for i := range frames {
			send(fmt.Sprintf(`"choices":[{"index":0,"delta":{"content":"word %d"}}]`, i))
			w.(http.Flusher).Flush()
			select {
			case <-time.After(gap):
			case <-r.Context().Done():
				return
			}
		}
		send(`"choices":[{"index":0,"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":7,"completion_tokens":9}`)
		fmt.Fprint(w, "data: [DONE]\n\n")
	}))
	t.Cleanup(backend.Close)
	return backend.Listener.Addr().String()
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 200}, Timeout: time.Minute}

// ask reads one answer through Envoy, and returns the longest gap between its frames.
func ask(t testing.TB, envoyURL, id, query string) (longestGap time.Duration) {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, envoyURL+"/v1/chat/completions?"+query, nil)
	request.Header.Set("x-request-id", id)
	if request.URL.Query().Has("traced") {
		request.Header.Set("traceparent", "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01")
	}
	response, err := client.Do(request)
	if err != nil {
		t.Error(err)
		return 0
	}
	defer response.Body.Close()
	var last time.Time
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if !strings.HasPrefix(lines.Text(), "data:") {
			continue
		}
		now := time.Now()
		if !last.IsZero() {
			longestGap = max(longestGap, now.Sub(last))
		}
		last = now
	}
	return longestGap
}

// holdOpen keeps one stream running until the test ends, and with it the label set of the route's requests.
func holdOpen(t *testing.T, envoyURL string, tap *harness.Tap) {
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { ask(t, envoyURL, "open", "model=open&frames=1000&gap=1s") })
	tap.Await(1, "ssetap_streams_active")
}

// askModels gets one answer from each of n models, a few at a time.
func askModels(t testing.TB, envoyURL string, n int) {
	const clients = 4
	var running sync.WaitGroup
	for first := range clients {
		running.Go(func() {
			for i := first; i < n; i += clients {
				ask(t, envoyURL, fmt.Sprint("request-", i), fmt.Sprint("model=model-", i))
			}
		})
	}
	running.Wait()
}
