package refclient

import "strings"

// dialect is what the client knows of one API's frames.
type dialect struct {
	owns         func(object) bool
	read         func(object) Meaning
	finishReason []string             // The paths at which a frame may have one.
	newChecker   func(*judge) checker // It is nil if the dialect has no defects of its own.
	endsInDone   bool                 // [DONE] is its terminal event, and not just something that may follow it.
	mayBeSilent  bool                 // An answer with no output is no defect.
}

// checker follows one stream's frames, and tells its judge of defects.
type checker func(*payload)

var dialects = []*dialect{&responses, &anthropic, &media, &chat, &gemini, &ollama, &converse, &titan}

func dialectOf(o object) *dialect {
	for _, d := range dialects {
		if d.owns(o) {
			return d
		}
	}
	return nil
}

// generated is the meaning of a frame that may hold part of the answer, reasoning, both or neither.
func generated(answer, reasoning bool) Meaning {
	return Meaning{Output: answer || reasoning, Reasoning: reasoning && !answer}
}

// media is OpenAI's speech and transcription.
var media = dialect{
	owns: func(o object) bool {
		kind := o.text("type")
		return strings.HasPrefix(kind, "speech.audio.") || strings.HasPrefix(kind, "transcript.text.")
	},
	read: func(o object) Meaning {
		if strings.HasSuffix(o.text("type"), ".done") {
			return Meaning{Terminal: true}
		}
		return Meaning{Output: o.has("audio", "audio_data", "delta", "text"), Audio: o.has("audio", "audio_data")}
	},
	mayBeSilent: true,
}

var gemini = dialect{
	owns: func(o object) bool { return o.has("candidates", "usageMetadata", "promptFeedback") },
	read: func(o object) Meaning {
		var answer, reasoning bool
		for _, part := range o.child("candidates.content").children("parts") {
			if part["thought"] == true {
				reasoning = reasoning || part.has("text")
				continue
			}
			answer = answer || part.has("text", "functionCall", "inlineData", "executableCode", "codeExecutionResult")
		}
		m := generated(answer, reasoning)
		m.Finish = o.has("candidates.finishReason", "promptFeedback.blockReason")
		return m
	},
	finishReason: []string{"candidates.finishReason", "promptFeedback.blockReason"},
	newChecker: func(j *judge) checker {
		return func(p *payload) { j.cutShort = j.cutShort || p.has("promptFeedback.blockReason") }
	},
}

var ollama = dialect{
	owns: func(o object) bool { return o.has("done") && o.has("model") },
	read: func(o object) Meaning {
		m := generated(
			o.has("message.content", "message.tool_calls", "message.images", "response", "tool_calls"),
			o.has("message.thinking", "thinking"),
		)
		m.Terminal = o["done"] == true
		return m
	},
	finishReason: []string{"done_reason"},
	newChecker: func(j *judge) checker {
		// A request that only loads or unloads a model is served without any output.
		return func(p *payload) { j.answered = j.answered || p.finishReason == "load" || p.finishReason == "unload" }
	},
}
