package refclient

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
)

// The defects, by the names that ssetap uses: ways in which well-formed frames still fail their user.
const (
	toolArguments    = "tool_arguments"
	toolCallIdentity = "tool_call_identity"
	eventOrder       = "event_order"
	unnamedEvent     = "unnamed_event"
	sequence         = "sequence"
	idChanged        = "id_changed"
	foreignFrame     = "foreign_frame"
	emptyAnswer      = "empty_answer"
)

// A judge stops checking once it holds maxHeldBytes of arguments and names. Each call, block, item
// and part counts as entryBytes more, which limits them to a few thousand.
const (
	maxHeldBytes = 16 << 20
	entryBytes   = 4 << 10
)

// call is a tool call, put together as an SDK would.
type call struct {
	id, name  string
	arguments []byte
}

// judge looks for defects in one stream. Its zero value is ready for use.
type judge struct {
	dialect *dialect // That of the first frame that has one.
	check   checker
	found   map[string]int
	calls   map[string]*call
	held    int

	lost     bool // A frame could not be read, so what seems to be missing may have been in it.
	done     bool // [DONE] has come, at which an SDK stops reading.
	answered bool // There was output.
	cutShort bool // A token limit, a filter or a refusal ended the answer.
}

// follow checks an event, and returns what it means within this stream.
func (j *judge) follow(m Meaning) Meaning {
	j.lost = j.lost || m.Malformed != ""
	j.done = j.done || m.done
	if m.done && j.dialect != nil {
		m.Terminal = j.dialect.endsInDone
	}
	p := m.payload
	if p == nil {
		return m
	}
	if j.dialect == nil && p.dialect != nil {
		j.dialect = p.dialect
		if p.dialect.newChecker != nil {
			j.check = p.dialect.newChecker(j)
		}
	}
	if p.dialect != nil && p.dialect != j.dialect {
		j.report(foreignFrame)
		return Meaning{Frame: true} // An SDK makes nothing of it.
	}

	// The caller's own stop sequence may be the model's first words, and is left out of the text.
	j.answered = j.answered || m.Output || p.finishReason == "stop_sequence"
	j.cutShort = j.cutShort || isCutShort(p.finishReason)
	if j.check != nil && j.held <= maxHeldBytes {
		j.check(p)
	}
	return m
}

// report notes a defect. Each kind counts once in a stream.
func (j *judge) report(kind string) {
	if j.found == nil {
		j.found = map[string]int{}
	}
	j.found[kind] = 1
}

// reportGap notes a defect, unless a lost frame could explain it.
func (j *judge) reportGap(kind string) {
	if !j.lost {
		j.report(kind)
	}
}

// hold counts one more entry, with this text in it, against the limit.
func (j *judge) hold(text string) { j.held += entryBytes + len(text) }

// call returns the tool call with this key, which it starts if need be.
func (j *judge) call(key string) *call {
	if j.calls == nil {
		j.calls = map[string]*call{}
	}
	if j.calls[key] == nil {
		j.calls[key] = &call{}
		j.hold(key)
	}
	return j.calls[key]
}

// identify gives a call its id and name, where they are not empty.
func (j *judge) identify(c *call, id, name string) {
	j.held -= len(c.id) + len(c.name)
	c.id = cmp.Or(id, c.id)
	c.name = cmp.Or(name, c.name)
	j.held += len(c.id) + len(c.name)
}

// addArguments takes the next piece of a call's arguments, which must be a string if it is there at all.
func (j *judge) addArguments(c *call, piece any) {
	text, isString := piece.(string)
	if piece != nil && !isString {
		j.report(toolArguments)
	}
	c.arguments = append(c.arguments, text...)
	j.held += len(text)
}

// defects returns what was found, with what only the end of a complete stream can show.
func (j judge) defects(complete bool) map[string]int {
	j.found = maps.Clone(j.found)
	if !complete || j.dialect == nil || j.held > maxHeldBytes {
		return j.found
	}
	if !j.answered && !j.cutShort && !j.dialect.mayBeSilent {
		j.reportGap(emptyAnswer)
	}
	for _, c := range j.calls {
		if c.id == "" || c.name == "" {
			j.reportGap(toolCallIdentity)
		}
		if len(bytes.TrimSpace(c.arguments)) > 0 && !json.Valid(c.arguments) && !j.cutShort {
			j.reportGap(toolArguments)
		}
	}
	return j.found
}
