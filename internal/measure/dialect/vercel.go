package dialect

import "github.com/ssetap/ssetap/sse/record"

// VercelUI is the UI message stream of Vercel's AI SDK, which applications serve at any path. [DONE] follows any
// clean close, and so proves little.
var VercelUI = &Dialect{
	Name:      "vercel_ui",
	Framings:  overSSE,
	Detect:    detectVercel,
	NewReader: func() frameReader { return new(vercelReader) },

	Keys: `messageId delta toolCallId toolName inputTextDelta errorText finishReason url mediaType sourceId
		providerExecuted`,
	UserKeys: "input output data messageMetadata providerMetadata",
}

// detectVercel asks for the fields as well as the type, since many home-made streams have a "start" or a "finish".
func detectVercel(p *probe) match {
	switch string(p.kind) {
	case "text-delta", "reasoning-delta":
		return matchIf(p.has("id") && p.has("delta"), proves)
	case "text-start", "reasoning-start":
		return matchIf(p.has("id"), proves)
	case "tool-input-start", "tool-input-delta", "tool-input-available":
		return matchIf(p.has("toolCallId"), proves)
	case "error":
		return matchIf(p.has("errorText"), proves)
	case "start-step":
		return matchIf(p.hasOnly("type"), proves)
	case "start":
		return matchIf(p.has("type") && p.hasOnly("type", "messageId", "messageMetadata"), hints)
	case "finish", "abort":
		return matchIf(p.hasOnly("type", "finishReason", "messageMetadata", "reason"), fits)
	}
	return matchIf(isVercelEvent(p.kind), fits)
}

func isVercelEvent(kind []byte) bool {
	return hasPrefix(kind, "text-", "reasoning-", "tool-input-", "tool-output-", "tool-approval-") ||
		hasPrefix(kind, "source-", "data-") ||
		isAny(kind, "start", "start-step", "reset-step", "finish-step", "finish", "abort", "file", "message-metadata")
}

type vercelReader struct {
	// announced reports that the stream has had a start or a step, and so comes from code that also writes a finish.
	announced bool
	openParts int
	// inText reports that the latest event was a piece of text.
	inText bool
}

// awaitsDone lets [DONE] end a stream that only writes whole parts, as the SDK's adapters for other frameworks do.
func (v *vercelReader) awaitsDone() bool { return !v.announced && v.openParts == 0 && !v.inText }

func (v *vercelReader) followParts(r *Reader) {
	switch string(r.event.kind) {
	case "start": // An application may merge several streams into one, and only the last one's finish is the end.
		v.announced, r.Terminal = true, false
	case "start-step":
		v.announced = true
	case "reset-step": // The client throws the step's parts away, half-written ones too.
		v.openParts = 0
		r.forgetCalls()
	case "text-start", "reasoning-start":
		v.openParts++
	case "text-end", "reasoning-end":
		v.openParts--
	}
	v.inText = string(r.event.kind) == "text-delta"
}

func (v *vercelReader) read(r *Reader) {
	e := &r.event
	var delta, arguments, callID, reason []byte
	var hasDelta bool
	for key := range r.json.Fields {
		switch string(key) {
		case "delta", "text":
			delta, hasDelta = r.textOrTruthy()
		case "inputTextDelta":
			arguments, hasDelta = r.textOrTruthy()
		case "toolCallId":
			callID = r.json.Text()
		case "finishReason":
			reason = r.json.Text()
		case "type":
			r.common(key)
		}
	}
	if !r.valid() {
		return
	}
	e.own = isVercelEvent(e.kind)
	v.followParts(r)
	switch call := hashOf(callID); string(e.kind) {
	case "text-delta":
		r.output(Answer, hasDelta)
		e.text = delta
	case "reasoning-delta":
		r.output(Reasoning, hasDelta)
		e.text = delta
	case "reasoning-start":
		e.Working = true
	case "file":
		r.output(Answer, true)
	case "tool-input-start", "tool-input-delta", "tool-input-available", "tool-input-error":
		followVercelToolInput(r, call, arguments)
	case "finish":
		e.terminal = true
		r.finishWith(reason)
	case "abort": // The user pressed Stop.
		r.finishAs(record.FinishOther, e.kind)
		e.terminal, e.cut = true, true
	default:
		// An agent's run may only change data, or give the result of a tool that an earlier run called.
		r.checks.mayBeEmpty = r.checks.mayBeEmpty || hasPrefix(e.kind, "data-", "tool-", "source-", "message-")
	}
}

func followVercelToolInput(r *Reader, key uint64, arguments []byte) {
	switch string(r.event.kind) {
	case "tool-input-start":
		r.output(Answer, true)
		r.openCall(call{key: key})
	case "tool-input-delta":
		r.output(Answer, len(arguments) > 0)
		if c := r.findCall(key); c != nil {
			c.arguments.WriteEscaped(arguments)
		}
	case "tool-input-available":
		// The client uses this input and not the pieces, which for some tools are free text.
		r.output(Answer, true)
		r.forgetCall(key)
	default:
		// The application has told its user, and usually has the model try again.
		r.checks.mayBeEmpty = true
		r.forgetCall(key)
	}
}
