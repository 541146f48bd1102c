package measure

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestFinishes(t *testing.T) {
	for want, reasons := range map[string]string{
		"stop": "stop eos_token STOP", "length": "length model_length MAX_TOKENS", "tool_calls": "tool_calls function_call",
		"content_filter": "content_filter SAFETY", "other": "pause_turn novelty",
		"error": "error abort insufficient_system_resource server_timeout network_error MALFORMED_FUNCTION_CALL",
	} {
		for reason := range strings.FieldsSeq(reasons) {
			verdict := fields{"finish": want, "finish_reason": reason, "outcome": "complete", "error_type": nil}
			if want == "error" {
				verdict["outcome"], verdict["error_type"] = "error", reason
			}
			checkVerdicts(t, map[string]verdictCase{reason: {chat, word + finishing(reason), 0, verdict}})
		}
	}
}

func TestAFinishReasonWithAPrefix(t *testing.T) {
	checkVerdicts(t, map[string]verdictCase{"Gemini": {
		chat, finishing("function_call_filter: MALFORMED_FUNCTION_CALL"), 0, fields{"outcome": "error", "error_type": "MALFORMED_FUNCTION_CALL"},
	}})
}

func TestErrorsInUnfinishedFrames(t *testing.T) {
	const cut, failure = `data: {"choices":[{"delta":{"content":"a`, `{"error":{"type":"gone","message":"data: {x}"}}`
	failed := fields{"outcome": "error", "error_type": "gone"}
	checkVerdicts(t, map[string]verdictCase{
		"on the same line":    {chat, word + cut + data(failure), 0, failed},
		"on the next line":    {chat, word + cut + "\n" + data(failure) + done, 0, failed},
		"named":               {chat, word + cut + "event: error\n" + data(failure), 0, failed},
		"with no blank line":  {chat, word + cut + "data: " + failure, 0, failed},
		"prefixed twice":      {chat, word + data("data: "+failure), 0, failed},
		"a tool's own result": {chat, word + data(`{"choices":[],"result":{"error":"x"}`) + done, 0, fields{"outcome": "complete"}},
	})
}

func TestFeedsFailOnlyWithTheirLastWords(t *testing.T) {
	failed, fine := fields{"outcome": "error", "dialect": "generic"}, fields{"outcome": "complete", "error_type": nil}
	checkVerdicts(t, map[string]verdictCase{
		"a type":                {Config{}, data(`{"a":1}`, `{"type":"stream_error"}`), 0, fields{"outcome": "error", "error_type": "stream_error", "output_frames": 1}},
		"a word that ends so":   {Config{}, data(`{"type":"terror"}`), 0, fine},
		"a name":                {Config{}, "event: job.failed\n" + data(`{"a":1}`) + ": bye\n\n" + done, 0, failed},
		"a hang-up on [DONE]":   {Config{}, data(`{"type":"error"}`) + done, Abort, failed},
		"it goes on":            {Config{}, data(`{"type":"error"}`, `{"a":1}`), 0, fine},
		"it goes on with text":  {Config{}, data(`{"error":"x","error_type":"y"}`, "text"), 0, fine},
		"the client left after": {Config{}, data(`{"type":"error"}`), Abort, fields{"outcome": "aborted"}},
	})
}

func TestAPathIsOnlyAGuess(t *testing.T) {
	const notice = `{"queue":3}`
	feed := func(frames int) fields {
		return fields{"dialect": "generic", "outcome": "complete", "output_frames": frames, "defects": none, "irregular": none}
	}
	asChat := fields{"dialect": "openai_chat", "outcome": "complete", "output_frames": 1}
	checkVerdicts(t, map[string]verdictCase{
		"no frame fits":         {chat, data(notice, notice), 0, feed(2)},
		"none, and [DONE]":      {chat, data(notice) + done, 0, feed(1)},
		"none of many":          {chat, strings.Repeat(data(notice), 100), 0, feed(100)},
		"one frame":             {chat, data(notice), 0, fields{"dialect": "openai_chat", "outcome": "truncated", "output_frames": 0}},
		"a leading frame":       {chat, data(notice) + word + done, 0, asChat},
		"a long queue":          {chat, strings.Repeat(data(notice), 100) + word + done, 0, asChat},
		"leading, with no path": {Config{}, data(notice) + word + done, 0, asChat},
		"a likely path":         {Config{Path: "/generate"}, data("plain", "text"), 0, feed(2)},
		"a home-made start":     {Config{}, data(`{"type":"start"}`, `{"type":"token"}`, `{"type":"finish"}`), 0, feed(2)},
	})
	if tr := start(t, Config{}).at(ms, data(notice)).at(2*ms, word); fmt.Sprint(tr.identified, tr.times["first_output_s"]) != "[m openai_chat] [2ms]" {
		t.Errorf("after a leading frame, the labels are %v and the times %v", tr.identified, tr.times)
	}
}

