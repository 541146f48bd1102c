package dialect

import (
	"github.com/ssetap/ssetap/internal/measure/framing"
)

// ReadAnswer reads the outline of a response that does not stream. It reports whether that is an answer of the API
// that the path names, or an error.
func (r *Reader) ReadAnswer(f *framing.Frame) bool {
	r.begin(f, f.Data)
	r.dialect.ReadAnswer(r)
	if !r.json.AtEnd() {
		return false
	}
	r.commit()
	return r.event.own || r.Failed
}

// ReadHTTPError reads the outline of an error response, in which any object is the error.
func (r *Reader) ReadHTTPError(f *framing.Frame) { r.readErrorObject(f.Data, false, true) }
