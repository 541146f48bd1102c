package refclient

import (
	"slices"
	"strconv"
	"strings"
)

// responses is OpenAI's Responses API.
var responses = dialect{
	owns:         func(o object) bool { return strings.HasPrefix(o.text("type"), "response.") },
	read:         readResponses,
	finishReason: []string{"response.status"},
	newChecker:   func(j *judge) checker { return (&responsesChecker{judge: j}).check },
}

func readResponses(o object) Meaning {
	kind := o.text("type")
	output := strings.HasSuffix(kind, ".delta") && o.has("delta")
	return Meaning{
		Output:    output,
		Reasoning: output && strings.HasPrefix(kind, "response.reasoning"),
		Terminal:  endsResponse(kind),
		Error:     kind == "response.failed",
	}
}

func endsResponse(kind string) bool {
	return kind == "response.completed" || kind == "response.incomplete" || kind == "response.failed"
}

// item is an output item that is open.
type item struct {
	id, index string       // Events name it by either, and some servers send only one.
	parts     map[int]bool // Its open content parts.
	call      *call        // It is nil unless the item is a function call.
}

type responsesChecker struct {
	*judge
	created bool // A resumed stream has no response.created, and is checked for neither order nor arguments.
	begun   bool // There has been an event that may only follow response.created.
	ended   bool
	next    int // The sequence number that is due, or 0 before the first.
	open    []*item
	added   int
}

func (c *responsesChecker) check(p *payload) {
	c.checkSequence(p)
	kind := p.text("type")
	// Some servers send an item only whole, when it is done.
	c.answered = c.answered || holdsOutput(p.child("item")) ||
		slices.ContainsFunc(p.child("response").children("output"), holdsOutput)
	c.cutShort = c.cutShort || kind == "response.incomplete"
	if p.dialect == nil || kind == "response.queued" {
		return
	}

	switch {
	case c.created && c.ended, c.begun && kind == "response.created":
		c.report(eventOrder)
	case kind == "response.created":
		c.created = true
	case endsResponse(kind):
		c.ended = true
	case c.created:
		c.checkItem(strings.TrimPrefix(kind, "response."), p.object)
	}
	c.begun = true
}

func (c *responsesChecker) checkSequence(p *payload) {
	if !p.has("sequence_number") {
		return
	}
	number := p.number("sequence_number")
	if c.next > 0 && number != c.next {
		c.reportGap(sequence)
	}
	c.next = number + 1
}

func holdsOutput(item object) bool {
	kind := item.text("type")
	return strings.HasSuffix(kind, "_call") || kind == "mcp_approval_request" || kind == "compaction" ||
		item.has("content.text", "content.refusal", "summary.text")
}

func (c *responsesChecker) checkItem(kind string, o object) {
	id := o.text("item_id", "item.id", "item.call_id") // llama.cpp gives a function call only a call_id.
	index := ""
	if o.has("output_index") {
		index = strconv.Itoa(o.number("output_index"))
	}
	if kind == "output_item.added" {
		c.add(&item{id: id, index: index, parts: map[int]bool{}}, o.child("item"))
		return
	}

	at := slices.IndexFunc(c.open, func(it *item) bool { return index != "" && it.index == index })
	if at < 0 {
		at = slices.IndexFunc(c.open, func(it *item) bool { return it.id == id })
	}
	isText := kind == "output_text.delta" || kind == "refusal.delta"
	if at < 0 {
		if isText || kind == "function_call_arguments.delta" {
			c.reportGap(eventOrder)
		}
		return
	}

	it, part := c.open[at], o.number("content_index")
	switch {
	case isText && !it.parts[part]:
		c.reportGap(eventOrder)
	case kind == "content_part.added":
		it.parts[part] = true
		c.hold("")
	case kind == "content_part.done":
		delete(it.parts, part)
	case kind == "function_call_arguments.delta" && it.call != nil:
		c.addArguments(it.call, o["delta"])
	case kind == "output_item.done":
		c.finish(it, o.child("item"))
		c.open = slices.Delete(c.open, at, at+1)
	}
}

func (c *responsesChecker) add(it *item, o object) {
	c.open = append(c.open, it)
	c.added++
	c.hold(it.id)
	if o.text("type") == "function_call" {
		it.call = c.call(strconv.Itoa(c.added))
		c.identify(it.call, o.text("call_id"), o.text("name"))
		c.addArguments(it.call, o["arguments"])
	}
}

func (c *responsesChecker) finish(it *item, o object) {
	if it.call == nil {
		return
	}
	c.identify(it.call, o.text("call_id"), o.text("name"))
	if len(it.call.arguments) == 0 {
		c.addArguments(it.call, o["arguments"])
	}
}
