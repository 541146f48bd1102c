package dialect

// anthropic reads the Messages API. It goes by the JSON type, whether or not the event is named.
func (r *Reader) anthropic() {
	for key := range r.json.fields {
		switch string(key) {
		case "message":
			r.anthropicMessage()
		case "delta":
			r.anthropicDelta()
		case "content_block":
			// Redacted thinking, tool results and a tool's name come nowhere else.
			r.frame.Output = r.json.anyOf("text", "thinking", "data", "name", "content", "tool_use_id")
		case "usage":
			r.anthropicUsage()
		default:
			r.common(key)
		}
	}
	r.said.terminal = string(r.said.kind) == "message_stop"
}

func (r *Reader) anthropicMessage() {
	for key := range r.json.fields {
		switch string(key) {
		case "model":
			r.said.model = r.json.text()
		case "usage":
			r.anthropicUsage()
		}
	}
}

func (r *Reader) anthropicDelta() {
	for key := range r.json.fields {
		switch string(key) {
		case "text", "thinking", "partial_json", "content":
			r.frame.Output = r.json.truthy() || r.frame.Output
		case "stop_reason":
			r.said.finish = r.json.text()
		}
	}
}

func (r *Reader) anthropicUsage() {
	for key := range r.json.fields {
		switch string(key) {
		case "input_tokens":
			r.tokens(inputTokens)
		case "cache_read_input_tokens":
			r.tokens(cacheReadTokens)
		case "cache_creation_input_tokens":
			r.tokens(cacheWriteTokens)
		case "output_tokens":
			r.tokens(outputTokens)
		}
	}
}
