package dialect

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/ssetap/ssetap/internal/measure/jsonscan"
	"github.com/ssetap/ssetap/internal/measure/sound"
	"github.com/ssetap/ssetap/sse/record"
)

// OpenAIRealtime is the Realtime API of OpenAI, Azure and xAI, with the names of its beta too.
var OpenAIRealtime = &Dialect{
	Name:  "openai_realtime",
	Paths: []string{"/v1/realtime", "/openai/realtime", "/voice-live/realtime"},

	Keys: `event_id response response_id item item_id output output_index content_index content part delta text
		transcript role name call_id status_details reason input_token_details output_token_details` + openAIUsageKeys,
	UserKeys:  "arguments metadata",
	Operation: "chat",
}

var realtimeAPI = &socketAPI{
	dialect: OpenAIRealtime,
	opens: func(p *probe) match {
		hasSession := p.fieldHas("session", "model", "instructions", "audio", "turn_detection", "modalities")
		return matchIf(isAny(p.kind, "session.created", "session.update") && hasSession, proves)
	},
	newRouter: func(c *Conversation) router { return &realtimeRouter{Conversation: c, format: speechFormat} },
	isCall:    true,
}

type realtimeRouter struct {
	*Conversation
	// waiting are the turns that no response has been created for, and active the rest. Both are in order.
	waiting []realtimeRequest
	active  []realtimeResponse

	// These are the session's settings, as the server confirmed them.
	sessionModel string
	format       sound.Format
	// manual reports that the end of speech starts no answer.
	manual bool
}

type realtimeRequest struct {
	turn Turn
	// eventID is a hash of the id that the client gave its response.create, or 0.
	eventID uint64
	// bySpeech reports that the server detected the end of speech, and doubted that the start is only Hinted.
	bySpeech, doubted bool
}

type realtimeResponse struct {
	turn Turn
	id   uint64
}

func (s *realtimeRouter) fromClient() {
	if s.message.HeadOnly {
		return
	}
	var kind, eventID, model []byte
	for key := range s.json.Fields {
		switch string(key) {
		case "type":
			kind = s.json.Text()
		case "event_id":
			eventID = s.json.Text()
		case "session":
			model = s.json.TextOf("model")
		}
	}
	switch string(kind) {
	case "session.update":
		s.askFor(model)
	case "response.create":
		s.ask(realtimeRequest{eventID: hashOf(eventID)})
	}
}

func (s *realtimeRouter) fromServer() {
	var kind, id, session, failure []byte
	for key := range s.json.Fields {
		switch string(key) {
		case "type":
			kind = s.json.Text()
		case "response_id":
			id = s.json.Text()
		case "response":
			id = s.json.TextOf("id")
		case "session":
			session = s.json.Raw()
		case "error":
			failure = s.json.Raw()
		}
	}
	isBroken := !s.json.AtEnd()
	switch {
	case string(kind) == "response.created":
		s.begin(hashOf(id))
	case hasPrefix(kind, "response."), isKeepAlive(kind), isBroken && len(kind) == 0:
		s.pass(hashOf(id), string(kind) == "response.done")
	case isAny(kind, "input_audio_buffer.speech_stopped", "input_audio_buffer.timeout_triggered"):
		if !s.manual {
			// While it answers, the server may let speech pass.
			s.ask(realtimeRequest{bySpeech: true, doubted: len(s.active) > 0})
		}
	case isErrorName(kind):
		s.refuse(failure)
	case session != nil:
		s.manual = hasPrefix(kind, "transcription_session.")
		s.readSession(session)
	}
}

// ask opens a turn. It takes the place of any in doubt, and newer speech takes that of older speech.
func (s *realtimeRouter) ask(request realtimeRequest) {
	s.waiting = slices.DeleteFunc(s.waiting, func(earlier realtimeRequest) bool {
		isStale := earlier.doubted || earlier.bySpeech && request.bySpeech
		if isStale {
			earlier.turn.Withdraw()
		}
		return isStale
	})
	start := Requested
	if request.doubted {
		start = Hinted
	}
	request.turn = s.openTurn(start)
	s.waiting = append(s.waiting, request)
}

func (s *realtimeRouter) openTurn(start TurnStart) Turn {
	return s.turns.Open(Opening{Start: start, NewReader: func() *Reader {
		return s.newReader(&realtimeReader{conversation: s.Conversation, format: s.format}, s.sessionModel)
	}})
}

func (s *realtimeRouter) begin(id uint64) {
	response := realtimeResponse{id: id}
	if len(s.waiting) > 0 {
		response.turn = s.waiting[0].turn
		s.waiting = slices.Delete(s.waiting, 0, 1)
	} else {
		response.turn = s.openTurn(Unseen)
	}
	s.active = append(s.active, response)
	response.turn.Take()
}

// pass gives the message to the response with this id, or without one to the latest.
func (s *realtimeRouter) pass(id uint64, isLast bool) {
	for i, response := range slices.Backward(s.active) {
		if id != response.id && id != 0 {
			continue
		}
		response.turn.Take()
		if isLast {
			s.active = slices.Delete(s.active, i, i+1)
			response.turn.End()
		}
		return
	}
}

