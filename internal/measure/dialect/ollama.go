package dialect

import (
	"time"

	"github.com/ssetap/ssetap/internal/measure/framing"
)

// Ollama is Ollama's own chat and generate.
var Ollama = &Dialect{
	Name:     "ollama",
	Framings: []*framing.Format{framing.NDJSON},
	Paths:    []string{"/api/chat", "/api/generate"},
	Detect: func(p *probe) match {
		return matchIf(p.has("done") && p.has("model") && p.has("message", "response", "done_reason"), proves)
	},
	NewReader: stateless(readOllama).newReader,

	// Applications often serve plain text at /api/chat.
	LikelyAnswerPaths: []string{"/api/chat", "/api/generate", "/api/embed", "/api/embeddings"},
	ReadAnswer: func(r *Reader) {
		readOllama(r)
		r.event.own = r.event.terminal // Anything else is the first line of a stream with the wrong label.
	},

	Keys: `created_at role content thinking response images tool_calls function name index done done_reason context
		total_duration load_duration prompt_eval_count prompt_eval_duration eval_count eval_duration`,
	UserKeys:  "arguments",
	Operation: "chat",
}

// ollamaChores are the reasons with which a request ends that has no prompt, and only loads or unloads the model.
var ollamaChores = []string{"load", "unload"}

func readOllama(r *Reader) {
	e := &r.event
	for key := range r.json.Fields {
		switch string(key) {
		case "model":
			e.model = r.json.Text()
		case "message":
			for key := range r.json.Fields {
				readOllamaOutput(r, key)
			}
		case "done":
			e.own, e.terminal = true, r.json.Truthy()
		case "embedding", "embeddings":
			e.own, e.terminal = true, true
		case "done_reason":
			r.finishWith(r.json.Text())
		case "prompt_eval_count":
			r.tokens(inputTokens)
		case "eval_count":
			r.tokens(outputTokens)
		case "prompt_eval_duration":
			r.prefillIn(time.Nanosecond)
		case "error":
			r.errorValue()
		default:
			readOllamaOutput(r, key)
		}
	}
	if r.valid() && isAny(e.reason, ollamaChores...) {
		r.checks.mayBeEmpty = true
	}
}

func readOllamaOutput(r *Reader, key []byte) {
	switch string(key) {
	case "content", "response":
		r.outputText(Answer)
	case "thinking":
		r.outputText(Reasoning)
	case "tool_calls", "images", "image":
		r.output(Answer, r.json.Truthy())
	}
}
