package dialect

import (
	"bytes"
	"cmp"

	"github.com/ssetap/ssetap/internal/measure/sound"
	"github.com/ssetap/ssetap/sse/record"
)

// GeminiLive is BidiGenerateContent. Its messages have no type, and its clients spell keys in two ways.
var GeminiLive = &Dialect{
	Name:  "gemini_live",
	Paths: []string{"BidiGenerateContent", "BidiGenerateContentConstrained"},

	Keys: `serverContent modelTurn parts role text thought inlineData mimeType data outputTranscription toolCall
		functionCalls name generationComplete turnComplete turnCompleteReason interrupted usageMetadata promptTokenCount
		responseTokenCount thoughtsTokenCount totalTokenCount`,
	UserKeys:   "args",
	Operation:  "generate_content",
	MayBeEmpty: true,
}

var geminiLiveAPI = &socketAPI{
	dialect: GeminiLive,
	opens: func(p *probe) match {
		return matchIf(p.fieldHas("setup", "model"), proves)
	},
	newRouter: func(c *Conversation) router { return &geminiRouter{Conversation: c} },
	isCall:    true,
}

// geminiRouter has one turn at a time. The server announces no answer, so a turn begins with its first output.
type geminiRouter struct {
	*Conversation
	// Each of these may be nil. The next answer is to asked, or else it starts at hinted.
	current, asked, hinted Turn
	hint                   geminiHint
	// interrupted reports that the user has cut in, and the server has yet to end that turn.
	interrupted bool
}

// geminiHint is a message that may or may not be the start of the next turn.
type geminiHint uint8

const (
	// toolResult is answered in the open turn by the Developer API, and in another by Vertex.
	toolResult geminiHint = iota
	// secondRequest came before the first had any output. It has its own answer only if it interrupts that one.
	secondRequest
	// endOfSound may follow no speech at all.
	endOfSound
	endOfSpeech
)

func isGeminiMedia(key []byte) bool {
	return isAny(key, "audio", "video", "mediaChunks", "media_chunks")
}

func (s *geminiRouter) fromClient() {
	for key := range s.json.Fields {
		switch string(key) {
		case "setup":
			model := s.json.TextOf("model")
			s.askFor(model[bytes.LastIndexByte(model, '/')+1:])
		case "clientContent", "client_content":
			if s.json.AnyOf("turnComplete", "turn_complete") {
				s.ask()
			}
		case "toolResponse", "tool_response":
			s.readToolResponse()
		case "realtimeInput", "realtime_input":
			s.readRealtimeInput()
		}
	}
}

func (s *geminiRouter) readToolResponse() {
	isSilent := false
	for range s.json.Fields {
		for range s.json.Items {
			isSilent = string(s.json.TextOf("scheduling")) == "SILENT" || isSilent
		}
	}
	switch {
	case isSilent:
	case s.current != nil:
		s.setHint(toolResult)
	default:
		s.ask()
	}
}

func (s *geminiRouter) readRealtimeInput() {
	for key := range s.json.Fields {
		switch {
		case isGeminiMedia(key):
			s.dropHint(endOfSound)
		case s.json.Is('n'), s.json.Is('f'): // null or false
		case isAny(key, "activityEnd", "activity_end", "text"):
			s.ask()
		case isAny(key, "audioStreamEnd", "audio_stream_end") && s.current == nil:
			s.setHint(endOfSound)
		}
	}
}

func (s *geminiRouter) ask() {
	if s.asked != nil {
		s.setHint(secondRequest)
		return
	}
	withdraw(&s.hinted)
	s.asked = s.openTurn(Requested)
}

func (s *geminiRouter) setHint(hint geminiHint) {
	withdraw(&s.hinted)
	s.hinted, s.hint = s.openTurn(Hinted), hint
}

func (s *geminiRouter) dropHint(hint geminiHint) {
	if s.hint == hint {
		withdraw(&s.hinted)
	}
}

func (s *geminiRouter) openTurn(start TurnStart) Turn {
	return s.open(start, &geminiLiveReader{conversation: s.Conversation})
}

// geminiMessage is what a router needs of a server's message.
type geminiMessage struct {
	// ofTurn reports that it is about the answer, and not about the session or the user's speech.
	ofTurn                    bool
	output, interrupted, ends bool
	// explains reports a reason for the end that is worth a record even without output, such as a filter.
	explains bool
}

