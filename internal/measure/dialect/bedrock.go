package dialect

import (
	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/sse/record"
)

// Bedrock is ConverseStream, and InvokeModelWithResponseStream for every model but Claude.
var Bedrock = &Dialect{
	Name:      "bedrock",
	Framings:  []*framing.Format{framing.EventStream},
	Paths:     []string{"/converse-stream", "/invoke-with-response-stream"},
	Detect:    detectBedrock,
	NewReader: func() frameReader { return new(bedrockReader) },

	AnswerPaths:       []string{"/model/*/converse", "/model/*/converse-stream"},
	LikelyAnswerPaths: []string{"/model/*/invoke"},
	ReadAnswer:        func(r *Reader) { (&bedrockReader{chat: chatReader{whole: true}}).read(r) },

	Keys: `p role messageStart contentBlockStart contentBlockDelta contentBlockStop messageStop metadata start delta
		contentBlockIndex text toolUse toolUseId name reasoningContent signature stopReason inputTokens outputTokens
		totalTokens metrics latencyMs bytes outputText completionReason generation stop_reason ` + invocationMetrics,
	UserKeys:  "input json additionalModelResponseFields trace",
	Operation: "chat",
}

// invocationMetrics is the field that Bedrock adds to the last event of any model that is invoked.
const invocationMetrics = "amazon-bedrock-invocationMetrics"

var converseEvents = []string{
	"contentBlockDelta", "contentBlockStart", "contentBlockStop", "messageStart", "messageStop", "metadata",
}

func detectBedrock(p *probe) match {
	switch {
	case isAnthropicEvent(p.kind):
		return noMatch
	case isAny(p.name, converseEvents...), p.has(converseEvents...),
		p.has(invocationMetrics, "outputText", "generation"):
		return proves
	}
	// An invoked model's events are in a format of its own, whatever that is.
	return matchIf(len(p.name) == 0, fits)
}

type bedrockReader struct {
	// chat reads the models that speak OpenAI's chat inside Bedrock's chunks.
	chat chatReader
}

// converseEvent is what an event says about tool calls.
type converseEvent struct {
	index                 int64
	toolUse, hasID, named bool
	arguments             []byte
}

var (
	converseCounts = []tokenKey{
		{"inputTokens", inputTokens}, {"outputTokens", outputTokens},
		{"cacheReadInputTokens", cacheReadTokens}, {"cacheWriteInputTokens", cacheWriteTokens},
	}
	invocationCounts = []tokenKey{
		{"inputTokenCount", inputTokens}, {"outputTokenCount", outputTokens},
		{"cacheReadInputTokenCount", cacheReadTokens}, {"cacheWriteInputTokenCount", cacheWriteTokens},
	}
)

func (b *bedrockReader) read(r *Reader) {
	e, v := &r.event, converseEvent{index: noIndex}
	b.chat.toolDeltas = b.chat.toolDeltas[:0]
	for key := range r.json.Fields {
		if isAny(key, converseEvents...) { // Nova wraps each of Converse's events in a key of its name.
			e.kind = key
			for key := range r.json.Fields {
				readConverseField(r, key, &v)
			}
		} else if !readConverseField(r, key, &v) {
			b.invokedField(r, key)
		}
	}
	// Usage follows messageStop, but the answer is whole by then.
	e.terminal = e.terminal || string(e.kind) == "messageStop"
	e.own = e.own || e.finish != "" || isAny(e.kind, converseEvents...)
	// A model whose events are not known has output that cannot be seen.
	r.checks.mayBeEmpty = r.checks.mayBeEmpty || !e.own && e.Output == 0 && !e.terminal
	if r.checkable() {
		followConverseCall(r, &v)
	}
}

func followConverseCall(r *Reader, v *converseEvent) {
	key, kind := uint64(v.index), string(r.event.kind)
	described := call{key: key, lacksID: !v.hasID, lacksName: !v.named}
	switch {
	case kind == "contentBlockStop":
		r.closeCall(key)
	case !v.toolUse:
	case kind == "contentBlockStart":
		r.openCall(described)
	default:
		c := r.findCall(key)
		if c == nil {
			c = r.openCall(described)
		}
		r.addArguments(c, v.arguments)
	}
}

// readConverseField reports whether the key is one of Converse's.
func readConverseField(r *Reader, key []byte, v *converseEvent) bool {
	switch string(key) {
	case "contentBlockIndex":
		v.index = r.index()
	case "delta", "start":
		readConverseContent(r, v)
	case "output": // A whole answer has its blocks here.
		for range r.under("message") {
			for range r.under("content") {
				r.output(Answer, r.json.Truthy())
			}
		}
	case "stopReason":
		r.finishWith(r.json.Text())
	case "usage":
		r.readUsage(converseCounts)
	default:
		return false
	}
	return true
}

func readConverseContent(r *Reader, v *converseEvent) {
	for key := range r.json.Fields {
		switch string(key) {
		case "text":
			r.outputText(Answer)
		case "image":
			readConverseImage(r)
		case "toolResult":
			r.output(Answer, r.json.Truthy())
		case "toolUse":
			readConverseToolUse(r, v)
		case "reasoningContent":
			readConverseReasoning(r)
		}
	}
}

// readConverseImage reads the start of an image or a piece of it, which may hold an error in place of its data.
func readConverseImage(r *Reader) {
	for key := range r.json.Fields {
		if string(key) == "error" {
			r.errorValue()
		} else {
			r.output(Answer, r.json.Truthy())
		}
	}
}

func readConverseToolUse(r *Reader, v *converseEvent) {
	v.toolUse = true
	for key := range r.json.Fields {
		switch string(key) {
		case "toolUseId":
			v.hasID = r.json.Truthy()
		case "name":
			v.named = r.json.Truthy()
			r.output(Answer, v.named)
		case "input":
			v.arguments = r.outputArguments()
		}
	}
}

func readConverseReasoning(r *Reader) {
	for key := range r.json.Fields {
		switch string(key) {
		case "text":
			r.outputText(Reasoning)
		case "redactedContent":
			r.output(Summary, r.json.Truthy())
		}
	}
}

// invokedField reads a field of the events of Titan, Llama, Mistral, Cohere, the first Claudes and others.
func (b *bedrockReader) invokedField(r *Reader, key []byte) {
	switch string(key) {
	case "outputText", "generation", "completion", "text":
		r.event.own = true
		r.outputText(Answer)
	case "completionReason", "stop_reason", "finish_reason":
		r.finishWith(r.json.Text())
	case "outputs", "generations", "choices", "results":
		for range r.json.Items {
			b.invokedItem(r)
		}
	case "amazon-bedrock-guardrailAction": // The event with a guardrail's own message may have no other end.
		if action := r.json.Text(); string(action) == "INTERVENED" {
			r.finishAs(record.FinishContentFilter, action)
			r.event.terminal = true
		}
	case "error": // Bedrock has its exceptions, but a proxy before it may answer so.
		r.errorValue()
	case invocationMetrics:
		r.event.terminal = true
		r.readUsage(invocationCounts)
	}
}

func (b *bedrockReader) invokedItem(r *Reader) {
	for key := range r.json.Fields {
		switch string(key) {
		case "text", "outputText":
			r.event.own = true
			r.outputText(Answer)
		case "delta", "message":
			r.event.own = true
			b.chat.delta(r)
		case "stop_reason", "finish_reason", "completionReason":
			r.finishWith(r.json.Text())
		}
	}
}
