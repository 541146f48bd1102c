package mock

func anthropic(r request, tokens int) script {
	message := func(content list, stop any, output int) object {
		return object{
			"id": "msg_mock", "type": "message", "role": "assistant", "model": r.Model, "content": content,
			"stop_reason": stop, "stop_sequence": nil, "usage": object{"input_tokens": inputTokens, "output_tokens": output},
		}
	}
	block := func(text string) object { return object{"type": "text", "text": text} }
	ping := named("ping", object{})
	ping.Frame = false
	return script{
		streamed: r.Stream,
		opening: []event{
			named("message_start", object{"message": message(list{}, nil, 0)}).counting(inputTokens, 0),
			named("content_block_start", object{"index": 0, "content_block": block("")}),
			ping,
		},
		content: func(i int) event {
			return named("content_block_delta", object{"index": 0, "delta": object{"type": "text_delta", "text": word(i)}})
		},
		closing: []event{
			named("content_block_stop", object{"index": 0}),
			named("message_delta", object{
				"delta": object{"stop_reason": "end_turn", "stop_sequence": nil}, "usage": object{"output_tokens": tokens},
			}).counting(0, tokens),
			named("message_stop", object{}).terminal(),
		},
		failure: []event{named("error", object{"error": object{"type": "overloaded_error", "message": "injected fault"}}).failing()},
		whole:   asJSON(func() object { return message(list{block(text(tokens))}, "end_turn", tokens) }),
	}
}
