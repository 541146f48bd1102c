package dialect

import (
	"slices"

	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/internal/measure/jsonscan"
	"github.com/ssetap/ssetap/internal/measure/sound"
	"github.com/ssetap/ssetap/internal/measure/websocket"
	"github.com/ssetap/ssetap/internal/measure/wiretext"
)

// socketAPIs lists the APIs that are spoken over a WebSocket. The first that a socket's first message fits is taken,
// and failing that the first that has the socket's path.
var socketAPIs = []*socketAPI{realtimeAPI, transcriptionAPI, responsesSocketAPI, geminiLiveAPI, speechAPI}

// socketAPI is one API's way of putting many answers on a socket.
type socketAPI struct {
	// dialect reads the messages of one turn, and has the API's paths. The router makes its frameReaders.
	dialect *Dialect
	// opens says how well a socket's first message fits. One that only fits counts at the API's own paths.
	opens     func(*probe) match
	newRouter func(*Conversation) router
	// isCall reports that a socket which is lost between turns is a failure, since a user was on the line.
	isCall bool
}

// router tells where the turns of one socket start and end, and which turn each message belongs to. Its methods walk
// the Conversation's current message.
type router interface {
	fromClient()
	fromServer()
}

// Turns is where a Conversation opens its turns.
type Turns interface {
	// Open starts a turn at the time of the current message.
	Open(Opening) Turn
}

// Opening describes a new turn.
type Opening struct {
	Start TurnStart
	// Model is the one that was asked for, if the turn names its own.
	Model string
	// NewReader is called once, when the turn begins.
	NewReader func() *Reader
}

// TurnStart is what the message that opens a turn says about it.
type TurnStart uint8

// The kinds of start.
const (
	// Requested is a request, to which an answer is due.
	Requested TurnStart = iota
	// Hinted is the start of an answer if one follows. If none does, there was no turn.
	Hinted
	// Unseen is a message of the answer itself. The wire did not show the start.
	Unseen
)

// Turn is one answer. Nothing may be called after End, Refuse or Withdraw.
type Turn interface {
	// Take gives it the current message. The first begins the answer.
	Take()
	// Note gives a turn that has begun the current message, to be read but not timed.
	Note()
	// Settled reports whether the turn has its result however it ends.
	Settled() bool
	End()

	// The rest are for a turn that has not begun.

	// Refuse ends it as an HTTP error of this status would.
	Refuse(status int, errorType string)
	// Doubt makes its start a Hinted one.
	Doubt()
	// Withdraw tells that it was no turn after all.
	Withdraw()
}

// Conversation follows both directions of a WebSocket, and cuts them into turns.
type Conversation struct {
	json    jsonscan.Decoder
	message *websocket.Message
	// router is nil until the first message.
	router router
	api    *socketAPI
	turns  Turns
	path   string
	model  string
}

// NewConversation returns a Conversation for a socket that was opened at this path.
func NewConversation(path string, turns Turns) *Conversation {
	return &Conversation{path: path, turns: turns, api: socketAPIAt(path)}
}

// IsSocketPath reports whether a model API takes WebSockets at this path.
func IsSocketPath(path string) bool { return socketAPIAt(path) != nil }

func socketAPIAt(path string) *socketAPI {
	for _, api := range socketAPIs {
		if matches(path, api.dialect.Paths) {
			return api
		}
	}
	return nil
}

// Dialect returns nil unless the path or the first message has shown the socket to be a model's.
func (c *Conversation) Dialect() *Dialect {
	if c.api == nil {
		return nil
	}
	return c.api.dialect
}

// IsCall reports whether the socket is a voice API's.
func (c *Conversation) IsCall() bool { return c.api != nil && c.api.isCall }

// Model returns the model that the client's messages last asked for, or "".
func (c *Conversation) Model() string { return c.model }

// NeedsRest reports whether more than the head of a message matters. Of bare sound only the length does, and of the
// client's sound not even that.
func (c *Conversation) NeedsRest(head []byte, isBinary, fromClient bool) bool {
	if isBinary && c.api == speechAPI && !fromClient {
		return false
	}
	if !jsonscan.StartsWith(head, '{') {
		return !isBinary && c.api != nil
	}
	return !fromClient || !c.isInputSound(head)
}

// isInputSound reports whether the head of a client's message shows it to be a piece of sound or video.
func (c *Conversation) isInputSound(head []byte) (found bool) {
	c.json.Reset(head)
	for key := range c.json.Fields {
		switch string(key) {
		case "type":
			found = found || string(c.json.Text()) == "input_audio_buffer.append"
		case "audio":
			found = found || c.json.Is(jsonscan.String)
		case "realtimeInput", "realtime_input":
			for key := range c.json.Fields {
				found = found || isGeminiMedia(key)
			}
		}
	}
	return found
}

// Take takes the next message, and reports whether the socket is a model's.
func (c *Conversation) Take(m *websocket.Message, fromClient bool) bool {
	if c.router == nil && !c.choose(m.Data) {
		return false
	}
	c.message = m
	c.json.Reset(m.Data)
	if fromClient {
		c.router.fromClient()
	} else {
		c.router.fromServer()
	}
	c.json.Reset(nil) // It would keep a large message's buffer alive.
	return true
}

func (c *Conversation) choose(first []byte) bool {
	p := newProbe(nil, first)
	defer p.free()
	for _, api := range socketAPIs {
		if fit := api.opens(p); fit == proves || fit == fits && matches(c.path, api.dialect.Paths) {
			c.api = api
			break
		}
	}
	if c.api != nil {
		c.router = c.api.newRouter(c)
	}
	return c.api != nil
}

// typeAnd returns the type of the current message, and the text of one more of its fields.
func (c *Conversation) typeAnd(field string) (kind, text []byte) {
	for key := range c.json.Fields {
		switch string(key) {
		case "type":
			kind = c.json.Text()
		case field:
			text = c.json.Text()
		}
	}
	return kind, text
}

// askFor takes the model that a client's message names, if it names one.
func (c *Conversation) askFor(model []byte) {
	if len(model) > 0 {
		c.model = wiretext.Name(jsonscan.Unquote(model))
	}
}

// open starts a turn of an API whose answers do not name their model.
func (c *Conversation) open(start TurnStart, reader frameReader) Turn {
	return c.turns.Open(Opening{Start: start, NewReader: func() *Reader { return c.newReader(reader, c.model) }})
}

func (c *Conversation) newReader(reader frameReader, model string) *Reader {
	return &Reader{dialect: c.api.dialect, reader: reader, basis: byFrame, format: framing.Messages, Model: model}
}

// outputSound notes base64 sound in the current message, most of which was passed over.
func (c *Conversation) outputSound(r *Reader, base64 []byte, format sound.Format) {
	clip := sound.ClipOf(base64, format)
	if skipped := c.message.Skipped(base64); skipped > 0 {
		kept := int64(len(base64))
		if padding := slices.Index(base64, '='); padding >= 0 {
			kept = int64(padding)
		}
		clip.Bytes += (kept+skipped)*3/4 - kept*3/4
	}
	r.addClip(clip)
}

// speechFormat is what the APIs' sound is in unless they say otherwise.
var speechFormat = sound.PCM16(24000, 1)

// withdraw withdraws a turn that may be nil, and clears it.
func withdraw(turn *Turn) {
	if *turn != nil {
		(*turn).Withdraw()
		*turn = nil
	}
}
