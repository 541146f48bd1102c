package load

import (
	"net/url"
	"slices"
	"strings"
)

type object = map[string]any

// api is one way to ask a model.
type api struct {
	name    string
	version string // What comes before the path.
	request func(Ask) (escapedPath string, body object)
	tools   object     // The fields that offer the tool and force its call. Nil if the API has no tools.
	socket  *socketAPI // It is nil over HTTP.
}

const (
	toolName    = "get_weather"
	toolPurpose = "Get the weather in a city."
)

var toolSchema = object{
	"type": "object", "properties": object{"city": object{"type": "string"}}, "required": []string{"city"},
}

var function = object{"name": toolName, "description": toolPurpose, "parameters": toolSchema}

var (
	chatTools = object{"tool_choice": "required", "tools": []object{{"type": "function", "function": function}}}

	responsesTools = object{"tool_choice": "required", "tools": []object{
		{"type": "function", "name": toolName, "description": toolPurpose, "parameters": toolSchema},
	}}
	messagesTools = object{"tool_choice": object{"type": "any"}, "tools": []object{
		{"name": toolName, "description": toolPurpose, "input_schema": toolSchema},
	}}
	geminiTools = object{
		"toolConfig": object{"functionCallingConfig": object{"mode": "ANY"}},
		"tools":      []object{{"functionDeclarations": []object{function}}},
	}
)

var apis = []api{
	{name: "chat", version: "/v1", request: chat, tools: chatTools},
	{name: "completions", version: "/v1", request: completions},
	{name: "responses", version: "/v1", request: responses, tools: responsesTools},
	{name: "messages", version: "/v1", request: messages, tools: messagesTools},
	{name: "gemini", version: "/v1beta", request: gemini, tools: geminiTools},
	{name: "audio", version: "/v1", request: audio},
	{name: "speech", version: "/v1", request: speech},
	{name: "embeddings", version: "/v1", request: embeddings},
	{name: "ollama", request: ollama},
	{name: "converse", request: bedrockConverse},
	{name: "realtime", version: "/v1", request: realtime, socket: &realtimeSocket},
	{name: "responses-socket", version: "/v1", request: responsesTurn, tools: responsesTools, socket: &responsesSocket},
}

// APIs returns the names that Ask.API can have.
func APIs() (names []string) {
	for _, a := range apis {
		names = append(names, a.name)
	}
	return names
}

// HasTools reports whether a request to this API can offer a tool.
func HasTools(name string) bool {
	a, _ := findAPI(name)
	return a.tools != nil
}

// IsSocket reports whether this API is spoken over a WebSocket.
func IsSocket(name string) bool {
	a, _ := findAPI(name)
	return a.socket != nil
}

func findAPI(name string) (api, bool) {
	i := slices.IndexFunc(apis, func(a api) bool { return a.name == name })
	if i < 0 {
		return api{}, false
	}
	return apis[i], true
}

// plainText joins a conversation for the APIs that take only a text.
func plainText(conversation []Message) string {
	var texts []string
	for _, message := range conversation {
		texts = append(texts, message.Text)
	}
	return strings.Join(texts, "\n\n")
}

// splitSystem serves the APIs that keep the system prompt apart from the turns.
func splitSystem(conversation []Message) (system string, turns []Message) {
	var instructions []Message
	for _, message := range conversation {
		if message.Role == System {
			instructions = append(instructions, message)
		} else {
			turns = append(turns, message)
		}
	}
	return plainText(instructions), turns
}

func completionBody(a Ask, key string, input any) object {
	body := object{"model": a.Model, "stream": a.Stream, "max_tokens": a.MaxTokens, key: input}
	if a.Stream {
		body["stream_options"] = object{"include_usage": true}
	}
	return body
}

func chat(a Ask) (string, object) {
	return "/chat/completions", completionBody(a, "messages", a.Messages)
}

func completions(a Ask) (string, object) {
	return "/completions", completionBody(a, "prompt", plainText(a.Messages))
}

func audio(a Ask) (string, object) {
	path, body := chat(a)
	body["modalities"] = []string{"text", "audio"}
	return path, body
}

func responses(a Ask) (string, object) {
	body := object{"model": a.Model, "stream": a.Stream, "max_output_tokens": a.MaxTokens, "input": a.Messages}
	if len(a.Messages) == 1 {
		body["input"] = a.Messages[0].Text
	}
	return "/responses", body
}

func messages(a Ask) (string, object) {
	system, turns := splitSystem(a.Messages)
	body := object{"model": a.Model, "stream": a.Stream, "max_tokens": a.MaxTokens, "messages": turns}
	if system != "" {
		body["system"] = system
	}
	return "/messages", body
}

func speech(a Ask) (string, object) {
	body := object{"model": a.Model, "input": plainText(a.Messages), "voice": "alloy"}
	if a.Stream {
		body["stream_format"] = "sse"
	}
	return "/audio/speech", body
}

func gemini(a Ask) (string, object) {
	system, turns := splitSystem(a.Messages)
	var contents []object
	for _, turn := range turns {
		role := strings.Replace(turn.Role, Assistant, "model", 1)
		contents = append(contents, object{"role": role, "parts": []object{{"text": turn.Text}}})
	}
	body := object{"contents": contents, "generationConfig": object{"maxOutputTokens": a.MaxTokens}}
	if system != "" {
		body["systemInstruction"] = object{"parts": []object{{"text": system}}}
	}
	if a.Stream {
		return "/models/" + url.PathEscape(a.Model) + ":streamGenerateContent", body
	}
	return "/models/" + url.PathEscape(a.Model) + ":generateContent", body
}

func embeddings(a Ask) (string, object) {
	return "/embeddings", object{"model": a.Model, "input": plainText(a.Messages)}
}

func ollama(a Ask) (string, object) {
	options := object{"num_predict": a.MaxTokens}
	return "/api/chat", object{"model": a.Model, "stream": a.Stream, "messages": a.Messages, "options": options}
}

// bedrockConverse leaves signing the request to the gateway.
func bedrockConverse(a Ask) (string, object) {
	system, turns := splitSystem(a.Messages)
	var conversation []object
	for _, turn := range turns {
		conversation = append(conversation, object{"role": turn.Role, "content": []object{{"text": turn.Text}}})
	}
	body := object{"messages": conversation, "inferenceConfig": object{"maxTokens": a.MaxTokens}}
	if system != "" {
		body["system"] = []object{{"text": system}}
	}
	if a.Stream {
		return "/model/" + url.PathEscape(a.Model) + "/converse-stream", body
	}
	return "/model/" + url.PathEscape(a.Model) + "/converse", body
}
