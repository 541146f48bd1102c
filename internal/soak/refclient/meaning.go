package refclient

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"
)

// Meaning is what a client makes of one event.
type Meaning struct {
	Frame     bool   // Neither a keep-alive nor a cut last event.
	Malformed string // The reason, if a strict client fails on it.
	Output    bool
	Audio     bool
	Finish    bool // It has a finish reason, after which a clean end is complete.
	Terminal  bool
	Error     bool

	InputTokens, OutputTokens int // Zero if it does not say.
}

// Meaning judges the event's data. Stray lines are left to the caller.
func (e Event) Meaning() Meaning {
	data := bytes.Join(e.Data, []byte("\n"))
	if len(data) == 0 || isKeepAlive(e.Name) {
		return Meaning{Error: e.isBareError()}
	}
	if isDone(data) {
		return Meaning{Frame: true, Terminal: true}
	}
	var object map[string]any
	whole := json.Unmarshal(data, &object) == nil && object != nil
	reason := "invalid_json"
	switch {
	case e.Cut && !whole:
		return Meaning{Malformed: "unterminated"}
	case !utf8.Valid(data):
		reason = "invalid_utf8"
	case whole:
		m := read(object)
		m.Error = m.Error || e.Name == "error"
		return m
	case bytes.HasPrefix(data, []byte("data:")):
		reason = "double_prefix"
	case len(e.Data) > 1 && !slices.ContainsFunc(e.Data, func(l []byte) bool { return !json.Valid(l) && !isDone(l) }):
		reason = "missing_separator"
	}
	return Meaning{Frame: true, Malformed: reason}
}

// isBareError reports whether the event is an error object with no field name before it, as Gemini sends.
func (e Event) isBareError() bool {
	var object map[string]any
	return e.Stray > 0 && json.Unmarshal(e.Raw, &object) == nil && has(object, "error")
}

func isDone(data []byte) bool { return string(data) == "[DONE]" }

func isKeepAlive(name string) bool {
	return slices.Contains([]string{"ping", "keepalive", "keep-alive", "keep_alive", "heartbeat"}, name)
}

func read(object map[string]any) Meaning {
	kind, _ := object["type"].(string)
	if isKeepAlive(kind) {
		return Meaning{}
	}
	m := Meaning{Frame: true, Error: has(object, "error") || kind == "error" || kind == "response.failed"}
	switch kind {
	case "message_stop", "response.completed", "response.incomplete", "speech.audio.done":
		m.Terminal = true
	case "content_block_delta":
		m.Output = has(object, "delta.text", "delta.thinking", "delta.partial_json")
	case "speech.audio.delta":
		m.Output, m.Audio = true, true
	case "":
		m.Output = has(object, "choices.text", "choices.delta.content", "choices.delta.reasoning_content",
			"choices.delta.reasoning", "choices.delta.refusal", "choices.delta.tool_calls",
			"candidates.content.parts.text", "candidates.content.parts.functionCall")
		m.Audio = m.Output && object["modality"] == "audio"
		m.Finish = has(object, "choices.finish_reason", "candidates.finishReason", "promptFeedback.blockReason")
	default:
		m.Output = strings.HasSuffix(kind, ".delta") && has(object, "delta")
	}
	m.InputTokens = count(object, "usage.prompt_tokens", "usage.input_tokens", "message.usage.input_tokens",
		"response.usage.input_tokens", "usageMetadata.promptTokenCount")
	m.OutputTokens = count(object, "usage.completion_tokens", "usage.output_tokens",
		"response.usage.output_tokens", "usageMetadata.candidatesTokenCount")
	return m
}

// find returns the first value along the dotted path that is neither null nor empty, looking into every item of an array.
func find(value any, path string) any {
	if items, ok := value.([]any); ok {
		for _, item := range items {
			if found := find(item, path); found != nil {
				return found
			}
		}
		return nil
	}
	if value == nil || value == "" {
		return nil
	}
	if path == "" {
		return value
	}
	key, rest, _ := strings.Cut(path, ".")
	object, _ := value.(map[string]any)
	return find(object[key], rest)
}

func has(object map[string]any, paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return find(object, path) != nil })
}

func count(object map[string]any, paths ...string) int {
	for _, path := range paths {
		if n, ok := find(object, path).(float64); ok {
			return int(n)
		}
	}
	return 0
}
