package measure

import (
	"bytes"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ssetap/ssetap/sse"
)

const (
	maxEvidence   = 5
	maxBoundaries = 32
	// A long frame's shape is its first and last bytes.
	shapeHead, shapeTail = 384, 128
)

// Evidence describes a malformed frame without any of its text. Offsets count decoded bytes.
type Evidence struct {
	Reason string `json:"reason"`
	// Frame counts from 1. Damage that is no frame has the number of the frame after it.
	Frame  int64 `json:"frame"`
	Offset int64 `json:"offset"`
	Bytes  int64 `json:"bytes"`
	// ChunkBoundaries are where chunks began within the frame, from its first byte; the last 32 of them.
	ChunkBoundaries []int64 `json:"chunk_boundaries"`
	// Shape has x for each letter or non-ASCII character, 0 for each digit, and U+FFFD for each byte
	// that is not UTF-8.
	Shape string `json:"shape"`

	At time.Duration `json:"-"`
}

type evidence struct {
	list       []Evidence
	boundaries [maxBoundaries]int64 // A ring.
	next       int
}

func (e *evidence) boundary(offset int64) {
	if e.next == 0 || e.boundaries[(e.next-1)%maxBoundaries] != offset {
		e.boundaries[e.next%maxBoundaries] = offset
		e.next++
	}
}

func (e *evidence) keep(reason Counter, found Evidence) {
	if len(e.list) < maxEvidence {
		found.Reason = reason.Name()
		e.list = append(e.list, found)
	}
}

func (t *Tracker) describe(frame, offset, end int64) Evidence {
	found := Evidence{Frame: frame, Offset: offset, Bytes: end - offset, ChunkBoundaries: []int64{}, At: t.now.At}
	e := &t.evidence
	for i := max(0, e.next-maxBoundaries); i < e.next; i++ {
		if at := e.boundaries[i%maxBoundaries]; offset <= at && at <= end {
			found.ChunkBoundaries = append(found.ChunkBoundaries, at-offset)
		}
	}
	return found
}

func (t *Tracker) malformed(reason Counter, found Evidence) {
	t.count(reason, 1)
	t.evidence.keep(reason, found)
}

func (t *Tracker) malformedEvent(reason Counter, e *sse.Event) {
	var found Evidence
	if len(t.evidence.list) < maxEvidence {
		found = t.describe(t.frames.n+1, e.Offset, e.End)
		if e.Named {
			found.Shape = shape("event: ", e.Type) + "\n"
		}
		if e.DataLines > 0 {
			found.Shape += shape("data: ", e.Data)
		}
	}
	t.malformed(reason, found)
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
