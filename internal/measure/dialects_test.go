package measure

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/internal/measure/dialect"
	"github.com/ssetap/ssetap/sse/record"
)

// healthy holds a whole answer in each dialect, with each kind of output that the dialect has in a frame of its own.
var healthy = map[string]verdictCase{
	"openai_chat": {Config{}, role + delta(`"reasoning_content":"a"`) + delta(`"reasoning_details":[{"text":"a"}]`) + delta(`"reasoning_details":[{"signature":"s"}]`) +
		delta(`"content":[{"thinking":[{"text":"a"}]}]`) + delta(`"content":[{"text":"a"}]`) + word + delta(`"refusal":"no"`) + delta(`"audio":{"transcript":"a"}`) +
		delta(`"audio":{"data":"AAAA"}`) + delta(`"images":[{"a":1}]`) + opening(0) + arguments(0, "{}") + data(`{"choices":[{"text":"a"}],"x_groq":{"usage":{"prompt_tokens":3}}}`) +
		finishing("tool_calls"), 0, fields{"output_frames": 12, "model": "m", "finish": "tool_calls", "input_tokens": 3}},
	"openai_responses": {Config{}, named(
		`response.reasoning_summary_text.delta "output_index":0,"delta":"a"`, `response.reasoning_text.delta "output_index":0,"delta":"a"`,
		`response.output_text.delta "output_index":1,"delta":"a"`, `response.output_text.delta "output_index":1,"delta":""`,
		`response.output_text.done "output_index":1,"text":"a"`, `response.function_call_arguments.delta "output_index":2,"delta":"{}"`,
		`response.image_generation_call.partial_image "output_index":3`, `response.audio.delta "delta":"AAAA"`,
		`response.completed "response":{"model":"m","status":"completed","usage":{"input_tokens":9,"input_tokens_details":{"cached_tokens":2}}}`,
	), Abort, fields{"output_frames": 6, "model": "m", "finish": "stop", "finish_reason": nil, "cached_input_tokens": 2}},
	"openai_media": {Config{}, named(
		`transcript.text.delta "delta":"a"`, `transcript.text.segment "text":"a"`, `transcript.text.done "text":"aa","usage":{"output_tokens":2}`,
	), Abort, fields{"output_frames": 2, "output_tokens": 2}},
	"anthropic": {Config{}, named(
		`message_start "message":{"model":"m","content":[],"usage":{"input_tokens":3,"cache_read_input_tokens":4}}`,
		`content_block_start "index":0,"content_block":{"type":"thinking","thinking":""}`, `content_block_delta "index":0,"delta":{"type":"thinking_delta","thinking":"a"}`,
		`content_block_start "index":1,"content_block":{"type":"redacted_thinking","data":"x"}`,
		`content_block_start "index":2,"content_block":{"type":"tool_use","id":"t","name":"f"}`, `content_block_delta "index":2,"delta":{"partial_json":"{}"}`,
		`message_delta "delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":9,"output_tokens_details":{"thinking_tokens":5}}`, "message_stop",
	), Abort, fields{"output_frames": 4, "finish": "tool_calls", "input_tokens": 7, "cached_input_tokens": 4, "reasoning_tokens": 5}},
	"gemini": {Config{}, data(
		`{"candidates":[{"content":{"parts":[{"thoughtSignature":"s","text":""}]}}],"modelVersion":"m"}`, `{"candidates":[{"content":{"parts":[{"functionCall":{"name":"f"}}]}}]}`,
		`{"candidates":[{"content":{"parts":[{"inlineData":{"mimeType":"image/png","data":"AA"}}]}}]}`, `{"candidates":[{"content":{"parts":[{"audioTranscription":{"text":"a"}}]}}]}`,
		`{"candidates":[{"content":{"parts":[{"inlineData":{"mimeType":"audio/L16;codec=pcm;rate=24000","data":"`+silence(4800)+`"}}]},"finishReason":"STOP"}]}`,
	), 0, fields{"output_frames": 4, "model": "m", "finish": "stop", "audio_duration_s": 0.1}},
	"gemini_interactions": {Config{}, data(
		`{"event_type":"interaction.created","interaction":{"model":"m","status":"in_progress"}}`, `{"event_type":"step.start","index":0,"step":{"type":"thought"}}`,
		`{"event_type":"step.delta","index":0,"delta":{"type":"thought_summary","content":{"text":"a"}}}`, `{"event_type":"step.delta","index":0,"delta":{"type":"thought_signature","signature":"s"}}`,
		`{"event_type":"step.delta","index":1,"delta":{"type":"text","text":"a"}}`, `{"event_type":"step.delta","index":1,"delta":{"type":"audio","sample_rate":16000,"data":"`+silence(3200)+`"}}`,
		`{"event_type":"step.start","index":2,"step":{"type":"function_call","name":"f"}}`, `{"event_type":"step.delta","index":2,"delta":{"type":"arguments_delta","arguments":"{}"}}`,
		`{"event_type":"interaction.completed","interaction":{"status":"requires_action","usage":{"total_input_tokens":5,"total_output_tokens":2,"total_thought_tokens":7}}}`,
	), Abort, fields{"output_frames": 5, "model": "m", "finish": "tool_calls", "output_tokens": 9, "reasoning_tokens": 7, "audio_duration_s": 0.1}},
	"bedrock": {converse, messages(
		`messageStart {"role":"assistant"}`, `contentBlockDelta {"contentBlockIndex":0,"delta":{"reasoningContent":{"text":"a"}}}`,
		`contentBlockDelta {"contentBlockIndex":0,"delta":{"reasoningContent":{"signature":"s"}}}`, `contentBlockDelta {"contentBlockIndex":1,"delta":{"text":"a"}}`,
		`contentBlockStart {"contentBlockIndex":2,"start":{"toolUse":{"toolUseId":"t","name":"f"}}}`, `contentBlockDelta {"contentBlockIndex":2,"delta":{"toolUse":{"input":"{}"}}}`,
		`contentBlockStop {"contentBlockIndex":2}`, `messageStop {"stopReason":"tool_use"}`, `metadata {"usage":{"inputTokens":3,"cacheReadInputTokens":4,"outputTokens":5}}`,
	), Abort, fields{"output_frames": 4, "model": "v.m:0", "finish": "tool_calls", "input_tokens": 7, "cached_input_tokens": 4}},
	"cohere": {Config{}, named(
		`message-start "delta":{"message":{"role":"assistant","tool_calls":[]}}`, `tool-plan-delta "delta":{"message":{"tool_plan":"a"}}`,
		`content-delta "delta":{"message":{"content":{"thinking":"a"}}}`, `content-delta "delta":{"message":{"content":{"text":"a"}}}`,
		`tool-call-start "index":0,"delta":{"message":{"tool_calls":{"id":"c","function":{"name":"f","arguments":""}}}}`,
		`tool-call-delta "index":0,"delta":{"message":{"tool_calls":{"function":{"arguments":"{}"}}}}`, `tool-call-end "index":0`,
		`message-end "delta":{"finish_reason":"TOOL_CALL","usage":{"billed_units":{"input_tokens":7.0,"output_tokens":2},"tokens":{"input_tokens":502},"cached_tokens":4}}`,
	), Abort, fields{"output_frames": 5, "finish": "tool_calls", "input_tokens": 7, "output_tokens": 2, "cached_input_tokens": nil}},
	"ollama": {ndjson, lines(
		`{"model":"m","message":{"content":"","thinking":"a"},"done":false}`, `{"model":"m","message":{"tool_calls":[{"function":{"arguments":{}}}]},"done":false}`,
		`{"model":"m","response":"a","done":false}`, `{"model":"m","done":true,"done_reason":"length","eval_count":3,"prompt_eval_duration":250000000}`,
	), Abort, fields{"output_frames": 3, "model": "m", "finish": "length", "input_tokens": nil, "output_tokens": 3, "server_prefill_s": 0.25}},
	"llamacpp": {Config{}, data(
		`{"content":"a","stop":false,"tokens_predicted":1}`, `{"content":"","stop":true,"stop_type":"limit","model":"m","prompt":"p","timings":{"prompt_ms":12.5}}`,
	), Abort, fields{"output_frames": 1, "model": "m", "finish": "length", "server_prefill_s": 0.0125}},
	"sglang": {Config{}, data(
		`{"text":"a","meta_info":{"finish_reason":null}}`, `{"text":"ab","meta_info":{"finish_reason":null}}`,
		`{"text":"ab","meta_info":{"finish_reason":{"type":"stop"},"prompt_tokens":4,"completion_tokens":3,"cached_tokens":1}}`,
	), Abort, fields{"output_frames": 2, "finish": "stop", "input_tokens": 4, "output_tokens": 3, "cached_input_tokens": 1}},
	"vercel_ui": {Config{}, data(
		`{"type":"start"}`, `{"type":"start-step"}`, `{"type":"reasoning-delta","id":"r","delta":"a"}`, `{"type":"text-delta","id":"t","delta":"a"}`,
		`{"type":"tool-input-start","toolCallId":"c"}`, `{"type":"tool-input-delta","toolCallId":"c","inputTextDelta":"free text"}`,
		`{"type":"tool-input-available","toolCallId":"c","input":"free text"}`, `{"type":"tool-output-error","toolCallId":"c","errorText":"x"}`,
		`{"type":"file"}`, `{"type":"finish-step"}`, `{"type":"finish","finishReason":"tool-calls"}`,
	), Abort, fields{"output_frames": 6, "finish": "tool_calls", "finish_reason": "tool-calls"}},
	"ag_ui": {Config{}, data(
		`{"type":"RUN_STARTED","runId":"r"}`, `{"type":"REASONING_MESSAGE_CONTENT","delta":"a"}`, `{"type":"TEXT_MESSAGE_CHUNK","delta":"a"}`, `{"type":"SUBAGENT_ERROR","message":"x"}`,
		`{"type":"TOOL_CALL_CHUNK","toolCallId":"c","delta":"{"}`, `{"type":"TOOL_CALL_CHUNK","delta":"}"}`,
		`{"type":"RUN_FINISHED","outcome":"success","usage":[{"model":"m","inputTokens":3,"outputTokens":1},{"model":"n","inputTokens":4}]}`,
	), Abort, fields{"output_frames": 4, "model": "m", "finish": "stop", "input_tokens": 7, "output_tokens": 1}},
	"raw_audio": {speech, string(wav(100 * ms)), 0, fields{"audio_duration_s": 0.1}},
	"jsonrpc":   {Config{}, data(`{"jsonrpc":"2.0","method":"notifications/progress"}`, `{"jsonrpc":"2.0","id":1,"result":{}}`), Abort, fields{"output_frames": 2}},
	"generic":   {Config{}, data(`{"token":{"text":"a"}}`, "text") + done, Abort, fields{"output_frames": 2}},
}

