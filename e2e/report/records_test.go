package report

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

const (
	word   = `data: {"model":"m","choices":[{"index":0,"delta":{"content":"hi"}}]}` + "\n\n"
	ending = `data: {"model":"m","choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
)

// meddler stands in for a router that takes 300 ms, damages some responses and repairs others.
const meddler = `- name: delay
  typed_config:
    "@type": type.googleapis.com/envoy.extensions.filters.http.fault.v3.HTTPFault
    delay: {fixed_delay: 0.3s, percentage: {numerator: 100}}
- name: meddler
  typed_config:
    "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
    default_source_code:
      inline_string: |
        function envoy_on_response(handle)
          local id = handle:headers():get("x-id")
          if id == "made" or id == "hid" then
            local body = handle:body()
            local text = body:getBytes(0, body:length()):gsub("data: data: ", "data: ")
            body:setBytes((id == "made" and "data: " or "") .. text)
          end
        end
`

// startGateway runs an Envoy with both of a tap's filters.
func startGateway(t *testing.T, backend string) (url string, tap *harness.Tap) {
	const indent, router = "\n          ", "- name: envoy.filters.http.router"
	form := harness.Observing.With(t, router, strings.ReplaceAll(meddler+envoy.BackendFilter, "\n", indent)+router)
	e, tap := harness.Start(t, form, backend, "--slo", "first_output=1m")
	return e.URL, tap
}

func store(t *testing.T, records []harness.Record) string {
	var lines strings.Builder
	for _, r := range records {
		harness.Must(t, json.NewEncoder(&lines).Encode(r))
	}
	path := filepath.Join(t.TempDir(), "records.jsonl")
	harness.Must(t, os.WriteFile(path, []byte(lines.String()), 0o600))
	return path
}

func TestRealRecordsOfTwoSidesAreJoined(t *testing.T) {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id := r.Header.Get("x-request-id")
		w.Header().Set("x-id", id)
		w.Header().Set("Content-Type", "text/event-stream")
		if id == "hid" || id == "passed" {
			io.WriteString(w, "data: ")
		}
		io.WriteString(w, word+word)
		w.(http.Flusher).Flush()
		switch id {
		case "left":
			<-r.Context().Done()
		case "reset":
			panic(http.ErrAbortHandler)
		}
		io.WriteString(w, ending)
	}))
	defer backend.Close()
	url, tap := startGateway(t, backend.Listener.Addr().String())
	for _, id := range []string{"sound", "made", "hid", "passed", "left", "reset"} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url+"/v1/chat/completions", nil)
		request.Header.Set("x-request-id", id)
		response, err := http.DefaultClient.Do(request)
		harness.Must(t, err)
		if id != "left" {
			_, _ = io.Copy(io.Discard, response.Body)
		}
		response.Body.Close()
	}
	records := store(t, tap.Records(12))

	expectText(t, run(t, records),
		"3 of 6 requests in trouble", "aborted: upstream_reset 1", "made 1 fault, hid 1 and passed on 2, in 6 requests")
	expectText(t, run(t, records, "--request", "left"), "state left: aborted: client_left", "no fault on either side")
	expectText(t, run(t, records, "--request", "made"), "gateway made the fault", "frame 1, at byte 0: double_prefix")
	var s summary
	harness.Must(t, json.Unmarshal(run(t, records, "--json"), &s))
	if delay := s.Groups[0].Times["gateway_delay_s"]; delay["max"] < 0.2 {
		t.Errorf("the gateway's delay is %v", delay)
	}
}

func TestAnAnswerThatDidNotStreamIsFound(t *testing.T) {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		io.WriteString(w, `{"object":"chat.completion","model":"whole","choices":[{"index":0,"message":{"content":"hi"},`+
			`"finish_reason":"stop"}],"usage":{"prompt_tokens":7,"completion_tokens":2}}`)
	}))
	defer backend.Close()
	e, tap := harness.Start(t, harness.Observing, backend.Listener.Addr().String(), "--debug-listen", "127.0.0.1:0")
	response, err := http.Post(e.URL+"/v1/chat/completions", "application/json", nil)
	harness.Must(t, err)
	_, _ = io.Copy(io.Discard, response.Body)
	response.Body.Close()
	records := tap.Records(1)
	id := records[0]["request_id"].(string)

	path := store(t, records)
	expectText(t, run(t, path, "--by", "model"), "1 did not stream", "whole 1 0% 7 2", "whole answer p95")
	expectText(t, run(t, path, "--request", id), "state ok: complete", "model whole", "7 in", "2 out")
	harness.Eventually(t, func() error {
		page, err := gateway.Get(t.Context(), tap.DebugURL+"/live.json?find="+id)
		if err == nil && !strings.Contains(page, `"whole answer after"`) {
			err = fmt.Errorf("the live page has %s", page)
		}
		return err
	})
}

// expectText looks for each part in a text whose runs of white space have become one space.
func expectText(t *testing.T, printed []byte, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(string(printed)), " "), part) {
			t.Errorf("%q is not in:\n%s", part, printed)
		}
	}
}

func TestRecordsOfTheFirstReleaseAreRead(t *testing.T) {
	printed := run(t, filepath.Join(harness.Root(), "e2e", "compat", "testdata", "records.jsonl"), "--by", "team")
	expectText(t, printed, "team=POST: 13 of 23 requests in trouble", "stalled 1", "5.37 ms", "http_error 503 2")
}
