package mock

import (
	"cmp"
	"fmt"
)

var responsesStatuses = finishReasons{stop: "completed", failed: "cancelled"}

var responsesAPI = api{
	framing: &sse,
	stream:  func(s *script) { (&responsesScript{script: s}).write() },
	whole:   func(a answer) whole { return a.wholeJSON(finishedResponse(a), "") }, // A status is no finish reason.
	failure: func(errorType string, n int) []event {
		code := cmp.Or(errorType, "server_error")
		failure := object{"code": code, "message": injected, "param": nil, "sequence_number": n}
		return []event{typed("error", failure).failing()}
	},
	faults: []Fault{ToolArguments, ToolCallIdentity, EventOrder, Sequence, ForeignFrame, EmptyAnswer, FailedFinish},
	calls:  streamedCalls, reasons: true,
}

func response(a answer, status string, output list) object {
	return object{
		"id": "resp_mock", "object": "response", "created_at": created, "model": a.model(), "status": status,
		"output": output, "usage": nil, "parallel_tool_calls": true, "tool_choice": "auto", "tools": list{},
	}
}

func finishedResponse(a answer) object {
	output := list{}
	for index, b := range a.blocks {
		output = append(output, responsesItem(index, b, true))
	}
	o := response(a, a.finishReason(responsesStatuses), output)
	o["usage"] = object{
		"input_tokens": inputTokens, "output_tokens": a.tokens(), "total_tokens": inputTokens + a.tokens(),
		"input_tokens_details":  object{"cached_tokens": 0},
		"output_tokens_details": object{"reasoning_tokens": a.reasoningTokens()},
	}
	return o
}

func itemID(index int) string { return fmt.Sprint("item_mock_", index) }

// responsesItem returns an output item as it is added, or when it is done.
func responsesItem(index int, b block, done bool) object {
	o := object{"id": itemID(index), "status": "in_progress"}
	text, content := "", list{}
	if done {
		o["status"] = "completed"
		text = b.text()
		content = list{responsesPart(b, text)}
	}
	switch b.kind {
	case textBlock:
		o["type"], o["role"], o["content"] = "message", "assistant", content
	case reasoningBlock:
		o["type"], o["summary"], o["content"] = "reasoning", list{}, content
	case callBlock:
		o["type"], o["name"], o["arguments"] = "function_call", b.tool, text
	}
	return withID(o, "call_id", b)
}

func responsesPart(b block, text string) object {
	if b.kind == reasoningBlock {
		return object{"type": "reasoning_text", "text": text}
	}
	return object{"type": "output_text", "text": text, "annotations": list{}}
}

// responsesScript numbers its events.
type responsesScript struct {
	*script
	next int
}

func (s *responsesScript) event(name string, o object) event {
	o["sequence_number"] = s.next
	s.next++
	return typed("response."+name, o)
}

func (s *responsesScript) sendCreated() {
	s.send(s.event("created", object{"response": response(s.answer, "in_progress", list{})}))
}

func (s *responsesScript) write() {
	s.sendCreated()
	for index, b := range s.blocks {
		s.send(s.event("output_item.added", object{"output_index": index, "item": responsesItem(index, b, false)}))
		s.writeContent(index, b)
		s.send(s.event("output_item.done", object{"output_index": index, "item": responsesItem(index, b, true)}))
	}
	completed := s.event("completed", object{"response": finishedResponse(s.answer)})
	s.sendFinish(completed.terminal().counting(inputTokens, s.tokens(), s.reasoningTokens()))
}

func (s *responsesScript) writeContent(index int, b block) {
	inItem := func(name string, o object) event {
		o["item_id"], o["output_index"] = itemID(index), index
		if b.kind != callBlock {
			o["content_index"] = 0
		}
		if name == "output_text.delta" || name == "output_text.done" {
			o["logprobs"] = list{}
		}
		return s.event(name, o)
	}
	deltas := func(kind string) {
		s.sendPieces(b, b.frames, func(piece string) event {
			if s.strikes(EventOrder) {
				s.sendCreated()
			}
			if s.strikes(Sequence) {
				s.next++
			}
			return inItem(kind+".delta", object{"delta": piece})
		})
	}

	if b.kind == callBlock {
		deltas("function_call_arguments")
		s.send(inItem("function_call_arguments.done", object{"name": b.tool, "arguments": b.text()}))
		return
	}
	kind := "output_text"
	if b.kind == reasoningBlock {
		kind = "reasoning_text"
	}
	s.send(inItem("content_part.added", object{"part": responsesPart(b, "")}))
	deltas(kind)
	s.send(inItem(kind+".done", object{"text": b.text()}))
	s.send(inItem("content_part.done", object{"part": responsesPart(b, b.text())}))
}

// responseFailed ends a turn in a socket.
func responseFailed(errorType string, n int) []event {
	failure := object{"code": cmp.Or(errorType, "server_error"), "message": injected}
	failed := object{"id": "resp_mock", "object": "response", "status": "failed", "output": list{}, "error": failure}
	return []event{typed("response.failed", object{"response": failed, "sequence_number": n}).failing()}
}
