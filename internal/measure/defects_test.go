package measure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/sse/record"
)

// named returns events whose names repeat their types. Each payload is its type and then its other fields.
func named(payloads ...string) (body string) {
	for _, payload := range payloads {
		kind, rest, _ := strings.Cut(payload, " ")
		body += "event: " + kind + "\n" + data(`{"type":"`+kind+`"`+strings.TrimSuffix(","+rest, ",")+`}`)
	}
	return body
}

func delta(fields string) string { return data(`{"choices":[{"index":0,"delta":{` + fields + `}}]}`) }

func toolCall(fields string) string { return delta(`"tool_calls":[{` + fields + `}]`) }

func arguments(index int, piece string) string {
	return toolCall(fmt.Sprintf(`"index":%d,"function":{"arguments":%q}`, index, piece))
}

func opening(index int) string {
	return toolCall(fmt.Sprintf(`"index":%d,"id":"c%d","type":"function","function":{"name":"f"}`, index, index))
}

func finishing(reason string) string { return strings.Replace(finish, "stop", reason, 1) + done }

// only wants exactly these defects.
func only(kinds ...record.Defect) fields {
	want := fields{}
	for _, kind := range kinds {
		want[string(kind)] = 1
	}
	return fields{"defects": want}
}

const broken = "data: {\"choi\n\n"

func TestChatDefects(t *testing.T) {
	called := finishing("tool_calls")
	checkVerdicts(t, map[string]verdictCase{
		"parallel calls that interleave": {chat, opening(0) + opening(1) + arguments(0, `{"a"`) + arguments(1, "[") + arguments(0, ":1}") + arguments(1, "]") + called, 0, only()},
		"one index in two choices": {
			chat, opening(0) + arguments(0, "{}") + strings.Replace(opening(0)+arguments(0, "{}"), `[{"index":0,"delta"`, `[{"index":1,"delta"`, 2) + called, 0, only(),
		},
		"arguments twice":         {chat, opening(0) + arguments(0, "{}") + arguments(0, "{}") + called, 0, only(record.ToolArguments)},
		"open at a clean end":     {chat, opening(0) + arguments(0, "{") + finish, 0, only(record.ToolArguments)},
		"closed after [DONE]":     {chat, opening(0) + arguments(0, "{") + done + arguments(0, "}"), 0, only(record.ToolArguments)},
		"open at an abort":        {chat, opening(0) + arguments(0, "{"), Abort, only()},
		"cut by a filter":         {chat, opening(0) + arguments(0, "}") + finishing("content_filter"), 0, only()},
		"a piece is malformed":    {chat, opening(0) + arguments(0, "{") + broken + called, 0, only()},
		"a piece is a stray line": {chat, opening(0) + "ta: x\n" + arguments(0, "}") + called, 0, only()},
		"broken before a loss":    {chat, opening(0) + arguments(0, "}") + broken + called, 0, only(record.ToolArguments)},
		"the old function_call":   {chat, delta(`"function_call":{"name":"f","arguments":"{"}`) + called, 0, only(record.ToolArguments)},
		"free text":               {chat, toolCall(`"index":0,"id":"c","type":"custom","custom":{"name":"f","input":"ls -l"}`) + called, 0, only()},
		"null arguments":          {chat, toolCall(`"index":0,"id":"c","function":{"name":"f","arguments":null}`) + called, 0, only()},
		"an empty placeholder":    {chat, delta(`"content":"a","tool_calls":[{"id":"","function":{"name":"","arguments":""}}]`) + finish + done, 0, only()},
		"a provider's own tool":   {chat, word + toolCall(`"id":"c","type":"web_search"`) + finish + done, 0, only()},
		"a repeated id":           {chat, opening(0) + opening(0) + toolCall(`"index":0,"id":"","function":{"arguments":"{}"}`) + called, 0, only()},
		"no id":                   {chat, toolCall(`"index":0,"function":{"name":"f"}`) + called, 0, only(record.ToolCallIdentity)},
		"no name":                 {chat, toolCall(`"index":0,"id":"c"`) + arguments(0, "{}") + called, 0, only(record.ToolCallIdentity)},
		"two ids, each whole":     {chat, opening(0) + arguments(0, "{}") + strings.Replace(opening(0), "c0", "c1", 1) + arguments(0, "{}") + called, 0, only(record.ToolCallIdentity)},
		"only [DONE]":             {chat, done, 0, only(record.EmptyAnswer)},
		"no output for length":    {chat, role + finishing("length"), 0, only()},
		"the output is malformed": {chat, role + broken + finish + done, 0, only()},
		"a silent transcription":  {Config{Path: "/v1/audio/transcriptions"}, role + finish + done, 0, only()},
		"a gateway's own frame":   {chat, word + data(`{"type":"start"}`, `{"type":"finish"}`, `{"cost":1}`) + done, 0, only()},
		"a foreign frame": {chat, word + named(`response.output_text.delta "delta":"a"`) + done, 0, fields{
			"defects": fields{"foreign_frame": 1}, "output_frames": 1, "dialect": "openai_chat", "outcome": "complete",
		}},
		"an ignored defect": {Config{Path: chatPath, IgnoreDefects: []record.Defect{record.EmptyAnswer}}, done, 0, fields{"defects": none, "evidence": nil}},
	})
}

