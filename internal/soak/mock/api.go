package mock

import (
	"slices"
	"strings"
)

// callStyle says how an API streams tool calls.
type callStyle int

const (
	noCalls       callStyle = iota
	streamedCalls           // The arguments are JSON text, in pieces.
	wholeCalls              // A call is one frame, and its arguments are an object.
)

// api is one way to ask for an answer and to send it.
type api struct {
	framing *framing
	stream  func(*script)
	whole   func(answer) whole

	// failure returns the events that report an error in place of a content frame, which was the nth event.
	// An empty errorType asks for a usual one.
	failure func(errorType string, n int) []event

	// bargeIn returns the events that take the place of a content frame when the user interrupts.
	bargeIn func() []event

	faults  []Fault // The defects and endings that it can have. The framing has a list of its own.
	calls   callStyle
	reasons bool
}

// route returns the API at a path, or nil, and whether the request asks for a stream. Where the path
// names the model, it puts that in the request.
func route(path string, r *request) (_ *api, streamed bool) {
	streamed = r.Stream != nil && *r.Stream
	last := strings.LastIndex(path, "/")
	folder, resource := path[:max(0, last)], path[last+1:]
	geminiModel, method, _ := strings.Cut(resource, ":")
	_, bedrockModel, isBedrock := strings.Cut(folder, "/model/")

	switch {
	case strings.HasSuffix(path, "/chat/completions") && slices.Contains(r.Modalities, "audio"):
		return &omniAPI, streamed
	case strings.HasSuffix(path, "/chat/completions"):
		return &chatAPI, streamed
	case resource == "completions":
		return &completionsAPI, streamed
	case resource == "responses":
		return &responsesAPI, streamed
	case resource == "messages":
		return &anthropicAPI, streamed
	case resource == "embeddings":
		return &embeddingsAPI, false
	case resource == "speech" && r.StreamFormat == "sse":
		return &speechAPI, true
	case resource == "speech":
		return &rawSpeechAPI, r.StreamFormat == "audio"
	case method == "streamGenerateContent", method == "generateContent":
		r.Model = geminiModel
		return &geminiAPI, method == "streamGenerateContent"
	case strings.HasSuffix(path, "/api/chat"):
		return &ollamaChatAPI, streamed || r.Stream == nil
	case strings.HasSuffix(path, "/api/generate"):
		return &ollamaGenerateAPI, streamed || r.Stream == nil
	case isBedrock:
		r.Model = bedrockModel
		return routeBedrock(bedrockModel, resource)
	}
	return nil, false
}

// allows reports whether a stream of this API can suffer the fault.
func (a *api) allows(fault Fault) bool {
	return slices.Contains(a.faults, fault) || slices.Contains(a.framing.faults, fault)
}

// admit returns the fault if a stream of this API can suffer it, and otherwise none.
func (a *api) admit(fault Fault) Fault {
	if !a.allows(fault) {
		return ""
	}
	return fault
}
