package dialect

import (
	"github.com/ssetap/ssetap/internal/measure/jsonscan"
	"github.com/ssetap/ssetap/sse/record"
)

// AGUI is the AG-UI protocol between agents and their front ends, which is served at any path.
var AGUI = &Dialect{
	Name:      "ag_ui",
	Framings:  overSSE,
	Detect:    detectAGUI,
	NewReader: func() frameReader { return new(aguiReader) },

	Keys: `threadId runId messageId parentMessageId role toolCallId toolCallName stepName timestamp outcome name
		provider inputTokens outputTokens reasoningTokens cachedInputTokens`,
	UserKeys: "delta snapshot messages content value event rawEvent input result patch",
}

func detectAGUI(p *probe) match {
	switch {
	case isAny(p.kind, "RUN_STARTED", "RUN_FINISHED") && p.has("runId", "threadId"),
		hasPrefix(p.kind, "TEXT_MESSAGE_") && p.has("messageId"),
		hasPrefix(p.kind, "TOOL_CALL_") && p.has("toolCallId"),
		string(p.kind) == "RUN_ERROR" && p.has("message"):
		return proves
	case string(p.kind) == "RUN_STARTED":
		return hints
	}
	return matchIf(isAGUIEvent(p.kind), fits)
}

func isAGUIEvent(kind []byte) bool {
	return hasPrefix(kind, "TEXT_MESSAGE_", "TOOL_CALL_", "REASONING_", "THINKING_", "RUN_") || isAGUIData(kind)
}

// isAGUIData reports whether an event gives the user something that is not a model's output.
func isAGUIData(kind []byte) bool {
	return hasPrefix(kind, "STATE_", "STEP_", "MESSAGES_", "ACTIVITY_", "SUBAGENT_") ||
		isAny(kind, "CUSTOM", "RAW", "TOOL_CALL_RESULT")
}

type aguiReader struct {
	// lastCall is the call that a chunk with no id continues.
	lastCall uint64
	// spent sums the usage of the runs, each of which reports its own.
	spent usage
}

func (a *aguiReader) read(r *Reader) {
	e := &r.event
	var delta, callID, outcome []byte
	var hasDelta, hasResult bool
	for key := range r.json.Fields {
		switch string(key) {
		case "delta":
			delta, hasDelta = r.textOrTruthy()
		case "toolCallId":
			callID = r.json.Text()
		case "outcome":
			outcome = readAGUIOutcome(r)
		case "result":
			hasResult = r.json.Truthy()
		case "usage":
			readAGUIUsage(r)
		case "type", "code":
			r.common(key)
		}
	}
	if !r.valid() {
		return
	}
	e.own = isAGUIEvent(e.kind)
	if e.usage.known != 0 {
		a.spent.add(&e.usage)
		e.usage = a.spent
	}
	switch string(e.kind) {
	case "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_CHUNK":
		r.output(Answer, hasDelta)
		e.text = delta
	case "REASONING_MESSAGE_CONTENT", "REASONING_MESSAGE_CHUNK", "THINKING_TEXT_MESSAGE_CONTENT":
		r.output(Reasoning, hasDelta)
		e.text = delta
	case "TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_CHUNK", "TOOL_CALL_END":
		a.toolCall(r, hashOf(callID), delta)
	case "REASONING_START", "REASONING_MESSAGE_START", "THINKING_START", "THINKING_TEXT_MESSAGE_START":
		e.Working = true
	case "RUN_STARTED": // A connection may replay several runs, and only the last one's end is the stream's.
		if r.Failed {
			r.forgetCalls()
		}
		r.Terminal, r.Failed, r.errorType = false, false, ""
	case "RUN_FINISHED":
		r.finishWith(outcome)
		r.checks.mayBeEmpty = r.checks.mayBeEmpty || hasResult
		// The user pressed Stop, or is being asked something.
		e.terminal, e.cut = true, e.finish == record.FinishOther
	case "RUN_ERROR":
		e.failure.reported, e.failure.code, e.kind, e.terminal = true, e.failure.flatCode, nil, true
	default:
		r.checks.mayBeEmpty = r.checks.mayBeEmpty || isAGUIData(e.kind)
	}
}

func (a *aguiReader) toolCall(r *Reader, key uint64, arguments []byte) {
	kind := string(r.event.kind)
	if key == 0 {
		key = a.lastCall
	}
	a.lastCall = key
	starts := kind == "TOOL_CALL_START" || kind == "TOOL_CALL_CHUNK" && r.findCall(key) == nil
	r.output(Answer, starts || len(arguments) > 0)
	if starts {
		r.openCall(call{key: key})
	}
	r.addArguments(r.findCall(key), arguments)
	if kind == "TOOL_CALL_END" {
		r.closeCall(key)
	}
}

func readAGUIOutcome(r *Reader) []byte {
	if r.json.Is(jsonscan.Object) {
		return r.json.TextOf("type")
	}
	return r.json.Text()
}

var aguiCounts = []tokenKey{
	{"inputTokens", inputTokens}, {"outputTokens", outputTokens},
	{"reasoningTokens", reasoningPart}, {"cachedInputTokens", cachedPart},
}

// readAGUIUsage sums a list with an entry for each model of the run, and takes the first one's name.
func readAGUIUsage(r *Reader) {
	e := &r.event
	for range r.json.Items {
		counts := r.usageApart(func() {
			for key := range r.json.Fields {
				if string(key) == "model" && e.model == nil {
					e.model = r.json.Text()
				} else {
					r.readCount(key, aguiCounts)
				}
			}
		})
		e.usage.add(&counts)
	}
}
