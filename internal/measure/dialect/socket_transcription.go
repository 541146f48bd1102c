package dialect

// VLLMTranscription is vLLM's live transcription, which shares its path with OpenAI's Realtime API.
var VLLMTranscription = &Dialect{
	Name:  "vllm_transcription",
	Paths: []string{"/v1/realtime"},

	Keys:       "delta text" + openAIUsageKeys,
	Operation:  "generate_content",
	MayBeEmpty: true,
}

var transcriptionAPI = &socketAPI{
	dialect: VLLMTranscription,
	// The same events with a session in them are OpenAI's.
	opens: func(p *probe) match {
		return matchIf(isAny(p.kind, "session.created", "session.update") && !p.has("session"), fits)
	},
	newRouter: func(c *Conversation) router { return &transcriptionRouter{Conversation: c} },
	isCall:    true,
}

type transcriptionRouter struct {
	*Conversation
	// turn is nil between transcriptions.
	turn  Turn
	begun bool
}

func (s *transcriptionRouter) fromClient() {
	var kind, model []byte
	var isFinal bool
	for key := range s.json.Fields {
		switch string(key) {
		case "type":
			kind = s.json.Text()
		case "model":
			model = s.json.Text()
		case "final":
			isFinal = s.json.Truthy()
		}
	}
	switch {
	case string(kind) == "session.update":
		s.askFor(model)
	case string(kind) == "input_audio_buffer.commit" && !isFinal && s.turn == nil:
		s.turn = s.open(Requested, stateless(readTranscription))
	}
}

func (s *transcriptionRouter) fromServer() {
	kind, code := s.typeAnd("code")
	isOutput := hasPrefix(kind, "transcription.")
	if isOutput && s.turn == nil {
		s.turn = s.open(Unseen, stateless(readTranscription))
	}
	switch {
	case s.turn == nil:
	case string(kind) == "transcription.done", isErrorName(kind) && string(code) == "processing_error":
		s.turn.Take()
		s.turn.End()
		s.turn, s.begun = nil, false
	case isOutput, s.begun && !s.json.AtEnd():
		s.turn.Take()
		s.begun = true
	case string(code) == "model_not_validated" && !s.begun:
		withdraw(&s.turn)
	}
}

func readTranscription(r *Reader) {
	e := &r.event
	for key := range r.json.Fields {
		switch string(key) {
		case "delta":
			r.outputText(Answer)
		case "usage":
			r.openAIUsage()
		default:
			r.common(key)
		}
	}
	e.own, e.terminal = true, string(e.kind) == "transcription.done"
}
