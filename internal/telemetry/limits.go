package telemetry

import "github.com/ssetap/ssetap/internal/measure/observe"

// Limit names a bound past which the tap observes or reports less.
type Limit = observe.Limit

// The limits of the server and its outputs.
const (
	LimitStreams       Limit = "streams"
	LimitHeldBytes     Limit = "held_bytes"
	LimitDecompression Limit = "decompression"
	LimitMessageBytes  Limit = "message_bytes"
	LimitBodyRate      Limit = "body_rate"
	LimitBacklog       Limit = "backlog"
	LimitStuckHandler  Limit = "stuck_handler"
	LimitMemory        Limit = "memory"
	LimitLabelSets     Limit = "label_sets"
	LimitRecordsQueue  Limit = "records_queue"
	LimitLogQueue      Limit = "log_queue"
	LimitOpenTurns     Limit = "open_turns"
)

// Limits lists every Limit.
var Limits = []Limit{
	observe.LimitFrameBytes, observe.LimitJSONDepth, observe.LimitChecks,
	LimitStreams, LimitHeldBytes, LimitDecompression, LimitMessageBytes, LimitBodyRate, LimitBacklog,
	LimitStuckHandler, LimitMemory, LimitLabelSets, LimitRecordsQueue, LimitLogQueue, LimitOpenTurns,
}