// refuse takes an error, which is all the answer that a refused response.create gets. An error names its event only if
// the client gave that an id, so without one it may be about any other event.
func (s *realtimeRouter) refuse(failure []byte) {
	var eventID uint64
	var isBusy bool
	s.json.Reset(failure)
	for key := range s.json.Fields {
		switch string(key) {
		case "event_id":
			eventID = hashOf(s.json.Text())
		case "code":
			isBusy = string(s.json.Text()) == "conversation_already_has_active_response"
		}
	}
	i := slices.IndexFunc(s.waiting, func(r realtimeRequest) bool { return r.eventID == eventID && !r.doubted })
	switch {
	case i < 0:
	case eventID != 0 || isBusy:
		s.waiting[i].turn.Withdraw()
		s.waiting = slices.Delete(s.waiting, i, i+1)
	case !s.waiting[i].bySpeech:
		s.waiting[i].turn.Doubt()
		s.waiting[i].doubted = true
	}
}

func (s *realtimeRouter) readSession(session []byte) {
	s.json.Reset(session)
	for key := range s.json.Fields {
		switch string(key) {
		case "model":
			s.sessionModel = jsonscan.Unquote(s.json.Text())
		case "type":
			s.manual = s.manual || string(s.json.Text()) == "transcription"
		case "turn_detection":
			s.readTurnDetection()
		case "output_audio_format":
			s.setFormat(s.json.Text(), 0)
		case "audio":
			s.readAudioSettings()
		}
	}
}

func (s *realtimeRouter) readAudioSettings() {
	for direction := range s.json.Fields {
		for key := range s.json.Fields {
			switch {
			case string(key) == "turn_detection":
				s.readTurnDetection()
			case string(key) == "format" && string(direction) == "output":
				s.readFormat()
			}
		}
	}
}

func (s *realtimeRouter) readTurnDetection() {
	for key := range s.json.Fields {
		if string(key) == "create_response" && string(s.json.Raw()) == "false" {
			s.manual = true
		}
	}
}

func (s *realtimeRouter) readFormat() {
	var name []byte
	var rate int64
	for key := range s.json.Fields {
		switch string(key) {
		case "type":
			name = s.json.Text()
		case "rate":
			rate, _ = s.json.Count()
		}
	}
	s.setFormat(name, rate)
}

// setFormat takes the format of the server's sound. The rate is 0 if it is not given.
func (s *realtimeRouter) setFormat(name []byte, rate int64) {
	switch string(name) {
	case "", "not specified": // xAI says this in the beta's field.
	case "audio/pcm", "pcm16":
		s.format = sound.PCM16(cmp.Or(rate, int64(speechFormat.Rate)), 1)
	case "pcm16_16000hz":
		s.format = sound.PCM16(16000, 1)
	case "pcm16_8000hz":
		s.format = sound.PCM16(8000, 1)
	case "audio/pcmu", "audio/pcma", "g711_ulaw", "g711_alaw":
		s.format = sound.Format{Rate: 8000, FrameBytes: 1}
	default:
		s.format = sound.Format{}
	}
}

// realtimeReader reads the events of one response, which are laid out much as those of the Responses API.
type realtimeReader struct {
	conversation           *Conversation
	format                 sound.Format
	delivered, calledATool bool
}

func (s *realtimeReader) read(r *Reader) {
	v := responsesEvent{index: noIndex}
	for key := range r.json.Fields {
		switch string(key) {
		case "response":
			readRealtimeResponse(r, &v)
		case "usage": // xAI has it here.
			r.openAIUsage()
		default:
			v.readField(r, key)
		}
	}
	e := &r.event
	e.own = true
	if !r.valid() {
		return
	}
	switch name := bytes.TrimPrefix(e.kind, []byte("response.")); string(name) {
	case "output_audio.delta", "audio.delta":
		s.conversation.outputSound(r, v.delta, s.format)
	case "output_text.delta", "text.delta", "output_audio_transcript.delta", "audio_transcript.delta":
		r.output(Answer, v.hasDelta)
		e.text = v.delta
	case "function_call_arguments.delta":
		r.output(Answer, v.hasDelta)
		r.addArguments(realtimeCall(r, v.itemID), v.delta)
	case "mcp_call_arguments.delta":
		r.output(Answer, v.hasDelta)
	case "output_item.done":
		s.finishItem(r, &v.item)
	case "done":
		e.terminal = true
		if string(v.status) == "cancelled" { // The user spoke, or the client cancelled.
			r.finishAs(record.FinishOther, v.incompleteBecause)
			e.cut = true
		} else {
			finishResponse(r, v.status, v.incompleteBecause, s.calledATool || v.finalOutputCalls)
		}
	}
	s.delivered = s.delivered || e.Output != 0
}

func (s *realtimeReader) finishItem(r *Reader, item *responsesItem) {
	if !s.delivered {
		r.event.Output |= item.output
	}
	if string(item.kind) == "function_call" {
		s.calledATool = true
		finishFunctionCall(r, realtimeCall(r, item.id), item)
	}
}

// realtimeCall returns the call in an item, which it opens if need be. It is nil if there is no room.
func realtimeCall(r *Reader, itemID []byte) *call {
	key := hashOf(itemID)
	if c := r.findCall(key); c != nil {
		return c
	}
	return r.openCall(call{key: key, lacksID: true, lacksName: true})
}

func readRealtimeResponse(r *Reader, v *responsesEvent) {
	for key := range r.json.Fields {
		if string(key) != "status_details" {
			v.readResponseField(r, key)
			continue
		}
		for key := range r.json.Fields {
			switch string(key) {
			case "reason":
				v.incompleteBecause = r.json.Text()
			case "error":
				r.errorValue()
			}
		}
	}
}