func TestJSONRPCEndings(t *testing.T) {
	const progress = `{"jsonrpc":"2.0","method":"notifications/progress"}`
	failure := func(code int) string { return data(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"error":{"code":%d}}`, code)) }
	post, get := Config{Method: "POST", Path: "/mcp"}, Config{Method: "GET", Path: "/mcp"}
	outcome := func(name string) fields { return fields{"dialect": "jsonrpc", "outcome": name} }
	checkVerdicts(t, map[string]verdictCase{
		"no response":          {post, data(progress), 0, outcome("truncated")},
		"an id to resume from": {post, "id: 7\ndata:\n\n" + data(progress), 0, outcome("complete")},
		"a batch of responses": {post, data(`[{"jsonrpc":"2.0","id":1,"result":{}}]`), 0, outcome("complete")},
		"the caller's error":   {post, failure(-32602), 0, fields{"outcome": "complete", "output_frames": 0}},
		"the server's error":   {post, failure(-32603), 0, outcome("error")},
		"a session's error":    {get, failure(-32603), 0, outcome("complete")},
		"A2A's error":          {Config{Method: "GET", Path: "/tasks/t:subscribe"}, failure(-32603), 0, outcome("error")},
		"A2A with no end":      {Config{Method: "POST"}, data(`{"jsonrpc":"2.0","result":{"kind":"task"}}`), 0, outcome("complete")},
		"A2A's other spelling": {Config{}, data(`{"statusUpdate":{"status":{"state":"TASK_STATE_CANCELLED"}}}`), Abort, outcome("complete")},
	})
}

func TestTimePerTokenDividesByTheTokensThatStreamed(t *testing.T) {
	gemini := func(part string) string {
		return data(`{"candidates":[{"content":{"parts":[{` + part + `}]},"finishReason":"STOP"}],"usageMetadata":{"candidatesTokenCount":11,"thoughtsTokenCount":990}}`)
	}
	end := data(`{"choices":[],"usage":{"completion_tokens":21,"completion_tokens_details":{"reasoning_tokens":10}}}`) + done
	for name, c := range map[string]struct {
		first, rest, end string
		want             fields
	}{
		"hidden thoughts":    {gemini(`"text":"a"`), gemini(`"text":"a"`), "", fields{"time_per_output_token_s": 0.1, "reasoning_tokens": 990, "output_tokens": 1001}},
		"summaries":          {gemini(`"text":"a","thought":true`), gemini(`"text":"a"`), "", fields{"time_per_output_token_s": nil, "first_answer_s": 0.2}},
		"hidden reasoning":   {word, word, end, fields{"time_per_output_token_s": 0.1, "first_answer_s": 0.1}},
		"streamed reasoning": {delta(`"reasoning":"a"`), word, end, fields{"time_per_output_token_s": 0.05, "first_output_s": 0.1, "first_answer_s": 0.2}},
		"a summary in chat":  {delta(`"reasoning":"a","reasoning_details":[{"summary":"a"}]`), word, end, fields{"time_per_output_token_s": nil}},
	} {
		t.Run(name, func(t *testing.T) {
			tr := start(t, Config{}).at(100*ms, c.first)
			for i := range 10 {
				tr.at(time.Duration(i+2)*100*ms, c.rest)
			}
			expect(t, tr.at(2*time.Second, c.end).end(2*time.Second, CleanEnd), c.want)
		})
	}
}

func TestTokens(t *testing.T) {
	with := func(usage string) string { return word + data(`{"choices":[],"usage":{`+usage+`}}`) + done }
	checkVerdicts(t, map[string]verdictCase{
		"cached":                 {chat, with(`"prompt_tokens":9,"prompt_tokens_details":{"cached_tokens":4}`), 0, fields{"input_tokens": 9, "cached_input_tokens": 4}},
		"more cached than input": {chat, with(`"prompt_tokens":7,"prompt_tokens_details":{"cached_tokens":161}`), 0, fields{"cached_input_tokens": nil}},
		"reasoning in the total": {chat, with(`"prompt_tokens":1,"completion_tokens":5,"total_tokens":6,"reasoning_tokens":3`), 0, fields{"output_tokens": 5, "reasoning_tokens": 3}},
		"one zero":               {chat, with(`"prompt_tokens":9,"completion_tokens":0`), 0, fields{"input_tokens": 9, "output_tokens": nil, "irregular": fields{"zero_usage": 1}}},
		"a true zero":            {chat, usage(0) + finishing("length"), 0, fields{"output_tokens": 0, "irregular": none}},
		"a count not yet begun":  {chat, usage(0) + word, Abort, fields{"output_tokens": nil, "irregular": none}},
	})
}

func TestBursts(t *testing.T) {
	for name, c := range map[string]struct {
		early, together int
		gap, blur       time.Duration
		want            bool
	}{
		"all at once":        {0, 20, 0, 0, true},
		"nine in ten":        {3, 27, 10 * ms / 26, 0, true},
		"fewer than that":    {4, 27, 0, 0, false},
		"too few frames":     {0, 19, 0, 0, false},
		"fast, but steady":   {0, 100, ms / 2, 0, false},
		"held up by a pause": {0, 100, 0, 200 * ms, false},
	} {
		t.Run(name, func(t *testing.T) {
			tr := start(t, chat)
			for i := range c.early {
				tr.at(time.Duration(i)*100*ms, word)
			}
			for i := range c.together {
				_ = tr.Write(Moment{At: time.Second + time.Duration(i)*c.gap, Blur: c.blur}, []byte(word))
			}
			r := tr.at(2*time.Second, usage(50)+done).end(2*time.Second, CleanEnd)
			if r.Burst != c.want || (r.TimePerOutputToken == nil) != c.want {
				t.Errorf("burst is %v, and the time per token %v", r.Burst, r.TimePerOutputToken)
			}
		})
	}
}
