package measure

import (
	"maps"
	"strings"
	"testing"
)

func buffered(path string) Config {
	return Config{Method: "POST", Path: path, ContentType: "application/json", Buffered: true}
}

func TestAnswersThatDoNotStream(t *testing.T) {
	long := `"` + strings.Repeat(`secret \"\\`, 300) + `"`
	vector := "[" + strings.Repeat("-0.0123,", 500) + "1]"
	cases := map[string]verdictCase{}
	for path, c := range map[string]struct {
		body string
		want fields
	}{
		chatPath: {
			`{"model":"m","choices":[{"message":{"content":` + long + `},"logprobs":[[[[[[[[1]]]]]]]],"finish_reason":"length"}],` + "\n" + ` "usage": {"prompt_tokens":3,"completion_tokens":2}}`,
			fields{"dialect": "openai_chat", "finish": "length", "output_tokens": 2},
		},
		"/v1/responses": {
			`{"status":"completed","error":null,"model":"m","output":[{"type":"reasoning"},{"type":"function_call","arguments":` + long + `}],"usage":{"input_tokens":3}}`,
			fields{"dialect": "openai_responses", "finish": "tool_calls"},
		},
		"/v1/messages": {
			`{"type":"message","model":"m","content":[{"text":` + long + `}],"stop_reason":"end_turn","usage":{"input_tokens":1,"cache_read_input_tokens":2}}`,
			fields{"dialect": "anthropic", "finish": "stop", "finish_reason": "end_turn"},
		},
		"/models/m:generateContent": {
			`{"candidates":[{"content":{"parts":[{"text":` + long + `}]},"finishReason":"MALFORMED_FUNCTION_CALL"}],"usageMetadata":{"promptTokenCount":3},"modelVersion":"m"}`,
			fields{"dialect": "gemini", "finish": "error", "error_type": "MALFORMED_FUNCTION_CALL"},
		},
		"/model/m/converse": {
			`{"output":{"message":{"content":[{"text":` + long + `}]}},"stopReason":"max_tokens","usage":{"inputTokens":3}}`,
			fields{"dialect": "bedrock", "finish": "length"},
		},
		"/api/generate": {
			`{"model":"m","response":` + long + `,"done":true,"done_reason":"stop","context":` + vector + `,"prompt_eval_count":3,"prompt_eval_duration":5000000}`,
			fields{"dialect": "ollama", "finish": "stop", "server_prefill_s": 0.005},
		},
		"/api/embed":     {`{"model":"m","embeddings":[` + vector + `],"prompt_eval_count":3}`, fields{"dialect": "ollama", "finish": nil}},
		"/v1/embeddings": {`{"data":[{"embedding":` + vector + `}],"model":"m","usage":{"prompt_tokens":3}}`, fields{"dialect": "openai_embeddings", "output_tokens": nil}},
	} {
		maps.Copy(c.want, fields{"skipped": "not_stream", "outcome": nil, "buffered": true, "model": "m", "input_tokens": 3, "bytes": len(c.body), "frames": 0})
		cases[path] = verdictCase{buffered(path), c.body, 0, c.want}
		cases[path+" when off"] = verdictCase{buffered(path).with(func(c *Config) { c.Buffered = false }), c.body, 0, notStream}
	}
	cases["something else at the path"] = verdictCase{buffered(chatPath), `{"ok":true}`, 0, notStream}
	cases["a background response"] = verdictCase{buffered("/v1/responses"), `{"status":"queued"}`, 0, notStream}
	cases["after much padding"] = verdictCase{buffered(chatPath), strings.Repeat(" \n", 2000) + `{"choices":[]}`, 0, fields{"buffered": true}}
	cases["a cut answer"] = verdictCase{buffered(chatPath), `{"choices":[`, Abort, notStream}
	cases["an error in a 200"] = verdictCase{buffered(chatPath), `{"error":{"type":"x"}}`, 0, fields{"buffered": true, "finish": "error", "error_type": "x"}}
	checkVerdicts(t, cases)
}

func TestHTTPErrorsGiveTheirTypeAlone(t *testing.T) {
	refused := buffered(chatPath).with(func(c *Config) { c.Status = 429 })
	failed := func(errorType any) fields {
		return fields{"skipped": "http_error", "error_type": errorType, "buffered": nil, "dialect": nil}
	}
	checkVerdicts(t, map[string]verdictCase{
		"OpenAI":                      {refused, `{"error":{"message":"You said hi","type":"rate_limit_error"}}`, 0, failed("rate_limit_error")},
		"vLLM":                        {refused, `{"object":"error","message":"hi","type":"BadRequestError","code":400}`, 0, failed("BadRequestError")},
		"Gemini":                      {refused, `[{"error":{"code":429,"status":"RESOURCE_EXHAUSTED"}}]`, 0, failed("RESOURCE_EXHAUSTED")},
		"at a path that only streams": {refused.at("/m:streamGenerateContent"), `{"error":{"status":"UNAVAILABLE"}}`, 0, failed("UNAVAILABLE")},
		"a message":                   {refused, `{"error":"slow down"}`, 0, failed(nil)},
		"not JSON":                    {refused, "upstream connect error", 0, failed(nil)},
	})
}

func TestAnAnswerIsNotHeld(t *testing.T) {
	for name, c := range map[string]struct{ begin, piece, end string }{
		"many vectors":  {`{"data":[`, `{"embedding":[0.1,0.2,0.3,0.4,0.5]},`, "{}]"},
		"a long string": {`{"data":[{"embedding":"`, "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA", `"}]`},
		"a wide object": {`{"data":{`, `"some key":"and some value for it",`, `"a":1}`},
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
		if r.Operation != "embeddings" || tr.identified != nil || len(tr.times) > 0 {
			t.Errorf("%s: the operation is %q, and the observer got %v and %v", name, r.Operation, tr.identified, tr.times)
		}
	}
}