func silence(bytes int) string { return base64.StdEncoding.EncodeToString(make([]byte, bytes)) }

func TestEachDialect(t *testing.T) {
	for _, name := range dialect.Names() {
		c, found := healthy[name]
		hasNoBodyThatStreams := map[string]bool{
			"openai_embeddings": true, "openai_realtime": true, "gemini_live": true, "vllm_transcription": true, "vllm_speech": true,
		}
		if !found && !hasNoBodyThatStreams[name] {
			t.Errorf("%s has no healthy stream here", name)
		}
		if found {
			checkVerdicts(t, map[string]verdictCase{
				name:             c,
				name + " health": {c.config, c.body, c.how, fields{"dialect": name, "outcome": "complete", "malformed": none, "defects": none, "irregular": none}},
			})
		}
	}
}

// Every dialect with a terminal event must notice a body that ends cleanly before it.
func TestEachDialectNoticesACut(t *testing.T) {
	for name, c := range healthy {
		if !slices.Contains([]string{"raw_audio", "jsonrpc", "generic", "bedrock", "ollama"}, name) {
			half := c.body[:len(c.body)/2]
			half = half[:strings.LastIndex(half, "\n\n")+2]
			checkVerdicts(t, map[string]verdictCase{name: {c.config, cmp.Or(half, c.body[:strings.Index(c.body, "\n\n")+2]), 0, fields{"outcome": "truncated", "defects": none}}})
		}
	}
}

