package mock

import "cmp"

var geminiReasons = finishReasons{stop: "STOP", failed: "MALFORMED_FUNCTION_CALL"}

var geminiAPI = api{
	framing: &sseCRLF,
	stream: func(s *script) {
		for _, b := range s.blocks {
			s.sendPieces(b, b.frames, func(piece string) event {
				return frame(geminiChunk(s.answer, list{geminiPart(b, piece)}, false))
			})
		}
		last := frame(geminiChunk(s.answer, list{object{"text": ""}}, true))
		s.sendFinish(last.finishing().counting(inputTokens, s.tokens(), s.reasoningTokens()))
	},
	whole: func(a answer) whole {
		parts := list{}
		for _, b := range a.blocks {
			parts = append(parts, geminiPart(b, b.text()))
		}
		return a.wholeJSON(geminiChunk(a, parts, true), a.finishReason(geminiReasons))
	},
	failure: func(errorType string, _ int) []event {
		failure := object{"code": 503, "message": injected, "status": cmp.Or(errorType, "UNAVAILABLE")}
		return []event{frame(object{"error": failure}).failing()}
	},
	faults: []Fault{ForeignFrame, EmptyAnswer, FailedFinish},
	calls:  wholeCalls, reasons: true,
}

func geminiPart(b block, text string) object {
	switch b.kind {
	case reasoningBlock:
		return object{"text": text, "thought": true}
	case callBlock:
		return object{"functionCall": object{"name": b.tool, "args": b.arguments()}}
	}
	return object{"text": text}
}

func geminiChunk(a answer, parts list, last bool) object {
	candidate := object{"index": 0, "content": object{"role": "model", "parts": parts}}
	o := object{"candidates": list{candidate}, "modelVersion": a.model(), "responseId": "mock"}
	if !last {
		return o
	}
	candidate["finishReason"] = a.finishReason(geminiReasons)
	thoughts := a.reasoningTokens()
	usage := object{
		"promptTokenCount": inputTokens, "candidatesTokenCount": a.tokens() - thoughts,
		"totalTokenCount": inputTokens + a.tokens(),
	}
	if thoughts > 0 {
		usage["thoughtsTokenCount"] = thoughts
	}
	o["usageMetadata"] = usage
	return o
}
