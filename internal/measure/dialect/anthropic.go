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
	Name:          "anthropic",
	Framings:      []*framing.Format{framing.SSE, framing.EventStream},
	Paths:         []string{"/v1/messages"},
	PromisedPaths: []string{"/v1/messages"},
	Detect:        func(p *probe) match { return matchIf(isAnthropicEvent(p.kind), proves) },
	NewReader:     func() frameReader { return new(anthropicReader) },

	AnswerPaths: []string{
		"/v1/messages", "/anthropic/models/*:rawPredict", "/anthropic/models/*:streamRawPredict", "anthropic.*/invoke",
	},
	ReadAnswer: func(r *Reader) { r.event.own = readAnthropicMessage(r).hasContent },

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
	// lacksUsage reports that message_start had no usage.
	lacksUsage bool
	// nextIndex is the lowest index that a block can still start with.
	nextIndex int64
	blocks    []openBlock
	// defectsBefore are those that were suspected before the latest block started.
	defectsBefore DefectSet
}

// openBlock is a content block that has started and not stopped.
type openBlock struct {
	index int64
	// takesText and takesThinking both hold for a type of block that is not known.
	takesText, takesThinking bool
	// lacksText reports that a block of text or thinking started without that field.
	lacksText bool
}

// anthropicContent is a content block, or a delta to one.
type anthropicContent struct {
	kind, arguments, fallbackModel []byte
	hasID, named                   bool
	// hasText reports that a block has the field text or thinking, even if that is empty.
	hasText bool
}

func (a *anthropicReader) read(r *Reader) {
	e, index := &r.event, noIndex
	var content anthropicContent
	var message anthropicMessage
	for key := range r.json.Fields {
		switch string(key) {
		case "index":
			index = r.index()
		case "delta":
			content = readAnthropicDelta(r)
		case "content_block":
			content = readAnthropicBlock(r)
		case "message":
			message = readAnthropicMessage(r)
		case "usage":
			message.hasUsage = r.json.Is(jsonscan.Object)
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
	a.checkFields(r, message)
	a.checkOrder(r, index, &content)
}

// checkFields looks for what the SDK needs to assemble a message. It adds each block to the content of message_start,
// and copies the usage of message_delta into that of message_start.
func (a *anthropicReader) checkFields(r *Reader, message anthropicMessage) {
	var lacks bool
	switch string(r.event.kind) {
	case "message_start":
		lacks, a.lacksUsage = !message.hasContent, !message.hasUsage
	case "message_delta":
		lacks = a.lacksUsage || !message.hasUsage
	}
	if lacks {
		r.report(record.MissingField)
	}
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
		if !misplaced && a.blocks[at].lacksText && isAny(content.kind, "text_delta", "thinking_delta") {
			r.report(record.MissingField)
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
	// A refusal may cut a tool call short, and a fallback block then hands over to another model.
	if string(content.kind) == "fallback" {
		r.checks.ifWhole = a.defectsBefore
	}
	a.defectsBefore = r.checks.ifWhole
	r.event.Working = isAny(content.kind, "thinking", "redacted_thinking", "compaction")
	block := openBlock{index: index}
	switch string(content.kind) {
	case "text":
		block.takesText, block.lacksText = true, !content.hasText
	case "thinking":
		block.takesThinking, block.lacksText = true, !content.hasText
	case "tool_use", "server_tool_use", "mcp_tool_use":
		r.openCall(call{key: uint64(index), lacksID: !content.hasID, lacksName: !content.named})
	case "redacted_thinking":
	default:
		block.takesText, block.takesThinking = true, true
	}
	a.blocks = append(a.blocks, block)
}