func TestOtherDialectsEndings(t *testing.T) {
	const (
		run, vercel = `{"type":"RUN_STARTED","runId":"r"}`, `{"type":"start"}`
		interaction = `{"event_type":"interaction.created","interaction":{}}`
		interacted  = `{"event_type":"interaction.completed","interaction":{"status":"completed"}}`
	)
	failed := func(errorType any) fields { return fields{"outcome": "error", "error_type": errorType} }
	stopped := fields{"outcome": "complete", "finish": "other", "defects": none}
	cohere := named(`message-start "delta":{"message":{}}`)
	checkVerdicts(t, map[string]verdictCase{
		"vercel: Stop":                 {Config{}, data(vercel, `{"type":"abort"}`) + done, 0, stopped},
		"vercel: [DONE] alone":         {Config{}, data(vercel, `{"type":"text-delta","id":"t","delta":"a"}`, `{"type":"finish-step"}`) + done, 0, fields{"outcome": "truncated"}},
		"vercel: only whole parts":     {Config{}, data(`{"type":"text-start","id":"t"}`, `{"type":"text-delta","id":"t","text":"a"}`, `{"type":"text-end","id":"t"}`) + done, 0, fields{"outcome": "complete", "defects": none}},
		"vercel: an open part":         {Config{}, data(`{"type":"text-start","id":"t"}`, `{"type":"text-delta","id":"t","delta":"a"}`) + done, 0, fields{"outcome": "truncated"}},
		"vercel: a second stream, cut": {Config{}, data(vercel, `{"type":"finish"}`, vercel), 0, fields{"outcome": "truncated"}},
		"ag-ui: only a result":         {Config{}, data(run, `{"type":"RUN_FINISHED","result":{"answer":42}}`), 0, only()},
		"llamacpp: nothing to insert":  {Config{Path: "/infill"}, data(`{"content":"","stop":true,"stop_type":"eos"}`), 0, only()},
		"vercel: only data":            {Config{}, data(vercel, `{"type":"data-weather","data":{}}`, `{"type":"finish"}`), 0, only()},
		"vercel: nothing":              {Config{}, data(vercel, `{"type":"finish"}`), 0, only(record.EmptyAnswer)},
		"vercel: unfinished input":     {Config{}, data(`{"type":"tool-input-start","toolCallId":"c"}`, `{"type":"tool-input-delta","toolCallId":"c","inputTextDelta":"{"}`, `{"type":"finish"}`), 0, only(record.ToolArguments)},
		"ag-ui: Stop":                  {Config{}, data(run, `{"type":"RUN_FINISHED","outcome":{"type":"cancelled"}}`), 0, stopped},
		"ag-ui: an error":              {Config{}, data(run, `{"type":"RUN_ERROR","message":"m","code":"quota"}`), 0, failed("quota")},
		"ag-ui: only state":            {Config{}, data(run, `{"type":"STATE_DELTA","delta":[{}]}`, `{"type":"RUN_FINISHED"}`), 0, fields{"defects": none, "output_frames": 0}},
		"ag-ui: broken arguments":      {Config{}, data(run, `{"type":"TOOL_CALL_START","toolCallId":"c"}`, `{"type":"TOOL_CALL_ARGS","toolCallId":"c","delta":"{"}`, `{"type":"TOOL_CALL_END","toolCallId":"c"}`, `{"type":"RUN_FINISHED"}`), 0, only(record.ToolArguments)},
		"ag-ui: a second run, cut":     {Config{}, data(run, `{"type":"RUN_FINISHED"}`, run), 0, fields{"outcome": "truncated"}},
		"interactions: an error":       {Config{}, data(interaction, `{"event_type":"error","error":{"code":"quota"}}`), 0, failed("quota")},
		"interactions: failed":         {Config{}, data(interaction, `{"event_type":"interaction.status_update","status":"failed"}`), 0, failed("failed")},
		"interactions: nothing":        {Config{}, data(interaction, interacted), 0, only(record.EmptyAnswer)},
		"interactions: resumed":        {Config{}, data(interacted), 0, only()},
		"cohere: a timeout":            {Config{}, cohere + named(`message-end "delta":{"finish_reason":"TIMEOUT"}`), 0, failed("TIMEOUT")},
		"cohere: broken arguments":     {Config{}, cohere + named(`tool-call-start "index":0,"delta":{"message":{"tool_calls":{"id":"c","function":{"name":"f","arguments":"{"}}}}`, "message-end"), 0, only(record.ToolArguments)},
		"sglang: incremental":          {Config{}, data(`{"text":"ab","meta_info":{"finish_reason":null}}`, `{"text":"a","meta_info":{}}`, `{"text":"a","meta_info":{}}`) + done, 0, fields{"output_frames": 3, "outcome": "truncated"}},
		"llamacpp: one of two ends":    {Config{}, data(`{"index":1,"content":"a","stop":false,"id_slot":0}`, `{"index":0,"content":"a","stop":true}`), 0, fields{"outcome": "truncated"}},
		"gemini: a blocked prompt":     {Config{}, data(`{"promptFeedback":{"blockReason":"OTHER"}}`), 0, fields{"finish": "content_filter", "outcome": "complete", "defects": none}},
		"responses: failed midway":     {Config{}, named(`response.in_progress "response":{"status":"failed"}`), 0, failed("failed")},
		"ollama: loading":              {ndjson, lines(`{"model":"m","done":true,"done_reason":"load"}`), 0, stopped},
		"ollama: nothing":              {ndjson, lines(`{"model":"m","done":true,"done_reason":"stop"}`), 0, only(record.EmptyAnswer)},
	})
}
