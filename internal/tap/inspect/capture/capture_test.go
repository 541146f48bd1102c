package capture

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/ssetap/ssetap/internal/testkit"
)

const (
	word   = `data: {"choices":[{"delta":{"content":"héllo * 😀"}}]}` + "\n\n"
	answer = word + "data: [DONE]\n\n"
	sse    = "text/event-stream"
	// awsMessage is the start of a message in AWS's event stream, and is not UTF-8.
	awsMessage = "\x00\x00\x00\x9a\x00\x00\x00\x52\xde\xad\xbe\xef\x0b:event-type\x07"
)

// seen is a Response with its body read.
type seen struct {
	method, path          string
	status                int
	contentType, encoding string
	body                  string
	end                   error
}

// chat is what most inputs of these tests hold.
var chat = seen{method: "POST", path: "/v1/chat", status: 200, contentType: sse, body: answer}

func (s seen) with(encoding, body string, end error) seen {
	s.encoding, s.body, s.end = encoding, body, end
	return s
}

func readAll(input io.Reader) (all []seen, err error) {
	for r, err := range Open(input, func() time.Duration { return 0 }).Responses {
		if err != nil {
			return all, err
		}
		body, end := io.ReadAll(r.Body)
		all = append(all, seen{r.Request.Method, r.Request.Path, r.Status, r.ContentType, r.ContentEncoding, string(body), end})
	}
	return all, nil
}

// expect reads the input whole, and then a byte at a time.
func expect(t *testing.T, name, input string, want ...seen) {
	t.Helper()
	for _, reader := range []io.Reader{strings.NewReader(input), iotest.OneByteReader(strings.NewReader(input))} {
		got, err := readAll(reader)
		if err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: %v\n got %#v\nwant %#v", name, err, got, want)
			return
		}
	}
}

func gzipped(text string) string {
	return string(bytes.Join(testkit.Compress("gzip", []byte(text)), nil))
}

func toBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

func prefixed(prefix, text string) string {
	return prefix + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+prefix) + "\n"
}

func har(content, responseExtra, entryExtra string) string {
	return `{
  "log": {"version": "1.2", "entries": [{` + entryExtra + `
    "request": {"method": "POST", "url": "https://user:KEY@example.com/v1/chat?key=KEY#KEY"},
    "response": {"status": 200,` + responseExtra + ` "headers": [{"name": "Content-Encoding", "value": "gzip"}],
      "content": {"mimeType": "text/event-stream"` + content + `}}}]}}`
}

func TestHAR(t *testing.T) {
	plain := har(`, "text": `+quoted(answer), "", "")
	packed := gzipped(answer)
	chunks := fmt.Sprintf("[%q,%q]", toBase64(packed[:10]), toBase64(packed[10:]))
	inBase64 := func(text string) string { return har(`, "encoding": "base64", "text": `+quoted(text), "", "") }
	expect(t, "text", plain, chat)
	expect(t, "with a byte-order mark", "\uFEFF"+plain, chat)
	expect(t, "in a code block", "```json\n"+plain+"\n```\n", chat)
	expect(t, "gzipped file", gzipped(plain), chat)
	expect(t, "base64", inBase64(toBase64(answer)), chat)
	expect(t, "binary", inBase64(toBase64(awsMessage)), chat.with("", awsMessage, nil))
	expect(t, "Polly.js", inBase64(chunks), chat.with("gzip", packed, nil))
	expect(t, "no body", har("", "", ""), chat.with("gzip", "", ErrNoBody))
	expect(t, "failed transfer", har(`, "text": `+quoted(word), `"_error": "net::ERR_ABORTED",`, ""),
		chat.with("", word, ErrBroken))
	expect(t, "EventSource", har("", "", `"_eventSourceMessages": [{"eventName": "a", "data": "1\n2"}, {"data": "3"}],`),
		chat.with("", "event: a\ndata: 1\ndata: 2\n\ndata: 3\n\n", nil))
}

