package refclient

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// events joins SSE frames, and names each by its JSON type if it has one.
func events(data ...string) string {
	var body strings.Builder
	for _, d := range data {
		if kind := decode([]byte(d)).text("type"); kind != "" {
			fmt.Fprintln(&body, "event:", kind)
		}
		fmt.Fprintf(&body, "data: %s\n\n", d)
	}
	return body.String()
}

func toolDelta(call string) string { return `{"choices":[{"delta":{"tool_calls":[` + call + `]}}]}` }

func chatEnd(reason string) string {
	return events(`{"choices":[{"delta":{},"finish_reason":"`+reason+`"}]}`, "[DONE]")
}

// The mock's tests cover one way to make each defect. These are the other ways, and what only looks like one.
func TestDefects(t *testing.T) {
	var (
		head     = toolDelta(`{"index":0,"id":"a","function":{"name":"f"}}`)
		unclosed = toolDelta(`{"index":0,"function":{"arguments":"{"}}`)
	)
	const (
		start      = `{"type":"message_start"}`
		textStart  = `{"type":"content_block_start","index":0,"content_block":{"type":"text"}}`
		textDelta  = `{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"a"}}`
		thought    = `{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"a"}}`
		blockStop  = `{"type":"content_block_stop","index":0}`
		stop       = `{"type":"message_stop"}`
		created    = `{"type":"response.created"}`
		itemAdded  = `{"type":"response.output_item.added","output_index":0,"item":{"id":"i"}}`
		partAdded  = `{"type":"response.content_part.added","item_id":"i"}`
		outputText = `{"type":"response.output_text.delta","item_id":"i","delta":"a"}`
		completed  = `{"type":"response.completed"}`
	)
	numbered := func(n int, data string) string { return fmt.Sprintf(`{"sequence_number":%d,%s`, n, data[1:]) }
	for name, c := range map[string]struct{ body, want string }{
		"no arguments":            {events(head) + chatEnd("tool_calls"), ""},
		"arguments cut by length": {events(head, unclosed) + chatEnd("length"), ""},
		"arguments cut off":       {events(head, unclosed), ""},
		"arguments as an object":  {events(head, toolDelta(`{"index":0,"function":{"arguments":{}}}`)), toolArguments},
		"arguments after [DONE]":  {events(head, unclosed, "[DONE]", strings.Replace(unclosed, `"{"`, `"}"`, 1)), toolArguments},
		"no index":                {events(toolDelta(`{"id":"a","function":{"name":"f"}}`)), toolCallIdentity},
		"no name":                 {events(toolDelta(`{"index":0,"id":"a"}`)) + done, toolCallIdentity},
		"two ids":                 {events(head, toolDelta(`{"index":0,"id":"b"}`)), toolCallIdentity},
		"the id again":            {events(head, toolDelta(`{"index":0,"id":"a"}`), toolDelta(`{"index":0,"id":""}`)) + done, ""},
		"an empty chat id":        {events(`{"id":"","choices":[]}`, `{"id":"a","choices":[]}`) + token + done, ""},
		"nothing but a filter":    {chatEnd("content_filter"), ""},
		"a blocked prompt":        {events(`{"promptFeedback":{"blockReason":"OTHER"}}`), ""},
		"a frame of no dialect":   {token + events(`{"progress":1}`) + done, ""},

		"no message_start":          {events(textStart, textDelta, blockStop, stop), eventOrder},
		"no block start":            {events(start, textDelta, stop), eventOrder},
		"a lost block start":        {events(start, textStart[1:], textDelta, stop), ""},
		"a delta after a stop":      {events(start, textStart, blockStop, textDelta, stop), eventOrder},
		"a block that starts twice": {events(start, textStart, textDelta, blockStop, textStart, stop), eventOrder},
		"a delta after the end":     {events(start, textStart, stop, textDelta), eventOrder},
		"a late response.created":   {events(itemAdded, partAdded, outputText, created, completed), eventOrder},
		"thinking in text":          {events(start, textStart, thought, blockStop, stop), eventOrder},
		"an item named by id":       {events(created, itemAdded, partAdded, outputText, completed, "[DONE]"), ""},
		"an item named by call_id": {events(created,
			`{"type":"response.output_item.added","item":{"type":"function_call","call_id":"c","name":"f"}}`,
			`{"type":"response.function_call_arguments.delta","item_id":"c","delta":"{}"}`, completed), ""},
		"no part":               {events(created, itemAdded, outputText, completed), eventOrder},
		"no item":               {events(created, outputText, completed), eventOrder},
		"text after the end":    {events(created, itemAdded, partAdded, completed, outputText), eventOrder},
		"a resumed response":    {events(numbered(7, outputText), numbered(8, completed)), ""},
		"a numbered keep-alive": {events(numbered(7, outputText), numbered(8, `{"type":"keepalive"}`), numbered(9, completed)), ""},
		"a repeated number":     {events(numbered(7, outputText), numbered(7, completed)), sequence},
	} {
		got := account(strings.NewReader(c.body))
		if strings.Join(slices.Sorted(maps.Keys(got.Defects)), " ") != c.want {
			t.Errorf("%s: got %+v, want %q", name, got, c.want)
		}
	}
}

func TestCheckingStopsAtItsLimit(t *testing.T) {
	var tally Tally
	for index := range 2 * maxHeldBytes / entryBytes {
		tally.Read(Event{Data: [][]byte{[]byte(toolDelta(fmt.Sprintf(`{"index":%d}`, index)))}})
	}
	tally.Read(Event{Data: [][]byte{[]byte("[DONE]")}})
	if got := tally.End(true); got.Defects != nil || len(tally.judge.calls) > maxHeldBytes/entryBytes {
		t.Errorf("got %+v, holding %d calls", got, len(tally.judge.calls))
	}
}
