// Package telemetry is the contract between the exchange that follows a request and whatever reports it. The exchange
// alone writes a request's record; a Sink gets copies.
package telemetry

import (
	"time"

	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/sse/record"
)

// Sink is where measurements go. None of its methods, or of a Watch, may block.
type Sink interface {
	// Begin takes a request that now waits for its response.
	Begin(Request) Watch
	LimitHit(Limit)
	// Paused tells that the tap itself did not run for this long.
	Paused(time.Duration)
}

// Viewer is a Sink that shows single requests. Each Ended that it gets has a Timeline.
type Viewer interface {
	Sink
	// View comes once, before any request, with a function that describes the requests that have not ended.
	View(open func() []Open)
}

// Watch follows one request. Its methods are never called concurrently.
type Watch interface {
	observe.Observer
	// Update tells that more is known of a request that still waits, such as the model that it asks for.
	Update(Request)
	// Respond tells that response headers have come, and that the body will be read. They may have added to what
	// is known of the request.
	Respond(Request)
	// TraceID returns the trace that the request belongs to, or "". It is asked only for a request that gets a record.
	TraceID() string
	// End comes exactly once, unless Withdraw does.
	End(Ended)
	// Withdraw tells that a Provisional request was none after all. It comes only before Respond.
	Withdraw()
}

// Request is what is known of a request before its body.
type Request struct {
	RequestID, Route string
	// RequestModel and Transport are as in the record. NotModel goes by the request alone.
	RequestModel string
	Transport    record.Transport
	NotModel     bool
	// Provisional reports a socket's handshake, or a turn that was only asked for. It waits like any request, but
	// counts as arrived only at Respond or End.
	Provisional bool
	StartedAt   time.Time
	// Side is record.Backend for the second filter of a gateway, whose requests stay out of the clients' series.
	Side record.Side
	// LabelValues are in the order of the operator's labels, and empty until known. The slice is never changed.
	LabelValues             []string
	Traceparent, Tracestate string
	// EntryDelay is as in the record.
	EntryDelay *float64
}

// Ended is a request that has an outcome or was skipped.
type Ended struct {
	observe.Result
	// LabelValues are as in Request.
	LabelValues []string
	// Length is the time from the start to the end.
	Length time.Duration
	// Unrecorded reports that the request is only counted: it was excluded, or it succeeded and was neither a model's
	// nor a stream.
	Unrecorded bool
}

// Open describes a request that has not ended.
type Open struct {
	// Record has what is known so far: the ids, the route, the replica, the labels, the fields and the model asked for.
	Record record.Record
	Age    time.Duration
	// Waiting reports that the response headers have not come.
	Waiting bool
	observe.Progress
}

// Unwatched is a Watch that reports nothing.
type Unwatched struct{ observe.Nothing }

// Update does nothing.
func (Unwatched) Update(Request) {}

// Respond does nothing.
func (Unwatched) Respond(Request) {}

// TraceID returns "".
func (Unwatched) TraceID() string { return "" }

// End does nothing.
func (Unwatched) End(Ended) {}

// Withdraw does nothing.
func (Unwatched) Withdraw() {}
