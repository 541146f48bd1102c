package mock

import (
	"cmp"
	"strings"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

const invocationMetricsKey = "amazon-bedrock-invocationMetrics"

var converseReasons = finishReasons{stop: "end_turn", toolCalls: "tool_use", failed: "malformed_model_output"}

var converseAPI = api{
	framing: &awsEvents, stream: streamConverse, whole: wholeConverse, failure: bedrockFailure,
	faults: []Fault{ToolArguments, ToolCallIdentity, EmptyAnswer, FailedFinish},
	calls:  streamedCalls, reasons: true,
}

var invokeClaudeAPI = api{
	framing: &awsChunks, whole: wholeAnthropic, failure: bedrockFailure,
	stream: func(s *script) { streamAnthropic(s, object{invocationMetricsKey: invocationMetrics(s.answer)}) },
	faults: []Fault{ToolArguments, ToolCallIdentity, EventOrder, EmptyAnswer},
	calls:  streamedCalls, reasons: true,
}

var invokeTitanAPI = api{
	framing: &awsChunks, stream: streamTitan, whole: wholeTitan, failure: bedrockFailure,
	faults: []Fault{EmptyAnswer},
}

func routeBedrock(model, operation string) (_ *api, streamed bool) {
	streamed = strings.HasSuffix(operation, "-stream")
	isInvoke := operation == "invoke" || operation == "invoke-with-response-stream"
	switch {
	case operation == "converse", operation == "converse-stream":
		return &converseAPI, streamed
	case isInvoke && strings.Contains(model, "anthropic"):
		return &invokeClaudeAPI, streamed
	case isInvoke:
		return &invokeTitanAPI, streamed
	}
	return nil, false
}

func bedrockFailure(errorType string, _ int) []event {
	exception := awsMessage("exception", cmp.Or(errorType, "throttlingException"), encode(object{"message": injected}))
	return []event{{raw: exception, Meaning: refclient.Meaning{Frame: true, Error: true}}}
}

// converseTotals returns what a stream's metadata and a whole answer have in common.
func converseTotals(a answer) object {
	usage := object{"inputTokens": inputTokens, "outputTokens": a.tokens(), "totalTokens": inputTokens + a.tokens()}
	return object{"usage": usage, "metrics": object{"latencyMs": a.FirstFrame.Milliseconds()}}
}

func converseTool(b block) object { return withID(object{"name": b.tool}, "toolUseId", b) }

func streamConverse(s *script) {
	s.send(frame(object{"role": "assistant"}).named("messageStart"))
	for index, b := range s.blocks {
		delta := func(key string, value any) event {
			return frame(object{"contentBlockIndex": index, "delta": object{key: value}}).named("contentBlockDelta")
		}
		switch b.kind {
		case textBlock:
			s.sendPieces(b, b.frames, func(piece string) event { return delta("text", piece) })
		case reasoningBlock:
			s.sendPieces(b, b.frames, func(piece string) event {
				return delta("reasoningContent", object{"text": piece})
			})
			s.send(delta("reasoningContent", object{"signature": signature}))
		case callBlock:
			start := object{"contentBlockIndex": index, "start": object{"toolUse": converseTool(b)}}
			s.sendContent(b, frame(start).named("contentBlockStart"))
			s.sendPieces(b, b.frames-1, func(piece string) event { return delta("toolUse", object{"input": piece}) })
		}
		s.send(frame(object{"contentBlockIndex": index}).named("contentBlockStop"))
	}
	s.sendFinish(frame(object{"stopReason": s.finishReason(converseReasons)}).named("messageStop").terminal())
	s.send(frame(converseTotals(s.answer)).named("metadata").counting(inputTokens, s.tokens(), 0))
}

func wholeConverse(a answer) whole {
	content := list{}
	for _, b := range a.blocks {
		switch b.kind {
		case textBlock:
			content = append(content, object{"text": b.text()})
		case reasoningBlock:
			reasoning := object{"reasoningText": object{"text": b.text(), "signature": signature}}
			content = append(content, object{"reasoningContent": reasoning})
		case callBlock:
			tool := converseTool(b)
			tool["input"] = b.arguments()
			content = append(content, object{"toolUse": tool})
		}
	}
	reason := a.finishReason(converseReasons)
	o := converseTotals(a)
	o["output"], o["stopReason"] = object{"message": object{"role": "assistant", "content": content}}, reason
	w := a.wholeJSON(o, reason)
	w.says.Model, w.says.ReasoningTokens = "", 0 // Converse's body has neither.
	return w
}

func invocationMetrics(a answer) object {
	latency := a.FirstFrame.Milliseconds()
	return object{
		"inputTokenCount": inputTokens, "outputTokenCount": a.tokens(),
		"invocationLatency": latency, "firstByteLatency": latency,
	}
}

func streamTitan(s *script) {
	for _, b := range s.blocks {
		s.sendPieces(b, b.frames, func(piece string) event {
			return frame(object{"outputText": piece, "index": 0, "completionReason": nil})
		})
	}
	last := object{"outputText": "", "index": 0, "completionReason": "FINISH"}
	last[invocationMetricsKey] = invocationMetrics(s.answer)
	s.sendFinish(frame(last).terminal().counting(inputTokens, s.tokens(), 0))
}

func wholeTitan(a answer) whole {
	result := object{"outputText": block{}.joined(a.tokens()), "tokenCount": a.tokens(), "completionReason": "FINISH"}
	w := a.wholeJSON(object{"inputTextTokenCount": inputTokens, "results": list{result}}, "FINISH")
	w.says.Model = "" // Titan's body has none.
	return w
}
