package measure

import (
	"bytes"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ssetap/ssetap/sse"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	maxEvidence   = 5
	maxBoundaries = 32
	// A long frame's shape is its first and last bytes.
	shapeHead, shapeTail = 384, 128
)

// sighting is evidence with its time.
type sighting struct {
	record.Evidence
	At time.Duration
}

type evidence struct {
	list       []record.Evidence
	times      []time.Duration
	boundaries [maxBoundaries]int64 // A ring.
	next       int
}

func (e *evidence) boundary(offset int64) {
	if e.next == 0 || e.boundaries[(e.next-1)%maxBoundaries] != offset {
		e.boundaries[e.next%maxBoundaries] = offset
		e.next++
	}
}

func (e *evidence) keep(reason record.Reason, found sighting) {
	if len(e.list) < maxEvidence {
		found.Reason = string(reason)
		e.list, e.times = append(e.list, found.Evidence), append(e.times, found.At)
	}
}

func (t *Tracker) describe(frame, offset, end int64) sighting {
	found := sighting{record.Evidence{Frame: frame, Offset: offset, Bytes: end - offset, ChunkBoundaries: []int64{}}, t.now.At}
	e := &t.evidence
	for i := max(0, e.next-maxBoundaries); i < e.next; i++ {
		if at := e.boundaries[i%maxBoundaries]; offset <= at && at <= end {
			found.ChunkBoundaries = append(found.ChunkBoundaries, at-offset)
		}
	}
	return found
}

func (t *Tracker) noteMalformed(reason record.Reason, found sighting) {
	t.countMalformed(reason, 1)
	t.evidence.keep(reason, found)
}

func (t *Tracker) malformedEvent(reason record.Reason, e *sse.Event) {
	var found sighting
	if len(t.evidence.list) < maxEvidence {
		found = t.describe(t.stream.Frames.Count+1, e.Offset, e.End)
		if e.Named {
			found.Shape = shape("event: ", e.Type) + "\n"
		}
		if e.DataLines > 0 {
			found.Shape += shape("data: ", e.Data)
		}
	}
	t.noteMalformed(reason, found)
}

// shape masks text, and puts prefix before each of its lines.
func shape(prefix string, text []byte) string {
	var out strings.Builder
	out.WriteString(prefix)
	if len(text) > shapeHead+shapeTail {
		head, tail := shapeHead, len(text)-shapeTail
		for i := 1; i < utf8.UTFMax && !utf8.RuneStart(text[head]); i++ {
			head--
		}
		for i := 1; i < utf8.UTFMax && !utf8.RuneStart(text[tail]); i++ {
			tail++
		}
		out.Write(bytes.Map(mask, text[:head]))
		out.WriteString("…")
		text = text[tail:]
	}
	out.Write(bytes.Map(mask, text))
	return strings.ReplaceAll(out.String(), "\n", "\n"+prefix)
}

func mask(r rune) rune {
	switch {
	case r == utf8.RuneError, r == '\n':
		return r
	case r < ' ' || r == 0x7f:
		return '·'
	case '0' <= r && r <= '9':
		return '0'
	case r >= utf8.RuneSelf, 'a' <= r|0x20 && r|0x20 <= 'z':
		return 'x'
	}
	return r
}
