package dialect

import (
	"slices"
	"testing"

	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/sse/record"
)

func read(r *Reader, data string) *Meaning {
	return r.Read(&framing.Frame{Data: []byte(data), Lines: 1})
}

func TestWhatOneFrameMeans(t *testing.T) {
	type meaning struct {
		output                   Output
		keepAlive, ends, working bool
		fault                    record.Reason
	}
	for _, c := range []struct {
		dialect *Dialect
		data    string
		want    meaning
	}{
		{OpenAIChat, `{"choices":[{"delta":{"role":"assistant","content":""}}]}`, meaning{}},
		{OpenAIChat, `{"choices":[{"delta":{"content":" "}}]}`, meaning{output: Answer}},
		{OpenAIChat, `{"choices":[{"delta":{"reasoning":"a"},"finish_reason":"length"}]}`, meaning{output: Reasoning, ends: true}},
		{OpenAIChat, `{"choices":[{"delta":{"content":"a"}}]`, meaning{fault: record.InvalidJSON}},
		{OpenAIResponses, `{"type":"response.reasoning_summary_text.delta","delta":"a"}`, meaning{output: Summary}},
		{OpenAIResponses, `{"type":"response.output_item.added","item":{"type":"reasoning"}}`, meaning{working: true}},
		{OpenAIResponses, `{"type":"response.web_search_call.completed"}`, meaning{}},
		{OpenAIMedia, `{"type":"speech.audio.delta","audio":"AAAA"}`, meaning{output: Audio}},
		{Anthropic, `{"type":"content_block_start","content_block":{"type":"thinking"}}`, meaning{working: true}},
		{Anthropic, `{"type":"content_block_delta","delta":{"signature":"s"}}`, meaning{}},
		{Gemini, `{"candidates":[{"content":{"parts":[{"text":"a","thought":true}]}}]}`, meaning{output: Summary}},
		{GeminiInteractions, `{"event_type":"step.start","step":{"type":"thought"}}`, meaning{working: true}},
		{Cohere, `{"type":"message-end","delta":{"finish_reason":"COMPLETE"}}`, meaning{ends: true}},
		{LlamaCpp, `{"content":"a","stop":false,"id_slot":0}`, meaning{output: Answer}},
		{SGLang, `{"text":"a","meta_info":{"finish_reason":null}}`, meaning{output: Answer}},
		{VercelUI, `{"type":"reasoning-start","id":"r"}`, meaning{working: true}},
		{AGUI, `{"type":"TEXT_MESSAGE_CONTENT","messageId":"m","delta":"a"}`, meaning{output: Answer}},
		{JSONRPC, `{"jsonrpc":"2.0","result":{}}`, meaning{output: Answer, ends: true}},
		{Generic, `{"type":"ping"}`, meaning{keepAlive: true}},
		{Generic, `plain text`, meaning{output: Answer}},
	} {
		r := NewReader(Request{}, framing.SSE)
		m := read(r, c.data)
		if got := (meaning{m.Output, m.KeepAlive, m.Ends, m.Working, m.Fault}); got != c.want || r.Dialect() != c.dialect {
			t.Errorf("%s is %s and means %+v", c.data, r.Dialect().Name, got)
		}
	}
}

func TestABrokenFrameChangesNothing(t *testing.T) {
	r := NewReader(Request{Path: "/v1/chat/completions"}, framing.SSE)
	read(r, `{"model":"m","choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":3},`)
	if v := r.Verdict(record.Truncated, false); r.Complete() || v.Model != "" || v.Finish != "" || v.Input != nil {
		t.Errorf("%+v", v)
	}
}

func TestGeminisReasonsAsNumbers(t *testing.T) {
	for path, want := range map[string]string{
		"/v1beta/models/m:streamGenerateContent":                                      "SPII",
		"/v1/projects/p/locations/l/publishers/google/models/m:streamGenerateContent": "MALFORMED_FUNCTION_CALL",
	} {
		r := NewReader(Request{Path: path}, framing.SSE)
		read(r, `{"candidates":[{"finishReason":9}]}`)
		if got := r.Verdict(record.Complete, true).FinishReason; got != want {
			t.Errorf("at %s, 9 is %s", path, got)
		}
	}
}

func TestAPIOf(t *testing.T) {
	for path, want := range map[string]string{
		"/openai/deployments/d/chat/completions/?api-version=1": "openai_chat",
		"/openai/deployments/d/embeddings":                      "openai_embeddings",
		"/v1/responses/resp_1?stream=true":                      "openai_responses",
		"/model/us.anthropic.c/invoke":                          "anthropic",
		"/model/amazon.t/invoke":                                "bedrock",
		"/v1beta/models/m:embedContent":                         "gemini",
		"/v1/messages/count_tokens":                             "",
		"/mcp":                                                  "",
		"/healthz?next=/v1/completions":                         "",
	} {
		if got := APIOf(path); got != want {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
}

func TestEachDialectIsWhole(t *testing.T) {
	for _, d := range dialects {
		if (len(d.Framings) > 0) != (d.NewReader != nil) {
			t.Errorf("%s needs both a framing and a reader, or neither", d.Name)
		}
		if (len(d.AnswerPaths)+len(d.LikelyAnswerPaths) > 0) != (d.ReadAnswer != nil) {
			t.Errorf("%s needs both the paths of its answers and their reader, or neither", d.Name)
		}
	}
}

func TestADefectSetHoldsEveryKind(t *testing.T) {
	if got := slices.Collect(DefectsOf(record.Defects()...).All()); !slices.Equal(got, record.Defects()) {
		t.Errorf("it holds %v", got)
	}
}
