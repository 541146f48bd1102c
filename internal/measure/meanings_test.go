package measure

import (
	"strings"
	"testing"

	"github.com/ssetap/ssetap/sse/record"
)

func TestAnIDThatChanges(t *testing.T) {
	frame := func(id, delta string) string {
		return data(`{"id":"` + id + `","choices":[{"delta":{` + delta + `}}]}`)
	}
	const opens, text, both = `"role":"assistant"`, `"content":"a"`, `"role":"assistant","content":"a"`
	checkVerdicts(t, map[string]verdictCase{
		"a retry that opens with text":      {chat, frame("a", both) + frame("a", text) + frame("b", both) + done, 0, only(record.IDChanged)},
		"a retry before any output":         {chat, frame("a", opens) + frame("b", opens) + frame("b", text) + done, 0, only()},
		"a role and an id in every frame":   {chat, frame("a", both) + frame("b", both) + frame("c", opens) + done, 0, only()},
		"a retry, with a role in every one": {chat, frame("a", both) + frame("a", both) + frame("b", opens) + done, 0, only(record.IDChanged)},
		"three answers mixed":               {chat, frame("a", text) + frame("b", text) + frame("c", text) + frame("a", text) + done, 0, only(record.IDChanged)},
	})
}

func TestAnswersThatAreRightlyEmpty(t *testing.T) {
	ending := func(fields string) string { return data(`{"choices":[{"delta":{},`+fields+`}]}`) + done }
	checkVerdicts(t, map[string]verdictCase{
		"vLLM's stop sequence":       {chat, ending(`"finish_reason":"stop","stop_reason":"END"`), 0, only()},
		"vLLM's stop token":          {chat, ending(`"finish_reason":"stop","stop_reason":128009`), 0, only(record.EmptyAnswer)},
		"OpenRouter's stop sequence": {chat, ending(`"finish_reason":"stop","native_finish_reason":"stop_sequence"`), 0, only()},
		"OpenRouter's refusal":       {chat, ending(`"finish_reason":"stop","native_finish_reason":"refusal"`), 0, only()},
		"Gemini's filter":            {chat, ending(`"finish_reason":"content_filter: PROHIBITED_CONTENT"`), 0, only()},
		"cancelled":                  {chat, ending(`"finish_reason":"cancelled"`), 0, only()},
		"llama.cpp's":                {Config{}, data(`{"content":"","stop":true,"stop_type":"word"}`), 0, only()},
	})
}

func TestAWholeChatAnswerWithoutAChoiceIsEmpty(t *testing.T) {
	checkVerdicts(t, map[string]verdictCase{
		"none":                 {buffered(chatPath), `{"model":"m","choices":[]}`, 0, only(record.EmptyAnswer)},
		"null":                 {buffered(chatPath), `{"model":"m","choices":null}`, 0, only(record.EmptyAnswer)},
		"null, with a message": {buffered(chatPath), `{"choices":null,"msg":"busy"}`, 0, fields{"outcome": "error"}},
	})
}

func TestAResponseInTheBackgroundIsNoAnswerYet(t *testing.T) {
	const queued = `{"object":"response","model":"m","status":"queued","output":[],"text":{"format":{"type":"text"}}}`
	checkVerdicts(t, map[string]verdictCase{
		"queued": {buffered("/v1/responses"), queued, 0, fields{"skipped": "not_stream"}},
	})
}

func TestCachedTokensBesideTheTotals(t *testing.T) {
	cases := map[string]verdictCase{}
	for _, key := range []string{"num_cached_tokens", "cached_tokens", "prompt_cache_hit_tokens"} {
		frame := data(`{"choices":[],"usage":{"prompt_tokens":20,"` + key + `":16}}`)
		cases[key] = verdictCase{chat, frame, 0, fields{"input_tokens": 20, "cached_input_tokens": 16}}
	}
	checkVerdicts(t, cases)
}

