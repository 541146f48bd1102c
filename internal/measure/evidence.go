package measure

import (
	"cmp"
	"slices"

	"github.com/ssetap/ssetap/internal/measure/dialect"
	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/sse/record"
)

// maxBoundaries is how many of the latest chunks' beginnings are remembered.
const maxBoundaries = 32

// evidence describes a stream's first malformed frames, and the first frame that showed each kind of defect.
type evidence struct {
	malformed []framing.Evidence
	// suspects may turn out to be excused, as when a token limit cut the answer.
	suspects  []framing.Evidence
	suspected dialect.DefectSet

	// boundaries is a ring, of which next counts the entries ever made.
	next       int
	latest     int64
	boundaries [maxBoundaries]int64
}

func (e *evidence) boundary(offset int64) {
	if e.next == 0 || e.latest != offset {
		e.boundaries[e.next%maxBoundaries], e.latest = offset, offset
		e.next++
	}
}

func (e *evidence) hasRoom() bool { return len(e.malformed) < framing.MaxEvidence }

func (e *evidence) keep(reason record.Reason, found framing.Evidence) {
	if e.hasRoom() {
		found.Reason = string(reason)
		e.malformed = append(e.malformed, found)
	}
}

// locate returns evidence with no shape, of the frame that is being read or else the one to come.
func (t *Tracker) locate(offset, end int64) framing.Evidence {
	found := record.Evidence{
		Frame: t.stream.Frames.Count + 1, Offset: offset, Bytes: end - offset, ChunkBoundaries: []int64{},
	}
	e := &t.evidence
	for i := max(0, e.next-maxBoundaries); i < e.next; i++ {
		if at := e.boundaries[i%maxBoundaries]; offset <= at && at <= end {
			found.ChunkBoundaries = append(found.ChunkBoundaries, at-offset)
		}
	}
	return framing.Evidence{Evidence: found, At: t.now.At}
}

func (t *Tracker) describe(f *framing.Frame) framing.Evidence {
	found := t.locate(f.Offset, f.End)
	switch {
	case t.reader.KindOfKey(f.Name) == dialect.DialectKey:
		found.Shape = t.format.NamePrefix + string(f.Name) + "\n"
	case len(f.Name) > 0:
		found.Shape = t.shape(t.format.NamePrefix, f.Name) + "\n"
	}
	if f.Lines > 0 || len(f.Data) > 0 {
		found.Shape += t.shape(t.format.DataPrefix, f.Data)
	}
	return found
}

func (t *Tracker) noteMalformed(reason record.Reason, f *framing.Frame) {
	t.countMalformed(reason, 1)
	if t.evidence.hasRoom() {
		t.evidence.keep(reason, t.describe(f))
	}
}

func (t *Tracker) noteSuspects(kinds dialect.DefectSet, f *framing.Frame) {
	e := &t.evidence
	for kind := range (kinds &^ e.suspected &^ t.ignored).All() {
		found := t.describe(f)
		found.Reason = string(kind)
		e.suspects = append(e.suspects, found)
	}
	e.suspected |= kinds
}

// fillDamage adds the defects, and all evidence in the order of the body.
func (t *Tracker) fillDamage(r *observe.Result, defects dialect.DefectSet) {
	all := t.evidence.malformed
	r.Defects = map[record.Defect]int64{}
	for kind := range defects.All() {
		r.Defects[kind] = 1
		found := t.locate(t.decoded, t.decoded) // Only the end of the body may have shown it.
		found.Reason = string(kind)
		for _, suspect := range t.evidence.suspects {
			if suspect.Reason == found.Reason {
				found = suspect
			}
		}
		all = append(all, found)
	}
	slices.SortStableFunc(all, func(a, b framing.Evidence) int { return cmp.Compare(a.Offset, b.Offset) })
	for _, found := range all {
		r.Evidence = append(r.Evidence, found.Evidence)
		r.EvidenceAt = append(r.EvidenceAt, found.At)
	}
}
