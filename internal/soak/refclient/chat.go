package refclient

import "fmt"

// chat is OpenAI's chat and legacy completions, and vLLM-Omni's audio.
var chat = dialect{
	owns: func(o object) bool {
		_, found := o["choices"]
		return found
	},
	read:         readChat,
	finishReason: []string{"choices.finish_reason"},
	newChecker:   func(j *judge) checker { return (&chatChecker{judge: j, ids: map[int]*choiceIDs{}}).check },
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
	ids map[int]*choiceIDs // By the choice's index.
}

// choiceIDs follows the ids of the frames that held one choice.
type choiceIDs struct {
	latest   string
	left     map[string]bool
	answered bool
}

// checkID lets an id merely change, as some providers' do in every frame. Two answers are mixed if a choice returns
// to an id that it had left, or starts again under a new one.
func (c *chatChecker) checkID(id string, choice object) {
	index := choice.number("index")
	if c.ids[index] == nil {
		c.ids[index] = &choiceIDs{latest: id, left: map[string]bool{}}
		c.hold(id)
	}
	ids := c.ids[index]
	if id != ids.latest {
		startsAgain := ids.answered && choice.has("delta.role") && !choice.has("delta.content", "finish_reason")
		if ids.left[id] || startsAgain {
			c.report(idChanged)
		}
		ids.left[ids.latest], ids.latest = true, id
		c.held += len(id)
	}
	ids.answered = ids.answered || choice.has("text", "delta.content", "delta.tool_calls")
}

func (c *chatChecker) check(p *payload) {
	c.answered = c.answered || p.text("object") == "text_completion" // A prompt may need nothing added to it.
	for _, choice := range p.children("choices") {
		if id := p.text("id"); id != "" {
			c.checkID(id, choice)
		}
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
