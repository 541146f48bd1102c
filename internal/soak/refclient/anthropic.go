package refclient

import (
	"slices"
	"strconv"
	"strings"
)

// anthropic is the Messages API, in SSE or inside Bedrock's chunks.
var anthropic = dialect{
	owns: func(o object) bool {
		return slices.Contains([]string{
			"message_start", "message_delta", "message_stop",
			"content_block_start", "content_block_delta", "content_block_stop",
		}, o.text("type"))
	},
	read: func(o object) Meaning {
		block := o.child("content_block")
		m := generated(
			o.has("delta.text", "delta.partial_json", "delta.content") || block.has("text", "name", "content"),
			o.has("delta.thinking") || block.has("thinking", "data"),
		)
		m.Terminal = o.text("type") == "message_stop"
		return m
	},
	finishReason: []string{"delta.stop_reason"},
	newChecker: func(j *judge) checker {
		return (&anthropicChecker{judge: j, open: map[int]string{}}).check
	},
}

type anthropicChecker struct {
	*judge
	started bool
	stopped bool
	blocks  int            // The lowest index that the next block may have.
	open    map[int]string // The type of each open block, by its index.
}

func (c *anthropicChecker) check(p *payload) {
	if p.unnamed {
		c.report(unnamedEvent)
	}
	kind := p.text("type")
	if kind == "message_start" {
		if c.started {
			c.report(eventOrder)
		}
		c.started = true
		return
	}
	if !c.started {
		c.reportGap(eventOrder)
	}

	index := p.number("index")
	block, open := c.open[index]
	switch {
	case kind == "message_stop":
		c.stopped = true
	case strings.HasPrefix(kind, "content_block_") && c.stopped:
		c.report(eventOrder)
	case kind == "content_block_start":
		c.start(index, p.child("content_block"))
	case strings.HasPrefix(kind, "content_block_") && !open:
		c.reportGap(eventOrder)
	case kind == "content_block_stop":
		delete(c.open, index)
	case kind == "content_block_delta":
		c.checkDelta(index, block, p.child("delta"))
	}
}

func (c *anthropicChecker) start(index int, block object) {
	if index < c.blocks {
		c.report(eventOrder)
	}
	c.blocks = index + 1
	kind := block.text("type")
	c.open[index] = kind
	c.hold(kind)
	if kind == "fallback" { // Another model takes over, which voids the call that a refusal may just have cut.
		delete(c.calls, strconv.Itoa(index-1))
	}
	if strings.HasSuffix(kind, "tool_use") {
		c.identify(c.call(strconv.Itoa(index)), block.text("id"), block.text("name"))
	}
}

func (c *anthropicChecker) checkDelta(index int, block string, delta object) {
	kind := delta.text("type")
	switch {
	case kind == "text_delta" && block != "text", kind == "thinking_delta" && block != "thinking":
		c.report(eventOrder)
	case kind == "input_json_delta" && strings.HasSuffix(block, "tool_use"):
		c.addArguments(c.call(strconv.Itoa(index)), delta["partial_json"])
	}
}
