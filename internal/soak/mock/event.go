package mock

import (
	"encoding/json"
	"iter"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

type (
	object = map[string]any
	list   = []any
)

func encode(o object) []byte {
	data, _ := json.Marshal(o) // Strings and numbers cannot fail.
	return data
}

// event is one event of a response, with what its sender means by it.
type event struct {
	name string
	data []byte
	raw  []byte // What goes on the wire, if the framing is not to make that from the name and the data.
	refclient.Meaning
}

// frame returns an event with no name.
func frame(o object) event { return event{data: encode(o), Meaning: refclient.Meaning{Frame: true}} }

// typed returns an event whose name is also its JSON type.
func typed(name string, o object) event {
	o["type"] = name
	return frame(o).named(name)
}

func (e event) named(name string) event {
	e.name = name
	return e
}

// finishing marks an event that has a finish reason.
func (e event) finishing() event {
	e.Finish = true
	return e
}

func (e event) terminal() event {
	e.Terminal = true
	return e
}

func (e event) failing() event {
	e.Error = true
	return e
}

func (e event) counting(input, output, reasoning int) event {
	e.InputTokens, e.OutputTokens, e.ReasoningTokens = input, output, reasoning
	return e
}

// script takes down an answer's events as an API writes them, and hands each to the player.
type script struct {
	answer
	yield   func(event, error) bool
	stopped bool // The player wants no more.
	content int  // Content frames so far.
}

// events returns what write sends, one event at a time, so that a long answer is never held.
func (a answer) events(write func(*script)) iter.Seq2[event, error] {
	return func(yield func(event, error) bool) { write(&script{answer: a, yield: yield}) }
}

func (s *script) send(e event) {
	s.stopped = s.stopped || !s.yield(e, nil)
}

// sendContent sends one of a block's content frames.
func (s *script) sendContent(b block, e event) {
	e.Output = true
	e.Reasoning = b.kind == reasoningBlock
	s.send(e)
	s.content++
}

// sendFinish sends the event that has the finish reason.
func (s *script) sendFinish(e event) {
	e.Error = s.fault == FailedFinish
	s.send(e)
}

// sendPieces sends a block's text or arguments in n content frames.
func (s *script) sendPieces(b block, n int, wrap func(piece string) event) {
	for i := 0; i < n && !s.stopped; i++ {
		s.sendContent(b, wrap(b.piece(i, n)))
	}
}

// strikes reports whether this fault is to strike the next content frame.
func (s *script) strikes(fault Fault) bool { return s.fault == fault && s.content == s.faultAt }
