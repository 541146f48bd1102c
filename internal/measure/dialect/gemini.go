package dialect

import "bytes"

// gemini reads streamGenerateContent, which has no terminal event.
func (r *Reader) gemini() {
	for key := range r.json.fields {
		switch string(key) {
		case "modelVersion":
			r.said.model = r.json.text()
		case "candidates":
			for range r.json.items {
				r.geminiCandidate()
			}
		case "promptFeedback":
			if reason := r.json.textOf("blockReason"); len(reason) > 0 {
				r.addChoice(choice{}, reason)
			}
		case "usageMetadata":
			r.geminiUsage()
		default:
			r.common(key)
		}
	}
}

func (r *Reader) geminiCandidate() {
	if !r.json.is(jsonObject) {
		return
	}
	var c choice
	var finish []byte
	for key := range r.json.fields {
		switch string(key) {
		case "index":
			c.index, _ = r.json.count()
		case "finishReason":
			if finish = r.json.text(); string(finish) == "FINISH_REASON_UNSPECIFIED" {
				finish = nil
			}
		case "content":
			c.output = r.geminiContent()
		}
	}
	r.addChoice(c, finish)
}

func (r *Reader) geminiContent() (output bool) {
	for key := range r.json.fields {
		if string(key) == "parts" {
			for range r.json.items {
				output = r.geminiPart() || output
			}
		}
	}
	return output
}

func (r *Reader) geminiPart() (output bool) {
	for key := range r.json.fields {
		switch string(key) {
		case "text", "functionCall", "fileData", "executableCode", "codeExecutionResult", "toolCall", "toolResponse":
			output = r.json.truthy() || output
		case "inlineData":
			output = output || r.json.is(jsonObject)
			if bytes.HasPrefix(r.json.textOf("mimeType"), []byte("audio")) {
				r.frame.Audio = true
			}
		}
	}
	return output
}

func (r *Reader) geminiUsage() {
	for key := range r.json.fields {
		switch string(key) {
		case "promptTokenCount":
			r.tokens(inputTokens)
		case "toolUsePromptTokenCount":
			r.tokens(toolPromptTokens)
		case "candidatesTokenCount":
			r.tokens(outputTokens)
		case "thoughtsTokenCount":
			r.tokens(thoughtTokens)
		}
	}
}
