package dialect

import (
	"hash/maphash"
	"iter"
	"slices"

	"github.com/ssetap/ssetap/sse/record"
)

// DefectSet is a set of kinds of defect.
type DefectSet uint16

var allDefects = record.Defects()

// DefectsOf returns the set of these kinds.
func DefectsOf(kinds ...record.Defect) (set DefectSet) {
	for _, kind := range kinds {
		if i := slices.Index(allDefects, kind); i >= 0 {
			set |= 1 << i
		}
	}
	return set
}

// All yields the kinds in the set.
func (s DefectSet) All() iter.Seq[record.Defect] {
	return func(yield func(record.Defect) bool) {
		for i, kind := range allDefects {
			if s&(1<<i) != 0 && !yield(kind) {
				return
			}
		}
	}
}

// maxFollowed limits the tool calls, and the blocks or items, that one stream may have open and still be checked.
const maxFollowed = 128

// checks is the state of the search for defects. It holds none of the stream's text.
type checks struct {
	// found are certain. Those of ifWhole count only if the stream completes and its answer was not cut.
	found, ifWhole DefectSet
	calls          []call
	// losses counts frames that could not be read. The gap that one leaves must not be blamed as well.
	losses int
	// limited reports that a bound stopped some checking.
	limited bool
	// cut reports that a limit, a filter or the user ended an answer before the model did.
	cut bool
	// mayBeEmpty reports that this stream has a reason to end with no output.
	mayBeEmpty bool
	// pathOverruled reports that the path named a dialect, and many frames have not fitted it.
	pathOverruled bool
}

// Lose tells that some of the body could not be read.
func (r *Reader) Lose() { r.checks.losses++ }

// report notes a defect that the current frame shows.
func (r *Reader) report(kind record.Defect) {
	r.checks.found |= DefectsOf(kind)
	r.event.Suspects |= DefectsOf(kind)
}

// reportGap notes a defect that a lost frame would explain.
func (r *Reader) reportGap(kind record.Defect) {
	if r.checks.losses == 0 {
		r.report(kind)
	}
}

// reportIfWhole notes defects that an unfinished answer, or a lost frame, would explain.
func (r *Reader) reportIfWhole(kinds DefectSet) {
	if r.checks.losses == 0 {
		r.checks.ifWhole |= kinds
		r.event.Suspects |= kinds
	}
}

// noteEnding takes a frame that ends an answer, and so is the evidence of what the answer still lacks.
func (r *Reader) noteEnding() {
	r.event.Ends = true
	r.event.Suspects |= r.openCallDefects()
}

// hasRoom reports whether one more thing can be followed beside n. If not, the checks that depend on it stop.
func (r *Reader) hasRoom(n int) bool {
	if n < maxFollowed {
		return true
	}
	r.checks.limited = true
	r.Lose()
	return false
}

var hashSeed = maphash.MakeSeed()

// hashOf stands for an id or a text, so that it can be compared without being kept. It is 0 only for an empty one.
func hashOf(text []byte) uint64 {
	if len(text) == 0 {
		return 0
	}
	return maphash.Bytes(hashSeed, text) | 1<<63
}
