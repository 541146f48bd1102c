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
}

type responsesItem struct {
	id, kind, arguments []byte
	output              Output
	hasCallID, named    bool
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
		for range r.json.Items {
			item := readResponsesItem(r)
			v.finalOutput |= item.output
			v.finalOutputCalls = v.finalOutputCalls || isToolCall(item.kind)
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
			item.arguments = r.json.Text()
		case "content":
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
	case hasContent, hasSuffix(item.kind, "_call"), string(item.kind) == "mcp_approval_request":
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
func isToolCall(kind []byte) bool { return isAny(kind, "function_call", "custom_tool_call") }
