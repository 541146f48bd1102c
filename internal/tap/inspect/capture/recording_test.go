package capture

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

const (
	asked       = `{"model":"m"}`
	traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	wireRequest = "POST http://h/v1/chat?key=KEY&model=m HTTP/1.1\r\nAuthorization: KEY\r\nX-Request-Id: r1\r\n" +
		"Traceparent: " + traceparent + "\r\nContent-Length: 13\r\n\r\n" + asked
)

func httprr(exchanges ...[2]string) string {
	var trace strings.Builder
	for _, e := range exchanges {
		fmt.Fprintf(&trace, "%d %d\n%s%s", len(e[0]), len(e[1]), e[0], e[1])
	}
	return "httprr trace v1\n" + trace.String()
}

func httpmock(body string) string {
	return "when:\n  path: /v1/chat?model=m\n  method: POST\n  body: '" + asked + "'\n  header:\n" +
		"  - {name: x-request-id, value: r1}\n  - {name: traceparent, value: " + traceparent + "}\n" +
		"then:\n  status: 200\n  header:\n  - {name: content-type, value: " + sse + "}\n  " + body + "\n"
}

// aiohttp is a cassette of vcrpy in which the names of headers are Python objects.
var aiohttp = `interactions:
- request:
    method: POST
    uri: https://h/v1/chat?model=m&key=KEY
    body: !!binary ` + toBase64(gzipped(asked)) + `
    headers:
      ? !!python/object/apply:multidict._multidict.istr [X-Request-Id]
      : [r1]
      traceparent: [` + traceparent + `]
  response:
    status: {code: 200}
    headers:
      ? !!python/object/new:multidict._multidict.istr {args: [Content-Type], state: {__is_istr__: true}}
      : [text/event-stream]
    body: {string: ` + quoted(answer) + "}\n"

func TestRecordingsOfOtherTools(t *testing.T) {
	chunked := "HTTP/1.1 200 OK\r\nContent-Type: " + sse + "\r\nTransfer-Encoding: chunked\r\n\r\n" +
		fmt.Sprintf("%x\r\n%s\r\n", len(word), word)
	expect(t, "vcrpy with aiohttp", aiohttp, chat)
	expect(t, "httpmock", httpmock("body: "+quoted(answer))+"---\n"+httpmock("body_base64: "+toBase64(word)),
		chat, chat.with("", word, nil))
	expect(t, "httprr", httprr([2]string{wireRequest, head + answer}, [2]string{wireRequest, chunked}),
		chat, chat.with("", word, ErrBroken))

	whole := httprr([2]string{wireRequest, head + answer})
	for input, want := range map[string]string{
		whole[:len(whole)-1]:                     "exchange 1 does not have the lengths",
		strings.ReplaceAll(whole, "\n", "\r\n"):  "line endings were changed",
		httprr([2]string{"KEY\r\n\r\n", answer}): "exchange 1 is not HTTP/1.1",
	} {
		_, err := readAll(strings.NewReader(input))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "KEY") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func first(t *testing.T, input string) *Response {
	t.Helper()
	for r, err := range Open(strings.NewReader(input), func() time.Duration { return 0 }).Responses {
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	t.Fatal("no response")
	return nil
}

func TestARequestIsHandedOnWithoutItsKeys(t *testing.T) {
	inHAR := `{"log": {"entries": [{"request": {"method": "POST", "url": "https://KEY@h/v1/chat?key=KEY&model=m#KEY",
		"postData": {"text": ` + quoted(asked) + `}, "headers": [{"name": "api-key", "value": "KEY"},
		{"name": "Content-Encoding", "value": "zstd"}, {"name": "X-Request-ID", "value": "r1"},
		{"name": "traceparent", "value": "` + traceparent + `"}]}}]}}`
	requestHead, _, _ := strings.Cut(wireRequest, asked)
	for name, c := range map[string]struct{ input, encoding, body string }{
		"HAR":      {inHAR, "", asked},
		"cassette": {aiohttp, "gzip", gzipped(asked)},
		"httpmock": {httpmock("body: a"), "", asked},
		"httprr":   {httprr([2]string{wireRequest, head}), "", asked},
		"curl -v":  {prefixed("> ", requestHead) + prefixed("< ", head), "", ""},
	} {
		got := first(t, c.input).Request
		var body []byte
		if got.Body != nil {
			body, _ = io.ReadAll(got.Body)
		}
		got.Body = nil
		want := Request{
			Method: "POST", Path: "/v1/chat", Query: "?model=m", RequestID: "r1", Traceparent: traceparent,
			ContentEncoding: c.encoding,
		}
		if got != want || string(body) != c.body {
			t.Errorf("%s: got %+v and %q", name, got, body)
		}
	}
}

func TestASocketsMessagesInAHARFile(t *testing.T) {
	r := first(t, har("", "", `"_webSocketMessages": [{"type": "send", "time": 1790000000.25, "opcode": 1, "data": "a"},
		{"type": "receive", "time": 1790000001.5, "opcode": 2, "data": "AP8="}, {"type": "error", "opcode": -1}],`))
	want := []Message{
		{FromClient: true, At: time.UnixMilli(1790000000250), Data: []byte("a")},
		{Binary: true, At: time.UnixMilli(1790000001500), Data: []byte{0, 0xff}},
	}
	if fmt.Sprint(r.Messages) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", r.Messages, want)
	}
}

func TestAnyInputMayBeUTF16(t *testing.T) {
	for name, input := range map[string]string{"HAR": har(`, "text": `+quoted(answer), "", ""), "cassette": aiohttp} {
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			saved, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(input)
			expect(t, name, saved, chat)
			expect(t, name+", gzipped", gzipped(saved), chat)
		}
	}
}

func TestALongChunkStaysWhole(t *testing.T) {
	body := strings.Repeat(word, 1000)
	n, err := first(t, body).Body.Read(make([]byte, 2*len(body)))
	if n != len(body) || err != nil {
		t.Errorf("read %d of %d bytes: %v", n, len(body), err)
	}
}
