package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/internal/soak/results"
)

// The server answers nothing until every request has come, so a replay that waited for an answer would time out.
func TestAReplaySendsWhatWasRecordedWithoutWaiting(t *testing.T) {
	const records = `{"version":1,"started_at":"2026-03-01T12:00:02Z","request_model":"b","status":503,"skipped":"http_error"}
{"version":1,"started_at":"2026-03-01T12:00:01Z","model":"b","dialect":"anthropic","outcome":"complete","buffered":true,"input_tokens":9,"output_tokens":3,"duration_s":4}
{"version":1,"started_at":"2026-03-01T12:00:00Z","model":"a","dialect":"openai_chat","outcome":"complete","input_tokens":40,"output_tokens":5,"first_output_s":7}
{"version":1,"started_at":"2026-03-01T12:00:03Z","status":503,"skipped":"http_error","not_model":true}
`
	backend, err := mock.New(mock.Config{Frames: 4})
	if err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	var asked []string
	var lastArrival time.Time
	var arrivals sync.WaitGroup
	arrivals.Add(3)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var request struct {
			Model     string
			Stream    bool
			MaxTokens int `json:"max_tokens"`
			Messages  []struct{ Content string }
		}
		if err := json.Unmarshal(body, &request); err != nil {
			t.Error(err)
		}
		mu.Lock()
		asked = append(asked, fmt.Sprintln(r.URL.Path, request.Model, request.Stream,
			len(strings.Fields(request.Messages[0].Content)), request.MaxTokens, r.Header.Get("Tenant")))
		lastArrival = time.Now()
		mu.Unlock()
		arrivals.Done()
		arrivals.Wait()
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("records.jsonl", []byte(records), 0o600); err != nil {
		t.Fatal(err)
	}

	var out, log strings.Builder
	args := "run --replay records.jsonl --speed 10 --quiet-gap 0s --timeout 20s --header tenant:acme --out replayed " +
		"--min success_rate=1 --min requests=4 --url " + server.URL
	if status := execute(t.Context(), strings.Fields(args), &out, &log); status != 1 {
		t.Fatalf("status %d after\n%s%s", status, &log, &out)
	}
	slices.Sort(asked)
	if want := "/v1/chat/completions a true 40 5 acme\n" + strings.Repeat("/v1/messages b false 9 3 acme\n", 2); strings.Join(asked, "") != want {
		t.Errorf("the server got %q", asked)
	}
	for _, want := range []string{"Failed: requests >= 4 (3)", "a, recorded", "7.00 s", "b, replayed", "not_model 1"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, &out)
		}
	}
	stored, err := results.Read("replayed")
	if err != nil {
		t.Fatal(err)
	}
	if took := lastArrival.Sub(stored.Rounds[0].StartedAt); took < 200*time.Millisecond || stored.Warmup != nil || len(stored.Rounds) != 1 {
		t.Errorf("the last request came after %v, in %d rounds after the warm-up %v", took, len(stored.Rounds), stored.Warmup)
	}
}
