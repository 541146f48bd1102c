// Package figure defines the measurements that are taken once for each stream.
//
// A Figure holds its computation, its field in the record, and its names. The tracker, the metrics, the spans and
// `ssetap inspect` all go through All, so a measurement is a file here, a line in All and a record field.
package figure

import (
	"time"

	"github.com/ssetap/ssetap/sse/record"
)

// All lists the figures, in the order in which `ssetap inspect` shows them.
var All = []*Figure{
	TimePerOutputToken,
	Headers,
	FirstFrame,
	FirstOutput,
	ServerPrefill,
	FirstAnswer,
	InterFrameMean,
	InterFrameMax,
	InterOutputMean,
	InterOutputMax,
	LastOutput,
	Duration,
	FinalSilence,
	AudioDuration,
	FirstAudio,
	AudioRTF,
	AudioUnderrun,
}

// Figure is one measurement of a stream.
type Figure struct {
	// Name is the JSON name of its field in the record. Its span attribute is that after "ssetap.".
	Name  string
	Field func(*record.Record) **float64
	// Measure computes it from what the stream has brought so far.
	Measure func(*Stream) Value

	// Ratio reports that it has no unit. Otherwise it is in seconds.
	Ratio bool
	// FromStart reports that it counts from the request's start, and so is no surer than that.
	FromStart bool
	// Live reports that it is the time of an event, which is reported when it happens and not when the stream ends.
	Live bool
	// LowerBound reports that an uncertain value is still proven to have been reached, and so is worth a sample.
	LowerBound bool

	// Metric is the name of its histogram after "ssetap_", or empty if it has none.
	Metric, Help string
	// ByOutcome adds the label outcome to the histogram.
	ByOutcome bool

	// Heading names its line in `ssetap inspect`, which figures may share, or is empty if it has none. Phrase is
	// what it adds to that line, with %s for the value.
	Heading, Phrase string
}

// Of returns the figure's value in a record, or nil.
func (f *Figure) Of(r *record.Record) *float64 { return *f.Field(r) }

// Sample returns the figure's value in a record, and whether it belongs in a histogram.
func (f *Figure) Sample(r *record.Record) (float64, bool) {
	value := f.Of(r)
	if value == nil || r.IsUncertain(f.Name) && !f.LowerBound {
		return 0, false
	}
	return *value, true
}

// Value is the result of a measurement. The zero Value means that it could not be taken.
type Value struct {
	Number float64
	Known  bool
	// Uncertain reports that a pause of the tap may have distorted it.
	Uncertain bool
}

// Seconds returns d as a record holds it, to the microsecond.
func Seconds(d time.Duration) float64 { return float64(d.Round(time.Microsecond).Microseconds()) / 1e6 }

func timed(d time.Duration, uncertain bool) Value { return Value{Seconds(d), true, uncertain} }
