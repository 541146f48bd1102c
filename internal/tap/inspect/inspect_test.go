package inspect

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/internal/tap/inspect/capture"
	"github.com/ssetap/ssetap/internal/testkit/wsrecording"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	chatPath = "/v1/chat/completions"
	word     = `data: {"model":"m-1","choices":[{"delta":{"content":"SECRET"}}]}` + "\n\n"
	stream   = word + "data: [DONE]\n\n"
	whole    = `{"object":"chat.completion","model":"m-1","usage":{"prompt_tokens":3,"completion_tokens":2},` +
		`"choices":[{"message":{"content":"SECRET"},"finish_reason":"stop"}]}`
	trace = "0af7651916cd43dd8448eb211c80319c"
)

// read returns the results, and fails the test on an error or if anything shown holds SECRET.
func read(t *testing.T, input string, o Options) (results []*Result) {
	t.Helper()
	o.Note = func(string) {}
	for result, err := range Read(t.Context(), strings.NewReader(input), o) {
		if err != nil {
			t.Fatal(err)
		}
		line, _ := json.Marshal(result)
		if shown := string(line) + Report(&result.Record); strings.Contains(shown, "SECRET") {
			t.Errorf("a secret is shown in %s", shown)
		}
		results = append(results, result)
	}
	return results
}

func harOf(entries ...string) string {
	return `{"log": {"entries": [` + strings.Join(entries, ",") + `]}}`
}

func entry(url, request, contentType, body string) string {
	return fmt.Sprintf(`{"request": {"method": "POST", "url": %q, "postData": {"text": %q}, "headers": [
		{"name": "Authorization", "value": "SECRET"}, {"name": "X-Request-Id", "value": "r1"},
		{"name": "traceparent", "value": "00-%s-b7ad6b7169203331-01"}]},
		"response": {"status": 200, "content": {"mimeType": %q, "text": %q}}}`, url, request, trace, contentType, body)
}

func TestEachResultHasAState(t *testing.T) {
	const inJSON = "\r\ncontent-type: application/json\r\n\r\n"
	for input, want := range map[string]string{
		stream:                             "ok complete ",
		word:                               "failed truncated ",
		word + "data: " + stream:           "damaged complete ",
		"HTTP/1.1 200 OK" + inJSON + whole: "ok complete ",
		"HTTP/1.1 200 OK" + inJSON + whole[:len(whole)-20]:                                                           "failed truncated ",
		"HTTP/1.1 429 Too Many" + inJSON + `{"error":{"type":"rate_limit_error","message":"SECRET"}}`:                "failed http_error rate_limit_error",
		"HTTP/1.1 400 Bad\r\nx-amzn-errortype: ValidationException:http://h/" + inJSON + "{}":                        "rejected http_error ValidationException",
		"> POST / HTTP/2\n< HTTP/2 200\n< content-type: text/event-stream\n<\n" + word + "curl: (56) Recv failure\n": "unknown aborted ",
	} {
		r := read(t, input, Options{Path: chatPath})[0]
		got := fmt.Sprintf("%s %s%s %s", r.State, r.Outcome, r.Skipped, r.ErrorType)
		report := Report(&r.Record)
		if got != want || !strings.HasPrefix(report, "state         "+string(r.State)) || !strings.Contains(report, r.ErrorType) {
			t.Errorf("%q: got %q, want %q, in:\n%s", input, got, want, report)
		}
	}
}

func TestAWholeAnswerIsRead(t *testing.T) {
	for name, input := range map[string]string{
		"bare":   whole,
		"in HAR": harOf(entry("http://h/list", "", "application/json", "{}"), entry("http://h"+chatPath, "", "application/json", whole)),
	} {
		o := Options{}
		if name == "bare" {
			o.Path = chatPath
		}
		results := read(t, input, o)
		if r := results[0]; len(results) != 1 || !r.Healthy() || !r.Buffered || *r.OutputTokens != 2 {
			t.Errorf("%s: %d results, and the first is %+v", name, len(results), r)
		}
	}
}

func TestASavedRequestIsRead(t *testing.T) {
	const prompt = `{"messages":[{"content":"SECRET"}],"model":"m","stream":true}`
	results := read(t, harOf(
		entry("https://h"+chatPath+"?key=SECRET", prompt, "text/event-stream", stream),
		entry("https://h"+chatPath+"?model=q&key=SECRET", "SECRET", "text/event-stream", stream),
	), Options{})
	r := results[0]
	if r.RequestModel != "m" || r.Model != "m-1" || !*r.StreamRequested || r.TraceID != trace || r.RequestID != "r1" {
		t.Errorf("got %+v", r)
	}
	if r = results[1]; r.RequestModel != "q" || r.StreamRequested != nil || r.State != record.OK || r.Path != chatPath {
		t.Errorf("with a body that cannot be read, got %+v", r)
	}
}

