package dialect

import (
	"bytes"

	"github.com/ssetap/ssetap/internal/measure/sound"
	"github.com/ssetap/ssetap/sse/record"
)

// OpenAIResponses is the Responses API. Its events go by their JSON type, since some senders name none.
var OpenAIResponses = &Dialect{
	Name:          "openai_responses",
	Framings:      overSSE,
	Paths:         []string{"/responses", "/responses/resp*"},
	PromisedPaths: []string{"/v1/responses", "/openai/responses"},
	Detect:        func(p *probe) match { return matchIf(hasPrefix(p.kind, "response."), proves) },
	NewReader: func() frameReader {
		return &responsesReader{sequence: noIndex}
	},

	AnswerPaths: []string{"/responses"},
	ReadAnswer:  readResponsesAnswer,

	Keys: `sequence_number response created_at output item item_id output_index content_index summary_index part
		content summary delta text refusal role name call_id annotations logprobs obfuscation incomplete_details
		reason instructions response.created response.in_progress response.completed response.incomplete response.failed
		response.output_item.added response.output_item.done response.content_part.added response.content_part.done
		response.output_text.delta response.output_text.done response.function_call_arguments.delta
		response.function_call_arguments.done` + openAIUsageKeys,
	UserKeys:  "arguments input metadata tools schema variables result",
	Operation: "chat",
}

type responsesReader struct {
	// sequence is the latest sequence number, and losses how many frames had been lost by then.
	sequence int64
	losses   int

	delivered delivered
	// created is false in a stream that was resumed, which may begin anywhere.
	created bool
	// underWay reports that such a stream has had output, or its end.
	underWay    bool
	calledATool bool
	items       []openItem
	// added is how many items have been added.
	added int64
}

func (s *responsesReader) read(r *Reader) {
	v := responsesEvent{sequence: noIndex, index: noIndex, part: noIndex}
	for key := range r.json.Fields {
		v.readField(r, key)
	}
	e := &r.event
	v.name, e.own = bytes.CutPrefix(e.kind, []byte("response."))
	if !r.valid() {
		return
	}
	if r.checkable() && !e.failure.reported && (e.own || r.basis == byFrame) {
		s.checkSequence(r, v.sequence)
	}
	if !e.own {
		return
	}
	if r.checkable() {
		s.checkOrder(r, &v)
	}
	s.noteOutput(r, &v)
	if !hasSuffix(v.name, ".delta") {
		s.noteState(r, &v)
	}
}

// noteState takes what an event other than a delta says about the response as a whole.
func (s *responsesReader) noteState(r *Reader, v *responsesEvent) {
	e := &r.event
	s.calledATool = s.calledATool || v.finalOutputCalls || v.item.isToolCall()
	e.terminal = isAny(v.name, "completed", "incomplete", "failed", "cancelled")
	switch {
	case e.terminal && len(v.status) == 0, isAny(v.name, "incomplete", "failed", "cancelled"):
		finishResponse(r, v.name, v.incompleteBecause, s.calledATool)
	case e.terminal, isAny(v.status, "failed", "cancelled"):
		finishResponse(r, v.status, v.incompleteBecause, s.calledATool)
	}
	e.Working = opensServerWork(v)
	// What a resumed stream lacks may have come before it.
	r.checks.mayBeEmpty = !s.created
}

// opensServerWork reports whether an event begins reasoning, or tells of a tool that the server is running.
func opensServerWork(v *responsesEvent) bool {
	if string(v.name) == "output_item.added" {
		isServerTool := hasSuffix(v.item.kind, "_call") && !v.item.isToolCall()
		return isServerTool || isAny(v.item.kind, "reasoning", "compaction", "mcp_list_tools")
	}
	// A tool's progress is named like web_search_call.searching.
	tool, step, _ := bytes.Cut(v.name, []byte("."))
	isTool := hasSuffix(tool, "_call") || string(tool) == "mcp_list_tools"
	return isTool && !isAny(step, "completed", "failed") || string(v.name) == "reasoning_summary_part.added"
}

func (s *responsesReader) noteOutput(r *Reader, v *responsesEvent) {
	kind := Answer
	switch {
	case hasPrefix(v.name, "reasoning_summary"):
		kind = Summary
	case hasPrefix(v.name, "reasoning"):
		kind = Reasoning
	}
	switch {
	case string(v.name) == "audio.delta":
		r.outputSound(v.delta, sound.Format{})
	case hasSuffix(v.name, ".delta"):
		r.output(kind, v.hasDelta)
		if kind != Answer || string(v.name) == "output_text.delta" {
			r.event.text = v.delta
		}
	case hasSuffix(v.name, ".partial_image"):
		r.output(Answer, true)
	// The events that end an item or the response repeat earlier output, yet some items arrive in no other way.
	case hasSuffix(v.name, ".done") && !s.delivered.has(v.index):
		r.output(kind, v.whole)
		r.event.Output |= v.item.output
	case isAny(v.name, "completed", "incomplete", "failed") && !s.delivered.any:
		r.event.Output |= v.finalOutput
	}
	if r.event.Output != 0 {
		s.delivered.add(v.index)
	}
}

// finishResponse names the finish by a response's status, since only an incomplete one gives a reason.
func finishResponse(r *Reader, status, reason []byte, calledATool bool) {
	switch {
	case isAny(status, "failed", "cancelled"): // vLLM says cancelled of the requests that its engine aborts.
		r.finishAs(record.FinishError, nil)
		r.event.failure.flatCode = status
	case len(reason) > 0:
		r.finishWith(reason)
		r.event.cut = true
	case string(status) == "incomplete":
		r.finishAs(record.FinishOther, nil)
		r.event.cut = true
	case calledATool:
		r.finishAs(record.FinishToolCalls, nil)
	default:
		r.finishAs(record.FinishStop, nil)
	}
}

func readResponsesAnswer(r *Reader) {
	v := responsesEvent{isAnswer: true}
	for key := range r.json.Fields {
		v.readResponseField(r, key)
	}
	// A response that is queued or in progress has been started in the background, and is no answer yet.
	r.event.own = v.hasOutput && isAny(v.status, "completed", "incomplete", "failed", "cancelled")
	if r.event.own {
		r.event.Output = v.finalOutput
		finishResponse(r, v.status, v.incompleteBecause, v.finalOutputCalls)
	}
}

// delivered remembers which output items have delivered something. Items come in order, so it keeps a window of the
// last 64 and takes older ones as delivered.
type delivered struct {
	any, unindexed bool
	highest        int64
	// Bit n of window stands for item highest-n.
	window uint64
}

func (d *delivered) add(index int64) {
	d.any = true
	if index == noIndex {
		d.unindexed = true
		return
	}
	if index > d.highest {
		d.window <<= index - d.highest
		d.highest = index
	}
	d.window |= 1 << (d.highest - index)
}

func (d *delivered) has(index int64) bool {
	if index == noIndex || d.unindexed {
		return d.any
	}
	age := d.highest - index
	return age >= 64 || age >= 0 && d.window&(1<<age) != 0
}
