package measure

import (
	"bytes"
	"errors"
	"maps"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/testkit"
	"github.com/ssetap/ssetap/sse/record"
)

func buffered(path string) Config {
	return Config{Method: "POST", Path: path, ContentType: "application/json", Buffered: true}
}

func (c Config) labelled(contentType string) Config {
	c.ContentType = contentType
	return c
}

func (c Config) asking(asked Asked) Config {
	c.Asked = asked
	return c
}

// wholeAnswer wants the record of an answer that does not stream.
func wholeAnswer(outcome any) fields {
	return fields{"outcome": outcome, "skipped": nil, "buffered": true, "frames": 0}
}

const chatAnswer = `{"model":"m","choices":[{"message":{"role":"assistant","content":"Hi"},"finish_reason":"stop"}]}`

func TestAnswersThatDoNotStream(t *testing.T) {
	long := `"` + strings.Repeat(`secret \"\\`, 300) + `"`
	vector := "[" + strings.Repeat("-0.0123,", 500) + "1]"
	message := `{"type":"message","model":"m","content":[{"text":` + long + `}],"stop_reason":"end_turn","usage":{"input_tokens":1,"cache_read_input_tokens":2}}`
	cases := map[string]verdictCase{}
	for path, c := range map[string]struct {
		body string
		want fields
	}{
		chatPath: {
			`{"model":"m","choices":[{"message":{"content":` + long + `},"logprobs":{"content":[` + strings.Repeat(`{"token":"a"},`, 4000) + `{}]},"finish_reason":"length"}],` + "\n" + ` "usage": {"prompt_tokens":3,"completion_tokens":2}}`,
			fields{"dialect": "openai_chat", "finish": "length", "output_tokens": 2},
		},
		"/v1/responses": {
			`{"status":"completed","error":null,"model":"m","output":[` + strings.Repeat(`{"type":"reasoning"},`, 9) + `{"type":"function_call","call_id":"c","name":"f","arguments":"{}"}],"usage":{"input_tokens":3}}`,
			fields{"dialect": "openai_responses", "finish": "tool_calls"},
		},
		"/v1/messages": {message, fields{"dialect": "anthropic", "finish": "stop", "finish_reason": "end_turn"}},
		"/publishers/anthropic/models/m:rawPredict": {message, fields{"dialect": "anthropic"}},
		"/model/anthropic.m/invoke":                 {message, fields{"dialect": "anthropic", "model": "anthropic.m"}},
		"":                                          {message, fields{"dialect": "anthropic"}},
		"/models/m:generateContent": {
			`{"candidates":[{"content":{"parts":[{"text":` + long + `}]},"finishReason":"MALFORMED_FUNCTION_CALL"}],"usageMetadata":{"promptTokenCount":3},"modelVersion":"m"}`,
			fields{"dialect": "gemini", "finish": "error", "error_type": "MALFORMED_FUNCTION_CALL", "outcome": "error"},
		},
		"/v1beta/interactions": {`{"model":"m","status":"completed","steps":[{"type":"model_output"}],"usage":{"total_input_tokens":3}}`, fields{"dialect": "gemini_interactions"}},
		"/model/m/converse": {
			`{"output":{"message":{"content":[{"text":` + long + `}]}},"stopReason":"end_turn","usage":{"inputTokens":3}}`,
			fields{"dialect": "bedrock", "finish": "stop"},
		},
		"/api/generate": {
			`{"model":"m","response":` + long + `,"done":true,"done_reason":"stop","context":` + vector + `,"prompt_eval_count":3,"prompt_eval_duration":5000000}`,
			fields{"dialect": "ollama", "finish": "stop", "server_prefill_s": 0.005},
		},
		"/v2/chat":               {`{"finish_reason":"COMPLETE","message":{"content":[{"text":"a"}]},"usage":{"tokens":{"input_tokens":3}}}`, fields{"dialect": "cohere", "model": nil}},
		"/completion":            {`{"content":"a","stop":true,"model":"m","stop_type":"eos","tokens_evaluated":3}`, fields{"dialect": "llamacpp"}},
		"/generate":              {`{"text":"a","meta_info":{"finish_reason":{"type":"stop"},"prompt_tokens":3}}`, fields{"dialect": "sglang", "model": nil}},
		"/v1/images/generations": {`{"data":[{"b64_json":` + long + `}],"usage":{"input_tokens":3}}`, fields{"dialect": "openai_media", "model": nil}},
		"/api/embed":             {`{"model":"m","embeddings":[` + vector + `],"prompt_eval_count":3}`, fields{"dialect": "ollama", "finish": nil}},
		"/v1/embeddings":         {`{"data":[{"embedding":` + vector + `}],"model":"m","usage":{"prompt_tokens":3}}`, fields{"dialect": "openai_embeddings", "output_tokens": nil}},
	} {
		want := wholeAnswer("complete")
		maps.Copy(want, fields{"model": "m", "input_tokens": 3, "bytes": len(c.body), "defects": none, "malformed": none, "irregular": none})
		maps.Copy(want, c.want)
		cases[path] = verdictCase{buffered(path), c.body, 0, want}
		cases[path+" with an error"] = verdictCase{buffered(path), `{"error":{"type":"x"}}`, 0, fields{"outcome": "error", "error_type": "x"}}
		cases[path+" when cut"] = verdictCase{buffered(path), c.body[:len(c.body)/2], 0, wholeAnswer("truncated")}
		cases[path+" when off"] = verdictCase{buffered(path).with(func(c *Config) { c.Buffered = false }), c.body, 0, notStream}
	}
	checkVerdicts(t, cases)
}

