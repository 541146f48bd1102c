package refclient

import (
	"cmp"
	"fmt"
)

// chat is OpenAI's chat and legacy completions, and vLLM-Omni's audio.
var chat = dialect{
	owns: func(o object) bool {
		_, found := o["choices"]
		return found
	},
	read:         readChat,
	finishReason: []string{"choices.finish_reason"},
	newChecker:   func(j *judge) checker { return (&chatChecker{judge: j}).check },
	endsInDone:   true,
}

func readChat(o object) Meaning {
	var answer, reasoning bool
	for _, choice := range o.children("choices") {
		delta := choice.child("delta")
		answer = answer || choice.has("text", "token_ids") ||
			delta.has("content", "refusal", "tool_calls", "function_call", "audio", "images")
		reasoning = reasoning || delta.has("reasoning_content", "reasoning", "reasoning_text", "thinking",
			"reasoning_details.text", "reasoning_details.data")
	}
	m := generated(answer, reasoning)
	m.Audio = m.Output && o.text("modality") == "audio"
	m.Finish = o.has("choices.finish_reason")
	m.Error = o.has("choices.error")
	return m
}

type chatChecker struct {
	*judge
	id string
}

func (c *chatChecker) check(p *payload) {
	id := p.text("id")
	c.id = cmp.Or(c.id, id)
	if id != "" && id != c.id {
		c.report(idChanged)
	}
	if c.done {
		return
	}
	for _, choice := range p.children("choices") {
		for _, delta := range choice.child("delta").children("tool_calls") {
			c.checkCall(choice.number("index"), delta)
		}
	}
}

func (c *chatChecker) checkCall(choice int, delta object) {
	if !delta.has("index") {
		c.report(toolCallIdentity)
		c.lost = true // No call can take these arguments.
		return
	}
	call := c.call(fmt.Sprint(choice, "/", delta.number("index")))
	id := delta.text("id")
	if id != "" && call.id != "" && id != call.id {
		c.report(toolCallIdentity)
		call.arguments = nil // What follows belongs to another call.
	}
	c.identify(call, id, delta.text("function.name", "custom.name"))
	c.addArguments(call, delta.child("function")["arguments"])
}
