package dialect

import (
	"cmp"
	"slices"

	"github.com/ssetap/ssetap/internal/measure/sound"
	"github.com/ssetap/ssetap/internal/measure/websocket"
)

// VLLMSpeech is vLLM-Omni's speech from text that is still being written. A turn is an utterance, of one or more
// sentences.
var VLLMSpeech = &Dialect{
	Name:  "vllm_speech",
	Paths: []string{"/audio/speech/stream"},

	Keys:       "utterance_index sentence_index sentence_text format sample_rate audio_b64 total_bytes total_sentences",
	Operation:  "generate_content",
	MayBeEmpty: true,
}

var speechAPI = &socketAPI{
	dialect:   VLLMSpeech,
	opens:     func(*probe) match { return noMatch }, // Its messages are too plain to tell it by.
	newRouter: func(c *Conversation) router { return &speechRouter{Conversation: c} },
	isCall:    true,
}

type speechRouter struct {
	*Conversation
	// current may be nil, and inputIsOpen reports that its input has not ended. The utterances in waiting follow it.
	current     Turn
	inputIsOpen bool
	waiting     []Turn
	// lastText may be nil. It starts the next turn if it finishes a sentence, which only the server can tell.
	lastText Turn

	// These describe the current sentence's sound. Clip is that of the latest message, if it was a binary one.
	format sound.Format
	file   sound.WAV
	clip   sound.Clip
}

func (s *speechRouter) fromClient() {
	kind, model := s.typeAnd("model")
	switch {
	case string(kind) == "session.config":
		s.askFor(model)
	case s.inputIsOpen:
		s.inputIsOpen = string(kind) != "input.done"
	case string(kind) == "input.text":
		withdraw(&s.lastText)
		s.lastText = s.open(Hinted, s)
	case string(kind) == "input.done":
		withdraw(&s.lastText)
		s.waiting = append(s.waiting, s.open(Requested, s))
	}
}

func (s *speechRouter) fromServer() {
	s.clip = sound.Clip{}
	if s.message.Binary {
		s.passSound(s.message)
		return
	}
	var kind, format []byte
	var rate int64
	for key := range s.json.Fields {
		switch string(key) {
		case "type":
			kind = s.json.Text()
		case "format":
			format = s.json.Text()
		case "sample_rate":
			rate, _ = s.json.Count()
		}
	}
	if string(kind) == "audio.start" {
		s.beginSentence(format, rate)
	}
	switch {
	case string(kind) == "session.done":
		s.end()
	case s.current != nil && (hasPrefix(kind, "audio.") || !s.json.AtEnd()):
		s.current.Take()
	}
}

func (s *speechRouter) beginSentence(format []byte, rate int64) {
	s.format, s.file = sound.Format{}, sound.WAV{}
	if string(format) == "pcm" {
		s.format = cmp.Or(sound.PCM16(rate, 1), speechFormat)
	}
	switch {
	case s.current != nil:
	case len(s.waiting) > 0:
		s.current = s.takeWaiting()
	case s.lastText != nil:
		s.current, s.lastText, s.inputIsOpen = s.lastText, nil, true
	default:
		s.current = s.open(Unseen, s)
	}
}

func (s *speechRouter) takeWaiting() Turn {
	turn := s.waiting[0]
	s.waiting = slices.Delete(s.waiting, 0, 1)
	return turn
}

// passSound measures a binary message, and leaves an empty object in its place for the turn to read.
func (s *speechRouter) passSound(m *websocket.Message) {
	if s.current == nil {
		return
	}
	samples := s.file.Take(m.Data) + m.Size - int64(len(m.Data))
	s.clip = sound.Clip{Bytes: samples, Format: cmp.Or(s.file.Format, s.format)}
	m.Data = append(m.Data[:0], "{}"...)
	s.current.Take()
}

func (s *speechRouter) end() {
	switch {
	case s.current != nil:
		s.current.Take()
		s.current.End()
		s.current, s.inputIsOpen = nil, false
	case len(s.waiting) > 0: // The utterance had no text.
		s.takeWaiting().Withdraw()
	}
}

// read reads a message of the current turn. A sentence that failed has an error in its audio.done.
func (s *speechRouter) read(r *Reader) {
	e := &r.event
	var base64 []byte
	var rate int64
	for key := range r.json.Fields {
		switch string(key) {
		case "audio_b64":
			base64 = r.json.Text()
		case "sample_rate":
			rate, _ = r.json.Count()
		default:
			r.common(key)
		}
	}
	switch {
	case s.clip.Bytes > 0:
		r.addClip(s.clip)
	case len(base64) > 0 && r.valid():
		s.outputSound(r, base64, cmp.Or(sound.PCM16(rate, 1), s.format))
	}
	e.own, e.terminal = true, string(e.kind) == "session.done"
}
