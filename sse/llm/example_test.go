package llm_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/ssetap/ssetap/sse/llm"
	"github.com/ssetap/ssetap/sse/record"
)

func ExampleTracker() {
	start := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	tracker, err := llm.NewTracker(llm.Response{Path: "/v1/chat/completions", Start: start}, llm.Options{})
	if err != nil {
		log.Fatal(err)
	}
	at := start
	for _, chunk := range []string{
		`data: {"model":"m","choices":[{"delta":{"content":"Hel`, // A frame may be cut anywhere.
		`lo"}}]}` + "\n\n",
		`data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n",
	} {
		at = at.Add(100 * time.Millisecond)
		if err := tracker.Write(at, []byte(chunk)); err != nil {
			log.Fatal(err)
		}
	}
	r := tracker.Finish(at, nil)
	fmt.Println(r.Outcome, r.Dialect, r.Model, *r.FirstOutput, r.Healthy())
	// Output: complete openai_chat m 0.2 true
}

func ExampleTransport() {
	// This server gives up on its answer, as vLLM does when it shuts down.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"Hel"},"finish_reason":"abort"}]}`+"\n\ndata: [DONE]\n\n")
	}))
	defer server.Close()

	client := &http.Client{Transport: llm.Transport(nil, llm.Options{}, func(r record.Record) {
		fmt.Println(r.Status, r.Outcome, r.ErrorType)
	})}
	response, err := client.Post(server.URL+"/v1/chat/completions", "application/json", nil)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	// Output: 200 error abort
}
