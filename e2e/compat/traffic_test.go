package compat

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
)

const (
	chatPath = "/v1/chat/completions"
	chatBody = `{"model":"m","stream":true,"stream_options":{"include_usage":true}}`
)

// request is one call to the mock backend.
type request struct{ path, body, fault string }

// everyKindOfRequest uses each route and each fault of the release's mock.
func everyKindOfRequest() []request {
	const streaming = `{"model":"m","stream":true}`
	requests := []request{
		{path: chatPath, body: chatBody},
		{path: chatPath, body: `{"model":"m"}`},
		{path: chatPath, body: `{"model":"m","stream":true,"modalities":["text","audio"]}`},
		{path: "/v1/completions", body: streaming},
		{path: "/v1/responses", body: streaming},
		{path: "/v1/messages", body: streaming},
		{path: "/v1/audio/speech", body: `{"model":"m","stream_format":"sse"}`},
		{path: "/v1beta/models/m:streamGenerateContent?alt=sse", body: `{}`},
	}
	const faults = `split split_prefix coalesce stall invalid_utf8 double_prefix missing_separator invalid_json
		stray_line unterminated bad_encoding truncate reset error http_error idle_close`
	for fault := range strings.FieldsSeq(faults) {
		requests = append(requests, request{chatPath, chatBody, fault})
	}
	return requests
}

// send makes the request and reads its response, which only a fault may break.
func (r request) send(t *testing.T, gateway string) {
	t.Helper()
	call, err := http.NewRequestWithContext(t.Context(), http.MethodPost, gateway+r.path, strings.NewReader(r.body))
	harness.Must(t, err)
	call.Header.Set("Content-Type", "application/json")
	call.Header.Set("Traceparent", "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01")
	call.Header.Set("X-Mock-Fault", cmp.Or(r.fault, "none"))
	response, err := http.DefaultClient.Do(call)
	harness.Must(t, err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	refused := response.StatusCode >= 400 && response.StatusCode < 500
	broken := err != nil || response.StatusCode != http.StatusOK
	if refused || broken && r.fault == "" {
		t.Fatalf("%+v: %s, %v", r, response.Status, err)
	}
}