func TestOutcomesOfWholeAnswers(t *testing.T) {
	const page = "\n<!doctype html><title>Sign in</title>"
	config := buffered(chatPath)
	html, text := config.labelled("text/html; charset=utf-8"), config.labelled("text/plain")
	packed := config.with(func(c *Config) { c.ContentEncoding = "gzip" })
	gzipped := string(bytes.Join(testkit.Compress("gzip", []byte(chatAnswer)), nil))
	manyChoices := `{"choices":[` + strings.Repeat(`{"message":{"content":"a"},"finish_reason":"stop"},`, 7) + `{"finish_reason":"abort"}]}`
	checkVerdicts(t, map[string]verdictCase{
		"after much padding":        {config, strings.Repeat(" \n", 2000) + chatAnswer + "\n", 0, wholeAnswer("complete")},
		"after a byte order mark":   {config, "\xef\xbb\xbf" + chatAnswer, 0, wholeAnswer("complete")},
		"labelled as a page":        {html, chatAnswer, 0, wholeAnswer("complete")},
		"a hang-up after its end":   {config, chatAnswer, Abort, wholeAnswer("complete")},
		"aborted":                   {config, `{"choices":[`, Abort, wholeAnswer("aborted")},
		"aborted before any byte":   {config, "", Abort, wholeAnswer("aborted")},
		"empty":                     {config, "", 0, fields{"outcome": "truncated", "dialect": "openai_chat", "buffered": true}},
		"only padding":              {config, " \n \n", 0, wholeAnswer("truncated")},
		"dropped by the tap":        {config, `{"choices":[`, Dropped, wholeAnswer(nil)},
		"an error in a 200":         {config, `{"error":{"type":"x"}}`, 0, fields{"outcome": "error", "finish": "error", "error_type": "x"}},
		"a gateway's complaint":     {config, `{"code":503,"msg":"busy"}`, 0, fields{"outcome": "error", "error_type": "503"}},
		"another API's message":     {buffered("/v1/messages"), `{"message":"sent"}`, 0, notStream},
		"its last choice failed":    {config, manyChoices, 0, wholeAnswer("error")},
		"not JSON after all":        {config, `{"choices":[{"index":NaN}]}`, 0, fields{"outcome": "complete", "malformed": fields{"invalid_json": 1}}},
		"twice":                     {config, chatAnswer + chatAnswer, 0, fields{"outcome": "complete", "malformed": fields{"invalid_json": 1}}},
		"compressed":                {packed, gzipped, 0, wholeAnswer("complete")},
		"compressed, and cut":       {packed, gzipped[:30], 0, wholeAnswer("truncated")},
		"not compressed after all":  {packed, chatAnswer, 0, fields{"outcome": "truncated", "malformed": fields{"bad_encoding": 1}}},
		"a web page":                {html, page, 0, wholeAnswer("not_sse")},
		"a page labelled as JSON":   {config, page, Abort, wholeAnswer("not_sse")},
		"a page for a stream":       {html.at("/api/chat"), page, 0, fields{"outcome": "not_sse", "dialect": "ollama"}},
		"a proxy's words":           {text, "error: no upstream\n", 0, wholeAnswer("not_sse")},
		"a page elsewhere":          {html.at("/generate"), page, 0, notStream},
		"a page for a browser":      {html.with(func(c *Config) { c.Method = "GET" }), page, 0, notStream},
		"a preflight":               {text.with(func(c *Config) { c.Method = "OPTIONS" }), "", 0, notStream},
		"accepted for later":        {config.with(func(c *Config) { c.Status = 202 }), "", 0, notStream},
		"an application's own text": {text.at("/api/chat"), "Hello there", 0, notStream},
		"embeddings as bytes":       {buffered("/v1/embeddings").labelled("application/octet-stream"), "\x00\x01", 0, notStream},
		"another API at the path":   {config, `{"ok":true}`, 0, notStream},
		"another API's status":      {buffered("/v1/responses"), `{"status":"completed"}`, 0, notStream},
		"another path":              {buffered("/orders"), `{"choices":[`, 0, notStream},
		"a background response":     {buffered("/v1/responses"), `{"status":"queued","output":[]}`, 0, notStream},
		"a mislabelled stream":      {html, word + done, 0, fields{"outcome": "complete", "buffered": nil, "frames": 2}},
	})
}

