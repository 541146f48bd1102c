package dialect

import (
	"slices"

	"github.com/ssetap/ssetap/internal/measure/jsonscan"
	"github.com/ssetap/ssetap/sse/record"
)

// call is a tool call that is being streamed.
type call struct {
	// key is what the dialect tells calls apart by, such as an index.
	key uint64
	// id is a hash of the call's id, or 0.
	id        uint64
	arguments jsonscan.Validator
	// lacksID and lacksName report that the dialect needs these, and that they have not come.
	lacksID, lacksName bool
	// inPieces reports that the arguments have had a delta.
	inPieces bool
}

var (
	toolArguments    = DefectsOf(record.ToolArguments)
	toolCallIdentity = DefectsOf(record.ToolCallIdentity)
)

// defects returns what is wrong with the call if no more of it comes.
func (c *call) defects() (kinds DefectSet) {
	if c.lacksID || c.lacksName {
		kinds |= toolCallIdentity
	}
	if v := &c.arguments; !v.Empty() && !v.Whole() && !v.TooDeep() {
		kinds |= toolArguments
	}
	return kinds
}

// findCall returns the open call with this key, or nil. It is valid until a call is opened or closed.
func (r *Reader) findCall(key uint64) *call {
	calls := r.checks.calls
	for i := range slices.Backward(calls) {
		if calls[i].key == key {
			return &calls[i]
		}
	}
	return nil
}

// openCall starts to follow a call, in the place of any that had its key. It returns nil if there is no room.
func (r *Reader) openCall(c call) *call {
	r.closeCall(c.key)
	if !r.hasRoom(len(r.checks.calls)) {
		return nil
	}
	r.checks.calls = append(r.checks.calls, c)
	return &r.checks.calls[len(r.checks.calls)-1]
}

// addArguments takes the next piece of a call's arguments, as the inside of a JSON string. The call may be nil.
func (r *Reader) addArguments(c *call, piece []byte) {
	if c == nil {
		return
	}
	c.arguments.WriteEscaped(piece)
	if c.arguments.Failed() {
		r.reportIfWhole(toolArguments)
	}
	r.checks.limited = r.checks.limited || c.arguments.TooDeep()
}

// closeCall judges the call with this key, if one is open.
func (r *Reader) closeCall(key uint64) {
	if c := r.findCall(key); c != nil {
		r.reportIfWhole(c.defects())
		r.forgetCall(key)
	}
}

func (r *Reader) forgetCall(key uint64) {
	r.checks.calls = slices.DeleteFunc(r.checks.calls, func(c call) bool { return c.key == key })
}

// forgetCalls drops the open calls unjudged, as the client does.
func (r *Reader) forgetCalls() { r.checks.calls = r.checks.calls[:0] }

func (r *Reader) openCallDefects() (kinds DefectSet) {
	for i := range r.checks.calls {
		kinds |= r.checks.calls[i].defects()
	}
	return kinds
}
