package dialect

import (
	"github.com/ssetap/ssetap/internal/measure/jsonscan"
	"github.com/ssetap/ssetap/sse/record"
)

// toolDelta is a piece of a tool call in a chat frame.
type toolDelta struct {
	choice, index int64
	id, arguments []byte
	named         bool
	// notString reports that the arguments are a JSON value other than a string or null.
	notString bool
	// needsID is false for the old function_call. Unchecked is a tool of the provider's own, which has no name.
	needsID, unchecked bool
}

const (
	// functionCallIndex stands for the one call that the old function_call can make.
	functionCallIndex = noIndex - 1
	// negativeIndex stands for the -1 by which some servers number their only call.
	negativeIndex = noIndex - 2
)

// toolCalls reads a list of calls. Those of a whole answer have no index, and go by their place.
func (c *chatReader) toolCalls(r *Reader) {
	for range r.json.Items {
		d := readToolCallDelta(r)
		if c.whole {
			d.index = int64(len(c.toolDeltas))
		}
		c.addToolDelta(r, d)
	}
}

func readToolCallDelta(r *Reader) toolDelta {
	d := toolDelta{index: noIndex, needsID: true}
	for key := range r.json.Fields {
		switch string(key) {
		case "index":
			if r.json.Is('-') {
				d.index = negativeIndex
			} else {
				d.index = r.index()
			}
		case "id":
			d.id = r.json.Text()
		case "type":
			d.unchecked = !isAny(r.json.Text(), "", "function", "custom")
		case "function", "custom":
			readToolFunction(r, &d)
		}
	}
	return d
}

func readFunctionCallDelta(r *Reader) toolDelta {
	d := toolDelta{index: functionCallIndex}
	readToolFunction(r, &d)
	return d
}

func readToolFunction(r *Reader, d *toolDelta) {
	for key := range r.json.Fields {
		switch string(key) {
		case "name":
			d.named = r.json.Truthy()
			r.output(Answer, d.named)
		case "arguments":
			d.notString = !r.json.Is(jsonscan.String) && !r.json.Is('n')
			d.arguments = r.json.Text()
			r.output(Answer, len(d.arguments) > 0 || d.notString || r.json.Broken())
		case "input": // A custom tool takes free text.
			r.output(Answer, r.json.Truthy())
		}
	}
}

// addToolDelta passes over a delta with nothing in it, which some servers put in every frame.
func (c *chatReader) addToolDelta(r *Reader, d toolDelta) {
	empty := len(d.id) == 0 && len(d.arguments) == 0 && !d.named && !d.notString
	if !empty && !d.unchecked && r.hasRoom(len(c.toolDeltas)) {
		c.toolDeltas = append(c.toolDeltas, d)
	}
}

// followToolDelta joins a delta to its call by choice and index, as the SDKs do.
func followToolDelta(r *Reader, d *toolDelta) {
	if d.index == noIndex {
		r.report(record.ToolCallIdentity)
	}
	key, id := uint64(d.choice)<<42^uint64(d.index), hashOf(d.id)
	c := r.findCall(key)
	if c != nil && c.id != 0 && id != 0 && id != c.id {
		// The second call is followed by itself, so that its arguments are not blamed as well.
		r.report(record.ToolCallIdentity)
		c = nil
	}
	if c == nil {
		c = r.openCall(call{key: key, lacksID: d.needsID, lacksName: true})
	}
	if c == nil {
		return
	}
	if id != 0 {
		c.id, c.lacksID = id, false
	}
	c.lacksName = c.lacksName && !d.named
	if d.notString {
		r.reportIfWhole(toolArguments)
	}
	r.addArguments(c, d.arguments)
}
