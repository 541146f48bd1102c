package measure

import (
	"slices"

	"github.com/ssetap/ssetap/internal/measure/dialect"
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/measure/websocket"
)

// Turn follows one answer inside a WebSocket, as a Tracker does a body. Its times count from the turn's start.
type Turn struct {
	tracker Tracker
	frame   framing.Frame
	// chunk is the socket's number for the chunk that brought the latest message.
	chunk int64
}

// NewTurn takes an answer that has begun. Of the Config it uses Headers, which is when that was, and Start, StallAfter,
// IgnoreDefects and Timeline.
func NewTurn(c Config, reader *dialect.Reader, observer observe.Observer) *Turn {
	turn := &Turn{tracker: Tracker{
		reporter: reporter{observer: observer},
		framer:   framing.Messages.New(nil, nil), format: framing.Messages, reader: reader, proven: true,
		now:    c.Headers,
		stream: figure.Stream{Headers: c.Headers},
		stalls: stalls{after: c.StallAfter, since: c.Headers.At},
		start:  c.Start, ignored: dialect.DefectsOf(c.IgnoreDefects...),
	}}
	if c.Timeline {
		turn.tracker.timeline = &timeline{}
	}
	return turn
}

// Take reads and times a message, which the socket's chunk of this number completed.
func (turn *Turn) Take(now Moment, chunk int64, m *websocket.Message) {
	t := &turn.tracker
	t.now, t.chunkStart = now, t.decoded
	if m.Split {
		t.chunkStart++
	}
	if chunk != turn.chunk {
		turn.chunk = chunk
		t.chunks++
	}
	t.takeFrame(turn.frameOf(m))
	turn.forget()
}

// Note reads a message whose time says nothing of the model, such as one that waits for sound to be played.
func (turn *Turn) Note(m *websocket.Message) {
	turn.tracker.reader.Read(turn.frameOf(m))
	turn.forget()
}

func (turn *Turn) frameOf(m *websocket.Message) *framing.Frame {
	t := &turn.tracker
	turn.frame = framing.Frame{Data: m.Data, Offset: t.decoded, End: t.decoded + m.Size}
	t.decoded += m.Size
	t.bytes += m.WireBytes
	return &turn.frame
}

// forget lets go of a large message, whose buffer the socket has given up.
func (turn *Turn) forget() {
	if cap(turn.frame.Data) > websocket.KeptBytes {
		turn.frame = framing.Frame{}
		turn.tracker.reader.Forget()
	}
}

// Tick is as a Tracker's.
func (turn *Turn) Tick(now Moment) { turn.tracker.Tick(now) }

// Settled is as a Tracker's.
func (turn *Turn) Settled() bool { return turn.tracker.Settled() }

// Progress is as a Tracker's.
func (turn *Turn) Progress() observe.Progress { return turn.tracker.Progress() }

// Discard is as a Tracker's.
func (turn *Turn) Discard() { turn.tracker.Discard() }

// Fail tells that the socket was closed with an error in this turn.
func (turn *Turn) Fail() { turn.tracker.reader.Failed = true }

// Finish is as a Tracker's.
func (turn *Turn) Finish(end Moment, how Ending) observe.Result {
	result := turn.tracker.Finish(end, how)
	result.Headers = nil
	isHeaders := func(name string) bool { return name == figure.Headers.Name }
	result.Uncertain = slices.DeleteFunc(result.Uncertain, isHeaders)
	// The tokens of a spoken answer are mostly sound, so the pace of its transcript says nothing of them.
	if turn.tracker.outputs&dialect.Audio != 0 {
		result.TimePerOutputToken = nil
	}
	return result
}
