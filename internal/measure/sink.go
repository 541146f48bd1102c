package measure

import "time"

// Request is one request as its source and its Sink share it. The source fills it in as it learns more.
type Request struct {
	Record
	// LabelValues are in the order of the operator's labels, and empty until known.
	LabelValues             []string
	Method                  string
	Path                    string // Without the query.
	Traceparent, Tracestate string
	// Ended is the time from the start to the end.
	Ended time.Duration
	// Unrecorded tells that the request is only counted, since there is nothing to say of it.
	Unrecorded bool
}

// Sink is where measurements go. None of its methods, or of a Watch, may block.
type Sink interface {
	// Begin takes a request that now waits for its response.
	Begin(*Request) Watch
	LimitHit(Limit)
	// Paused tells that the tap itself did not run for this long.
	Paused(time.Duration)
}

// Watch follows one request. Its methods are never called concurrently.
type Watch interface {
	Observer
	// Respond tells that response headers have come, and that the body will be read.
	Respond()
	// End comes exactly once, when the Record has an Outcome or is Skipped.
	End()
}

// Limit names a bound past which the tap observes or reports less.
type Limit string

// The limits.
const (
	LimitStreams       Limit = "streams"
	LimitHeldBytes     Limit = "held_bytes"
	LimitFrameBytes    Limit = "frame_bytes"
	LimitJSONDepth     Limit = "json_depth"
	LimitDecompression Limit = "decompression"
	LimitMessageBytes  Limit = "message_bytes"
	LimitBodyRate      Limit = "body_rate"
	LimitBacklog       Limit = "backlog"
	LimitStuckHandler  Limit = "stuck_handler"
	LimitMemory        Limit = "memory"
	LimitLabelSets     Limit = "label_sets"
	LimitRecordsQueue  Limit = "records_queue"
	LimitLogQueue      Limit = "log_queue"
)

// Limits lists every Limit.
var Limits = []Limit{
	LimitStreams, LimitHeldBytes, LimitFrameBytes, LimitJSONDepth, LimitDecompression, LimitMessageBytes, LimitBodyRate,
	LimitBacklog, LimitStuckHandler, LimitMemory, LimitLabelSets, LimitRecordsQueue, LimitLogQueue,
}

// Open describes a request that has not ended.
type Open struct {
	RequestID, Route, Upstream string
	Age                        time.Duration
	Waiting                    bool // For response headers.
	Progress
}
