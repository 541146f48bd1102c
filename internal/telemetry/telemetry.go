// Package telemetry is the contract between the server that observes requests and whatever reports them. The server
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
	// Unclaimed takes a record.CauseLine, which tells why a request ended that another tap observed. Only its Record
	// and LabelValues are set.
	Unclaimed(Ended)
	LimitHit(Limit)
	// Paused tells that the tap itself did not run for this long.
	Paused(time.Duration)
}

// Watch follows one request. Its methods are never called concurrently.
type Watch interface {
	observe.Observer
	// Respond tells that response headers have come, and that the body will be read. They may have added to what
	// is known of the request.
	Respond(Request)
	// TraceID returns the trace that the request belongs to, or "". It is asked only for a request that gets a record.
	TraceID() string
	// End comes exactly once.
	End(Ended)
}

// Request is what is known of a request before its body.
type Request struct {
	RequestID, Route string
	StartedAt        time.Time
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
	// Unrecorded reports that the request is only counted, since there is nothing to say of it.
	Unrecorded bool
}

// Open describes a request that has not ended.
type Open struct {
	RequestID, Route, Upstream string
	Age                        time.Duration
	// Waiting reports that the response headers have not come.
	Waiting bool
	observe.Progress
}
