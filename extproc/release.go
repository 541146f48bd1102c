package extproc

import (
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ssetap/ssetap/sse/record"
)

// statusWriter is how grpc-go ends a stream once its handler has returned. It is no part of grpc-go's public interface,
// so this file is its only user, and TestAStuckHandlerIsReleased fails if it goes.
//
// The public way to end a stream is to return from the handler. A handler that is always free to do so needs a second
// goroutine for the work, and with its stack a stream costs more than 25 KB.
type statusWriter interface{ WriteStatus(*status.Status) error }

// release ends the gRPC stream with OK from another goroutine, even if its handler is stuck, so that Envoy goes on
// without the tap. In full duplex that would cut the response, so there it only ends observation. It reports whether
// this was the first release.
func (c *call) release(reason record.Skip) bool {
	if !c.released.CompareAndSwap(nil, &reason) {
		return false
	}
	stream, ok := grpc.ServerTransportStreamFromContext(c.grpc.Context()).(statusWriter)
	if ok && c.introduced.Load() && !c.duplex.Load() {
		_ = stream.WriteStatus(status.New(codes.OK, "")) // It fails only if the stream has gone already.
	}
	return true
}
