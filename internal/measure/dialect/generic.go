package dialect

import (
	"bytes"
	"strings"
)

// generic reads an object of any other stream, and returns the dialect that it gives away, if any.
func (r *Reader) generic() Name {
	found, keys := Generic, 0
	var hasError, bareChoices, describesCompletion bool
	for key := range r.json.fields {
		keys++
		switch string(key) {
		case "choices":
			bareChoices = r.json.is(jsonArray)
			if r.itemsHave("delta", "finish_reason", "logprobs") {
				found = OpenAIChat
			}
		case "model", "usage", "prompt_filter_results":
			describesCompletion = true
		case "object":
			if object := r.json.text(); bytes.HasPrefix(object, []byte("chat.completion")) || string(object) == "text_completion" {
				found = OpenAIChat
			}
		case "candidates":
			if r.itemsHave("content", "finishReason") {
				found = Gemini
			}
		case "usageMetadata", "promptFeedback":
			found = Gemini
		case "jsonrpc", "statusUpdate", "artifactUpdate":
			found = JSONRPC
		default:
			hasError = hasError || string(key) == "error"
			r.common(key)
		}
	}
	// Anything may have an error field of its own, so only an object with nothing else is an error.
	r.said.error.reported = r.said.error.reported && hasError && keys == 1
	switch {
	case found != Generic:
		return found
	case bareChoices && describesCompletion:
		return OpenAIChat
	}
	return byType(r.said.kind)
}

// itemsHave tells that an object in an array has one of these keys, whatever its value.
func (r *Reader) itemsHave(keys ...string) (found bool) {
	for range r.json.items {
		for key := range r.json.fields {
			for _, wanted := range keys {
				found = found || string(key) == wanted
			}
		}
	}
	return found
}

func byType(kind []byte) Name {
	switch string(kind) {
	case "message_start", "message_delta", "message_stop", "content_block_start", "content_block_delta", "content_block_stop":
		return Anthropic
	}
	family, rest, dotted := bytes.Cut(kind, []byte("."))
	switch {
	case !dotted:
	case string(family) == "response":
		return OpenAIResponses
	case string(family) == "image_generation", string(family) == "image_edit",
		string(family) == "speech" && bytes.HasPrefix(rest, []byte("audio.")),
		string(family) == "transcript" && bytes.HasPrefix(rest, []byte("text.")):
		return OpenAIMedia
	}
	return Generic
}

// byPath returns the dialect to assume until a payload tells.
func byPath(path string) Name {
	path, _, _ = strings.Cut(path, "?")
	path = strings.TrimSuffix(path, "/")
	endsIn := func(suffixes ...string) bool {
		for _, suffix := range suffixes {
			if strings.HasSuffix(path, suffix) {
				return true
			}
		}
		return false
	}
	switch {
	case endsIn("/completions"):
		return OpenAIChat
	case endsIn("/responses") || strings.Contains(path, "/responses/resp"):
		return OpenAIResponses
	case endsIn("/audio/speech", "/audio/transcriptions", "/audio/translations", "/images/generations", "/images/edits"):
		return OpenAIMedia
	case endsIn("/v1/messages"):
		return Anthropic
	case endsIn(":streamGenerateContent"):
		return Gemini
	case endsIn("/mcp", "/message:stream"):
		return JSONRPC
	}
	return Generic
}
