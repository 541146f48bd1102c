package mock

import "cmp"

// signature stands in for the one with which Anthropic seals a block of thinking.
const signature = "bW9jaw=="

var anthropicReasons = finishReasons{stop: "end_turn", toolCalls: "tool_use"}

var anthropicAPI = api{
	framing: &sse, whole: wholeAnthropic,
	stream: func(s *script) { streamAnthropic(s, object{}) },
	failure: func(errorType string, _ int) []event {
		failure := object{"type": cmp.Or(errorType, "overloaded_error"), "message": injected}
		return []event{typed("error", object{"error": failure}).failing()}
	},
	faults: []Fault{ToolArguments, ToolCallIdentity, EventOrder, UnnamedEvent, ForeignFrame, EmptyAnswer},
	calls:  streamedCalls, reasons: true,
}

func anthropicMessage(a answer, content list, stopReason any, usage object) object {
	usage["input_tokens"] = inputTokens
	return object{
		"id": "msg_mock", "type": "message", "role": "assistant", "model": a.model(), "content": content,
		"stop_reason": stopReason, "stop_sequence": nil, "usage": usage,
	}
}

func anthropicUsage(a answer) object {
	usage := object{"output_tokens": a.tokens()}
	if a.reasoningTokens() > 0 {
		usage["output_tokens_details"] = object{"thinking_tokens": a.reasoningTokens()}
	}
	return usage
}

// anthropicBlock returns a content block as it starts, with nothing in it yet.
func anthropicBlock(b block) object {
	switch b.kind {
	case reasoningBlock:
		return object{"type": "thinking", "thinking": "", "signature": ""}
	case callBlock:
		return withID(object{"type": "tool_use", "name": b.tool, "input": object{}}, "id", b)
	}
	return object{"type": "text", "text": ""}
}

// streamAnthropic sends a message, with these fields in its message_stop.
func streamAnthropic(s *script, last object) {
	message := anthropicMessage(s.answer, list{}, nil, object{"output_tokens": 0})
	messageStart := typed("message_start", object{"message": message}).counting(inputTokens, 0, 0)
	s.send(messageStart)
	for index, b := range s.blocks {
		streamAnthropicBlock(s, index, b, messageStart)
	}
	delta := object{"stop_reason": s.finishReason(anthropicReasons), "stop_sequence": nil}
	finish := typed("message_delta", object{"delta": delta, "usage": anthropicUsage(s.answer)})
	s.sendFinish(finish.counting(0, s.tokens(), s.reasoningTokens()))
	s.send(typed("message_stop", last).terminal())
}

func streamAnthropicBlock(s *script, index int, b block, messageStart event) {
	// content lets the defects strike the next content frame.
	content := func(e event) event {
		if s.strikes(EventOrder) {
			s.send(messageStart)
		}
		if s.strikes(UnnamedEvent) {
			return e.named("")
		}
		return e
	}
	delta := func(kind, key, piece string) event {
		return typed("content_block_delta", object{"index": index, "delta": object{"type": kind, key: piece}})
	}
	pieces := func(n int, kind, key string) {
		s.sendPieces(b, n, func(piece string) event { return content(delta(kind, key, piece)) })
	}

	start := typed("content_block_start", object{"index": index, "content_block": anthropicBlock(b)})
	if b.kind == callBlock {
		s.sendContent(b, content(start)) // The tool's name is output.
	} else {
		s.send(start)
	}
	if index == 0 {
		ping := typed("ping", object{})
		ping.Frame = false
		s.send(ping)
	}
	switch b.kind {
	case textBlock:
		pieces(b.frames, "text_delta", "text")
	case reasoningBlock:
		pieces(b.frames, "thinking_delta", "thinking")
		s.send(delta("signature_delta", "signature", signature))
	case callBlock:
		pieces(b.frames-1, "input_json_delta", "partial_json")
	}
	s.send(typed("content_block_stop", object{"index": index}))
}

func wholeAnthropic(a answer) whole {
	content := list{}
	for _, b := range a.blocks {
		o := anthropicBlock(b)
		switch b.kind {
		case textBlock:
			o["text"] = b.text()
		case reasoningBlock:
			o["thinking"], o["signature"] = b.text(), signature
		case callBlock:
			o["input"] = b.arguments()
		}
		content = append(content, o)
	}
	reason := a.finishReason(anthropicReasons)
	return a.wholeJSON(anthropicMessage(a, content, reason, anthropicUsage(a)), reason)
}
