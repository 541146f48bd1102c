package measure

import (
	"bytes"
	"cmp"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
	"weak"

	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/measure/wiretext"
	"github.com/ssetap/ssetap/internal/testkit"
)

type verdictCase struct {
	config Config
	body   string
	how    Ending
	want   fields
}

func checkVerdicts(t *testing.T, cases map[string]verdictCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			for _, size := range []int{1, len(c.body) + 1} {
				expect(t, judge(t, c.config, cmp.Or(c.how, CleanEnd), slices.Collect(slices.Chunk([]byte(c.body), size))), c.want)
			}
		})
	}
}

var (
	chat = Config{Path: chatPath}
	none = fields{}
)

func TestOutcomes(t *testing.T) {
	checkVerdicts(t, map[string]verdictCase{
		"hang-up on the terminal event": {chat, word + done, Abort, fields{"outcome": "complete"}},
		"hang-up after the finish":      {chat, word + finish, Abort, fields{"outcome": "aborted", "irregular": none}},
		"abort inside a frame":          {chat, word + word[:20], Abort, fields{"outcome": "aborted", "frames": 1, "malformed": none}},
		"abort inside a field's name":   {chat, word + "dat", Abort, fields{"outcome": "aborted", "malformed": none}},
		"end inside a field's name":     {chat, word + "dat", CleanEnd, fields{"outcome": "truncated", "malformed": fields{"unterminated": 1}}},
		"empty body":                    {chat, "", CleanEnd, fields{"outcome": "truncated", "frames": 0}},
		"keep-alives alone":             {chat, ": hi\n\n", CleanEnd, fields{"outcome": "truncated", "keepalives": 1}},
		"error, then abort":             {chat, data(`{"error":{"code":503}}`), Abort, fields{"outcome": "error", "error_type": "503"}},
		"a message as the error's type": {chat, data(`{"error":{"type":"you said hello to me","code":"Bad Request"}}`), CleanEnd, fields{"error_type": "Bad Request"}},
		"error after done":              {chat, word + done + data(`{"error":"late"}`), CleanEnd, fields{"outcome": "error"}},
		"null error":                    {chat, data(`{"choices":[],"error":null}`) + done, CleanEnd, fields{"outcome": "complete"}},
		"one JSON document":             {chat, "{\n  \"choices\": []\n}\n", CleanEnd, fields{"outcome": "not_sse", "malformed": none}},
		"binary data":                   {chat, "\x00\x01\xff\n\n\x02", CleanEnd, fields{"outcome": "not_sse", "malformed": none}},
		"dropped by the tap":            {chat, word + word, Dropped, fields{"outcome": nil, "frames": 2}},
		"dropped after its end":         {chat, word + done, Dropped, fields{"outcome": "complete"}},
	})
}

func TestDamage(t *testing.T) {
	big := data(`{"model":"m","choices":[{"delta":{"content":"` + strings.Repeat("a", 500) + `"}}]}`)
	deep := strings.Repeat("[", 5000) + strings.Repeat("]", 5000)
	gzipped := string(bytes.Join(testkit.Compress("gzip", []byte(word), []byte(word+done)), nil))
	first := len(testkit.Compress("gzip", []byte(word))[0])
	packed := Config{Path: chatPath, ContentEncoding: "gzip"}
	checkVerdicts(t, map[string]verdictCase{
		"a run of stray lines":     {chat, word + "a\nb\n\nc\n\n" + done, 0, fields{"malformed": fields{"stray_line": 2}, "frames": 2, "outcome": "complete"}},
		"stray before any event":   {chat, "a\n\n" + word + done, 0, fields{"malformed": fields{"stray_line": 1}}},
		"a line break inside JSON": {chat, "data: {\"choices\":\n[]}\n\n" + done, 0, fields{"malformed": fields{"invalid_json": 1}}},
		"the first reason counts":  {chat, "data: data: \xff\n\n" + done, 0, fields{"malformed": fields{"invalid_utf8": 1}}},
		"an array":                 {chat, data("[1]") + done, 0, fields{"malformed": fields{"invalid_json": 1}}},
		"text after the object":    {chat, data(`{"choices":[]} x`) + done, 0, fields{"malformed": fields{"invalid_json": 1}}},
		"a name without data":      {chat, "event: x\n\n" + done, 0, fields{"irregular": fields{"event_without_data": 1}, "frames": 1}},
		"an oversize frame": {Config{MaxFrameBytes: 100}, big + done, 0, fields{
			"irregular": fields{"oversize": 1}, "malformed": none, "frames": 2, "output_frames": 1, "model": "m", "outcome": "complete",
		}},
		"an oversize terminal event": {
			Config{MaxFrameBytes: 100}, data(`{"type":"response.completed","response":{"instructions":"` + strings.Repeat("a", 500) + `"}}`), Abort,
			fields{"outcome": "complete", "dialect": "openai_responses"},
		},
		"deep JSON":          {chat, data(`{"model":"m","x":`+deep+"}") + done, 0, fields{"malformed": none, "model": "m"}},
		"deep and cut JSON":  {chat, data(`{"x":`+deep[:6000]) + done, 0, fields{"malformed": fields{"invalid_json": 1}}},
		"corrupt gzip":       {packed, gzipped[:first] + "\x07garbage", 0, fields{"malformed": fields{"bad_encoding": 1}, "frames": 1, "outcome": "truncated"}},
		"gzip that is plain": {packed, word + done, 0, fields{"malformed": fields{"bad_encoding": 1}, "frames": 0}},
		"gzip cut by abort":  {packed, gzipped[:first+5], Abort, fields{"malformed": none, "outcome": "aborted"}},
		"two gzip members":   {packed, gzipped + gzipped, 0, fields{"malformed": none, "frames": 6}},
	})
}