func TestAnAnswerThatIsCutTellsTheWait(t *testing.T) {
	tr := start(t, buffered(chatPath).with(func(c *Config) { c.StallAfter = time.Second })).at(ms, `{"choices":[`)
	tr.Tick(Moment{At: 20 * time.Second})
	if tr.stalled || tr.Settled() {
		t.Errorf("stalled is %v, and settled %v", tr.stalled, tr.Settled())
	}
	expect(t, tr.end(30*time.Second, Abort), fields{"final_silence_s": 30, "duration_s": nil, "stalls": nil})
}

func TestAnAnswerInAnUnknownCodingIsNotPassedOver(t *testing.T) {
	_, err := New(buffered(chatPath).with(func(c *Config) { c.ContentEncoding = "lzma" }), observe.Nothing{})
	if !errors.Is(err, ErrUnsupportedEncoding) {
		t.Error(err)
	}
}

func TestDefectsOfWholeAnswers(t *testing.T) {
	long := `{"text":"` + strings.Repeat(`a\"é\\\n`, 200) + `"}`
	quoted := strconv.QuoteToASCII
	calls := func(reason, last string) string {
		const call = `{"id":"c","type":"function","function":{"name":"f","arguments":`
		return `{"choices":[{"message":{"tool_calls":[` + strings.Repeat(call+`"{}"}},`, 6) + call + last + `}}]},"finish_reason":"` + reason + `"}]}`
	}
	response := func(arguments string) string {
		return `{"status":"completed","output":[{"type":"function_call","call_id":"c","name":"f","arguments":` + arguments + `}]}`
	}
	chat, responses := buffered(chatPath), buffered("/v1/responses")
	checkVerdicts(t, map[string]verdictCase{
		"long arguments":        {chat, calls("tool_calls", quoted(long)), 0, only()},
		"long and open":         {chat, calls("tool_calls", quoted(long[:len(long)-1])), 0, only(record.ToolArguments)},
		"long and doubled":      {chat, calls("tool_calls", quoted(long+long)), 0, only(record.ToolArguments)},
		"short and open":        {chat, calls("tool_calls", `"{"`), 0, only(record.ToolArguments)},
		"an object":             {chat, calls("tool_calls", `{"a":1}`), 0, only(record.ToolArguments)},
		"cut by a limit":        {chat, calls("length", `"{"`), 0, only()},
		"a response's":          {responses, response(quoted(long)), 0, only()},
		"a response's, open":    {responses, response(quoted(long[:300])), 0, only(record.ToolArguments)},
		"nothing":               {chat, strings.Replace(chatAnswer, `"Hi"`, "null", 1), 0, only(record.EmptyAnswer)},
		"nothing for a warm-up": {responses.asking(Asked{WarmUp: true}), `{"status":"completed","output":[]}`, 0, only()},
		"not translated":        {responses, chatAnswer, 0, fields{"defects": fields{"wrong_dialect": 1}, "dialect": "openai_chat"}},
	})
}

