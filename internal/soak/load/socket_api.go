package load

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"time"

	"github.com/coder/websocket"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

const (
	speechChunk      = 100 * time.Millisecond
	speechChunkBytes = 4800 // Of 16-bit samples at 24 kHz.
)

var (
	realtimeSocket  = socketAPI{read: refclient.RealtimeMessage, prepare: giveRealtimeInput}
	responsesSocket = socketAPI{read: refclient.ResponsesMessage}
)

func responsesTurn(a Ask) (string, object) {
	path, body := responses(a)
	delete(body, "stream")
	body["type"] = "response.create"
	return path, body
}

func realtime(a Ask) (string, object) {
	return "/realtime", object{"type": "response.create", "response": object{"max_output_tokens": a.MaxTokens}}
}

// giveRealtimeInput adds what the user types or says to the conversation.
func giveRealtimeInput(ctx context.Context, s *socket) error {
	ask := s.request.ask
	if ask.Speech > 0 {
		return s.speak(ctx, ask.Speech)
	}
	content := []object{{"type": "input_text", "text": plainText(ask.Messages)}}
	item := object{"type": "message", "role": User, "content": content}
	return s.send(ctx, object{"type": "conversation.item.create", "item": item})
}

// speak sends noise in real time. It turns voice detection off, so that only the client starts a turn.
func (s *socket) speak(ctx context.Context, length time.Duration) error {
	session := object{"type": "realtime", "audio": object{"input": object{"turn_detection": nil}}}
	if err := s.send(ctx, object{"type": "session.update", "session": session}); err != nil {
		return err
	}
	sound := make([]byte, speechChunkBytes)
	for spoken, began := time.Duration(0), time.Now(); spoken < length; {
		spoken += speechChunk
		Sleep(ctx, spoken-time.Since(began))
		_, _ = rand.Read(sound) // It never fails.
		if err := s.send(ctx, object{"type": "input_audio_buffer.append", "audio": sound}); err != nil {
			return err
		}
	}
	return s.send(ctx, object{"type": "input_audio_buffer.commit"})
}

func (s *socket) send(ctx context.Context, message object) error {
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return s.conn.Write(ctx, websocket.MessageText, data)
}
