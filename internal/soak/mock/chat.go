package mock

import (
	"cmp"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

// created is fixed, so that the same request gets the same bytes.
const created = 1767225600

const (
	chatChunk      = "chat.completion.chunk"
	textCompletion = "text_completion"
)

var (
	chatReasons = finishReasons{stop: "stop", toolCalls: "tool_calls", failed: "abort"}

	// completionFaults are those that chat shares with its spoken form.
	completionFaults = []Fault{IDChanged, ForeignFrame, EmptyAnswer, FailedFinish}
)

var chatAPI = api{
	framing: &sse, stream: streamChat, whole: wholeChat, failure: chatFailure,
	faults: append([]Fault{ToolArguments, ToolCallIdentity}, completionFaults...),
	calls:  streamedCalls, reasons: true,
}

var completionsAPI = api{
	framing: &sse, stream: streamCompletions, whole: wholeCompletions, failure: chatFailure,
	faults: []Fault{IDChanged, ForeignFrame, FailedFinish}, // Filling in the middle, it may rightly say nothing.
}

func done() event {
	return event{data: []byte("[DONE]"), Meaning: refclient.Meaning{Frame: true, Terminal: true}}
}

// completion wraps one choice, or none if it is nil, as chat and legacy completions do.
func completion(model, kind string, choice object, finishReason any) object {
	choices := list{}
	if choice != nil {
		choice["index"], choice["logprobs"], choice["finish_reason"] = 0, nil, finishReason
		choices = append(choices, choice)
	}
	return object{"id": "cmpl-mock", "object": kind, "created": created, "model": model, "choices": choices}
}

// contentChunk wraps the choice of the next content frame.
func (s *script) contentChunk(kind string, choice object) object {
	o := completion(s.model(), kind, choice, nil)
	if s.strikes(IDChanged) {
		o["id"] = "cmpl-another"
	}
	return o
}

func withChatUsage(o object, a answer, tokens int) object {
	usage := object{"prompt_tokens": inputTokens, "completion_tokens": tokens, "total_tokens": inputTokens + tokens}
	if a.reasoningTokens() > 0 {
		usage["completion_tokens_details"] = object{"reasoning_tokens": a.reasoningTokens()}
	}
	o["usage"] = usage
	return o
}

func openChat(s *script) {
	s.send(frame(completion(s.model(), chatChunk, object{"delta": object{"role": "assistant", "content": ""}}, nil)))
}

// endCompletion sends the finish reason, the usage if it was asked for, and [DONE].
func endCompletion(s *script, kind string, lastChoice object, tokens int) {
	s.sendFinish(frame(completion(s.model(), kind, lastChoice, s.finishReason(chatReasons))).finishing())
	if s.request.StreamOptions.IncludeUsage {
		usage := withChatUsage(completion(s.model(), kind, nil, nil), s.answer, tokens)
		s.send(frame(usage).counting(inputTokens, tokens, s.reasoningTokens()))
	}
	s.send(done())
}

func chatFailure(errorType string, _ int) []event {
	failure := object{"message": injected, "type": cmp.Or(errorType, "server_error"), "param": nil, "code": 500}
	return []event{frame(object{"error": failure}).failing(), done()}
}

// chatField returns the field of a message that holds a block of text or reasoning.
func chatField(b block) string {
	if b.kind == reasoningBlock {
		return "reasoning_content"
	}
	return "content"
}

func chatCall(b block, arguments string) object {
	return withID(object{"type": "function", "function": object{"name": b.tool, "arguments": arguments}}, "id", b)
}

// withID puts a call's id under the key, unless a fault has taken the id away.
func withID(o object, key string, b block) object {
	if b.id != "" {
		o[key] = b.id
	}
	return o
}

func streamChat(s *script) {
	delta := func(key string, value any) event {
		return frame(s.contentChunk(chatChunk, object{"delta": object{key: value}}))
	}
	openChat(s)
	calls := 0
	for _, b := range s.blocks {
		if b.kind != callBlock {
			s.sendPieces(b, b.frames, func(piece string) event { return delta(chatField(b), piece) })
			continue
		}
		head := chatCall(b, "")
		head["index"] = calls
		s.sendContent(b, delta("tool_calls", list{head}))
		s.sendPieces(b, b.frames-1, func(piece string) event {
			return delta("tool_calls", list{object{"index": calls, "function": object{"arguments": piece}}})
		})
		calls++
	}
	endCompletion(s, chatChunk, object{"delta": object{}}, s.tokens())
}

func wholeChat(a answer) whole {
	message := object{"role": "assistant", "content": ""}
	var calls list
	for _, b := range a.blocks {
		if b.kind != callBlock {
			message[chatField(b)] = b.text()
			continue
		}
		calls = append(calls, chatCall(b, b.joined(b.frames-1)))
		message["content"], message["tool_calls"] = nil, calls
	}
	return wholeCompletion(a, "chat.completion", object{"message": message})
}

func streamCompletions(s *script) {
	if s.strikes(IDChanged) && s.tokens() > 0 { // It is a defect only to return to an id, so one must come first.
		s.send(frame(completion(s.model(), textCompletion, object{"text": ""}, nil)))
	}
	for _, b := range s.blocks {
		s.sendPieces(b, b.frames, func(piece string) event {
			return frame(s.contentChunk(textCompletion, object{"text": piece}))
		})
	}
	endCompletion(s, textCompletion, object{"text": ""}, s.tokens())
}

func wholeCompletions(a answer) whole {
	return wholeCompletion(a, textCompletion, object{"text": block{}.joined(a.tokens())})
}

func wholeCompletion(a answer, kind string, choice object) whole {
	reason := a.finishReason(chatReasons)
	return a.wholeJSON(withChatUsage(completion(a.model(), kind, choice, reason), a, a.tokens()), reason)
}