func TestDamageShowsWithoutAKnownPath(t *testing.T) {
	as := func(reason string, n int) fields {
		return fields{"dialect": "openai_chat", "malformed": fields{reason: n}}
	}
	checkVerdicts(t, map[string]verdictCase{
		"every frame prefixed":  {Config{}, "data: " + word + "data: " + word + "data: " + done, 0, as("double_prefix", 3)},
		"no blank lines":        {Config{}, strings.ReplaceAll(word+word+done, "\n\n", "\n"), 0, as("missing_separator", 1)},
		"a broken first frame":  {Config{}, word[:len(word)-5] + "\n\n" + word + done, 0, as("invalid_json", 1)},
		"a feed that is no LLM": {Config{}, data(`data: {"a":1}`, `{"a":`, "{braces}"), 0, fields{"dialect": "generic", "malformed": none}},
	})
}

func TestWrongContentType(t *testing.T) {
	as := func(contentType string) Config { return Config{Path: chatPath, ContentType: contentType} }
	mislabelled, other := fields{"outcome": "complete", "irregular": fields{"wrong_content_type": 1}}, fields{"outcome": nil, "skipped": "not_stream"}
	checkVerdicts(t, map[string]verdictCase{
		"SSE as text":         {as("text/plain; charset=utf-8"), word + done, 0, mislabelled},
		"SSE as JSON":         {as("application/json"), "\xef\xbb\xbf\n: hi\n\n" + word + done, 0, mislabelled},
		"SSE in capitals":     {as("Text/Event-Stream; charset=utf-8"), word + done, 0, fields{"irregular": none}},
		"JSON":                {as("application/json"), `{"error":{"type":"x"}}`, 0, other},
		"text like a field":   {as("text/plain"), "id: 7\nname: x\n", 0, other},
		"text, then an event": {as("text/plain"), "id: 7\nname: x\n\n" + word, 0, other},
		"half a field":        {as("text/plain"), "data", 0, other},
		"an empty text body":  {as("text/plain"), "", 0, other},
	})
	for _, c := range []Config{as("text/html"), as("application/pdf"), {ContentType: "application/json", ContentEncoding: "lzma"}} {
		if _, err := New(c, observe.Nothing{}); !errors.Is(err, ErrNotStream) {
			t.Errorf("%+v: %v", c, err)
		}
	}
	if _, err := New(Config{ContentType: eventStream, ContentEncoding: "lzma"}, observe.Nothing{}); !errors.Is(err, ErrUnsupportedEncoding) {
		t.Errorf("an unknown coding: %v", err)
	}
}

