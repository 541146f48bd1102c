package exchange

import (
	"testing"
	"time"

	"github.com/ssetap/ssetap/sse/record"
)

func TestHTTPRequestsEndInOneRecord(t *testing.T) {
	const (
		prompt = `{"messages":[{"content":"` + canary + `"}],"model":"asked","stream":true}`
		word   = `data: {"model":"m","choices":[{"delta":{"content":"` + canary + `"}}]}` + "\n\n"
	)
	events := Response{Status: 200, ContentType: "text/event-stream"}
	for name, c := range map[string]struct {
		response Response
		body     string
		end      End
		want     string
	}{
		"complete": {events, word + "data: [DONE]\n\n", End{}, `{"state":"ok","outcome":"complete","request_id":"r1",
			"route":"voice","request_model":"asked","model":"m","stream_requested":true,"first_output_s":2}`},
		"truncated":        {events, word, End{}, `{"state":"failed","outcome":"truncated"}`},
		"stopped":          {events, word, End{Cut: true, Cause: record.ClientLeft}, `{"state":"left","final_silence_s":1}`},
		"cut for no cause": {events, word, End{Cut: true}, `{"state":"unknown","abort_cause":"unknown"}`},
		"lost":             {events, word, End{Lost: record.Capacity}, `{"state":"unknown","skipped":"capacity"}`},
		"never answered": {Response{}, "", End{Cut: true, Cause: record.RouteTimeout},
			`{"state":"failed","skipped":"no_response","wait_s":3,"request_model":"asked"}`},
		"an HTTP error": {Response{Status: 429, ContentType: "application/json"}, `{"error":{"type":"rate_limit"}}`, End{},
			`{"state":"failed","skipped":"http_error","error_type":"rate_limit","wait_s":1}`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, Request{Method: "POST"}, "/v1/chat/completions?key="+canary)
			r.RequestBody(Moment{}, []byte(prompt))
			if c.response.Status != 0 {
				r.Respond(Moment{At: time.Second}, c.response)
				r.ResponseBody(Moment{At: 2 * time.Second}, []byte(c.body))
			}
			r.now = 3 * time.Second
			expect(t, r.end(c.end), c.want)
			if r.operation != "chat" {
				t.Errorf("the operation is %q", r.operation)
			}
		})
	}
}

func TestAHealthCheckHasARecordOnlyIfItFails(t *testing.T) {
	for status, want := range map[int][]string{200: nil, 503: {`{"state":"failed","not_model":true}`}} {
		r := newRig(t, Request{Method: "GET"}, "/healthz")
		r.Respond(Moment{}, Response{Status: status, ContentType: "text/html"})
		expect(t, r.end(End{}), want...)
	}
}

func TestAskingAModelForAStreamCountsAtAnyPath(t *testing.T) {
	for body, want := range map[string]string{
		`{"model":"asked","stream":true}`: `{"state":"failed","not_model":null,"request_model":"asked"}`,
		`{"model":"hatchback"}`:           `{"state":"failed","not_model":true,"request_model":null}`,
		`{"stream":true}`:                 `{"state":"failed","not_model":true}`,
	} {
		for _, status := range []int{0, 200, 503} {
			r := newRig(t, Request{Method: "POST"}, "/invocations")
			r.RequestBody(Moment{}, []byte(body))
			if status != 0 {
				r.Respond(Moment{}, Response{Status: status, ContentType: "text/event-stream"})
			}
			expect(t, r.end(End{Cut: true, Cause: record.UpstreamReset}), want)
		}
	}
}

func TestRetriesAreInOneRecord(t *testing.T) {
	retries := Retries{2, []record.Attempt{{Status: 503}}, time.Second}
	r := newRig(t, Request{Method: "POST"}, "/v1/chat/completions")
	r.place.Retries = retries
	expect(t, r.end(End{Cut: true}), `{"attempts":2,"retry_wait_s":1}`)

	r = dial(t, realtimePath)
	r.place.Retries = retries
	r.play(answered + "9 < close 1011")
	expect(t, r.end(End{}), `{"turn":1,"attempts":2,"retry_wait_s":null}`, `{"turn":null,"attempts":null}`)
}
