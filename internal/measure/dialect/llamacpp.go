package dialect

// LlamaCpp is llama.cpp's own completion endpoint.
var LlamaCpp = &Dialect{
	Name:        "llamacpp",
	Framings:    overSSE,
	LikelyPaths: []string{"/completion", "/infill"},
	Detect: func(p *probe) match {
		if !p.has("content") || !p.at("stop").Is('t') && !p.at("stop").Is('f') {
			return noMatch
		}
		return max(fits, matchIf(p.has("tokens_predicted", "id_slot", "slot_id", "stop_type"), proves))
	},
	NewReader: func() frameReader { return new(llamaCppReader) },

	LikelyAnswerPaths: []string{"/completion", "/infill"},
	ReadAnswer:        func(r *Reader) { new(llamaCppReader).read(r) },

	Keys: `index content tokens stop stop_type stopping_word id_slot tokens_predicted tokens_evaluated tokens_cached
		truncated prompt prompt_progress`,
	UserKeys:  "generation_settings",
	Operation: "text_completion",
}

type llamaCppReader struct{ batch batch }

func (l *llamaCppReader) read(r *Reader) {
	e := &r.event
	var update choice
	for key := range r.json.Fields {
		switch string(key) {
		case "content":
			r.outputText(Answer)
		case "index":
			update.index, _ = r.json.Count()
		case "stop":
			e.own, update.finished = true, r.json.Truthy()
		case "stop_type":
			r.finishWith(r.json.Text())
		case "model":
			e.model = r.json.Text()
		case "tokens_evaluated":
			r.tokens(inputTokens)
		case "tokens_predicted":
			r.tokens(outputTokens)
		default:
			r.common(key)
		}
	}
	if e.own && r.valid() {
		l.batch.take(r, update)
	}
}
