package mock

import (
	"fmt"
	"slices"
)

// request is the part of a request's body that the mock reads. Fields whose shape differs from one API
// to the next have the type any.
type request struct {
	Model         string   `json:"model"`
	Stream        *bool    `json:"stream"`
	StreamFormat  string   `json:"stream_format"`
	Modalities    []string `json:"modalities"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Input any `json:"input"`

	Tools      any `json:"tools"`
	ToolConfig any `json:"toolConfig"` // Bedrock has its tools here.
	ToolChoice any `json:"tool_choice"`

	ReasoningEffort  any `json:"reasoning_effort"`             // Chat.
	Reasoning        any `json:"reasoning"`                    // Responses.
	Thinking         any `json:"thinking"`                     // Anthropic.
	Think            any `json:"think"`                        // Ollama.
	GenerationConfig any `json:"generationConfig"`             // Gemini.
	ModelFields      any `json:"additionalModelRequestFields"` // Bedrock.
}

// field returns the value at the end of a chain of keys, or nil.
func field(value any, keys ...string) any {
	for _, key := range keys {
		o, _ := value.(object)
		value = o[key]
	}
	return value
}

// tools returns the names of the tools that the model may call.
func (r request) tools() []string {
	if r.ToolChoice == "none" || field(r.ToolChoice, "type") == "none" {
		return nil
	}
	return toolNames(list{r.Tools, field(r.ToolConfig, "tools")})
}

var longName = fmt.Sprintf("a tool's name can be at most %d bytes", maxNameBytes)

func (r request) hasLongName() bool {
	return slices.ContainsFunc(r.tools(), func(name string) bool { return len(name) > maxNameBytes })
}

func toolNames(tools any) (names []string) {
	switch tools := tools.(type) {
	case list:
		for _, tool := range tools {
			names = append(names, toolNames(tool)...)
		}
	case object:
		name, named := tools["name"].(string)
		if named && name != "" {
			return []string{name}
		}
		return toolNames(list{tools["function"], tools["functionDeclarations"], tools["toolSpec"]})
	}
	return names
}

func (r request) asksForReasoning() bool {
	settings := list{
		r.ReasoningEffort, field(r.Reasoning, "effort"), field(r.Thinking, "type"), r.Think,
		field(r.GenerationConfig, "thinkingConfig", "includeThoughts"), field(r.ModelFields, "thinking", "type"),
	}
	return slices.ContainsFunc(settings, func(s any) bool {
		return s != nil && s != false && s != "none" && s != "disabled"
	})
}
