package dialect

import (
	"bytes"

	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/internal/measure/jsonscan"
	"github.com/ssetap/ssetap/sse/record"
)

// otherReader is a frameReader whose dialect has frames that are not JSON objects.
type otherReader interface {
	// readOther reports whether the data is such a frame.
	readOther(r *Reader, data []byte) bool
}

// readOther takes data that is not one JSON object.
func (r *Reader) readOther(data []byte) {
	if r.basis == unknown {
		r.hintByName()
	}
	reader, hasOthers := r.reader.(otherReader)
	if hasOthers && reader.readOther(r, data) || r.event.partial {
		return
	}
	r.noteFault(true)
}

// noteFault names what is wrong with data that is not one JSON object. Its content is not read, since a client
// loses it. Shallow tells that it nests no deeper than can be read.
func (r *Reader) noteFault(shallow bool) {
	data := r.frame.Data
	if r.basis < byPath {
		r.guessByBrokenFrame(data)
	}
	switch {
	case r.dialect == Generic:
	case bytes.HasPrefix(data, []byte("data:")):
		r.event.Fault = record.DoublePrefix
	case r.frame.Lines > 1 && shallow && r.linesAreWhole(data):
		r.event.Fault = record.MissingSeparator
	default:
		r.event.Fault = record.InvalidJSON
	}
}

func (r *Reader) linesAreWhole(data []byte) bool {
	whole := 0
	for line := range bytes.SplitSeq(data, []byte("\n")) {
		switch {
		case isDone(line) || jsonscan.StartsWith(line, '{') && r.json.Valid(line):
			whole++
		case len(line) > 0:
			return false
		}
	}
	return whole > 1
}

// IsWhole reports whether a frame that the end of the body left unfinished has all its data.
func (r *Reader) IsWhole(f *framing.Frame) bool {
	data := f.Data
	if f.Fault != "" || f.Lines == 0 && len(data) == 0 {
		return false
	}
	if shallow, balanced := jsonscan.WithinDepth(data); len(shallow) < len(data) && !f.Oversize {
		return balanced
	}
	isContainer := jsonscan.StartsWith(data, '{') || jsonscan.StartsWith(data, '[')
	if isDone(data) || isContainer && r.json.Valid(data) {
		return true
	}
	if r.dialect == Generic || r.basis == byHint || f.Oversize || len(data) == 0 || isKeepAlive(f.Name) {
		return !f.Cut
	}
	return r.linesAreWhole(data)
}

// ReadCut takes a frame that is not whole. A proxy may have written an error into it.
func (r *Reader) ReadCut(f *framing.Frame) {
	r.Lose()
	r.findBuriedError(f.Data)
}