func TestCassettes(t *testing.T) {
	const request = "- request:\n    method: post\n    uri: https://example.com/v1/chat?key=KEY\n  response:\n"
	const headers = "    headers:\n      Content-Type:\n      - text/event-stream\n"
	const status = "    status: {code: 200, message: OK}\n"
	python := "interactions:\n" + request + headers + status
	ruby := "---\nhttp_interactions:\n" + request + headers + status
	goVCR := "---\nversion: 2\ninteractions:\n" + strings.Replace(request, "uri", "url", 1) + headers +
		"    status: 200 OK\n    code: 200\n"
	literal := "|+\n" + prefixed("        ", answer)
	for name, cassette := range map[string]string{
		"vcrpy":               python + "    body:\n      string: " + quoted(answer) + "\nversion: 1\n",
		"vcrpy with httpx":    "interactions:\n" + request + headers + "    status_code: 200\n    content: " + literal,
		"go-vcr":              goVCR + "    body: " + literal,
		"go-vcr from Windows": "# Recorded.\r\n" + strings.ReplaceAll(goVCR+"    body: "+literal, "\n", "\r\n"),
		"Ruby":                ruby + "    body:\n      encoding: UTF-8\n      string: " + literal,
		"Ruby's binary":       ruby + "    body:\n      string: !binary |-\n        " + toBase64(answer),
		"Ruby's exact bytes":  ruby + "    body:\n      base64_string: |\n        " + toBase64(answer) + "\n",
		"a placeholder host":  strings.Replace(goVCR, "example.com", "<API BASE>", 1) + "    body: " + literal,
		"a placeholder base":  strings.Replace(goVCR, "https://example.com", "<API_BASE>", 1) + "    body: " + literal,
		"JSON": `{"version": 1, "interactions": [{"request": {"method": "POST", "uri": "http://h/v1/chat"}, "response": {
			"status": {"code": 200}, "headers": {"content-type": "text/event-stream"}, "body": {"string": ` +
			strings.Replace(quoted(answer), "😀", `\ud83d\ude00`, 1) + `}}}]}`,
	} {
		expect(t, name, cassette, chat)
	}
	packed := gzipped(answer)
	expect(t, "compressed", python+"    body:\n      string: !!binary |\n        "+toBase64(packed),
		chat.with("gzip", packed, nil))
	expect(t, "two exchanges", goVCR+"    body: "+literal+request+"    code: 429\n    body: slow down\n",
		chat, seen{method: "POST", path: "/v1/chat", status: 429, body: "slow down"})
}

const (
	meter = "  % Total    % Received % Xferd  Average Speed   Time    Time     Time  Current\n" +
		"                                 Dload  Upload   Total   Spent    Left  Speed\n"
	update      = "\r100 13093    0 13066  100    27   8720     18  0:00:01  0:00:01 --:--:--  8740"
	curlRequest = "*   Trying 127.0.0.1:80...\n> POST /v1/chat?key=KEY HTTP/1.1\r\n> Authorization: KEY\r\n> \r\n" +
		"} [27 bytes data]\n"
	head     = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n"
	received = "{ [180 bytes data]\n"
	intact   = "* Connection #0 to host localhost left intact\n"
)

func TestCurlVerbose(t *testing.T) {
	start := curlRequest + prefixed("< ", head)
	echoed := "< HTTP/1.1 200 OK\r\nHTTP/1.1 200 OK\r\n< content-type: " + sse + "\r\ncontent-type: " + sse +
		"\r\n< \r\n\r\n"
	cut := strings.Index(answer, "* ")
	const stamp = "12:00:00.123456 "
	for name, output := range map[string]string{
		"-svN":                  start + received + answer + intact,
		"with the meter":        meter + update + start + received + word + update + answer[len(word):] + update + "\n",
		"messages within lines": start + answer[:cut] + received + update + "\n" + intact + answer[cut:],
		"with -i":               start + received + head + answer + intact,
		"with -iN":              curlRequest + echoed + answer,
		"after 100 Continue":    curlRequest + "< HTTP/1.1 100 Continue\r\n" + prefixed("< ", head) + answer,
		"--trace-time":          meter + update + prefixed(stamp, start) + answer[:9] + stamp + received + answer[9:],
		"with its command":      "$ curl -v localhost \\\n  -d '{\n}'\n" + start + answer + intact,
		"indented":              prefixed("    ", start+answer+intact),
	} {
		expect(t, name, output, chat)
	}
	expect(t, "no final newline", start+"data: 1"+intact, chat.with("", "data: 1", nil))
	expect(t, "a real stray line", start+word+"oops\n"+intact, chat.with("", word+"oops\n", nil))
	expect(t, "reset", start+word+"curl: (18) transfer closed\n", chat.with("", word, ErrBroken))
	expect(t, "the standard error alone", start+received+intact, chat.with("", "", ErrNoBody))
	expect(t, "two URLs", start+answer+intact+start+word, chat, chat.with("", word, nil))
	expect(t, "the meter without -v", meter+update+head+word+update+"\n", seen{status: 200, contentType: sse, body: word})
}

