package mock

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	inputTokens    = 12 // The length that the mock claims for every prompt.
	reasoningShare = 4  // A request that asks for reasoning gets it in one of this many frames.
	minCallFrames  = 2  // One for a call's name, and one for its arguments.
	defaultTool    = "echo"
)

type blockKind int

const (
	textBlock blockKind = iota
	reasoningBlock
	callBlock
)

// block is a run of content frames of one kind. Each frame is one token.
type block struct {
	kind   blockKind
	frames int

	// These describe a tool call.
	tool, id string
	unclosed bool // Its arguments lack their last brace.
}

// piece returns what the ith of a block's n pieces adds to its text, or to its arguments.
func (b block) piece(i, n int) string {
	piece := word(i)
	if b.kind != callBlock {
		return piece
	}
	if i == 0 {
		piece = `{"text":"` + piece
	}
	if i == n-1 {
		piece += `"`
		if !b.unclosed {
			piece += "}"
		}
	}
	return piece
}

// joined returns the whole of what n pieces add up to.
func (b block) joined(n int) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(b.piece(i, n))
	}
	return all.String()
}

// text returns all of a block whose every frame is a piece.
func (b block) text() string { return b.joined(b.frames) }

// arguments returns those of a call, for the APIs that send them as an object.
func (b block) arguments() object { return object{"text": block{}.joined(max(1, b.frames-1))} }

// word returns the ith token. Some take several bytes a character, for splits to land in.
func word(i int) string {
	words := [...]string{
		"Tokens", " arrive", " one", " by", " one", ",",
		" 一つずつ", " →", " naïvely", ". ",
	}
	return words[i%len(words)]
}

// answer is what the mock has to say to one request, before an API gives it a form.
type answer struct {
	plan
	request request
	blocks  []block
}

// newAnswer shares the content frames out: to reasoning first, and the rest to text or to tool calls.
func newAnswer(api *api, r request, p plan) answer {
	a := answer{plan: p, request: r}
	if p.fault == EmptyAnswer {
		return a
	}
	left := p.Frames
	if api.reasons {
		thoughts := p.reasoningFrames
		if thoughts == unset {
			thoughts = 0
			if r.asksForReasoning() {
				thoughts = max(1, left/reasoningShare)
			}
		}
		thoughts = max(0, min(thoughts, left-1))
		a.add(block{kind: reasoningBlock, frames: thoughts})
		left -= thoughts
	}

	calls := a.calls()
	switch {
	case api.calls == noCalls || len(calls) == 0:
		a.add(block{kind: textBlock, frames: left})
	case api.calls == wholeCalls:
		a.add(block{kind: textBlock, frames: left - len(calls)})
		a.blocks = append(a.blocks, calls...)
	default:
		for i, call := range calls {
			call.frames = max(minCallFrames, left/(len(calls)-i))
			a.add(call)
			left -= call.frames
		}
	}
	return a
}

func (a *answer) add(b block) {
	if b.frames > 0 {
		a.blocks = append(a.blocks, b)
	}
}

// calls returns the tool calls to make, of one frame each. A defect of tool calls strikes the last.
func (a answer) calls() []block {
	tools := a.request.tools()
	count := a.toolCalls
	if count == unset {
		count = min(1, len(tools))
	}
	if a.fault == ToolArguments || a.fault == ToolCallIdentity {
		count = max(1, count)
	}
	if len(tools) == 0 {
		tools = []string{defaultTool}
	}
	calls := make([]block, count)
	for i := range calls {
		calls[i] = block{kind: callBlock, frames: 1, tool: tools[i%len(tools)], id: fmt.Sprint("call_mock_", i)}
	}
	switch a.fault {
	case ToolArguments:
		calls[count-1].unclosed = true
	case ToolCallIdentity:
		calls[count-1].id = ""
	}
	return calls
}

// cutAt returns the answer less its blocks' frames past the first n. It leaves out a tool call that is not whole.
func (a answer) cutAt(n int) answer {
	blocks := a.blocks
	a.blocks = nil
	for _, b := range blocks {
		if b.kind == callBlock && b.frames > n {
			break
		}
		b.frames = min(b.frames, n)
		a.add(b)
		n -= b.frames
	}
	return a
}

func (a answer) model() string { return cmp.Or(a.request.Model, "mock") }

func (a answer) tokens() (total int) {
	for _, b := range a.blocks {
		total += b.frames
	}
	return total
}

func (a answer) reasoningTokens() int {
	if len(a.blocks) > 0 && a.blocks[0].kind == reasoningBlock {
		return a.blocks[0].frames
	}
	return 0
}

// finishReasons holds an API's words for why an answer ended.
type finishReasons struct{ stop, toolCalls, failed string }

func (a answer) finishReason(words finishReasons) string {
	switch {
	case a.fault == FailedFinish:
		return cmp.Or(a.errorType, words.failed)
	case slices.ContainsFunc(a.blocks, func(b block) bool { return b.kind == callBlock }):
		return cmp.Or(words.toolCalls, words.stop)
	}
	return words.stop
}
