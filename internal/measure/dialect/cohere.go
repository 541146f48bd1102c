package dialect

// Cohere is version 2 of Cohere's chat.
var Cohere = &Dialect{
	Name:        "cohere",
	Framings:    overSSE,
	LikelyPaths: []string{"/v2/chat"},
	Detect:      detectCohere,
	NewReader:   stateless(readCohere).newReader,

	LikelyAnswerPaths: []string{"/v2/chat"},
	ReadAnswer:        readCohereAnswer,

	Keys: `index delta role content text thinking tool_plan tool_calls function name citations finish_reason
		billed_units tokens cached_tokens input_tokens output_tokens`,
	UserKeys:  "arguments document tool_output",
	Operation: "chat",
}

func detectCohere(p *probe) match {
	if !isCohereEvent(p.kind) {
		return noMatch
	}
	if p.fieldHas("delta", "message", "finish_reason") {
		return proves
	}
	return fits
}

func isCohereEvent(kind []byte) bool {
	switch string(kind) {
	case "content-delta", "content-start", "content-end", "message-start", "message-end", "tool-plan-delta",
		"tool-call-start", "tool-call-delta", "tool-call-end", "citation-start", "citation-end":
		return true
	}
	return false
}

func readCohere(r *Reader) {
	e, index := &r.event, noIndex
	var tool toolDelta
	for key := range r.json.Fields {
		switch string(key) {
		case "index":
			index = r.index()
		case "delta":
			readCohereDelta(r, &tool)
		default:
			r.common(key)
		}
	}
	e.own, e.terminal = isCohereEvent(e.kind), string(e.kind) == "message-end"
	if !r.checkable() {
		return
	}
	switch string(e.kind) {
	case "tool-call-start", "tool-call-delta":
		tool.index = max(index, 0)
		followToolDelta(r, &tool)
	case "tool-call-end":
		r.closeCall(uint64(max(index, 0)))
	}
}

func readCohereAnswer(r *Reader) {
	chat := chatReader{whole: true}
	for key := range r.json.Fields {
		switch string(key) {
		case "message":
			chat.delta(r)
		case "finish_reason":
			r.event.own = true
			r.finishWith(r.json.Text())
		case "usage":
			readCohereUsage(r)
		default:
			r.common(key)
		}
	}
	for i := range chat.toolDeltas {
		followToolDelta(r, &chat.toolDeltas[i])
	}
}

func readCohereDelta(r *Reader, tool *toolDelta) {
	for key := range r.json.Fields {
		switch string(key) {
		case "message":
			readCohereMessage(r, tool)
		case "finish_reason":
			r.finishWith(r.json.Text())
		case "usage":
			readCohereUsage(r)
		case "error":
			r.errorValue()
		}
	}
}

func readCohereMessage(r *Reader, tool *toolDelta) {
	for key := range r.json.Fields {
		switch string(key) {
		case "content":
			readContentPart(r)
		case "tool_plan":
			r.outputText(Reasoning)
		case "tool_calls":
			*tool = readToolCallDelta(r)
		}
	}
}

var cohereCounts = []tokenKey{{"input_tokens", inputTokens}, {"output_tokens", outputTokens}}

// readCohereUsage takes the billed tokens where there are any, as OpenTelemetry's conventions ask. The others include
// Cohere's own preamble, and the cached tokens are a part of those.
func readCohereUsage(r *Reader) {
	u := &r.event.usage
	var billed usage
	for key := range r.json.Fields {
		switch string(key) {
		case "tokens":
			r.readUsage(cohereCounts)
		case "cached_tokens":
			r.tokens(cachedPart)
		case "billed_units":
			billed = r.usageApart(func() { r.readUsage(cohereCounts) })
		}
	}
	if billed.known != 0 {
		*u = billed
	}
}
