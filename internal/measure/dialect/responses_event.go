package dialect

import "github.com/ssetap/ssetap/internal/measure/jsonscan"

// responsesEvent is what an event says that only this dialect needs.
type responsesEvent struct {
	// name is the type after "response.".
	name                      []byte
	sequence, index, part     int64
	itemID                    []byte
	delta, arguments          []byte
	hasDelta, whole           bool
	item                      responsesItem
	status, incompleteBecause []byte
	finalOutput               Output
	finalOutputCalls          bool
	// hasOutput reports that the response has a list of items, and partHasText that the part has a text. Either may be
	// empty.
	hasOutput, partHasText bool
	// isAnswer reports that the response did not stream, so that its calls are checked in its output.
	isAnswer bool
}

type responsesItem struct {
	id, kind, arguments []byte
	output              Output
	hasCallID, named    bool
	// hosted reports that a shell runs in the provider's container, and byClient that the client runs a tool search.
	hosted, byClient bool
	// appendable reports that the item has the list of parts or the arguments to which the SDK appends.
	appendable bool
	// notString reports that the arguments are a JSON value other than a string or null.
	notString bool
}

func (v *responsesEvent) readField(r *Reader, key []byte) {
	switch string(key) {
	case "sequence_number":
		v.sequence = r.index()
	case "output_index":
		v.index = r.index()
	case "content_index":
		v.part = r.index()
	case "item_id":
		v.itemID = r.json.Text()
	case "delta":
		v.delta, v.hasDelta = r.textOrTruthy()
	case "arguments":
		v.arguments, v.whole = r.textOrTruthy()
	case "text", "refusal", "input":
		v.whole = r.json.Truthy() || v.whole
	case "part":
		for range r.under("text") {
			v.partHasText = r.json.Is(jsonscan.String)
		}
	case "item":
		v.item = readResponsesItem(r)
		v.itemID = v.item.id
	case "response":
		for key := range r.json.Fields {
			v.readResponseField(r, key)
		}
	default:
		r.common(key)
	}
}

func (v *responsesEvent) readResponseField(r *Reader, key []byte) {
	switch string(key) {
	case "model":
		r.event.model = r.json.Text()
	case "usage":
		r.openAIUsage()
	case "error":
		r.errorValue()
	case "status":
		v.status = r.json.Text()
	case "incomplete_details":
		v.incompleteBecause = r.json.TextOf("reason")
	case "output":
		v.hasOutput = r.json.Is(jsonscan.Array)
		for range r.json.Items {
			item := readResponsesItem(r)
			v.finalOutput |= item.output
			v.finalOutputCalls = v.finalOutputCalls || item.isToolCall()
			if v.isAnswer && string(item.kind) == "function_call" {
				finishFunctionCall(r, r.openCall(call{lacksID: true, lacksName: true}), &item)
			}
		}
	}
}

func readResponsesItem(r *Reader) (item responsesItem) {
	var callID []byte
	var hasContent, hasSummary bool
	for key := range r.json.Fields {
		switch string(key) {
		case "id":
			item.id = r.json.Text()
		case "type":
			item.kind = r.json.Text()
		case "call_id":
			callID = r.json.Text()
		case "name":
			item.named = r.json.Truthy()
		case "arguments":
			item.notString = !r.json.Is(jsonscan.String) && !r.json.Is('n')
			item.appendable = item.appendable || r.json.Is(jsonscan.String)
			item.arguments = r.json.Text()
		case "environment":
			item.hosted = hasPrefix(r.json.TextOf("type"), "container")
		case "execution":
			item.byClient = string(r.json.Text()) == "client"
		case "content":
			item.appendable = item.appendable || r.json.Is(jsonscan.Array)
			hasContent = partsHaveText(r)
		case "summary":
			hasSummary = partsHaveText(r)
		}
	}
	item.hasCallID = len(callID) > 0
	if len(item.id) == 0 {
		item.id = callID // llama.cpp gives a call no other id, and its deltas name this one.
	}
	switch {
	case hasContent && string(item.kind) == "reasoning":
		item.output = Reasoning
	case hasContent, hasSuffix(item.kind, "_call"), isAny(item.kind, "mcp_approval_request", "compaction"):
		item.output = Answer
	case hasSummary:
		item.output = Summary
	}
	return item
}

func partsHaveText(r *Reader) (found bool) {
	for range r.json.Items {
		found = r.json.AnyOf("text", "refusal") || found
	}
	return found
}

// isToolCall reports whether an item is a call that the client must answer.
func (item *responsesItem) isToolCall() bool {
	switch string(item.kind) {
	case "function_call", "custom_tool_call", "apply_patch_call", "computer_call", "local_shell_call":
		return true
	case "shell_call":
		return !item.hosted
	}
	return item.byClient
}
