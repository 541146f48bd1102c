package dialect

import "github.com/ssetap/ssetap/internal/measure/jsonscan"

type anthropicMessage struct{ hasContent, hasUsage bool }

// readAnthropicMessage reads a whole answer, or the message of message_start. The content of that is empty, unless the
// whole message is known already, as it is for a tool call that code has made.
func readAnthropicMessage(r *Reader) (message anthropicMessage) {
	for key := range r.json.Fields {
		switch string(key) {
		case "model":
			r.event.model = r.json.Text()
		case "usage":
			message.hasUsage = r.json.Is(jsonscan.Object)
			readAnthropicUsage(r)
		case "stop_reason":
			r.finishWith(r.json.Text())
		case "content":
			message.hasContent = r.json.Is(jsonscan.Array)
			r.output(Answer, r.json.Truthy())
		case "error":
			r.errorValue()
		}
	}
	return message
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
		case "content", "tool_use_id":
			r.output(Answer, r.json.Truthy())
		case "text":
			block.hasText = block.hasText || r.json.Is(jsonscan.String)
			r.output(Answer, r.json.Truthy())
		case "thinking":
			block.hasText = block.hasText || r.json.Is(jsonscan.String)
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
	var compaction usage
	for key := range r.json.Fields {
		switch string(key) {
		case "output_tokens_details":
			for range r.under("thinking_tokens") {
				r.tokens(reasoningPart)
			}
		case "iterations":
			compaction = readCompactionUsage(r)
		default:
			r.readCount(key, anthropicCounts)
		}
	}
	r.event.usage.add(&compaction)
}

// readCompactionUsage sums the iterations that compacted the context, which the outer counts leave out.
func readCompactionUsage(r *Reader) (total usage) {
	for range r.json.Items {
		var kind []byte
		counts := r.usageApart(func() {
			for key := range r.json.Fields {
				if string(key) == "type" {
					kind = r.json.Text()
				} else {
					r.readCount(key, anthropicCounts)
				}
			}
		})
		if string(kind) == "compaction" {
			total.add(&counts)
		}
	}
	return total
}
