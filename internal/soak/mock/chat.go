package mock

import "github.com/ssetap/ssetap/internal/soak/refclient"

// created is fixed, so that the same request gets the same bytes.
const created = 1767225600

func done() event {
	return event{data: []byte("[DONE]"), Meaning: refclient.Meaning{Frame: true, Terminal: true}}
}

// completion wraps one choice, or none if it is nil, as chat and legacy completions do.
func completion(r request, kind string, choice object, finish any) object {
	choices := list{}
	if choice != nil {
		choice["index"], choice["logprobs"], choice["finish_reason"] = 0, nil, finish
		choices = append(choices, choice)
	}
	return object{"id": "cmpl-mock", "object": kind, "created": created, "model": r.Model, "choices": choices}
}

func withUsage(o object, tokens int) object {
	o["usage"] = object{"prompt_tokens": inputTokens, "completion_tokens": tokens, "total_tokens": inputTokens + tokens}
	return o
}

// completionEnding returns a script that has only the ways in which chat and legacy completions end.
func completionEnding(r request, kind string, lastChoice object, tokens int) script {
	finish := frame(completion(r, kind, lastChoice, "stop"))
	finish.Finish = true
	s := script{streamed: r.Stream, closing: []event{finish}, failure: chatFailure()}
	if r.StreamOptions.IncludeUsage {
		s.closing = append(s.closing, frame(withUsage(completion(r, kind, nil, nil), tokens)).counting(inputTokens, tokens))
	}
	s.closing = append(s.closing, done())
	return s
}

func chatFailure() []event {
	failure := object{"message": "injected fault", "type": "server_error", "param": nil, "code": 500}
	return []event{frame(object{"error": failure}).failing(), done()}
}

const chatChunk = "chat.completion.chunk"

func chatDelta(r request, delta object) object {
	return completion(r, chatChunk, object{"delta": delta}, nil)
}

func chat(r request, tokens int) script {
	s := completionEnding(r, chatChunk, object{"delta": object{}}, tokens)
	s.opening = []event{frame(chatDelta(r, object{"role": "assistant", "content": ""}))}
	s.content = func(i int) event { return frame(chatDelta(r, object{"content": word(i)})) }
	s.whole = asJSON(func() object {
		message := object{"role": "assistant", "content": text(tokens)}
		return withUsage(completion(r, "chat.completion", object{"message": message}, "stop"), tokens)
	})
	return s
}

func completions(r request, tokens int) script {
	const kind = "text_completion"
	s := completionEnding(r, kind, object{"text": ""}, tokens)
	s.content = func(i int) event { return frame(completion(r, kind, object{"text": word(i)}, nil)) }
	s.whole = asJSON(func() object { return withUsage(completion(r, kind, object{"text": text(tokens)}, "stop"), tokens) })
	return s
}