func TestAnthropicDefects(t *testing.T) {
	const (
		begin = `message_start "message":{"content":[],"usage":{}}`
		text  = `content_block_start "index":0,"content_block":{"type":"text","text":""}`
		tool  = `content_block_start "index":0,"content_block":{"type":"tool_use","id":"t","name":"f"}`
		piece = `content_block_delta "index":0,"delta":{"type":"text_delta","text":"a"}`
		input = `content_block_delta "index":0,"delta":{"type":"input_json_delta","partial_json":"{"}`
		stop  = `content_block_stop "index":0`
		end   = "message_stop"
	)
	disorder := only(record.EventOrder)
	cases := map[string]verdictCase{}
	for name, c := range map[string]struct {
		body string
		want fields
	}{
		"healthy":                {named(begin, text, "ping", piece, `novelty "index":7`, stop, end) + done, only()},
		"no start":               {named(text, piece, stop, end), disorder},
		"two starts":             {named(begin, begin, text, piece, stop, end), disorder},
		"a block starts twice":   {named(begin, text, text, piece, stop, end), disorder},
		"an index is used again": {named(begin, text, piece, stop, text, piece, stop, end), disorder},
		"text after the end":     {named(begin, text, piece, end, piece), disorder},
		"a block stops twice":    {named(begin, text, piece, stop, stop, end), disorder},
		"text after the stop":    {named(begin, text, stop, piece, end), disorder},
		"text in a tool's call":  {named(begin, tool, piece, stop, end), disorder},
		"text in a new kind":     {named(begin, strings.Replace(text, `"text"`, `"poem"`, 1), piece, stop, end), only()},
		"a malformed start":      {named(begin) + broken + named(piece, stop, end), only()},
		"unfinished input":       {named(begin, tool, input, stop, end), only(record.ToolArguments)},
		"input cut by length":    {named(begin, tool, input, stop, `message_delta "delta":{"stop_reason":"max_tokens"},"usage":{}`, end), only()},
		"a call with no id":      {named(begin, strings.Replace(tool, `"id":"t",`, "", 1), stop, end), only(record.ToolCallIdentity)},
		"an unnamed ping":        {named(begin, text, piece) + data(`{"type":"ping"}`) + named(stop, end), only()},
		"a chat frame":           {named(begin, text, piece) + word + named(stop, end), only(record.ForeignFrame)},
		"nothing":                {named(begin, text, stop, end), only(record.EmptyAnswer)},
		"a refusal":              {named(begin, `message_delta "delta":{"stop_reason":"refusal"},"usage":{}`, end), only()},
		"all in the start":       {named(`message_start "message":{"content":[{"type":"tool_use"}]}`, end), only()},
	} {
		cases[name] = verdictCase{Config{}, c.body, 0, c.want}
	}
	checkVerdicts(t, cases)
}

