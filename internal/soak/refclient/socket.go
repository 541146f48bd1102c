package refclient

import "strings"

// Message is one message that a server sent over a socket.
type Message struct {
	Event
	Type   string
	Status int // The HTTP status that an error of the Responses API may have.
}

// RealtimeMessage reads a message of OpenAI's Realtime API.
func RealtimeMessage(data []byte) Message { return newMessage(data, realtimeSocket) }

// ResponsesMessage reads a message of the Responses API, whose events are those that it has in SSE.
func ResponsesMessage(data []byte) Message { return newMessage(data, responsesSocket) }

func newMessage(data []byte, framing Framing) Message {
	o := decode(data)
	event := Event{Raw: data, Data: [][]byte{data}, framing: framing, decoded: o}
	return Message{Event: event, Type: o.text("type"), Status: o.number("status")}
}

// IsAboutResponse reports whether the message is part of an answer. The rest concern the session or the user's input.
// One that cannot be read is taken to be, so that its damage counts.
func (m Message) IsAboutResponse() bool {
	return m.Type == "" || strings.HasPrefix(m.Type, "response.")
}

// realtime is OpenAI's Realtime API.
var realtime = dialect{
	read: func(o object) Meaning {
		kind := o.text("type")
		output := strings.HasSuffix(kind, ".delta") && o.has("delta")
		return Meaning{
			Output:   output,
			Audio:    output && strings.HasSuffix(kind, "audio.delta"),
			Terminal: kind == "response.done",
			Error:    kind == "response.done" && o.text("response.status") == "failed",
		}
	},
	finishReason: []string{"response.status"},
	newChecker: func(j *judge) checker {
		return func(p *payload) { j.cutShort = j.cutShort || p.finishReason == "cancelled" }
	},
}
