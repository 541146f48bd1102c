package dialect

// chat reads OpenAI chat completions, legacy completions and vLLM-Omni.
func (r *Reader) chat() {
	var modality, content []byte
	for key := range r.json.fields {
		switch string(key) {
		case "model":
			r.said.model = r.json.text()
		case "choices":
			for range r.json.items {
				r.chatChoice(&content)
			}
		case "usage":
			r.openAIUsage()
		case "modality":
			modality = r.json.text()
		case "x_groq":
			r.groq()
		default:
			r.common(key)
		}
	}
	if string(modality) == "audio" && len(r.choices.news) > 0 {
		r.frame.Audio = true
		if len(content) > 0 {
			r.frame.Sound = content
		}
	}
}

func (r *Reader) chatChoice(content *[]byte) {
	if !r.json.is(jsonObject) {
		return
	}
	var c choice
	var finish []byte
	for key := range r.json.fields {
		switch string(key) {
		case "index":
			c.index, _ = r.json.count()
		case "delta":
			c.output = r.chatDelta(content) || c.output
		case "text":
			c.output = r.json.truthy() || c.output
		case "finish_reason":
			finish = r.json.text()
		case "error":
			r.errorValue()
		}
	}
	if string(finish) == "error" {
		r.said.error.reported = true
	}
	r.addChoice(c, finish)
}

// chatDelta tells whether a delta carries output.
func (r *Reader) chatDelta(content *[]byte) (output bool) {
	for key := range r.json.fields {
		found := false
		switch string(key) {
		case "content":
			if r.json.is(jsonString) {
				*content = r.json.text()
				found = len(*content) > 0 || r.json.broken()
				break
			}
			for range r.json.items { // Mistral
				found = r.contentPart() || found
			}
		case "reasoning_content", "reasoning", "reasoning_text", "thinking", "refusal", "images":
			found = r.json.truthy()
		case "reasoning_details":
			for range r.json.items {
				found = r.json.anyOf("text", "data", "summary") || found
			}
		case "tool_calls":
			for range r.json.items {
				found = r.toolCall() || found
			}
		case "function_call":
			found = r.json.anyOf("name", "arguments")
		case "audio":
			found = r.chatAudio()
		}
		output = output || found
	}
	return output
}

func (r *Reader) contentPart() (output bool) {
	for key := range r.json.fields {
		switch string(key) {
		case "text", "refusal", "image_url":
			output = r.json.truthy() || output
		case "thinking":
			if !r.json.is(jsonArray) {
				output = r.json.truthy() || output
				break
			}
			for range r.json.items {
				output = r.json.anyOf("text") || output
			}
		}
	}
	return output
}

func (r *Reader) toolCall() (output bool) {
	for key := range r.json.fields {
		if string(key) == "function" || string(key) == "custom" {
			output = r.json.anyOf("name", "arguments", "input") || output
		}
	}
	return output
}

func (r *Reader) chatAudio() (output bool) {
	for key := range r.json.fields {
		switch string(key) {
		case "data":
			if r.frame.Sound = r.json.text(); len(r.frame.Sound) > 0 || r.json.broken() {
				r.frame.Audio, output = true, true
			}
		case "transcript":
			output = r.json.truthy() || output
		}
	}
	return output
}

func (r *Reader) groq() {
	for key := range r.json.fields {
		switch string(key) {
		case "usage":
			r.openAIUsage()
		case "error":
			r.errorValue()
		}
	}
}
