package mock

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

// TranscriptEvery says which content frames of a spoken turn are words of its transcript: every eighth. Each of the
// others is SpeechChunk of sound.
const TranscriptEvery = 8

// realtimeSession is OpenAI's Realtime API. It detects no voice, so only response.create starts a turn.
type realtimeSession struct {
	model      string
	modalities []string
	turns      int
	items      int
}

// realtimeSettings is what the mock reads of a session's settings, or of those of one response.
type realtimeSettings struct {
	Modalities []string `json:"output_modalities"`
}

// or returns the modalities, or else those that applied before.
func (s realtimeSettings) or(before []string) []string {
	if len(s.Modalities) == 0 {
		return before
	}
	return s.Modalities
}

func realtimeEvent(name string, o object) event {
	o["event_id"] = "event_mock"
	return typed(name, o)
}

func (s *realtimeSession) greeting() []event {
	s.model, s.modalities = cmp.Or(s.model, "mock"), []string{"audio"}
	return s.describe("session.created")
}

func (s *realtimeSession) describe(name string) []event {
	sound := object{"type": "audio/pcm", "rate": sampleRate}
	return []event{realtimeEvent(name, object{"session": object{
		"type": "realtime", "object": "realtime.session", "id": "sess_mock", "model": s.model,
		"output_modalities": s.modalities,
		"audio": object{
			"input":  object{"format": sound, "turn_detection": nil},
			"output": object{"format": sound, "voice": "alloy"},
		},
	}})}
}

func (s *realtimeSession) receive(message []byte) ([]event, *turn) {
	var asked struct {
		Type     string           `json:"type"`
		Session  realtimeSettings `json:"session"`
		Response realtimeSettings `json:"response"`
	}
	if json.Unmarshal(message, &asked) != nil {
		return []event{socketError(http.StatusBadRequest, "the message is not a JSON event")}, nil
	}
	switch asked.Type {
	case "session.update":
		s.modalities = asked.Session.or(s.modalities)
		return s.describe("session.updated"), nil
	case "input_audio_buffer.commit":
		return []event{realtimeEvent("input_audio_buffer.committed", object{"item_id": s.newItem()})}, nil
	case "conversation.item.create":
		item := object{"id": s.newItem(), "type": "message", "role": "user", "content": list{}}
		return []event{realtimeEvent("conversation.item.added", object{"item": item})}, nil
	case "response.create":
		s.turns++
		t := realtimeTurn{
			id: fmt.Sprint("resp_mock_", s.turns), item: s.newItem(),
			spoken: slices.Contains(asked.Response.or(s.modalities), "audio"),
		}
		return nil, &turn{api: t.api(), request: request{Model: s.model}}
	}
	return nil, nil
}

func (s *realtimeSession) newItem() string {
	s.items++
	return itemID(s.items)
}

// realtimeTurn writes the events of one response.
type realtimeTurn struct {
	id, item string
	spoken   bool
}

func (t realtimeTurn) api() *api {
	return &api{
		framing: &socketMessages, stream: t.stream, failure: t.failure, bargeIn: t.bargeIn,
		faults: []Fault{BargeIn, EmptyAnswer},
	}
}

func (t realtimeTurn) response(name, status string, fields object) event {
	fields["id"], fields["object"], fields["status"] = t.id, "realtime.response", status
	return realtimeEvent(name, object{"response": fields})
}

func (t realtimeTurn) inItem(name string, o object) event {
	o["response_id"], o["item_id"], o["output_index"], o["content_index"] = t.id, t.item, 0, 0
	return realtimeEvent("response."+name, o)
}

func (t realtimeTurn) message(status string, content list) object {
	return object{"id": t.item, "type": "message", "role": "assistant", "status": status, "content": content}
}

func (t realtimeTurn) stream(s *script) {
	s.send(t.response("response.created", "in_progress", object{"output": list{}}))
	output := list{}
	if s.tokens() > 0 {
		s.send(t.inItem("output_item.added", object{"item": t.message("in_progress", list{})}))
		write := t.write
		if t.spoken {
			write = t.speak
		}
		message := t.message("completed", list{write(s)})
		s.send(t.inItem("output_item.done", object{"item": message}))
		output = append(output, message)
	}
	usage := object{"input_tokens": inputTokens, "output_tokens": s.tokens(), "total_tokens": inputTokens + s.tokens()}
	done := t.response("response.done", "completed", object{"output": output, "usage": usage})
	s.send(done.terminal().counting(inputTokens, s.tokens(), 0))
}

// write sends the answer as text, and returns the part that holds it.
func (t realtimeTurn) write(s *script) object {
	b := s.blocks[0]
	s.sendPieces(b, b.frames, func(piece string) event { return t.inItem("output_text.delta", object{"delta": piece}) })
	s.send(t.inItem("output_text.done", object{"text": b.text()}))
	return object{"type": "output_text", "text": b.text()}
}

// speak sends the answer as sound with a transcript, and returns the part that holds it.
func (t realtimeTurn) speak(s *script) object {
	words := 0
	for i := 1; i <= s.tokens() && !s.stopped; i++ {
		if i%TranscriptEvery != 0 {
			s.sendContent(block{}, t.inItem("output_audio.delta", object{"delta": s.noise(SpeechChunk)}))
			continue
		}
		s.sendContent(block{}, t.inItem("output_audio_transcript.delta", object{"delta": word(words)}))
		words++
	}
	transcript := block{}.joined(words)
	s.send(t.inItem("output_audio.done", object{}))
	s.send(t.inItem("output_audio_transcript.done", object{"transcript": transcript}))
	return object{"type": "output_audio", "transcript": transcript}
}

func (t realtimeTurn) failure(errorType string, _ int) []event {
	details := object{"type": "failed", "error": object{"type": cmp.Or(errorType, "server_error"), "message": injected}}
	return []event{t.response("response.done", "failed", object{"status_details": details}).failing()}
}

func (t realtimeTurn) bargeIn() []event {
	heard := realtimeEvent("input_audio_buffer.speech_started", object{"audio_start_ms": 0, "item_id": "item_user"})
	heard.Meaning = refclient.Meaning{} // It is about the user, and no frame of the answer.
	details := object{"type": "cancelled", "reason": "turn_detected"}
	return []event{heard, t.response("response.done", "cancelled", object{"status_details": details}).terminal()}
}
