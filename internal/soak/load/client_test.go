package load

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/internal/soak/refclient"
)

func serve(t *testing.T, config mock.Config) (url string, records <-chan mock.Record) {
	t.Helper()
	sent := make(chan mock.Record, 100)
	config.OnRecord = func(r mock.Record) { sent <- r }
	server, err := mock.New(config)
	if err != nil {
		t.Fatal(err)
	}
	address, stop, err := server.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return "http://" + address, sent
}

func ask(t *testing.T, url, api string, stream bool) Request {
	t.Helper()
	request, err := Ask{API: api, Model: "m", MaxTokens: 5, Stream: stream}.To(url)
	if err != nil {
		t.Fatal(err)
	}
	return request
}

func newClient(t *testing.T, reuse bool) *Client {
	client := NewClient(time.Minute, reuse)
	t.Cleanup(client.Close)
	return client
}

func TestEveryAPIInBothModes(t *testing.T) {
	url, records := serve(t, mock.Config{Frames: 5, AudioChunk: time.Millisecond})
	client := newClient(t, true)
	for _, api := range []string{"chat", "completions", "responses", "messages", "gemini", "audio", "speech", "ollama", "converse"} {
		for stream, outputs := range map[bool]int{true: 5, false: 0} {
			got, sent := client.Do(t.Context(), ask(t, url, api, stream), api), <-records
			if got.RawAudio { // Only its outcome is the same for both.
				sent.Account = refclient.Account{Outcome: sent.Outcome}
			}
			if got.Cause != "" || got.OutputTimes.Count != outputs || sent.RequestID != api || !reflect.DeepEqual(got.Account, sent.Account) {
				t.Errorf("%s, stream %v: sent %+v, saw %+v", api, stream, sent, got)
			}
		}
	}
}

func TestEachFaultHasItsCause(t *testing.T) {
	url, records := serve(t, mock.Config{Frames: 5, Stall: time.Millisecond})
	client := newClient(t, true)
	for cause, faults := range map[string][]mock.Fault{
		"":                {mock.Split, mock.SplitPrefix, mock.Coalesce, mock.Stall},
		"malformed_frame": {mock.InvalidUTF8, mock.DoublePrefix, mock.MissingSeparator, mock.InvalidJSON, mock.StrayLine},
		"truncated":       {mock.Unterminated, mock.BadEncoding, mock.Truncate},
		"aborted":         {mock.Reset},
		"stream_error":    {mock.InBandError, mock.FailedFinish},
		"defect":          {mock.ToolArguments, mock.ToolCallIdentity, mock.IDChanged, mock.ForeignFrame, mock.EmptyAnswer},
		"http_503":        {mock.HTTPError},
	} {
		for _, fault := range faults {
			got, sent := client.Do(t.Context(), ask(t, url, "chat", true).With("x-mock-fault", string(fault)), "id"), <-records
			if got.Cause != cause || !reflect.DeepEqual(got.Account, sent.Account) {
				t.Errorf("%s: sent %+v, saw %+v, want the cause %q", fault, sent, got, cause)
			}
		}
	}
}

func TestADisconnectOnAReusedConnectionIsItsOwnCause(t *testing.T) {
	url, _ := serve(t, mock.Config{Frames: 1, Faults: mock.Faults{mock.IdleClose: 1}})
	for reuse, want := range map[bool][]string{true: {"", causeReusedClosed, ""}, false: {"", "", ""}} {
		client := newClient(t, reuse)
		var causes []string
		for range want {
			causes = append(causes, client.Do(t.Context(), ask(t, url, "chat", true), "id").Cause)
		}
		if !slices.Equal(causes, want) {
			t.Errorf("reuse %v: causes %q, want %q", reuse, causes, want)
		}
	}
}

func TestCausesThatTheMockDoesNotMake(t *testing.T) {
	reply := func(status int, contentType, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}
	}
	for _, c := range []struct {
		want    string
		stream  bool
		handler http.HandlerFunc
	}{
		{causeWrongMode, true, reply(200, "application/json", "{}")},
		{causeWrongMode, false, reply(200, "text/event-stream", "data: [DONE]\n\n")},
		{"truncated", false, reply(200, "application/json", "{")},
		{causeInvalidBody, false, reply(200, "application/json", "{]")},
		{causeInvalidBody, false, reply(200, "text/html", "<h1>Please sign in</h1>")},
		{causeStreamError, false, reply(200, "application/json", `{"error":{"message":"overloaded"}}`)},
		{causeStreamError, false, reply(200, "application/json", `{"choices":[{"finish_reason":"abort"}]}`)},
		{"", false, reply(200, "text/plain", `{"status":"completed","error":null}`)},
		{"", false, reply(200, "application/octet-stream", "RIFF")},
		{"http_307", true, reply(307, "text/plain", "")},
		{"http_429", true, reply(429, "text/event-stream", "data: [DONE]\n\n")},
		{causeUpstreamDisconnect, true, reply(503, "text/plain", "reset before headers. reset reason: connection termination")},
		{causeClosed, true, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
	} {
		server := httptest.NewServer(c.handler)
		request := ask(t, server.URL, "chat", c.stream)
		if got := newClient(t, false).Do(t.Context(), request, "id"); got.Cause != c.want {
			t.Errorf("got %+v, want %s", got, c.want)
		}
		server.Close()
	}
}

func TestATimeLimitIsNotACancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.Header.Get("x-request-id") == "cancel" {
			cancel()
		}
		<-r.Context().Done()
	}))
	defer server.Close()
	request := ask(t, server.URL, "chat", true)
	if got := NewClient(20*time.Millisecond, false).Do(ctx, request, "wait"); got.Cause != CauseTimeout {
		t.Errorf("after the limit: %+v", got)
	}
	if got := newClient(t, false).Do(ctx, request, "cancel"); got.Cause != Cancelled {
		t.Errorf("after cancelling: %+v", got)
	}
}

func TestGatewayURLs(t *testing.T) {
	for gateway, want := range map[string]string{
		"http://gw":                        "http://gw/v1/chat/completions",
		"http://gw/v1/":                    "http://gw/v1/chat/completions",
		"https://gw/llm/v1":                "https://gw/llm/v1/chat/completions",
		"http://gw/d/chat/completions?v=2": "http://gw/d/chat/completions?v=2",
		"gw:8000":                          "",
		"ftp://gw":                         "",
	} {
		if got, err := (Ask{API: "chat"}).To(gateway); got.URL != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q and %v, want %q", gateway, got.URL, err, want)
		}
	}
}

// A Bedrock ARN holds a slash, and in a replay the name is whatever some client once sent.
func TestAModelStaysOneSegmentOfThePath(t *testing.T) {
	for api, want := range map[string]string{
		"converse": "http://gw/a%2Fb/model/arn:profile%2F..%2Fx%3F/converse",
		"gemini":   "http://gw/a%2Fb/v1beta/models/arn:profile%2F..%2Fx%3F:generateContent",
	} {
		if got, err := (Ask{API: api, Model: "arn:profile/../x?"}).To("http://gw/a%2Fb"); got.URL != want {
			t.Errorf("%s: got %q and %v, want %q", api, got.URL, err, want)
		}
	}
}

func TestAWholeAnswerHasAnOutcome(t *testing.T) {
	url, records := serve(t, mock.Config{Frames: 5})
	client := newClient(t, true)
	for _, api := range []string{"chat", "responses"} {
		for fault, want := range map[mock.Fault]string{
			"none": "complete ", mock.Truncate: "truncated truncated", mock.Reset: "aborted aborted",
			mock.InBandError: "error stream_error", mock.FailedFinish: "error stream_error",
			mock.ToolArguments: "complete defect",
		} {
			got := client.Do(t.Context(), ask(t, url, api, false).With("x-mock-fault", string(fault)), "id")
			sent := <-records
			if got.Outcome+" "+got.Cause != want || !got.Buffered || !reflect.DeepEqual(got.Account, sent.Account) {
				t.Errorf("%s with %s: sent %+v, saw %+v, want %s", api, fault, sent, got, want)
			}
		}
	}
}

func TestOnlyTheFailingModelFails(t *testing.T) {
	url, records := serve(t, mock.Config{Frames: 1, ModelFaults: mock.ModelFaults{"down": mock.HTTPError}})
	client := newClient(t, true)
	for _, api := range APIs() {
		for model, want := range map[string]string{"up": "", "down": "http_503"} {
			request, _ := Ask{API: api, Model: model, Stream: true}.To(url)
			got, sent := client.Do(t.Context(), request, "id"), <-records
			if got.Cause != want || got.Outcome != sent.Outcome || got.Turn != sent.Turn || sent.Model != model {
				t.Errorf("%s of %s: sent %+v, saw %+v", api, model, sent, got)
			}
		}
	}
}

func TestAClientLeavesAModelThatHangs(t *testing.T) {
	url, records := serve(t, mock.Config{ModelFaults: mock.ModelFaults{"m": mock.Hang}})
	request := ask(t, url, "chat", true)
	request.LeaveAfter = 300 * time.Millisecond
	got, sent := newClient(t, true).Do(t.Context(), request, "id"), <-records
	if got.Cause != HungUp || got.Latency < 0.3 || got.Outcome != refclient.NoResponse || sent.Outcome != got.Outcome {
		t.Errorf("sent %+v, saw %+v", sent, got)
	}
}

func TestAKeepAliveIsNoFrame(t *testing.T) {
	url, records := serve(t, mock.Config{FirstFrame: 50 * time.Millisecond, KeepAlive: time.Millisecond, Frames: 2})
	got, sent := newClient(t, true).Do(t.Context(), ask(t, url, "chat", true), "id"), <-records
	if got.Cause != "" || got.FrameTimes.First < 0.05 || !reflect.DeepEqual(got.Account, sent.Account) {
		t.Errorf("sent %+v, saw %+v", sent, got)
	}
}
