package dialect

import (
	"slices"

	"github.com/ssetap/ssetap/internal/measure/jsonscan"
	"github.com/ssetap/ssetap/sse/record"
)

// openItem is an output item of the Responses API that has been added and is not done.
type openItem struct {
	// Senders name an item by its id, of which this is a hash, or by its index.
	id    uint64
	index int64
	// parts has a bit for each content part that is open, and textless for each of those that was added with no text.
	parts, textless uint64
	// incomplete reports that a message or a call was added without the field to which the SDK appends.
	incomplete bool
}

func (item *openItem) key() uint64 { return item.id ^ uint64(item.index) }

func (item *openItem) addPart(r *Reader, v *responsesEvent) {
	if item.incomplete {
		r.report(record.MissingField)
	}
	item.parts |= partBit(v.part)
	item.textless &^= partBit(v.part)
	if !v.partHasText {
		item.textless |= partBit(v.part)
	}
}

// partBit gives the parts past the 64th one bit, and a part with no index all of them.
func partBit(index int64) uint64 {
	if index == noIndex {
		return ^uint64(0)
	}
	return 1 << min(index, 63)
}

func (s *responsesReader) checkSequence(r *Reader, number int64) {
	if number == noIndex {
		return
	}
	afterLoss := s.losses != r.checks.losses
	if s.sequence != noIndex && number != s.sequence+1 && !afterLoss {
		r.report(record.Sequence)
	}
	s.sequence, s.losses = number, r.checks.losses
}

func (s *responsesReader) checkOrder(r *Reader, v *responsesEvent) {
	if string(v.name) == "created" {
		if s.created || s.underWay {
			r.report(record.EventOrder)
		}
		s.created = true
		return
	}
	if !s.created {
		s.underWay = s.underWay || hasPrefix(v.name, "output_", "content_part.", "function_call_", "completed")
		return
	}
	if known := s.follow(r, v); known && r.Terminal {
		r.report(record.EventOrder)
	}
}

// follow reports whether the event's type is a known one.
func (s *responsesReader) follow(r *Reader, v *responsesEvent) bool {
	item := s.find(v)
	switch string(v.name) {
	case "output_text.delta", "refusal.delta":
		if item == nil || item.parts&partBit(v.part) == 0 {
			r.reportGap(record.EventOrder)
		} else if item.textless&partBit(v.part) != 0 && string(v.name) == "output_text.delta" {
			r.report(record.MissingField)
		}
	case "function_call_arguments.delta":
		if item == nil {
			r.reportGap(record.EventOrder)
			break
		}
		if item.incomplete {
			r.report(record.MissingField)
		}
		if c := r.findCall(item.key()); c != nil {
			c.inPieces = true
			r.addArguments(c, v.delta)
		}
	case "reasoning_text.delta", "reasoning_summary_text.delta", "custom_tool_call_input.delta",
		"mcp_call_arguments.delta":
		if item == nil {
			r.reportGap(record.EventOrder)
		}
	case "output_item.added":
		s.open(r, v)
	case "content_part.added":
		if item != nil {
			item.addPart(r, v)
		}
	case "content_part.done":
		if item != nil {
			item.parts &^= partBit(v.part)
		}
	case "function_call_arguments.done":
		if item != nil {
			r.addWholeArguments(r.findCall(item.key()), v.arguments)
		}
	case "output_item.done":
		s.close(r, item, &v.item)
	case "output_text.done": // The SDK looks its item up, which may be done already.
		if item == nil && max(v.index, 0) >= s.added {
			r.reportGap(record.EventOrder)
		}
	case "queued", "in_progress", "completed", "incomplete", "failed", "refusal.done":
	default:
		return false
	}
	return true
}

// find returns the open item that an event names by its index or its id, or nil.
func (s *responsesReader) find(v *responsesEvent) *openItem {
	for i := range slices.Backward(s.items) {
		if v.index != noIndex && v.index == s.items[i].index {
			return &s.items[i]
		}
	}
	id := hashOf(v.itemID)
	for i := range slices.Backward(s.items) {
		item := &s.items[i]
		eitherIsNameless := v.index == noIndex && id == 0 || item.index == noIndex && item.id == 0
		if eitherIsNameless || id != 0 && id == item.id {
			return item
		}
	}
	return nil
}

func (s *responsesReader) open(r *Reader, v *responsesEvent) {
	s.added = max(s.added, v.index) + 1
	if !r.hasRoom(len(s.items)) {
		return
	}
	item := openItem{id: hashOf(v.itemID), index: v.index}
	item.incomplete = !v.item.appendable && isAny(v.item.kind, "message", "function_call")
	s.items = append(s.items, item)
	if string(v.item.kind) == "function_call" {
		c := r.openCall(call{key: item.key(), lacksID: !v.item.hasCallID, lacksName: !v.item.named})
		r.addArguments(c, v.item.arguments) // The SDK appends the deltas to these.
	}
}

// close takes an item that is done. It may be nil, since some senders never add one that comes whole.
func (s *responsesReader) close(r *Reader, item *openItem, done *responsesItem) {
	var closed openItem
	if item != nil {
		closed = *item
		s.items = slices.DeleteFunc(s.items, func(other openItem) bool { return other.key() == closed.key() })
	}
	c := r.findCall(closed.key())
	if item == nil && string(done.kind) == "function_call" {
		c = r.openCall(call{key: closed.key(), lacksID: true, lacksName: true})
	}
	finishFunctionCall(r, c, done)
}

// finishFunctionCall judges a call, given the item that has all of it. The call may be nil.
func finishFunctionCall(r *Reader, c *call, done *responsesItem) {
	if c == nil {
		return
	}
	c.lacksID, c.lacksName = c.lacksID && !done.hasCallID, c.lacksName && !done.named
	if done.notString {
		r.reportIfWhole(toolArguments)
	}
	r.addWholeArguments(c, done.arguments)
	r.closeCall(c.key)
}

// addWholeArguments takes all of a call's arguments, unless they have come in pieces. The call may be nil.
func (r *Reader) addWholeArguments(c *call, arguments []byte) {
	if c != nil && len(arguments) > 0 && (!c.inPieces || c.arguments.Empty()) {
		c.arguments = jsonscan.Validator{}
		r.addArguments(c, arguments)
	}
}