func TestDialects(t *testing.T) {
	checkVerdicts(t, map[string]verdictCase{
		"the payload outranks the path": {chat, data(`{"type":"message_start","message":{"model":"c"}}`, `{"type":"message_stop"}`), 0, fields{
			"dialect": "anthropic", "model": "c", "outcome": "complete",
		}},
		"anthropic adds cached input": {Config{}, data(
			`{"type":"message_start","message":{"usage":{"input_tokens":3,"cache_read_input_tokens":20,"cache_creation_input_tokens":100,"output_tokens":1}}}`,
			`{"type":"content_block_delta","delta":{"type":"signature_delta","signature":"x"}}`,
			`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"input_tokens":null,"output_tokens":9}}`,
		), 0, fields{"input_tokens": 123, "output_tokens": 9, "output_frames": 0, "finish_reason": "end_turn", "outcome": "truncated"}},
		"gemini adds thoughts": {Config{}, data(
			`{"candidates":[{"content":{"parts":[{"text":"a"}]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":4,"candidatesTokenCount":2,"thoughtsTokenCount":30}}`,
		), 0, fields{"dialect": "gemini", "input_tokens": 4, "output_tokens": 32, "outcome": "complete", "irregular": none}},
		"gemini without a finish": {Config{}, data(`{"candidates":[{"content":{"parts":[{"text":"a"}]}}]}`), 0, fields{"outcome": "truncated"}},
		"responses do not count repeats": {Config{}, data(
			`{"type":"response.output_text.delta","output_index":0,"delta":"a"}`, `{"type":"response.output_text.done","output_index":0,"text":"a"}`,
			`{"type":"response.output_item.done","output_index":1,"item":{"type":"web_search_call"}}`,
			`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"},"output":[{"type":"web_search_call"}]}}`,
		), 0, fields{"output_frames": 2, "outcome": "complete", "finish_reason": "max_output_tokens"}},
		"a failed response": {Config{}, data(`{"type":"response.failed","response":{"error":{"code":"server_error"}}}`), 0, fields{
			"outcome": "error", "error_type": "server_error",
		}},
		"images": {Config{}, data(`{"type":"image_generation.partial_image","b64_json":"AA"}`, `{"type":"image_generation.completed","b64_json":"AA"}`), Abort, fields{
			"dialect": "openai_media", "output_frames": 2, "outcome": "complete",
		}},
		"a failed tool in MCP": {Config{}, data(`{"jsonrpc":"2.0","id":1,"result":{"isError":true}}`), Abort, fields{"dialect": "jsonrpc", "outcome": "complete"}},
		"an MCP error":         {Config{}, data(`{"jsonrpc":"2.0","id":1,"error":{"code":-32603}}`), 0, fields{"outcome": "error", "error_type": "-32603", "output_frames": 0}},
		"a running A2A task":   {Config{}, data(`{"jsonrpc":"2.0","result":{"kind":"task","status":{"state":"working"}}}`), Abort, fields{"outcome": "aborted"}},
		"a failed A2A task":    {Config{}, data(`{"jsonrpc":"2.0","result":{"statusUpdate":{"status":{"state":"TASK_STATE_FAILED"}}}}`), 0, fields{"outcome": "error"}},
		"a feed's own errors":  {Config{}, data(`{"job":1,"error":"disk"}`, "not JSON"), 0, fields{"dialect": "generic", "outcome": "complete", "output_frames": 2, "malformed": none}},
		"a feed that fails":    {Config{}, data(`{"error":"gone"}`), 0, fields{"outcome": "error", "output_frames": 0}},
		"fields of odd types": {chat, data(`{"model":7,"choices":{"a":1},"usage":{"prompt_tokens":"7","completion_tokens":-1}}`, `{"choices":[null,{"delta":"x"}]}`) + done, 0, fields{
			"malformed": none, "model": nil, "input_tokens": nil, "output_tokens": nil, "outcome": "complete",
		}},
	})
}

func TestEvidence(t *testing.T) {
	broken := `data: data: {"text":"Secret é 42"}` + "\n\n"
	tr := start(t, chat).at(ms, word+broken[:6]).at(2*ms, broken[6:]+strings.Repeat(broken, 9)+done)
	r := tr.end(2*ms, CleanEnd)
	if r.MalformedFrames() != 10 || len(r.Evidence) != framing.MaxEvidence {
		t.Fatalf("%v with %d pieces of evidence", r.Malformed, len(r.Evidence))
	}
	r.Evidence = r.Evidence[:1]
	expect(t, r, fields{"evidence": []fields{{
		"reason": "double_prefix", "frame": 2, "offset": len(word), "bytes": len(broken), "chunk_boundaries": []int{6},
		"shape": `data: xxxx: {"text":"xxxxxx x 00"}`,
	}}})
}

func TestClean(t *testing.T) {
	for text, want := range map[string]string{"gpt-4o": "gpt-4o", "通义 7B": "通义 7B", "a\xff\x1b[2J\n\u202e": "a\ufffd\ufffd[2J\ufffd\ufffd"} {
		if got := Clean(text); got != want {
			t.Errorf("Clean(%q) is %q, want %q", text, got, want)
		}
	}
	if long := Clean(strings.Repeat("通", 1000)); len(long) != wiretext.MaxBytes/3*3 || !utf8.ValidString(long) {
		t.Errorf("a long name became %q", long)
	}
}

func TestALargeFrameIsNotKeptAlive(t *testing.T) {
	tr := start(t, chat)
	chunk := []byte(delta(`"content":"` + strings.Repeat("a", 1<<20) + `"`))
	alive := weak.Make(&chunk[0])
	_ = tr.Write(Moment{}, chunk)
	if runtime.GC(); alive.Value() != nil {
		t.Error("the tracker holds on to the frame")
	}
	expect(t, tr.end(ms, Abort), fields{"output_frames": 1})
}
