package measure

import (
	"bytes"

	"github.com/ssetap/ssetap/sse"
	"github.com/ssetap/ssetap/sse/record"
)

// maxStrayBytes is how much of a run of stray lines is searched for an error.
const maxStrayBytes = 64 << 10

// strays follows lines that belong to no field. Consecutive ones are a run, which counts once. A run is
// judged when it ends, since it may be an error outside `data:`. It is counted when its block ends, and
// not before the first event, since a body without any is not SSE at all.
type strays struct {
	any     bool
	cutName bool // The body ended inside what could have become a field's name.

	// The current run.
	text        []byte
	open        bool
	partial     bool // text is only its beginning.
	offset, end int64
	lastLine    int64

	inBlock      tally
	beforeEvents tally
	heldComments int64
}

// tally is runs that are not yet counted.
type tally struct {
	n        int64
	evidence []sighting
}

func (t *Tracker) strayLine(line *sse.Line) {
	s := &t.strays
	if t.unproven() {
		t.sniffer.refused = true
		return
	}
	if line.Cut && len(line.Bytes) < len("retry:") && beginsField(string(line.Bytes)) {
		s.cutName = true
		return
	}
	if line.Number != s.lastLine+1 {
		t.endStrayRun()
	}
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
	// A line that an abort cut may yet be an error, but is nothing to count.
	if line.Cut && t.ending != CleanEnd {
		counted := s.inBlock
		t.endStrayRun()
		if s.offset == line.Offset {
			s.inBlock = counted
		}
	}
}

func (t *Tracker) endStrayRun() {
	s := &t.strays
	if !s.open {
		return
	}
	isError := t.reader.ReadStray(s.text, s.partial)
	isStray := !isError
	if isStray && bytes.IndexByte(s.text, '\n') >= 0 {
		isStray = false
		for line := range bytes.SplitSeq(s.text, []byte("\n")) {
			lineIsError := t.reader.ReadStray(line, false)
			isError, isStray = isError || lineIsError, isStray || !lineIsError
		}
	}
	if isError {
		t.countIrregular(record.ErrorOutsideData)
	}
	if isStray {
		s.inBlock.n++
		if len(t.evidence.list)+len(s.beforeEvents.evidence)+len(s.inBlock.evidence) < maxEvidence {
			e := t.describe(t.stream.Frames.Count+1, s.offset, s.end)
			e.Shape = shape("", s.text)
			s.inBlock.evidence = append(s.inBlock.evidence, e)
		}
	}
	s.text, s.open, s.partial = nil, false, false
}

// endStrays ends a block, and counts its runs unless they are part of a fault that is counted anyway.
func (t *Tracker) endStrays(count bool) {
	s := &t.strays
	if !s.any {
		return
	}
	t.endStrayRun()
	switch {
	case !count:
	case t.sawEvent:
		t.countStrays(s.inBlock)
	default:
		s.beforeEvents.n += s.inBlock.n
		s.beforeEvents.evidence = append(s.beforeEvents.evidence, s.inBlock.evidence...)
	}
	s.inBlock = tally{}
}

func (t *Tracker) countHeldStrays() {
	s := &t.strays
	t.countStrays(s.beforeEvents)
	if s.heldComments > 0 {
		t.countKeepAlives(s.heldComments)
	}
	s.beforeEvents, s.heldComments = tally{}, 0
}

func (t *Tracker) countStrays(runs tally) {
	if runs.n > 0 {
		t.countMalformed(record.StrayLine, runs.n)
	}
	for _, e := range runs.evidence {
		t.evidence.keep(record.StrayLine, e)
	}
}
