package mock

func responses(r request, tokens int) script {
	numbered := func(n int, name string, o object) event {
		o["sequence_number"] = n
		return named("response."+name, o)
	}
	response := func(status string, output ...any) object {
		return object{
			"id": "resp_mock", "object": "response", "created_at": created, "model": r.Model,
			"status": status, "output": append(list{}, output...), "usage": nil,
		}
	}
	item := func(status string, content ...any) object {
		return object{"id": "msg_mock", "type": "message", "role": "assistant", "status": status, "content": append(list{}, content...)}
	}
	part := func(text string) object { return object{"type": "output_text", "text": text, "annotations": list{}} }
	inPart := func(key string, value any) object {
		return object{"item_id": "msg_mock", "output_index": 0, "content_index": 0, key: value}
	}

	all := text(tokens)
	completed := response("completed", item("completed", part(all)))
	completed["usage"] = object{"input_tokens": inputTokens, "output_tokens": tokens, "total_tokens": inputTokens + tokens}
	return script{
		streamed: r.Stream,
		opening: []event{
			numbered(0, "created", object{"response": response("in_progress")}),
			numbered(1, "output_item.added", object{"output_index": 0, "item": item("in_progress")}),
			numbered(2, "content_part.added", inPart("part", part(""))),
		},
		content: func(i int) event { return numbered(3+i, "output_text.delta", inPart("delta", word(i))) },
		closing: []event{
			numbered(tokens+3, "output_text.done", inPart("text", all)),
			numbered(tokens+4, "content_part.done", inPart("part", part(all))),
			numbered(tokens+5, "output_item.done", object{"output_index": 0, "item": item("completed", part(all))}),
			numbered(tokens+6, "completed", object{"response": completed}).terminal().counting(inputTokens, tokens),
		},
		failure: []event{named("error", object{"code": "server_error", "message": "injected fault", "param": nil}).failing()},
		whole:   asJSON(func() object { return completed }),
	}
}
