package llm

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/ssetap/ssetap/sse/record"
)

// causeOf names the side that broke a request off, as far as its error tells.
func causeOf(err error) record.Cause {
	var network net.Error
	var connection *net.OpError
	switch {
	case errors.Is(err, context.Canceled), isOwnDeadline(err):
		return record.ClientLeft
	case errors.As(err, &network) && network.Timeout():
		return record.RouteTimeout
	case errors.Is(err, io.ErrUnexpectedEOF), errors.As(err, &connection), errors.As(err, new(streamError)):
		return record.UpstreamReset
	}
	return record.OtherCause
}

// isOwnDeadline reports whether err is that of the caller's context. errors.Is would not do, since the timeouts of a
// dial and of the wait for headers claim to be that error too.
func isOwnDeadline(err error) bool {
	for ; err != nil; err = errors.Unwrap(err) {
		if err == context.DeadlineExceeded { //nolint:errorlint // See above.
			return true
		}
	}
	return false
}

// streamError has the fields of net/http's error for an HTTP/2 reset, which is not exported. That error's As method
// fills any struct that has them.
type streamError struct {
	StreamID uint32
	Code     uint32
	Cause    error
}

func (streamError) Error() string { return "the HTTP/2 stream was reset" }

// causeIn names the side that broke off a request that has this context. The context outranks the error, which is
// whatever the caller chose if it cancelled with a cause.
func causeIn(ctx context.Context, err error) record.Cause {
	// http.Client's Timeout may cancel the request an instant before the context notices its deadline.
	deadline, hasDeadline := ctx.Deadline()
	if ctx.Err() != nil || hasDeadline && !time.Now().Before(deadline) {
		return record.ClientLeft
	}
	if cause := causeOf(err); cause != record.OtherCause {
		return cause
	}
	return record.UpstreamReset // Envoy, too, counts every failure to reach or read an upstream so.
}
