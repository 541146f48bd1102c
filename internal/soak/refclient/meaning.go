package refclient

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"
)

// Meaning is what a client makes of one event.
type Meaning struct {
	Frame     bool   // Neither a keep-alive nor a cut last event.
	Malformed string // The reason, if a strict client fails on it.
	Output    bool
	Reasoning bool // The output is reasoning, and no part of the answer.
	Audio     bool
	Finish    bool // It has a finish reason, after which a clean end is complete.
	Terminal  bool
	Error     bool

	InputTokens, OutputTokens, ReasoningTokens int // Zero if it does not say.
	AudioBytes                                 int // The length of raw sound.

	// A Meaning that was read from an Event keeps these, so that a Tally can look for defects.
	payload *payload
	done    bool // The data is [DONE].
}

// payload is the JSON of a well-formed frame.
type payload struct {
	object
	dialect      *dialect // It is nil if the frame belongs to none.
	unnamed      bool     // It is an SSE frame with no event line.
	finishReason string
}

// Meaning judges the event's data. Stray lines are left to the caller.
func (e Event) Meaning() Meaning {
	data := bytes.Join(e.Data, []byte("\n"))
	switch {
	case e.framing == RawAudio:
		return soundMeaning(data)
	case e.badChecksum:
		return Meaning{Frame: true, Malformed: "bad_checksum"}
	case e.exception:
		return Meaning{Frame: true, Error: true}
	case len(data) == 0:
		return Meaning{Error: e.isBareError()}
	case isDone(data):
		return Meaning{Frame: true, Terminal: true, done: true}
	}

	o := e.decoded
	if o == nil {
		o = decode(data)
	}
	switch {
	case isKeepAlive(e.Name), isKeepAlive(o.text("type")):
		return Meaning{payload: &payload{object: o}} // In the Responses API, it takes a sequence number.
	case o == nil && e.Cut:
		return Meaning{Malformed: "unterminated"}
	case o == nil, !utf8.Valid(data):
		return Meaning{Frame: true, Malformed: e.malformedReason(data), Error: endsInError(data)}
	}
	if e.framing == EventStream && e.Name != "chunk" {
		o = object{e.Name: map[string]any(o)} // This is how Nova names the same events inside a chunk.
	}
	d := dialectOf(o)
	if e.framing == realtimeSocket {
		d = &realtime
	}
	m := read(o, d)
	m.Error = m.Error || e.Name == "error"
	m.payload.unnamed = e.framing == SSE && e.Name == ""
	return m
}

// read gives the meaning of a well-formed frame, whose dialect may be nil.
func read(o object, d *dialect) Meaning {
	var m Meaning
	p := &payload{object: o, dialect: d}
	if p.dialect != nil {
		m = p.dialect.read(o)
		p.finishReason = o.text(p.dialect.finishReason...)
	}
	m.Frame = true
	m.payload = p
	if d != &realtime { // There, an error ends nothing, and "cancelled" is the user's doing.
		m.Error = m.Error || o.has("error") || o.text("type") == "error" || isFailure(p.finishReason)
	}
	m.InputTokens, m.OutputTokens, m.ReasoningTokens = usage(o)
	return m
}

func (e Event) malformedReason(data []byte) string {
	broken := func(line []byte) bool { return !json.Valid(line) && !isDone(line) }
	switch {
	case !utf8.Valid(data):
		return "invalid_utf8"
	case e.framing == SSE && bytes.HasPrefix(data, []byte("data:")):
		return "double_prefix"
	case len(e.Data) > 1 && !slices.ContainsFunc(e.Data, broken):
		return "missing_separator"
	}
	return "invalid_json"
}

// endsInError reports whether an error event was written into an unfinished frame, on a line of its own or not.
func endsInError(data []byte) bool {
	last := data[bytes.LastIndexByte(data, '\n')+1:]
	_, afterPrefix, _ := bytes.Cut(last, []byte("data:"))
	return decode(last).has("error") || decode(afterPrefix).has("error")
}

// isBareError reports whether the event is an error object with no field name before it, as Gemini sends.
func (e Event) isBareError() bool { return e.Stray > 0 && decode(e.Raw).has("error") }

func isDone(data []byte) bool { return string(data) == "[DONE]" }

func isKeepAlive(name string) bool {
	return slices.Contains([]string{"ping", "keepalive", "keep-alive", "keep_alive", "heartbeat"}, name)
}

// isFailure reports whether a finish reason says that the server gave up on the answer.
func isFailure(reason string) bool {
	reason = strings.ToLower(reason)
	failures := []string{
		"error", "abort", "insufficient_system_resource", "server_timeout", "cancelled", "failed",
		"schema_enforcement_failed", "unexpected_tool_call", "too_many_tool_calls",
	}
	return slices.Contains(failures, reason) || strings.HasPrefix(reason, "malformed_")
}

// isCutShort reports whether a finish reason says that a token limit, a filter or a refusal ended the answer.
func isCutShort(reason string) bool {
	return slices.Contains([]string{
		"length", "model_length", "max_tokens", "max_output_tokens", "model_context_window_exceeded", "incomplete",
		"content_filter", "content_filtered", "guardrail_intervened", "refusal", "safety", "recitation", "blocklist",
		"prohibited_content", "spii", "image_safety", "model_armor", "escalation", "continuation",
	}, strings.ToLower(reason))
}
