// Package observe is what the tracker tells its caller: measurements while a stream runs, and a Result at its end.
// Code that only reports measurements imports this, and not the tracker.
package observe

import (
	"time"

	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/sse/record"
)

// Observer receives measurements while a stream runs. It never gets a time that a pause of the tap distorted.
type Observer interface {
	// Headers gives the time to the response headers, once the response is known to be a stream.
	Headers(after time.Duration)
	KeepAlives(n int64)
	// Stall counts one stall, once a frame or the end has proved it.
	Stall()
	// Stalled tells when the stream falls silent, and when that ends.
	Stalled(bool)
	LimitHit(Limit)

	// Identify comes once, before any of the methods below. The model may be empty.
	Identify(model, dialect string)
	Frame(Frame)
	// Figure gives a figure that is Live.
	Figure(f *figure.Figure, value float64)
	Malformed(reason record.Reason, n int64)
	Irregular(kind record.Irregularity, n int64)
}

// NoGap stands for a gap that does not exist or could not be timed.
const NoGap time.Duration = -1

// Frame is the arrival of one frame.
type Frame struct {
	// Gap is the time since the frame before, and OutputGap that between the last two output frames, if this is one.
	Gap, OutputGap time.Duration
	// Split reports that the frame spanned chunks, and Coalesced that it ended in the same chunk as the one before.
	Split, Coalesced bool
}

// Limit names a bound past which ssetap observes or reports less.
type Limit string

// The tracker's limits.
const (
	LimitFrameBytes Limit = "frame_bytes"
	LimitJSONDepth  Limit = "json_depth"
	LimitChecks     Limit = "checks"
)

// Result is the tracker's part of a Record, and the details that only spans and the live page show.
type Result struct {
	record.Record
	// Operation is OpenTelemetry's gen_ai.operation.name, or empty if the stream is not a model's.
	Operation string
	// Silences are the first stalls.
	Silences []Silence
	// EvidenceAt is when each piece of the Record's Evidence arrived.
	EvidenceAt []time.Duration
	// Timeline is there only if the tracker was asked for it.
	Timeline []Run
}

// Silence is one stall, as times from the start.
type Silence struct{ From, To time.Duration }

// Run is one frame of a timeline, or several close ones.
type Run struct {
	From, To time.Duration
	Frames   int32
	// Output reports that any of the frames had output.
	Output bool
	// Malformed is how many of them were malformed.
	Malformed int32
}

// Progress is what a live view shows of an open stream.
type Progress struct {
	Model  string
	Frames int64
	// Since is the latest frame's arrival, or else that of the headers.
	Since   time.Duration
	Stalled bool
	// AfterOutput reports that an output has come.
	AfterOutput bool
	// Unhurried reports that no frame is due: the stream is a feed, or has had its last event.
	Unhurried bool
}

// Nothing is an Observer for callers that want only the Result.
type Nothing struct{}

// Headers does nothing.
func (Nothing) Headers(time.Duration) {}

// KeepAlives does nothing.
func (Nothing) KeepAlives(int64) {}

// Stall does nothing.
func (Nothing) Stall() {}

// Stalled does nothing.
func (Nothing) Stalled(bool) {}

// LimitHit does nothing.
func (Nothing) LimitHit(Limit) {}

// Identify does nothing.
func (Nothing) Identify(string, string) {}

// Frame does nothing.
func (Nothing) Frame(Frame) {}

// Figure does nothing.
func (Nothing) Figure(*figure.Figure, float64) {}

// Malformed does nothing.
func (Nothing) Malformed(record.Reason, int64) {}

// Irregular does nothing.
func (Nothing) Irregular(record.Irregularity, int64) {}
