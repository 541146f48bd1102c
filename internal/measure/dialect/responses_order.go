package dialect

import (
	"slices"

	"github.com/ssetap/ssetap/sse/record"
)

// openItem is an output item of the Responses API that has been added and is not done.
type openItem struct {
	// Senders name an item by its id, of which this is a hash, or by its index.
	id    uint64
	index int64
	// parts has a bit for each content part that is open.
	parts uint64
}

func (item *openItem) key() uint64 { return item.id ^ uint64(item.index) }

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
		}
	case "function_call_arguments.delta":
		if item == nil {
			r.reportGap(record.EventOrder)
			break
		}
		r.addArguments(r.findCall(item.key()), v.delta)
	case "reasoning_text.delta", "reasoning_summary_text.delta", "custom_tool_call_input.delta",
		"mcp_call_arguments.delta":
		if item == nil {
			r.reportGap(record.EventOrder)
		}
	case "output_item.added":
		s.open(r, v)
	case "content_part.added":
		if item != nil {
			item.parts |= partBit(v.part)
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
	case "queued", "in_progress", "completed", "incomplete", "failed", "output_text.done", "refusal.done":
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
	if !r.hasRoom(len(s.items)) {
		return
	}
	item := openItem{id: hashOf(v.itemID), index: v.index}
	s.items = append(s.items, item)
	if string(v.item.kind) == "function_call" {
		r.openCall(call{key: item.key(), lacksID: !v.item.hasCallID, lacksName: !v.item.named})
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
	if c == nil {
		return
	}
	c.lacksID, c.lacksName = c.lacksID && !done.hasCallID, c.lacksName && !done.named
	if done.notString {
		r.reportIfWhole(toolArguments)
	}
	r.addWholeArguments(c, done.arguments)
	r.closeCall(closed.key())
}

// addWholeArguments takes all of a call's arguments, unless they have come in pieces. The call may be nil.
func (r *Reader) addWholeArguments(c *call, arguments []byte) {
	if c != nil && c.arguments.Empty() {
		r.addArguments(c, arguments)
	}
}
