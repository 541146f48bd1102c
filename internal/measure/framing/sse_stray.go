package framing

import (
	"bytes"
	"regexp"

	"github.com/ssetap/ssetap/sse"
	"github.com/ssetap/ssetap/sse/record"
)

// maxStrayBytes is how much of a run of stray lines is searched for an error.
const maxStrayBytes = 64 << 10

// strays follows lines that belong to no field. Consecutive ones are a run, which counts once. A run is
// judged when it ends, since it may be an error outside `data:`. It is counted when its block ends, and
// not before the first event, since a body without any is not SSE at all.
type strays struct {
	any bool
	// cutName reports that the body ended inside what could have become a field's name.
	cutName bool

	// These describe the current run. Partial reports that text is only its beginning.
	text          []byte
	open, partial bool
	offset, end   int64
	lastLine      int64

	inBlock      tally
	beforeEvents tally
	heldComments int64
}

// tally is runs that are not yet counted.
type tally struct {
	// fields are those runs in which every line has the form of a field, and others the rest.
	fields, others runs
}

type runs struct {
	n        int64
	evidence []Evidence
}

func (r *runs) add(more runs) {
	r.n += more.n
	r.evidence = append(r.evidence, more.evidence...)
}

var unknownFields = regexp.MustCompile(`^(?:[\w-]+:.*(?:\n|$))+$`)

func (f *sseFramer) strayLine(line *sse.Line) {
	s := &f.strays
	if f.unproven() {
		f.sink.Refuse()
		return
	}
	if line.Cut && len(line.Bytes) < len("retry:") && beginsField(string(line.Bytes)) {
		s.cutName = true
		return
	}
	if line.Number != s.lastLine+1 {
		f.endStrayRun()
	}
	s.extend(line)
	// A line that an abort cut may yet be an error, but is nothing to count.
	if line.Cut && !f.cleanEnd {
		counted := s.inBlock
		f.endStrayRun()
		if s.offset == line.Offset {
			s.inBlock = counted
		}
	}
}

func (s *strays) extend(line *sse.Line) {
	if !s.open {
		s.open, s.offset = true, line.Offset
	} else if !s.partial {
		s.text = append(s.text, '\n')
	}
	if !s.partial {
		room := max(0, maxStrayBytes-len(s.text))
		s.text = append(s.text, line.Bytes[:min(room, len(line.Bytes))]...)
		s.partial = line.Oversize || len(line.Bytes) > room
	}
	s.any, s.lastLine, s.end = true, line.Number, line.Offset+int64(len(line.Bytes))
}

func (f *sseFramer) endStrayRun() {
	s := &f.strays
	if !s.open {
		return
	}
	isError := f.sink.Stray(s.text, s.partial)
	isStray := !isError
	if isStray && bytes.IndexByte(s.text, '\n') >= 0 {
		isStray = false
		for line := range bytes.SplitSeq(s.text, []byte("\n")) {
			lineIsError := f.sink.Stray(line, false)
			isError, isStray = isError || lineIsError, isStray || !lineIsError
		}
	}
	if isError {
		f.sink.Irregular(record.ErrorOutsideData)
	}
	if isStray {
		f.tallyRun()
	}
	s.text, s.open, s.partial = nil, false, false
}

func (f *sseFramer) tallyRun() {
	s := &f.strays
	kind, earlier := &s.inBlock.others, &s.beforeEvents.others
	if unknownFields.Match(s.text[:min(len(s.text), headBytes)]) {
		kind, earlier = &s.inBlock.fields, &s.beforeEvents.fields
	}
	kind.n++
	if len(earlier.evidence)+len(kind.evidence) < MaxEvidence {
		kind.evidence = append(kind.evidence, f.sink.Describe(s.offset, s.end, s.text))
	}
}

// endStrays ends a block, and counts its runs unless they are part of a fault that is counted anyway.
func (f *sseFramer) endStrays(count bool) {
	s := &f.strays
	if !s.any {
		return
	}
	f.endStrayRun()
	switch {
	case !count:
	case f.sawEvent:
		f.countStrays(s.inBlock)
	default:
		s.beforeEvents.fields.add(s.inBlock.fields)
		s.beforeEvents.others.add(s.inBlock.others)
	}
	s.inBlock = tally{}
}

func (f *sseFramer) countHeldStrays() {
	s := &f.strays
	f.countStrays(s.beforeEvents)
	if s.heldComments > 0 {
		f.sink.KeepAlives(s.heldComments)
	}
	s.beforeEvents, s.heldComments = tally{}, 0
}

func (f *sseFramer) countStrays(found tally) {
	counted := found.others
	if !f.sink.IgnoresUnknownFields() {
		counted.add(found.fields)
	}
	if counted.n > 0 {
		f.sink.Malformed(record.StrayLine, counted.n, counted.evidence...)
	}
}