func TestOnlyAPipeHasTimes(t *testing.T) {
	for _, live := range []bool{false, true} {
		r := read(t, stream, Options{Live: live})[0]
		if (r.FirstOutput != nil) != live || r.StartedAt.IsZero() == live {
			t.Errorf("live is %t, and got %+v", live, r)
		}
	}
}

// harSocket returns a socket as Chrome saves it, which is without close frames.
func harSocket(recording wsrecording.Recording) string {
	var messages []map[string]any
	for _, m := range recording.Messages {
		saved := map[string]any{"type": "receive", "time": 1790000000 + m.Seconds, "opcode": 1, "data": m.Text}
		if m.FromClient() {
			saved["type"] = "send"
		}
		if m.Binary != nil {
			saved["opcode"], saved["data"] = 2, m.Binary
		}
		if m.Close == 0 {
			messages = append(messages, saved)
		}
	}
	list, _ := json.Marshal(messages)
	return fmt.Sprintf(`{"request": {"method": "GET", "url": "wss://h%s"}, "response": {"status": 101},
		"_webSocketMessages": %s}`, recording.Path, list)
}

func TestEachTurnOfASocketInAHARFileIsAResult(t *testing.T) {
	other := `{"request": {"url": "wss://h/chat"}, "response": {"status": 101},
		"_webSocketMessages": [{"type": "send", "time": 1, "opcode": 1, "data": "SECRET"}]}`
	for _, recording := range wsrecording.MadeUp(t) {
		if strings.Contains(recording.Name, "-close-10") {
			continue // Its labels rest on a close frame.
		}
		var records []record.Record
		for i, result := range read(t, harOf(other, harSocket(recording)), Options{}) {
			records = append(records, result.Record)
			if result.Continues != (i > 0) || result.StartedAt.Unix() < 1790000000 || result.Duration == nil {
				t.Errorf("%s: got %+v", recording.Name, result)
			}
		}
		recording.Check(t, records)
	}
}

// The entries are laid out as Chromium's exporter writes them.
func TestAFailureThatChromeNotedIsAResult(t *testing.T) {
	socket := func(path string, status int, messages, failure string) string {
		return fmt.Sprintf(`{"request": {"method": "GET", "url": "wss://h%s?model=m&key=SECRET"},
			"response": {"status": %d, "content": {"size": 0, "mimeType": "x-unknown"}, "_error": null},
			"_webSocketMessages": [%s {"type": "error", "time": 2, "opcode": -1, "data": %q}]}`, path, status, messages, failure)
	}
	const (
		path    = "/v1/realtime"
		asked   = `{"type": "send", "time": 1, "opcode": 1, "data": "{\"type\":\"response.create\"}"},`
		refused = "Error during WebSocket handshake: Unexpected response code: 503"
		fetch   = `{"request": {"method": "POST", "url": "http://h` + chatPath + `"},
			"response": {"status": 0, "content": {"size": 0, "mimeType": "x-unknown"}, "_error": "net::ERR_EMPTY_RESPONSE"}}`
	)
	for failed, want := range map[string]string{
		socket(path, 0, "", refused): "failed http_error 503",
		socket(path, 0, "", "HTTP Authentication failed; no valid credentials available"):     "rejected http_error 401",
		socket(path, 0, "", "Error in connection establishment: net::ERR_CONNECTION_REFUSED"): "unknown no_response 0",
		socket(path, 101, asked, "Invalid frame header"):                                      "unknown aborted 101",
		fetch: "unknown no_response 0",
	} {
		results := read(t, harOf(socket("/notifications", 0, "", refused), failed), Options{})
		r := results[0]
		if got := fmt.Sprintf("%s %s%s %d", r.State, r.Outcome, r.Skipped, r.Status); got != want || len(results) != 1 {
			t.Errorf("got %q in %d results, want %q for %s", got, len(results), want, failed)
		}
	}
}

func TestAWholeAnswerInACassette(t *testing.T) {
	const cassette = "interactions:\n- request:\n    uri: https://h" + chatPath + "\n    parsed_body: {model: asked}\n" +
		"  response:\n    status: {code: 200}\n    headers: {content-type: [application/json]}\n"
	r := read(t, cassette+"    parsed_body: "+whole, Options{})[0]
	if r.Outcome != record.Complete || !r.Buffered || r.RequestModel != "asked" {
		t.Errorf("saved as YAML, it gave %+v", r)
	}
	for _, err := range Read(t.Context(), strings.NewReader(cassette), Options{}) {
		if !errors.Is(err, capture.ErrNoBody) {
			t.Errorf("saved without its body, it gave %v", err)
		}
	}
}

func TestAReportLeavesOutWhatIsNotKnown(t *testing.T) {
	const want = "state         unknown\noutcome       capacity\n"
	if got := Report(&record.Record{State: "unknown", Skipped: record.Capacity}); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestEachDefectIsExplained(t *testing.T) {
	for _, kind := range record.Defects() {
		if defectMeanings[kind] == "" {
			t.Errorf("the report does not say what %s means", kind)
		}
	}
}