func (s *geminiRouter) fromServer() {
	var m geminiMessage
	for key := range s.json.Fields {
		switch string(key) {
		case "serverContent":
			s.readServerContent(&m)
		case "toolCall":
			m.output = s.json.Truthy() || m.output
		case "usageMetadata":
			m.ofTurn = true
		case "voiceActivity":
			if string(s.json.TextOf("voiceActivityType")) == "ACTIVITY_END" && s.asked == nil {
				s.setHint(endOfSpeech)
			}
		}
	}
	s.interrupted = s.interrupted || m.interrupted
	if m.output || m.ends && m.explains && s.asked != nil {
		s.begin()
	}
	switch {
	case s.current == nil:
	case s.current.Settled() && !m.output && (m.ofTurn || m.ends):
		s.current.Note() // turnComplete waits until the sound would have been played.
	case m.ofTurn, m.output, m.ends, !s.json.AtEnd():
		s.current.Take()
	}
	if m.ends {
		s.end()
	}
}

func (s *geminiRouter) readServerContent(m *geminiMessage) {
	for key := range s.json.Fields {
		switch string(key) {
		case "modelTurn":
			m.output = s.json.Truthy() || m.output
		case "outputTranscription":
			m.output = s.json.AnyOf("text") || m.output
		case "generationComplete":
			m.ofTurn = true
		case "interrupted":
			m.interrupted, m.ofTurn = s.json.Truthy(), true
		case "turnComplete":
			m.ends = s.json.Truthy()
		case "turnCompleteReason":
			m.explains = finishOf(s.json.Text()) != record.FinishOther
		}
	}
}

// begin sees to it that there is a turn for output.
func (s *geminiRouter) begin() {
	switch {
	case s.current != nil:
		s.dropHint(toolResult)
		return
	case s.asked != nil:
		s.current, s.asked = s.asked, nil
	case s.hinted != nil:
		s.current, s.hinted = s.hinted, nil
	default:
		s.current = s.openTurn(Unseen)
	}
	s.interrupted = false
}

func (s *geminiRouter) end() {
	switch {
	case s.current != nil:
		s.current.End()
	case !s.interrupted: // The model chose to say nothing.
		withdraw(&s.asked)
		withdraw(&s.hinted)
	}
	if !s.interrupted {
		s.dropHint(secondRequest)
	}
	s.current, s.interrupted = nil, false
}

type geminiLiveReader struct {
	conversation *Conversation
	// calledATool reports that the latest output was a call.
	calledATool bool
}

func (s *geminiLiveReader) read(r *Reader) {
	e := &r.event
	e.own = true
	calls := false
	for key := range r.json.Fields {
		switch string(key) {
		case "serverContent":
			s.readContent(r)
		case "toolCall":
			calls = r.json.Truthy()
			r.output(Answer, calls)
		case "usageMetadata":
			readGeminiUsage(r)
		}
	}
	if e.Output != 0 && r.valid() {
		if s.calledATool { // What was generated before a tool's result is not the whole answer.
			r.Terminal, r.finish = false, ""
		}
		s.calledATool = calls
	}
	switch {
	case !e.terminal || e.finish != "" || r.finish != "":
	case s.calledATool:
		r.finishAs(record.FinishToolCalls, nil)
	default:
		r.finishAs(record.FinishStop, nil)
	}
}

func (s *geminiLiveReader) readContent(r *Reader) {
	e := &r.event
	for key := range r.json.Fields {
		switch string(key) {
		case "modelTurn":
			for range r.under("parts") {
				for range r.json.Items {
					s.readPart(r)
				}
			}
		case "outputTranscription":
			for range r.under("text") {
				r.outputText(Answer)
			}
		case "generationComplete", "turnComplete":
			e.terminal = r.json.Truthy() || e.terminal
		case "interrupted":
			if r.json.Truthy() {
				r.finishAs(record.FinishOther, key)
				e.terminal, e.cut = true, true
			}
		case "turnCompleteReason":
			if reason := r.json.Text(); !hasSuffix(reason, "_UNSPECIFIED") {
				r.finishWith(reason)
			}
		}
	}
}

func (s *geminiLiveReader) readPart(r *Reader) {
	kind, present := Answer, false
	for key := range r.json.Fields {
		switch string(key) {
		case "text":
			text, hasText := r.textOrTruthy()
			r.event.text, present = text, present || hasText
		case "thought":
			if r.json.Truthy() {
				kind = Summary
			}
		case "functionCall", "executableCode", "codeExecutionResult":
			present = r.json.Truthy() || present
		case "inlineData":
			s.readSound(r)
		}
	}
	r.output(kind, present)
}

func (s *geminiLiveReader) readSound(r *Reader) {
	mediaType, data := readGeminiBlob(r)
	if !hasPrefix(mediaType, "audio/pcm") {
		r.output(Answer, len(data) > 0)
		return
	}
	s.conversation.outputSound(r, data, cmp.Or(sound.FormatOf(mediaType), speechFormat)) // Vertex gives no rate.
}
