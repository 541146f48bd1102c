package framing

import (
	"github.com/ssetap/ssetap/internal/measure/jsonscan"
	"github.com/ssetap/ssetap/sse/record"
)

// Document is an answer that does not stream, or an HTTP error: one JSON object. Its one frame is an outline of that
// object, without the long strings and arrays that make up nearly all of it, so the body is never held.
var Document = &Format{
	Labelled:  func(r *Response) bool { return r.Buffered && r.Failed },
	Begins:    func(r *Response, first byte) bool { return r.Buffered && r.mayBeAnswer() && first == '{' },
	New:       func(r *Response, sink Sink) Framer { return &outliner{sink: sink, failed: r.Failed} },
	NeedsPath: true,
}

// An outline has the short strings, the first items of each array, and containers down to a depth. Those
// are enough for a model's name, a finish reason, usage and an error's type.
const (
	outlineStringBytes = 256
	outlineItems       = 4
	outlineDepth       = 7
	// Past memberBytes for one member of the object, or outlineBytes in all, what follows is left out. The member
	// that lists the answer's parts may take listBytes.
	memberBytes  = 8 << 10
	listBytes    = 48 << 10
	outlineBytes = 96 << 10
	// maxErrorLead is how much may precede an HTTP error's object, such as an array's bracket or "data: ".
	maxErrorLead = 64
)

// role is how the value of a key is outlined.
type role uint8

const (
	plainRole role = iota
	// listRole keeps all the items of an array, since any of them may be a tool call or a failed choice.
	listRole
	// bulkRole keeps nothing inside an object or an array.
	bulkRole
	// argumentsRole has a long string checked for being JSON as it passes.
	argumentsRole
)

func roleOf(key []byte) role {
	switch string(key) {
	case "choices", "candidates", "output", "content", "parts", "tool_calls":
		return listRole
	case "logprobs", "logprobsResult", "prompt_logprobs":
		return bulkRole
	case "arguments":
		return argumentsRole
	}
	return plainRole
}

type outliner struct {
	sink    Sink
	outline []byte
	written int64
	// failed reports that the body is an HTTP error's.
	failed bool
	// closed reports that the object has ended, and done that nothing more is read.
	closed, done bool

	// open holds the containers that the outline is inside.
	open []container
	// memberStart is where the current member of the outermost object began in the outline.
	memberStart int
	// tokenStart is where the current string or literal began in the outline.
	tokenStart int
	// passed is inside a string, or inside a container whose remaining members are left out.
	passed nesting
	// shortened reports that some of the current string was left out.
	shortened bool
	// role is that of the current value.
	role      role
	arguments jsonscan.Validator
}

type container struct {
	closer  byte
	isList  bool
	members int
}

func (o *outliner) Write(chunk []byte) {
	for len(chunk) > 0 && !o.done {
		used := 1
		switch {
		case o.passed.depth > 0:
			used = o.passContainer(chunk)
		case o.passed.inString:
			used = o.copyString(chunk)
		case len(o.open) > 0 || chunk[0] == '{' && !o.closed:
			o.take(chunk[0])
		case !isLead(chunk[0]):
			o.takeOutside()
		}
		o.written += int64(used)
		chunk = chunk[used:]
		if len(o.open) == 0 && len(o.outline) > 0 && !o.closed {
			o.closed, o.done = true, o.failed
			o.sink.Frame(&Frame{Data: o.outline, End: o.written})
		}
	}
}

// takeOutside takes a byte of text before or after the object.
func (o *outliner) takeOutside() {
	switch {
	case o.closed:
		o.done = true
		o.sink.Malformed(record.InvalidJSON, 1, o.sink.Describe(o.written, o.written, nil))
	case !o.failed || o.written >= maxErrorLead:
		o.done = true
		o.sink.Refuse()
	}
}

func (o *outliner) take(c byte) {
	switch c {
	case ' ', '\t', '\r', '\n':
	case '{', '[':
		const toCloser = '}' - '{'
		o.punctuate(c)
		o.open = append(o.open, container{closer: c + toCloser, isList: o.role == listRole})
		if len(o.open) > outlineDepth || o.role == bulkRole {
			o.passed.depth = 1
		}
		o.role = plainRole
	case '}', ']':
		o.closeContainer()
	case ',':
		o.nextMember()
	case ':':
		o.role = roleOf(o.outline[o.tokenStart:max(o.tokenStart, len(o.outline)-1)])
		o.punctuate(c)
	case '"':
		o.punctuate(c)
		o.passed.inString, o.shortened, o.arguments = true, false, jsonscan.Validator{}
	default:
		if len(o.outline)-o.tokenStart < outlineStringBytes {
			o.outline = append(o.outline, c)
		}
	}
	// Only text that is not JSON can get this far without a comma.
	if len(o.outline) > outlineBytes+2*memberBytes {
		o.done = true
		o.sink.Refuse()
	}
}

func (o *outliner) punctuate(c byte) {
	o.outline = append(o.outline, c)
	o.tokenStart = len(o.outline)
}

func (o *outliner) nextMember() {
	inner := &o.open[len(o.open)-1]
	inner.members++
	o.role = plainRole
	if len(o.open) == 1 {
		o.memberStart = len(o.outline)
	}
	if o.isFull(inner) {
		o.passed.depth = 1
		return
	}
	o.punctuate(',')
}

// isFull reports whether the rest of the innermost container is left out.
func (o *outliner) isFull(inner *container) bool {
	room := memberBytes
	if len(o.open) > 1 && o.open[1].isList {
		room = listBytes
	}
	isArray := inner.closer == ']'
	if isArray {
		room -= room / 4 // The objects around an array go on, since a finish reason may follow it.
	}
	tooLong := len(o.outline)-o.memberStart > room || len(o.outline) > outlineBytes
	return tooLong || isArray && !inner.isList && inner.members == outlineItems
}

func (o *outliner) passContainer(chunk []byte) int {
	used, ended := o.passed.scan(chunk)
	if ended {
		o.closeContainer()
	}
	return used
}

func (o *outliner) closeContainer() {
	last := len(o.open) - 1
	o.punctuate(o.open[last].closer)
	o.open = o.open[:last]
}

func (*outliner) Close(bool) {}

func (o *outliner) Held() int { return cap(o.outline) }
