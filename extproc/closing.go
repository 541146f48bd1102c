package extproc

import "net/http"

// closing is what is known of a gRPC stream that closed before its response had ended.
type closing struct {
	observing bool
	// responded reports that the response headers came.
	responded bool

	// lost reports that the connection to Envoy went too, and stopping that the tap is shutting down.
	lost, stopping bool
	// paused reports a pause of the tap that was long enough for Envoy to give up on it.
	paused bool
	// behind reports that the tap was not keeping up, so that Envoy may have dropped the stream.
	behind bool

	// entry is the request's own in the access log, or nil.
	entry *logEntry
}

// verdict is why a stream closed.
type verdict uint8

const (
	// These are the tap's own trouble, and say nothing of the response.
	tapStopped verdict = iota
	tapCutOff
	tapBehind

	// These come before any response headers.
	errorUnseen
	responseUnseen
	neverAnswered

	streamAborted
)

// judgeClose says why a stream closed. gRPC's error never does, and the tap's own trouble must not be blamed on the
// response. The first case that fits applies.
func judgeClose(c closing) verdict {
	failed := c.entry != nil && c.entry.cause != ""
	switch {
	case c.lost && c.stopping:
		return tapStopped
	case c.lost:
		return tapCutOff
	// Inline, Envoy drops a tap whose reply is late, and the request may fail afterwards for a reason of its own.
	// Observing, it closes only once the request has gone, so a failure in the log is the reason.
	case c.paused && (!c.observing || !failed):
		return tapCutOff
	// Observing, Envoy discards what the tap has not read by the close, which may be the terminal event.
	case c.behind && (c.observing || !failed):
		return tapBehind

	case !c.responded && (c.entry == nil || c.entry.status == 0 && failed):
		return neverAnswered
	// The tap is not shown a reply that a later filter makes in place of the upstream's, nor any of Envoy 1.36's own.
	case !c.responded && c.entry.status >= http.StatusBadRequest:
		return errorUnseen
	case !c.responded:
		return responseUnseen

	case c.entry != nil && !failed:
		return tapCutOff // Envoy finished the response, but stopped telling the tap.
	}
	return streamAborted
}
