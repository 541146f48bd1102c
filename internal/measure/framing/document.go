package framing

// Document is an answer that does not stream, or an HTTP error: one JSON object. Its one frame is an outline of that
// object, without the long strings and arrays that make up nearly all of it, so the body is never held.
var Document = &Format{
	Labelled: func(r *Response) bool {
		return r.Buffered && r.Failed && r.mayBeAnswer() && r.is("application/json", "text/event-stream")
	},
	Begins:    func(r *Response, first byte) bool { return r.Buffered && r.mayBeAnswer() && first == '{' },
	New:       func(_ *Response, sink Sink) Framer { return &outliner{sink: sink} },
	NeedsPath: true,
}

// An outline has the beginning of each string, the first items of each array, and containers down to a depth. Those
// are enough for a model's name, a finish reason, usage and an error's type.
const (
	outlineStringBytes = 256
	outlineItems       = 4
	outlineDepth       = 6
	// Past memberBytes for one member of the object, or outlineBytes in all, what follows is left out.
	memberBytes  = 8 << 10
	outlineBytes = 64 << 10
)

type outliner struct {
	sink    Sink
	outline []byte
	written int64
	done    bool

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
}

type container struct {
	closer  byte
	members int
}

func (o *outliner) Write(chunk []byte) {
	o.written += int64(len(chunk))
	for len(chunk) > 0 && !o.done {
		used := 1
		switch {
		case o.passed.depth > 0:
			used = o.passContainer(chunk)
		case o.passed.inString:
			used = o.copyString(chunk)
		case len(o.open) > 0 || chunk[0] == '{':
			o.take(chunk[0])
		case chunk[0] > ' ' && chunk[0] != '[': // Gemini wraps an error in an array.
			o.done = true
			o.sink.Refuse()
		}
		chunk = chunk[used:]
	}
}

func (o *outliner) take(c byte) {
	switch c {
	case ' ', '\t', '\r', '\n':
	case '{', '[':
		const toCloser = '}' - '{'
		o.punctuate(c)
		o.open = append(o.open, container{closer: c + toCloser})
		if len(o.open) > outlineDepth {
			o.passed.depth = 1
		}
	case '}', ']':
		o.closeContainer()
	case ',':
		o.nextMember()
	case ':':
		o.punctuate(c)
	case '"':
		o.punctuate(c)
		o.passed.inString, o.shortened = true, false
	default:
		if len(o.outline)-o.tokenStart < outlineStringBytes {
			o.outline = append(o.outline, c)
		}
	}
	// Only text that is not JSON can get this far without a comma.
	if len(o.outline) > 2*outlineBytes {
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
	if len(o.open) == 1 {
		o.memberStart = len(o.outline)
	}
	full := len(o.outline)-o.memberStart > memberBytes || len(o.outline) > outlineBytes
	if full || inner.closer == ']' && inner.members == outlineItems {
		o.passed.depth = 1
		return
	}
	o.punctuate(',')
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
	if last == 0 {
		o.done = true
		o.sink.Frame(&Frame{Data: o.outline, End: o.written})
	}
}

// copyString puts one character in the place of a long string, which might be cut inside an escape otherwise.
func (o *outliner) copyString(chunk []byte) int {
	used := o.passed.scanString(chunk)
	o.shortened = o.shortened || len(o.outline)-o.tokenStart+used > outlineStringBytes
	switch {
	case !o.shortened:
		o.outline = append(o.outline, chunk[:used]...)
	case !o.passed.inString:
		o.outline = append(o.outline[:o.tokenStart], `…"`...)
	}
	return used
}

func (*outliner) Close(bool) {}

func (o *outliner) Held() int { return cap(o.outline) }
