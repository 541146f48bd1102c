package tap

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/sse/llm"
	stored "github.com/ssetap/ssetap/sse/record"
)

const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"

// traffic is one request and its answer.
type traffic struct {
	name        string
	stream      bool
	status      int
	contentType string
	answer      string
	want        record
}

func (c traffic) request() string {
	body, _ := json.Marshal(map[string]any{"messages": []string{"SECRET"}, "model": "asked", "stream": c.stream})
	return string(body)
}

func (c traffic) headers() map[string]string {
	return map[string]string{"x-request-id": c.name, "traceparent": "00-" + traceID + "-00f067aa0ba902b7-01"}
}

// inspect returns the record of the traffic as a browser would have saved it.
func (c traffic) inspect(t *testing.T) record {
	type object = map[string]any
	var headers []object
	for name, value := range c.headers() {
		headers = append(headers, object{"name": name, "value": value})
	}
	saved, err := json.Marshal(object{"log": object{"version": "1.2", "entries": []object{{
		"request": object{
			"method": "POST", "url": "http://gateway/v1/chat/completions", "headers": headers,
			"postData": object{"mimeType": "application/json", "text": c.request()},
		},
		"response": object{
			"status": c.status, "headers": []object{{"name": "content-type", "value": c.contentType}},
			"content": object{"mimeType": c.contentType, "text": c.answer},
		},
	}}}})
	harness.Must(t, err)
	file := filepath.Join(t.TempDir(), "saved.har")
	harness.Must(t, os.WriteFile(file, saved, 0o600))
	var complaints bytes.Buffer
	command := exec.Command(harness.Command(t, "ssetap"), "inspect", "--json", file)
	command.Stderr = &complaints
	printed, _ := command.Output() // It exits with 1 for most of these.
	var r record
	if err := json.Unmarshal(printed, &r); err != nil {
		t.Fatalf("inspect printed %q and %q", printed, &complaints)
	}
	return r
}

// withoutPlace leaves out what depends on where the observer stands: times, chunks, and what only Envoy knows.
func withoutPlace(r record) record {
	kept := record{}
	for field, value := range r {
		switch field {
		case "started_at", "route", "cluster", "upstream", "error_source", "method", "path", "uncertain",
			"chunks", "split_frames", "coalesced_frames", "evidence":
		default:
			if !strings.HasSuffix(field, "_s") {
				kept[field] = value
			}
		}
	}
	return kept
}

func TestEveryWayInGivesTheSameRecord(t *testing.T) {
	t.Parallel()
	const sse, object = "text/event-stream", "application/json"
	const whole = `{"model":"m","choices":[{"message":{"content":"Hi"},"finish_reason":"stop"}],"usage":{"completion_tokens":3}}`
	cases := map[string]traffic{}
	for _, c := range []traffic{
		{"complete", true, 200, sse, role + word + word + finish + done, record{"state": "ok", "output_tokens": 2}},
		{"damaged", true, 200, sse, word + "data: " + word + finish + done, record{"state": "damaged"}},
		{"truncated", true, 200, sse, word, record{"state": "failed", "outcome": "truncated"}},
		{"error", true, 200, sse, word + `data: {"error":{"type":"overloaded"}}` + "\n\n", record{"state": "failed", "error_type": "overloaded"}},
		{"whole", false, 200, object, whole, record{"state": "ok", "buffered": true}},
		{"whole-and-cut", false, 200, object, whole[:40], record{"state": "failed", "outcome": "truncated"}},
		{"whole-for-a-stream", true, 200, object, whole, record{"state": "damaged", "defects": record{"wrong_response_mode": 1}}},
		{"throttled", true, 429, object, `{"error":{"type":"rate_limit"}}`, record{"state": "failed", "error_type": "rate_limit"}},
		{"refused", true, 400, object, `{"error":{"code":"too_long"}}`, record{"state": "rejected", "error_type": "too_long"}},
	} {
		cases[c.name] = c
	}
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		c := cases[r.Header.Get("x-request-id")]
		w.Header().Set("content-type", c.contentType)
		w.WriteHeader(c.status)
		io.WriteString(w, c.answer)
	}))
	t.Cleanup(backend.Close)
	envoy, tap := harness.Start(t, harness.Observing, backend.Listener.Addr().String())

	sent := 0
	for _, c := range cases {
		var fromTransport record
		client := &http.Client{Transport: llm.Transport(nil, llm.Options{}, func(r stored.Record) {
			line, _ := json.Marshal(r)
			harness.Must(t, json.Unmarshal(line, &fromTransport))
		})}
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, envoy.URL+"/v1/chat/completions", strings.NewReader(c.request()))
		harness.Must(t, err)
		for name, value := range c.headers() {
			request.Header.Set(name, value)
		}
		response, err := client.Do(request)
		harness.Must(t, err)
		_, _ = io.Copy(io.Discard, response.Body)
		response.Body.Close()
		sent++

		fromTap := withoutPlace(tap.Records(sent)[sent-1])
		fromTap.Expect(t, c.want)
		fromTap.Expect(t, record{"request_id": c.name, "trace_id": traceID, "request_model": "asked", "stream_requested": c.stream})
		for way, r := range map[string]record{"llm.Transport": fromTransport, "inspect": c.inspect(t)} {
			if got := withoutPlace(r); !reflect.DeepEqual(got, fromTap) {
				t.Errorf("%s:\n%s gives %v\nthe tap gives %v", c.name, way, got, fromTap)
			}
		}
	}
}