func TestHTTPErrorsGiveTheirTypeAlone(t *testing.T) {
	refused := buffered(chatPath).with(func(c *Config) { c.Status = 429 })
	failed := func(errorType any) fields {
		return fields{"skipped": "http_error", "error_type": errorType, "buffered": nil, "dialect": nil}
	}
	const limited = `{"error":{"message":"You said hi","type":"rate_limit_error"}}`
	checkVerdicts(t, map[string]verdictCase{
		"OpenAI":        {refused, limited, 0, failed("rate_limit_error")},
		"vLLM":          {refused, `{"object":"error","message":"hi","type":"BadRequestError","code":400}`, 0, failed("BadRequestError")},
		"Gemini":        {refused, `[{"error":{"code":429,"status":"RESOURCE_EXHAUSTED"}}]`, 0, failed("RESOURCE_EXHAUSTED")},
		"with no path":  {refused.at(""), limited, 0, failed("rate_limit_error")},
		"at any path":   {refused.at("/v1/models").with(func(c *Config) { c.Method = "GET" }), limited, 0, failed("rate_limit_error")},
		"with any type": {refused.labelled("text/plain"), limited, 0, failed("rate_limit_error")},
		"as an event":   {refused.labelled(eventStream), "event: error\n" + data(limited), 0, failed("rate_limit_error")},
		"a message":     {refused, `{"error":"slow down"}`, 0, failed(nil)},
		"not JSON":      {refused, "upstream connect error", 0, failed(nil)},
	})
}

func TestAnAnswerIsNotHeld(t *testing.T) {
	for name, c := range map[string]struct{ begin, piece, end string }{
		"many vectors":   {`{"data":[`, `{"embedding":[0.1,0.2,0.3,0.4,0.5]},`, "{}]"},
		"a long vector":  {`{"data":[{"embedding":[`, "0.1,0.2,0.3,0.4,0.5,", `1,"]",[2]]}]`},
		"a long string":  {`{"data":[{"embedding":"`, "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA", `"}]`},
		"long arguments": {`{"data":[{"arguments":"[`, `\"AAAAAAAAAAAAAAAAAAAAAAAAAAAAAA\",`, `1]"}]`},
		"a wide object":  {`{"data":{`, `"some key":"and some value for it",`, `"a":1}`},
	} {
		tr := start(t, buffered("/v1/embeddings")).at(ms, c.begin)
		for range 100 {
			tr.at(2*ms, strings.Repeat(c.piece, 1000))
		}
		if tr.Held() > 16<<10 {
			t.Errorf("%s: %d bytes are held", name, tr.Held())
		}
		r := tr.at(250*ms, c.end+`,"usage":{"prompt_tokens":3}}`).end(900*ms, CleanEnd)
		expect(t, r, fields{"input_tokens": 3, "duration_s": 0.25, "first_frame_s": nil})
		if r.Operation != "embeddings" {
			t.Errorf("%s: the operation is %q", name, r.Operation)
		}
	}
}
