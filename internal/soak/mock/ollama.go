package mock

import "time"

var (
	ollamaChatAPI = ollamaAPI(wholeCalls, "content", func(output object) object {
		output["role"] = "assistant"
		return object{"message": output}
	})
	ollamaGenerateAPI = ollamaAPI(noCalls, "response", func(output object) object { return output })
)

// ollamaAPI returns one of Ollama's two APIs, which differ in the key of the text and in what is around it.
func ollamaAPI(calls callStyle, textKey string, wrap func(output object) object) api {
	add := func(output object, b block, text string) object {
		switch b.kind {
		case textBlock:
			output[textKey] = text
		case reasoningBlock:
			output["thinking"] = text
		case callBlock:
			earlier, _ := output["tool_calls"].(list)
			call := object{"id": b.id, "function": object{"name": b.tool, "arguments": b.arguments()}}
			output["tool_calls"] = append(earlier, call)
		}
		return output
	}
	line := func(a answer, output object, done bool) object {
		o := wrap(output)
		o["model"], o["created_at"], o["done"] = a.model(), time.Unix(created, 0).UTC(), done
		if done {
			o["done_reason"], o["prompt_eval_count"], o["eval_count"] = "stop", inputTokens, a.tokens()
		}
		return o
	}

	return api{
		framing: &ndjson,
		stream: func(s *script) {
			for _, b := range s.blocks {
				s.sendPieces(b, b.frames, func(piece string) event {
					return frame(line(s.answer, add(object{textKey: ""}, b, piece), false))
				})
			}
			last := frame(line(s.answer, object{textKey: ""}, true))
			s.sendFinish(last.terminal().counting(inputTokens, s.tokens(), 0))
		},
		whole: func(a answer) whole {
			output := object{textKey: ""}
			for _, b := range a.blocks {
				add(output, b, b.text())
			}
			w := a.wholeJSON(line(a, output, true), "stop")
			w.says.ReasoningTokens = 0 // Ollama does not count them apart.
			return w
		},
		failure: func(string, int) []event { return []event{frame(object{"error": injected}).failing()} },
		faults:  []Fault{EmptyAnswer},
		calls:   calls, reasons: true,
	}
}