func TestResponsesDefects(t *testing.T) {
	const (
		created = "response.created"
		message = `response.output_item.added "output_index":0,"item":{"id":"m","type":"message","content":[]}`
		part    = `response.content_part.added "item_id":"m","content_index":0,"part":{"text":""}`
		text    = `response.output_text.delta "item_id":"m","content_index":0,"delta":"a"`
		call    = `response.output_item.added "output_index":1,"item":{"type":"function_call","call_id":"c","name":"f","arguments":""}`
		input   = `response.function_call_arguments.delta "output_index":1,"delta":"{"`
		end     = `response.completed "response":{"status":"completed"}`
	)
	number := func(event string, n int) string { return fmt.Sprintf(`%s,"sequence_number":%d`, event, n) }
	whole := func(arguments string) string {
		return `response.output_item.done "output_index":1,"item":{"type":"function_call","call_id":"c","name":"f","arguments":` + arguments + "}"
	}
	disorder := only(record.EventOrder)
	cases := map[string]verdictCase{}
	for name, c := range map[string]struct {
		body string
		want fields
	}{
		"healthy":               {named(created, message, part, text, end, "response.novelty") + done, fields{"defects": none, "finish": "stop"}},
		"created too late":      {named(message, part, text, created, end), disorder},
		"no item":               {named(created, part, text, end), disorder},
		"another part":          {named(created, message, part, strings.Replace(text, ":0", ":1", 1), end), disorder},
		"text after its part":   {named(created, message, part, `response.content_part.done "item_id":"m","content_index":0`, text, end), disorder},
		"text after the end":    {named(created, message, part, end, text), disorder},
		"arguments for no item": {named(created, input, end), disorder},
		"unfinished arguments":  {named(created, call, input, end), only(record.ToolArguments)},
		"a whole call":          {named(created, call, whole(`"{}"`), end), fields{"defects": none, "finish": "tool_calls"}},
		"a whole, broken call":  {named(created, whole(`"{"`), end), only(record.ToolArguments)},
		"an object":             {named(created, call, whole(`{}`), end), only(record.ToolArguments)},
		"incomplete":            {named(created, call, input, "response.incomplete"), only()},
		"resumed":               {named(number(text, 7), number(input, 8), end), only()},
		"resumed at its end":    {named(end), only()},
		"a repeated number":     {named(number(text, 7), number(text, 7), end), only(record.Sequence)},
		"a numbered keep-alive": {named(number(text, 7), `keepalive "sequence_number":8`, number(text, 9), end), only()},
		"a gap behind a ping":   {named(number(text, 7), "keepalive", number(text, 9), end), only(record.Sequence)},
		"a malformed number":    {named(number(text, 7)) + broken + named(number(text, 9), end), only()},
		"a later gap":           {named(number(text, 7)) + broken + named(number(text, 9), number(text, 11), end), only(record.Sequence)},
	} {
		cases[name] = verdictCase{Config{}, c.body, 0, c.want}
	}
	checkVerdicts(t, cases)
}

func TestCheckingStopsAtItsBounds(t *testing.T) {
	var many strings.Builder
	for i := range 200 {
		many.WriteString(opening(i) + arguments(i, "{"))
	}
	for name, body := range map[string]string{"calls": many.String(), "depth": opening(0) + arguments(0, strings.Repeat("[", 100))} {
		tr := start(t, chat).at(ms, body+finishing("tool_calls"))
		expect(t, tr.end(ms, CleanEnd), only())
		if !slices.Equal(tr.limits, []observe.Limit{observe.LimitChecks}) {
			t.Errorf("%s: the limits are %v", name, tr.limits)
		}
	}
}

