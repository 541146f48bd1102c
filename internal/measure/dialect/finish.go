package dialect

import (
	"bytes"

	"github.com/ssetap/ssetap/internal/measure/jsonscan"
	"github.com/ssetap/ssetap/sse/record"
)

// finishOf returns the common name of any dialect's finish reason.
func finishOf(reason []byte) record.Finish {
	var buffer [64]byte
	name := buffer[:copy(buffer[:], reason)]
	for i, c := range name {
		switch {
		case 'A' <= c && c <= 'Z':
			name[i] = c - 'A' + 'a'
		case c == '-':
			name[i] = '_'
		}
	}
	switch string(name) {
	case "stop", "end_turn", "stop_sequence", "eos", "eos_token", "word", "complete", "completed", "success", "finish",
		"finished", "stop_criteria_met":
		return record.FinishStop
	case "length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded", "limit",
		"incomplete", "budget_exceeded", "continuation":
		return record.FinishLength
	case "tool_calls", "tool_call", "tool_use", "function_call", "requires_action":
		return record.FinishToolCalls
	case "content_filter", "content_filtered", "refusal", "guardrail_intervened", "safety", "recitation", "blocklist",
		"prohibited_content", "spii", "image_safety", "image_prohibited_content", "image_recitation", "model_armor",
		"language", "sensitive", "escalation":
		return record.FinishContentFilter
	// vLLM and SGLang send "abort" to every open request when they pause or shut down.
	case "error", "abort", "aborted", "failed", "timeout", "server_timeout", "insufficient_system_resource",
		"schema_enforcement_failed", "unexpected_tool_call", "too_many_tool_calls", "missing_thought_signature":
		return record.FinishError
	}
	switch {
	case bytes.Contains(name, []byte("malformed_")), hasSuffix(name, "_error"):
		return record.FinishError
	case hasPrefix(name, "content_filter:"): // Gemini's endpoint for OpenAI's API adds its own reason.
		return record.FinishContentFilter
	}
	return record.FinishOther
}

// finishWith notes a finish reason, unless it is empty.
func (r *Reader) finishWith(reason []byte) {
	if len(reason) > 0 {
		r.finishAs(finishOf(reason), reason)
	}
}

// finishAs notes a finish whose name the dialect knows better than finishOf. The reason may be empty. Of several
// choices that finish in one frame, one that failed outranks the rest.
func (r *Reader) finishAs(finish record.Finish, reason []byte) {
	e := &r.event
	if e.finish != record.FinishError {
		e.finish, e.reason = finish, reason
	}
	if finish == record.FinishLength || finish == record.FinishContentFilter || isAny(reason, "cancelled", "canceled") {
		e.cut = true
	}
}

func (r *Reader) commitFinish() {
	e := &r.event
	if len(e.reason) > 0 && string(e.reason) != r.reason {
		r.reason = jsonscan.Unquote(e.reason)
	}
	if e.finish != "" {
		r.finish = e.finish
	}
	r.checks.cut = r.checks.cut || e.cut
	r.checks.mayBeEmpty = r.checks.mayBeEmpty || isStopSequence(e.reason)
}

// isStopSequence reports whether the caller's own stop sequence ended the answer. That is left out of the text, and
// may have been the model's first words.
func isStopSequence(reason []byte) bool {
	return isAny(reason, "stop_sequence", "STOP_SEQUENCE", "word")
}
