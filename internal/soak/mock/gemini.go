package mock

import "fmt"

func gemini(model string, streamed bool, tokens int) script {
	chunk := func(text string, last bool) object {
		candidate := object{"index": 0, "content": object{"role": "model", "parts": list{object{"text": text}}}}
		o := object{"candidates": list{candidate}, "modelVersion": model, "responseId": "mock"}
		if last {
			candidate["finishReason"] = "STOP"
			o["usageMetadata"] = object{
				"promptTokenCount": inputTokens, "candidatesTokenCount": tokens, "totalTokenCount": inputTokens + tokens,
			}
		}
		return o
	}
	withCRLF := func(o object) event {
		e := frame(o)
		e.raw = fmt.Appendf(nil, "data: %s\r\n\r\n", e.data)
		return e
	}
	finish := withCRLF(chunk("", true)).counting(inputTokens, tokens)
	finish.Finish = true
	return script{
		streamed: streamed,
		content:  func(i int) event { return withCRLF(chunk(word(i), false)) },
		closing:  []event{finish},
		failure:  []event{withCRLF(object{"error": object{"code": 503, "message": "injected fault", "status": "UNAVAILABLE"}}).failing()},
		whole:    asJSON(func() object { return chunk(text(tokens), true) }),
	}
}
