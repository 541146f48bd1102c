package measure

import (
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/sse/record"
)

// Start is how well the request's start is known. All times count from it.
type Start uint8

// The kinds of start.
const (
	ExactStart Start = iota
	// BlurredStart came during a pause of the tap.
	BlurredStart
	// UnknownStart was never told, so only the gaps can be measured.
	UnknownStart
)

func (t *Tracker) take(f *figure.Figure) figure.Value {
	if f.FromStart && t.start == UnknownStart {
		return figure.Value{}
	}
	value := f.Measure(&t.stream)
	value.Uncertain = value.Uncertain || f.FromStart && t.start == BlurredStart
	return value
}

// reportHeaders must wait until the response is known to be a stream, since a buffered answer's headers come after
// all of its tokens.
func (t *Tracker) reportHeaders() {
	if value := t.take(figure.Headers); value.Known && !value.Uncertain {
		t.observer.Headers(t.stream.Headers.At)
	}
}

// reportLiveFigures gives the Observer those that have become known since the last call.
func (t *Tracker) reportLiveFigures() {
	for i, f := range figure.All {
		if !f.Live || t.reportedFigures&(1<<i) != 0 {
			continue
		}
		value := t.take(f)
		if !value.Known {
			continue
		}
		t.reportedFigures |= 1 << i
		if !value.Uncertain {
			t.observer.Figure(f, value.Number)
		}
	}
}

func (t *Tracker) fillFigures(r *record.Record, figures ...*figure.Figure) {
	for _, f := range figures {
		value := t.take(f)
		if !value.Known {
			continue
		}
		*f.Field(r) = new(value.Number)
		if value.Uncertain {
			r.Uncertain = append(r.Uncertain, f.Name)
		}
	}
}
