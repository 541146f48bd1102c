package dialect

import (
	"slices"

	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/internal/measure/jsonscan"
	"github.com/ssetap/ssetap/sse/record"
)

// Anthropic is the Messages API, also as Bedrock's InvokeModelWithResponseStream carries it. Its events go by their
// JSON type.
var Anthropic = &Dialect{
	Name:      "anthropic",
	Framings:  []*framing.Format{framing.SSE, framing.EventStream},
	Paths:     []string{"/v1/messages"},
	Detect:    func(p *probe) match { return matchIf(isAnthropicEvent(p.kind), proves) },
	NewReader: func() frameReader { return new(anthropicReader) },

	AnswerPaths: []string{"/v1/messages"},
	ReadAnswer:  func(r *Reader) { r.event.own = readAnthropicMessage(r) },

	Keys: `role content index delta content_block text thinking signature partial_json name data citation tool_use_id
		stop_reason stop_sequence input_tokens output_tokens cache_read_input_tokens cache_creation_input_tokens
		message_start message_delta message_stop content_block_start content_block_delta content_block_stop`,
	UserKeys:  "input metadata",
	Operation: "chat",
}

func isAnthropicEvent(kind []byte) bool {
	switch string(kind) {
	case "content_block_delta", "content_block_start", "content_block_stop", "message_start", "message_delta",
		"message_stop":
		return true
	}
	return false
}

type anthropicReader struct {
	started bool
	// nextIndex is the lowest index that a block can still start with.
	nextIndex int64
	blocks    []openBlock
}

// openBlock is a content block that has started and not stopped.
type openBlock struct {
	index int64
	// takesText and takesThinking both hold for a type of block that is not known.
	takesText, takesThinking bool
}

// anthropicContent is a content block, or a delta to one.
type anthropicContent struct {
	kind, arguments, fallbackModel []byte
	hasID, named                   bool
}

func (a *anthropicReader) read(r *Reader) {
	e, index := &r.event, noIndex
	var content anthropicContent
	for key := range r.json.Fields {
		switch string(key) {
		case "index":
			index = r.index()
		case "delta":
			content = readAnthropicDelta(r)
		case "content_block":
			content = readAnthropicBlock(r)
		case "message":
			readAnthropicMessage(r)
		case "usage":
			readAnthropicUsage(r)
		default:
			r.common(key)
		}
	}
	e.own, e.terminal = isAnthropicEvent(e.kind), string(e.kind) == "message_stop"
	if !e.own || !r.checkable() {
		return
	}
	if len(content.fallbackModel) > 0 {
		r.Model = jsonscan.Unquote(content.fallbackModel) // Another model answers than the one that was named first.
	}
	// Anthropic's SDKs dispatch on the event's name.
	if len(r.frame.Name) == 0 && r.format == framing.SSE {
		r.report(record.UnnamedEvent)
	}
	a.checkOrder(r, index, &content)
}

func (a *anthropicReader) checkOrder(r *Reader, index int64, content *anthropicContent) {
	if string(r.event.kind) == "message_start" {
		if a.started {
			r.report(record.EventOrder)
		}
		a.started = true
		return
	}
	if !a.started {
		r.reportGap(record.EventOrder)
	}
	if r.Terminal && hasPrefix(r.event.kind, "content_block_") {
		r.report(record.EventOrder)
	}
	at := slices.IndexFunc(a.blocks, func(b openBlock) bool { return b.index == index })
	switch string(r.event.kind) {
	case "content_block_delta":
		misplaced := at < 0 || string(content.kind) == "text_delta" && !a.blocks[at].takesText ||
			string(content.kind) == "thinking_delta" && !a.blocks[at].takesThinking
		if misplaced {
			r.reportGap(record.EventOrder)
		}
		if len(content.arguments) > 0 {
			r.addArguments(r.findCall(uint64(index)), content.arguments)
		}
	case "content_block_start":
		// The SDKs append each block that starts, and look for it by its index.
		if index != noIndex && index < a.nextIndex {
			r.reportGap(record.EventOrder)
		}
		a.nextIndex = index + 1
		if at >= 0 {
			a.blocks = slices.Delete(a.blocks, at, at+1)
		}
		a.open(r, index, content)
	case "content_block_stop":
		if at < 0 {
			r.reportGap(record.EventOrder)
			return
		}
		a.blocks = slices.Delete(a.blocks, at, at+1)
		r.closeCall(uint64(index))
	}
}

func (a *anthropicReader) open(r *Reader, index int64, content *anthropicContent) {
	if !r.hasRoom(len(a.blocks)) {
		return
	}
	block := openBlock{index: index}
	switch string(content.kind) {
	case "text":
		block.takesText = true
	case "thinking":
		block.takesThinking = true
	case "tool_use", "server_tool_use", "mcp_tool_use":
		r.openCall(call{key: uint64(index), lacksID: !content.hasID, lacksName: !content.named})
	case "redacted_thinking":
	default:
		block.takesText, block.takesThinking = true, true
	}
	a.blocks = append(a.blocks, block)
}

// readAnthropicMessage reports whether the object has content. That of message_start is empty, unless the whole message
// is known already, as it is for a tool call that code has made.
func readAnthropicMessage(r *Reader) (hasContent bool) {
	for key := range r.json.Fields {
		switch string(key) {
		case "model":
			r.event.model = r.json.Text()
		case "usage":
			readAnthropicUsage(r)
		case "stop_reason":
			r.finishWith(r.json.Text())
		case "content":
			hasContent = r.json.Is(jsonscan.Array)
			r.output(Answer, r.json.Truthy())
		case "error":
			r.errorValue()
		}
	}
	return hasContent
}

// readAnthropicBlock reads the start of a block. Redacted thinking, tool results and a tool's name come nowhere else.
func readAnthropicBlock(r *Reader) (block anthropicContent) {
	for key := range r.json.Fields {
		switch string(key) {
		case "type":
			block.kind = r.json.Text()
		case "id":
			block.hasID = r.json.Truthy()
		case "name":
			block.named = r.json.Truthy()
			r.output(Answer, block.named)
		case "text", "content", "tool_use_id":
			r.output(Answer, r.json.Truthy())
		case "thinking":
			r.output(Reasoning, r.json.Truthy())
		case "data":
			r.output(Summary, r.json.Truthy())
		case "to":
			block.fallbackModel = r.json.TextOf("model")
		}
	}
	return block
}

func readAnthropicDelta(r *Reader) (delta anthropicContent) {
	for key := range r.json.Fields {
		switch string(key) {
		case "type":
			delta.kind = r.json.Text()
		case "text", "content":
			r.outputText(Answer)
		case "thinking":
			r.outputText(Reasoning)
		case "partial_json":
			delta.arguments = r.outputArguments()
		case "stop_reason":
			r.finishWith(r.json.Text())
		}
	}
	return delta
}

var anthropicCounts = []tokenKey{
	{"input_tokens", inputTokens}, {"output_tokens", outputTokens},
	{"cache_read_input_tokens", cacheReadTokens}, {"cache_creation_input_tokens", cacheWriteTokens},
}

func readAnthropicUsage(r *Reader) {
	for key := range r.json.Fields {
		if string(key) != "output_tokens_details" {
			r.readCount(key, anthropicCounts)
			continue
		}
		for range r.under("thinking_tokens") {
			r.tokens(reasoningPart)
		}
	}
}
