package refclient

import "strconv"

// converse is Bedrock's ConverseStream, with each payload under the name of its event.
var converse = dialect{
	owns: func(o object) bool {
		return o.has("messageStart", "contentBlockStart", "contentBlockDelta", "contentBlockStop", "messageStop")
	},
	read: func(o object) Meaning {
		delta := o.child("contentBlockDelta.delta")
		m := generated(
			delta.has("text", "toolUse.input", "image", "toolResult") || o.has("contentBlockStart.start.toolUse.name"),
			delta.has("reasoningContent.text", "reasoningContent.redactedContent"),
		)
		m.Terminal = o.has("messageStop")
		return m
	},
	finishReason: []string{"messageStop.stopReason"},
	newChecker: func(j *judge) checker {
		return func(p *payload) {
			event := p.child("contentBlockStart", "contentBlockDelta")
			tool := event.child("start.toolUse", "delta.toolUse")
			if tool == nil {
				return
			}
			call := j.call(strconv.Itoa(event.number("contentBlockIndex")))
			j.identify(call, tool.text("toolUseId"), tool.text("name"))
			j.addArguments(call, tool["input"])
		}
	},
}

// titan is what Amazon's Titan models send inside Bedrock's chunks.
var titan = dialect{
	owns: func(o object) bool {
		_, found := o["outputText"]
		return found
	},
	read: func(o object) Meaning {
		return Meaning{Output: o.has("outputText"), Terminal: o.has("amazon-bedrock-invocationMetrics")}
	},
	finishReason: []string{"completionReason"},
}