func TestMissingFields(t *testing.T) {
	const (
		messages = `message_start "message":{"content":[],"usage":{}}|content_block_start "index":0,"content_block":{"type":"text","text":""}|` +
			`content_block_delta "index":0,"delta":{"type":"text_delta","text":"a"}|message_delta "delta":{},"usage":{"output_tokens":1}|message_stop`
		responses = `response.created|response.output_item.added "output_index":0,"item":{"type":"message","content":[]}|` +
			`response.content_part.added "output_index":0,"part":{"type":"output_text","text":""}|response.output_text.delta "output_index":0,"delta":"a"|` +
			`response.output_item.added "output_index":1,"item":{"type":"function_call","call_id":"c","name":"f","arguments":""}|` +
			`response.function_call_arguments.delta "output_index":1,"delta":"{}"|response.completed`
	)
	cases := map[string]verdictCase{}
	for api, fields := range map[string][]string{
		messages:  {`"content":[],`, `,"usage":{}`, `,"text":""`, `,"usage":{"output_tokens":1}`},
		responses: {`,"content":[]`, `,"text":""`, `,"arguments":""`},
	} {
		cases[api[:8]] = verdictCase{Config{}, named(strings.Split(api, "|")...), 0, only()}
		for _, field := range fields {
			events := strings.Split(strings.Replace(api, field, "", 1), "|")
			cases[api[:8]+field] = verdictCase{Config{}, named(events...), 0, only(record.MissingField)}
		}
	}
	checkVerdicts(t, cases)
}

func TestCacheWritesAndAudioTokens(t *testing.T) {
	counts := func(written, heard, spoken any) fields {
		return fields{"input_tokens": 20, "cache_write_tokens": written, "input_audio_tokens": heard, "output_audio_tokens": spoken}
	}
	checkVerdicts(t, map[string]verdictCase{
		"chat": {chat, data(`{"choices":[],"usage":{"prompt_tokens":20,"completion_tokens":9,"total_tokens":29,` +
			`"prompt_tokens_details":{"cache_write_tokens":3,"audio_tokens":4},"completion_tokens_details":{"audio_tokens":5}}}`), 0, counts(3, 4, 5)},
		"a transcript": {Config{}, data(`{"type":"transcript.text.done","usage":{"input_tokens":20,"input_token_details":{"audio_tokens":4}}}`), 0, counts(nil, 4, nil)},
		"Anthropic":    {Config{}, named(`message_start "message":{"usage":{"input_tokens":17,"cache_creation_input_tokens":3}}`), 0, counts(3, nil, nil)},
		"Bedrock":      {converse, messages(`metadata {"usage":{"inputTokens":17,"cacheWriteInputTokens":3}}`), 0, counts(3, nil, nil)},
		"Gemini": {Config{}, data(`{"usageMetadata":{"promptTokenCount":20,"candidatesTokenCount":9,"promptTokensDetails":[{"modality":"TEXT","tokenCount":16},` +
			`{"tokenCount":4,"modality":"AUDIO"}],"candidatesTokensDetails":[{"modality":"AUDIO","tokenCount":5}]}}`), 0, counts(nil, 4, 5)},
	})
}

func TestABatchOfLlamaCpp(t *testing.T) {
	const first = `{"index":0,"content":"a","stop":true,"tokens_evaluated":5,"tokens_predicted":1}`
	const second = `{"index":1,"content":"a","stop":false,"tokens_evaluated":8,"tokens_predicted":2}`
	checkVerdicts(t, map[string]verdictCase{
		"cut":   {Config{}, data(first, second), 0, fields{"outcome": "truncated"}},
		"whole": {Config{}, data(first, second, strings.Replace(second, "false", "true", 1)), 0, fields{"outcome": "complete", "input_tokens": 13, "output_tokens": 3}},
	})
}

func TestNoKeyOrSentenceIsKept(t *testing.T) {
	for _, secret := range []string{"sk-madeup-7Qx2Lm9Zt4Vb8Nc3", "Tell the harbour master a malformed_secret"} {
		frame := `{"model":"` + secret + `","choices":[{"finish_reason":"` + secret + `"}],"error":{"type":"` + secret + `","code":"` + secret + `"}}`
		want := fields{"outcome": "error", "model": nil, "error_type": nil, "finish_reason": "other"}
		checkVerdicts(t, map[string]verdictCase{
			"a stream":      {chat, data(frame), 0, want},
			"an answer":     {buffered(chatPath), frame, 0, want},
			"an HTTP error": {buffered(chatPath).with(func(c *Config) { c.Status = 401 }), frame, 0, fields{"error_type": nil}},
		})
		if tr := start(t, chat).at(ms, data(frame)); tr.identified[0] != "" || tr.Progress().Model != "" {
			t.Errorf("the label is %q, and the live model %q", tr.identified[0], tr.Progress().Model)
		}
	}
}
