package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ssetap/ssetap/internal/testkit"
)

const (
	word   = `data: {"model":"m","choices":[{"delta":{"content":"héllo"}}]}` + "\n\n"
	answer = word + word + "data: [DONE]\n\n"
	head   = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"
)

func inspectJSON(t *testing.T, in io.Reader, args ...string) (status int, record map[string]any) {
	t.Helper()
	status, out, log := ssetap(t.Context(), in, append([]string{"inspect", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(out), &record); err != nil {
		t.Fatalf("%v: %s%s", err, out, log)
	}
	return status, record
}

func TestInspectTakesCapturesAsPeopleSaveThem(t *testing.T) {
	windows := strings.ReplaceAll(strings.ReplaceAll(head, "\r", "")+answer, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(windows)
		return text
	}
	packed := func(coding string) string { return string(bytes.Join(testkit.Compress(coding, []byte(answer)), nil)) }
	encoded := func(coding string) string {
		return strings.Replace(head, "\r\n", "\r\ncontent-encoding: "+coding+"\r\n", 1)
	}
	for name, capture := range map[string]string{
		"a body":               answer,
		"curl -i":              head + answer,
		"HTTP/2":               "HTTP/2 200 \r\ncontent-type: text/event-stream\r\n\r\n" + answer,
		"through a proxy":      "HTTP/1.1 200 Connection established\r\n\r\nHTTP/1.1 100 Continue\r\n\r\n" + head + answer,
		"after a redirect":     "HTTP/1.1 307 Moved\r\ncontent-type: text/html\r\n\r\n" + head + answer,
		"a BOM":                "\xef\xbb\xbf" + answer,
		"a BOM and headers":    "\xef\xbb\xbf" + windows,
		"PowerShell":           utf16(unicode.LittleEndian),
		"big-endian UTF-16":    utf16(unicode.BigEndian),
		"still compressed":     encoded("br") + packed("br"),
		"curl --compressed -i": encoded("gzip") + answer,
		"gzip with no header":  packed("gzip"),
	} {
		status, r := inspectJSON(t, nil, file(t, capture))
		whole := r["frames"] == 3.0 && r["output_frames"] == 2.0 && r["model"] == "m"
		timed := r["first_frame_s"] != nil || r["started_at"] != nil
		if status != 0 || !whole || timed {
			t.Errorf("%s: status %d and %v", name, status, r)
		}
	}
}

func TestInspectVerdicts(t *testing.T) {
	for capture, want := range map[string][]string{
		word:                               {"truncated: the body ended before the stream did", "malformed     none"},
		word + "data: " + answer:           {"complete", "1 double_prefix", "frame 2, at byte 64", `data: xxxx: {"model":"x"`},
		"HTTP/1.1 429 Too Many\r\n\r\n{}":  {"http_error", "429"},
		"HTTP/1.1 200 OK\r\n\r\n{\"a\":1}": {"not_stream"},
		"<html></html>":                    {"not_sse"},
	} {
		status, out, _ := ssetap(t.Context(), nil, "inspect", file(t, capture))
		for _, part := range want {
			if status != 1 || !strings.Contains(out, part) || strings.Contains(out, "héllo") {
				t.Errorf("status %d, want 1 and %q in:\n%s", status, part, out)
			}
		}
	}
}

func TestInspectTimesAPipe(t *testing.T) {
	_, r := inspectJSON(t, strings.NewReader(answer), "--chunk-bytes", "10", "-")
	timed := r["first_frame_s"] != nil && r["inter_frame_max_s"] != nil
	if !timed || r["headers_s"] != nil || r["chunks"] != float64((len(answer)+9)/10) {
		t.Error(r)
	}
}

func TestInspectReportsWhenInterrupted(t *testing.T) {
	in, out := io.Pipe()
	defer out.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		io.WriteString(out, word)
		interrupt()
	}()
	status, report, _ := ssetap(ctx, in, "inspect", "-")
	if status != 1 || !strings.Contains(report, "aborted") {
		t.Errorf("status %d:\n%s", status, report)
	}
}

// harOf returns a HAR file with these entries.
func harOf(entries ...string) string {
	return `{"log": {"entries": [` + strings.Join(entries, ",") + `]}}`
}

// harEntry returns an exchange that has a key wherever one can be.
func harEntry(path string, status int, contentType, body string) string {
	text, _ := json.Marshal(body)
	return fmt.Sprintf(`{
		"request": {"method": "POST", "url": "https://KEY.example.com%s?key=KEY", "postData": {"text": "KEY"},
			"headers": [{"name": "Authorization", "value": "KEY"}]},
		"response": {"status": %d, "headers": [{"name": "x-request-id", "value": "KEY"}],
			"content": {"mimeType": %q, "text": %s}}}`, path, status, contentType, text)
}

func TestInspectJudgesEachStreamOfAnArchive(t *testing.T) {
	const path, sse = "/v1/chat/completions", "text/event-stream"
	good, cut := harEntry(path, 200, sse, answer), harEntry(path, 200, sse, word)
	unsaved := harEntry("/unsaved", 200, sse, "")
	others := harEntry("/", 200, "text/html", "<p>") + "," + harEntry("/list", 200, "application/json", "") + "," +
		harEntry("/login", 429, "application/json", "{}") + "," + harEntry("/blocked", 0, "x-unknown", "")
	for _, c := range []struct {
		archive, outcomes, log string
		status                 int
	}{
		{harOf(good, others, good), "complete complete", "passed over 4 other responses (1 with an HTTP error)", 0},
		{harOf(harEntry(path, 429, "application/json", "{}"), good), "<nil> complete", "", 1},
		{harOf(cut, good), "truncated complete", "", 1},
		{harOf(unsaved, cut), "truncated", "POST /unsaved: the response was saved without its body", 2},
		{harOf(others), "", "no stream to judge", 2},
		{harOf(harEntry("/pull", 200, "application/x-ndjson", "{}\n"), good), "complete", "ssetap does not read", 0},
		{harOf(), "", "no stream to judge", 2},
	} {
		status, out, log := ssetap(t.Context(), strings.NewReader(c.archive), "inspect", "--json", "-")
		var outcomes []string
		for line := range strings.Lines(out) {
			var r map[string]any
			err := json.Unmarshal([]byte(line), &r)
			if err != nil || r["method"] != "POST" || r["path"] != path || r["first_frame_s"] != nil {
				t.Errorf("%v in %s", err, line)
			}
			outcomes = append(outcomes, fmt.Sprint(r["outcome"]))
		}
		if status != c.status || strings.Join(outcomes, " ") != c.outcomes || !strings.Contains(log, c.log) {
			t.Errorf("status %d, %q and %q, want %d, %q and %q", status, outcomes, log, c.status, c.outcomes, c.log)
		}
		_, report, _ := ssetap(t.Context(), strings.NewReader(c.archive), "inspect", "-")
		if strings.Count(report, "POST "+path+"\n") != len(outcomes) || strings.Contains(out+log+report, "KEY") {
			t.Errorf("a request is not named, or a key is shown:\n%s%s%s", out, log, report)
		}
	}
}

func TestInspectReadsCurlVerbose(t *testing.T) {
	const request = "* Connected\n> POST /v1/chat/completions?key=KEY HTTP/2\r\n> \r\n"
	const streaming = request + "< HTTP/2 200\r\n< content-type: text/event-stream\r\n< \r\n"
	const redirect = request + "< HTTP/2 307\r\n< \r\n"
	for output, want := range map[string]string{
		redirect + streaming + answer + "* Connection #0 to host h left intact\n": "0 complete <nil> <nil>",
		streaming + word + "curl: (56) Recv failure\n":                            "1 aborted <nil> unknown",
		redirect + request + "< HTTP/2 429\r\n< \r\n{}":                           "1 <nil> http_error <nil>",
	} {
		status, r := inspectJSON(t, nil, file(t, output))
		got := fmt.Sprintf("%d %v %v %v", status, r["outcome"], r["skipped"], r["abort_cause"])
		if got != want || r["path"] != "/v1/chat/completions" {
			t.Errorf("status %d and %v, want %s", status, r, want)
		}
	}
}

func TestInspectSaysWhenItReadsAPaste(t *testing.T) {
	paste := "    " + strings.ReplaceAll(answer, "\n", "\n    ")
	status, _, log := ssetap(t.Context(), nil, "inspect", file(t, paste))
	if status != 0 || !strings.Contains(log, "indentation") {
		t.Errorf("status %d and %q", status, log)
	}
}

func TestInspectNamesTheDamageThatSavingDoes(t *testing.T) {
	for _, c := range []struct {
		input, want string
		status      int
	}{
		{head + "3f\r\n" + word + "\r\n3f\r\n" + word + "\r\n", "--raw", 1},
		{"\x1b[32m" + answer, "colour codes", 1},
		{fmt.Sprintf("%q", answer), "in quotes", 1},
		{"I get this:\n```\n" + answer + "```\n", "code block", 1},
		{strings.ReplaceAll(answer, "\n", "\n    "), "indented", 1},
		{"     1\t" + word, "numbered", 1},
		{strings.ReplaceAll(answer, "\n", " \n"), "have spaces", 1},
		{strings.ReplaceAll(answer, "\n\n", "\n"), "no blank lines", 1},
		{"== Info: Connected\n=> Send header, 9 bytes (0x9)\n", "curl --trace", 2},
		{"data: {}\ndata: [1]\n\n", "", 0}, // One event may have several data lines.
	} {
		status, _, log := ssetap(t.Context(), nil, "inspect", file(t, c.input))
		if status != c.status || !strings.Contains(log, c.want) || c.want == "" && log != "" {
			t.Errorf("%q: status %d and %q, want %d and %q", c.input, status, log, c.status, c.want)
		}
	}
}

func TestInspectFlagsThatChangeTheVerdict(t *testing.T) {
	withID := func(id string) string { return strings.Replace(word, "{", `{"id":"`+id+`",`, 1) }
	spliced := withID("a") + withID("b") + withID("a") + "data: [DONE]\n\n"
	const progress = `data: {"jsonrpc":"2.0","method":"notifications/progress","params":{}}` + "\n\n"
	for _, c := range []struct{ body, flags, want string }{
		{spliced, "", "1 complete map[id_changed:1]"},
		{spliced, "--ignore-defect sequence", "1 complete map[id_changed:1]"},
		{spliced, "--ignore-defect sequence --ignore-defect id_changed", "0 complete map[]"},
		{progress, "--method GET", "0 complete map[]"},
		{progress, "--method post", "1 truncated map[]"},
	} {
		status, r := inspectJSON(t, nil, append(strings.Fields(c.flags), file(t, c.body))...)
		defects, _ := r["defects"].(map[string]any)
		got := fmt.Sprintf("%d %v %v", status, r["outcome"], defects)
		if got != c.want {
			t.Errorf("with %q: got %s, want %s", c.flags, got, c.want)
		}
	}
}

func TestInspectReadsBareBodiesThatAreNotSSE(t *testing.T) {
	const candidate = `{"candidates":[{"content":{"parts":[{"text":"Hi"}]},"finishReason":"STOP"}]}`
	const wav = "RIFF\xff\xff\xff\xffWAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x80\x3e\x00\x00" +
		"\x02\x00\x10\x00data\xff\xff\xff\xff"
	for dialect, body := range map[string]string{
		"ollama":    `{"model":"m","message":{"content":"Hi"},"done":false}` + "\n" + `{"model":"m","done":true}` + "\n",
		"gemini":    "[" + candidate + "]",
		"raw_audio": wav + strings.Repeat("\x01", 1600),
	} {
		status, r := inspectJSON(t, nil, file(t, body))
		if status != 0 || r["dialect"] != dialect {
			t.Errorf("%s: status %d and %v", dialect, status, r)
		}
	}
}

func TestInspectGivesALineForEachTurnOfASocket(t *testing.T) {
	var messages []string
	for _, m := range []struct {
		kind    string
		seconds float64
		text    string
	}{
		{"send", 0, `{"type":"response.create"}`},
		{"receive", 0.25, `{"type":"response.created","response":{"id":"a"}}`},
		{"receive", 0.5, `{"type":"response.output_text.delta","response_id":"a","delta":"KEY"}`},
		{"receive", 0.5, `{"type":"response.done","response":{"id":"a","status":"completed"}}`},
		{"send", 9, `{"type":"response.create"}`},
	} {
		messages = append(messages, fmt.Sprintf(`{"type":%q,"time":%f,"opcode":1,"data":%q}`, m.kind, 1790000000+m.seconds, m.text))
	}
	socket := `{"request": {"method": "GET", "url": "wss://h/v1/realtime?model=m&key=KEY"}, "response": {"status": 101},
		"_webSocketMessages": [` + strings.Join(messages, ",") + `]}`
	const want = "GET /v1/realtime\n" +
		"turn 1    ok        complete, stop, m, first output 500.0 ms\n" +
		"turn 2    failed    truncated, m\n"
	if status, out, log := ssetap(t.Context(), nil, "inspect", file(t, harOf(socket))); status != 1 || out != want {
		t.Errorf("status %d and:\n%s%s", status, out, log)
	}
}