func TestRepetition(t *testing.T) {
	cycle := func(length, frames int) (body string) {
		for i := range frames {
			body += delta(fmt.Sprintf(`"content":"w%d"`, i%length))
		}
		return body
	}
	repeats, fine := fields{"irregular": fields{"repetition": 1}}, fields{"irregular": none}
	checkVerdicts(t, map[string]verdictCase{
		"the longest cycle":  {chat, word + cycle(32, 200) + done, 0, repeats},
		"until an abort":     {chat, cycle(1, 200), Abort, repeats},
		"a longer cycle":     {chat, cycle(33, 300) + done, 0, fine},
		"too few frames":     {chat, word + cycle(2, 199) + done, 0, fine},
		"it came to its end": {chat, cycle(1, 300) + word + done, 0, fine},
	})
}

func TestEvidenceOfADefect(t *testing.T) {
	bad := arguments(0, `}"secret`)
	r := start(t, chat).at(ms, opening(0)).at(2*ms, bad).at(3*ms, finishing("tool_calls")).end(3*ms, CleanEnd)
	expect(t, r, fields{"evidence": []fields{{
		"reason": "tool_arguments", "frame": 2, "offset": len(opening(0)), "bytes": len(bad), "chunk_boundaries": []int{0},
		"shape": `data: {"choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":"}\"xxxxxx"}}]}}]}`,
	}}})
	if !slices.Equal(r.EvidenceAt, []time.Duration{2 * ms}) {
		t.Errorf("it came at %v", r.EvidenceAt)
	}
}

func TestEvidenceNamesOnlyTheDialectsEvents(t *testing.T) {
	r := start(t, Config{}).at(ms, named(`content_block_stop "index":0`)+"event: secret\n"+broken).end(ms, CleanEnd)
	if len(r.Evidence) != 2 || !strings.HasPrefix(r.Evidence[0].Shape, "event: content_block_stop\n") || !strings.HasPrefix(r.Evidence[1].Shape, "event: xxxxxx\n") {
		t.Errorf("%+v", r.Evidence)
	}
}

func TestEvidenceShowsOnlyTheDialectsKeys(t *testing.T) {
	for frame, c := range map[string]struct{ path, want string }{
		`{"choices":[{"patient":{"name":"Ann"},"delta":{"role":"user"}}]`:         {"", `{"choices":[{"xxxxxxx":{"xxxx":"xxx"},"delta":{"role":"xxxx"}}]`},
		`{"choices":[{"function":{"arguments":{"name":{"id":"}"}},"name":"f"}}]`:  {"", `{"choices":[{"function":{"arguments":{"xxxx":{"xx":"}"}},"name":"x"}}]`},
		`{"choices":[{"delta":{"content":"{\"role\":\"model\",\"id\":1}"`:         {"", `{"choices":[{"delta":{"content":"{\"xxxx\":\"xxxxx\",\"xx\":0}"`},
		`{"choices":[{"function":{"arguments":{"role":1,"id":`:                    {"", `{"choices":[{"function":{"arguments":{"xxxx":0,"xx":`},
		`{"candidates":[{"functionCall":{"args":{"text":1},"name":"f"},"delta":1`: {"/m:streamGenerateContent", `{"candidates":[{"functionCall":{"args":{"xxxx":0},"name":"x"},"xxxxx":0`},
		"{\"id\":\"\xff\"}": {"/feed", "{\"xx\":\"\ufffd\"}"},
	} {
		r := start(t, Config{Path: cmp.Or(c.path, chatPath)}).at(ms, data(frame)).end(ms, CleanEnd)
		if len(r.Evidence) != 1 || r.Evidence[0].Shape != "data: "+c.want {
			t.Errorf("%s became %+v", frame, r.Evidence)
		}
	}
}