func TestPastes(t *testing.T) {
	bare := seen{contentType: sse, body: answer}
	for _, prefix := range []string{
		"    ", "\t", "> ", "2026-01-02T03:04:05.678Z ", "[12:00:01] ", "Jan  2 03:04:05 host app[17]: ",
		"1767323045.123 ", "[0.25s] ", "gateway-1  | ", "2026-01-02 03:04:05,678 INFO ", "12:00:01\t",
	} {
		paste := prefixed(prefix, answer)
		expect(t, prefix, paste, bare)
		trimmed := strings.ReplaceAll(paste, prefix+"\n", strings.TrimRight(prefix, " \t")+"\n")
		expect(t, prefix+"trimmed", "\n"+trimmed, bare)
		if Open(strings.NewReader(paste), nil).Removed == "" {
			t.Errorf("%q was removed in silence", prefix)
		}
	}
	expect(t, "changing times", "Jan  9 09:59:59 data: 1\nJan 10 10:00:00 \nFeb 11 10:00:01 data: 2\n",
		bare.with("", "data: 1\n\ndata: 2\n", nil))
	for _, shown := range []string{"$", "(venv) me@box:~$", "[me@box ~]$", "me@box work %", `PS C:\My files>`} {
		expect(t, shown, shown+" curl -N x \\\n  -d '{}'\n"+answer+shown+" \n", bare)
	}
	expect(t, "a quoted command", prefixed("> ", "curl x\n"+answer), bare)
	expect(t, "a code block", "```text\n"+answer+"```\nWhat is wrong?\n", bare)
}

// Taking any of these for a paste would hide a fault of the server.
func TestDamageIsNotAPaste(t *testing.T) {
	for _, body := range []string{
		" " + answer, "oops " + answer, word + "    " + word, "data: " + answer, `data: {"at":"12:00:00 data: "}` + "\n\n",
		`{"log":"a line of Docker's"}`, `{"error":{"message":"no"}}`, "# A comment.\n" + answer,
		"data: run $ curl x\n\n", answer + "$ \n",
	} {
		expect(t, body, body, seen{contentType: sse, body: body})
	}
	expect(t, "after headers", head+"    "+word, seen{status: 200, contentType: sse, body: "    " + word})
}

func TestBareBodiesAreKnownByTheirFirstBytes(t *testing.T) {
	for body, contentType := range map[string]string{
		awsMessage:                          "application/vnd.amazon.eventstream",
		"RIFF\xff\xff\xff\xffWAVEfmt ":      "audio/wav",
		`{"model":"m","done":false}` + "\n": "application/x-ndjson",
		"[{\n  \"candidates\": []\n}\n]":    "application/json",
	} {
		expect(t, contentType, body, seen{contentType: contentType, body: body})
	}
}

func TestUnreadableInputsAreNamedAndNotQuoted(t *testing.T) {
	for input, want := range map[string]string{
		har("", "", "")[:150]:        "this HAR file cannot be read: unexpected end",
		"// KEY\n" + har("", "", ""): "this HAR file cannot be read: invalid character '/'",
		har("", "", `"_webSocketMessages": [{"opcode": 1, "time": 1790000000000}],`): "is not in seconds",
		"interactions:\n- request: 'KEY\n":                                           "this cassette cannot be read: yaml: line 2",
		"interactions:\n- response: !!binary KEY*\n":                                 "invalid base64",
		curlRequest + "curl: (52) Empty reply\n":                                     "shows no response",
		"HTTP/1.1 OK\r\n\r\n":                                                        "not an HTTP status line",
		head[:17] + strings.Repeat("a: b\r\n", 1<<18):                                "longer than 1 MiB",
	} {
		_, err := readAll(strings.NewReader(input))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "KEY") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// If a first frame were held until more input came, it would get the later input's time.
func TestAFirstFrameWaitsForNothing(t *testing.T) {
	for name, input := range map[string]string{
		"a body": word, "curl -i": head + word, "curl -v": curlRequest + prefixed("< ", head) + word,
		"a paste": prefixed("12:00:00 ", word), "gzip": string(testkit.Compress("gzip", []byte(word))[0]),
		"NDJSON": `{"model":"m","done":false}` + "\n", "a JSON array": `[{"candidates":[]}`, "AWS": awsMessage,
	} {
		pipe := &waitingPipe{Reader: strings.NewReader(input)}
		for r, err := range Open(pipe, func() time.Duration { return 0 }).Responses {
			if err == nil {
				_, err = r.Body.Read(make([]byte, 1000))
			}
			if err != nil || pipe.waited {
				t.Errorf("%s: error %v, waited: %t", name, err, pipe.waited)
			}
			break
		}
	}
}

// waitingPipe notes a read for which a live pipe would have had to wait.
type waitingPipe struct {
	io.Reader
	waited bool
}

func (p *waitingPipe) Read(buffer []byte) (int, error) {
	n, err := p.Reader.Read(buffer)
	p.waited = p.waited || errors.Is(err, io.EOF)
	return n, err
}

func FuzzOpen(f *testing.F) {
	for _, seed := range []string{
		har("", "", ""), "interactions:\n- response: {body: a}\n", meter + update + curlRequest + prefixed("< ", head) + answer,
		prefixed("[12:00:01] ", head+answer), "```\n$ curl 'a'\n" + answer,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		whole, _ := readAll(strings.NewReader(input))
		split, _ := readAll(iotest.OneByteReader(strings.NewReader(input)))
		if fmt.Sprint(whole) != fmt.Sprint(split) {
			t.Errorf("whole, it gives %#v, but split %#v", whole, split)
		}
	})
}
