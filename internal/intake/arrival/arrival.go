// Package arrival tells a gRPC handler when each of its messages was read from the socket.
//
// The time at which RecvMsg returns is too late whenever the handler had to wait for a processor or a lock, and gRPC
// keeps no other. So this package follows the HTTP/2 frames on their way into gRPC, and notes the time of the read that
// completed each message. It also tells a lost connection from a closed stream, for which gRPC has the same errors.
package arrival

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/tap"

	"github.com/ssetap/ssetap/internal/intake/clock"
	"github.com/ssetap/ssetap/internal/intake/rawconn"
)

// Timer times the messages of one gRPC server.
type Timer struct {
	clock  *clock.Clock
	opened atomic.Uint64
	// sockets has each open *socket as a key.
	sockets sync.Map
}

// NewTimer returns a Timer, whose Flush must be called often.
func NewTimer(c *clock.Clock) *Timer { return &Timer{clock: c} }

// ServerOptions make a server follow the streams of one method. They take the place of grpc.Creds.
func (t *Timer) ServerOptions(method string, security credentials.TransportCredentials) []grpc.ServerOption {
	// gRPC calls this on the connection's reader, once it has read a stream's headers. With no read buffer of its own
	// it has read nothing after them, so the latest frame is this stream's.
	open := func(ctx context.Context, info *tap.Info) (context.Context, error) {
		if info.FullMethodName != method || ctx.Err() != nil {
			return ctx, nil
		}
		stream := connOf(ctx).follow(t.opened.Add(1))
		return context.WithValue(ctx, streamKey{}, stream), nil
	}
	return []grpc.ServerOption{grpc.Creds(handshaker{security, t}), grpc.ReadBufferSize(0), grpc.InTapHandle(open)}
}

// Flush passes on the messages that have been gathered, and reports whether there were any. See Stream.SetAwaited.
func (t *Timer) Flush() (found bool) {
	for key := range t.sockets.Range {
		s := key.(*socket)
		if s.lost.Load() {
			t.sockets.Delete(s)
		}
		found = s.flush() || found
	}
	return found
}

// SetHurried stops or resumes gathering on every connection, for times when Envoy must hear of a release at once.
func (t *Timer) SetHurried(hurried bool) {
	for key := range t.sockets.Range {
		key.(*socket).hurried.Store(hurried)
	}
}

type streamKey struct{}

// StreamOf returns the Stream of a handler's context. The handler must close it.
func StreamOf(ctx context.Context) *Stream { return ctx.Value(streamKey{}).(*Stream) }

// LastOpened returns when a followed stream last began on the connection of any handler's context, or 0.
func LastOpened(ctx context.Context) time.Duration {
	c := connOf(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lastOpened
}

func connOf(ctx context.Context) *conn {
	caller, _ := peer.FromContext(ctx) // Every connection has been through the handshake below.
	return caller.AuthInfo.(authInfo).conn
}

// handshaker times reads beneath TLS, and follows frames above it.
type handshaker struct {
	credentials.TransportCredentials
	timer *Timer
}

// authInfo carries a conn through gRPC.
type authInfo struct {
	credentials.AuthInfo
	conn *conn
}

func (h handshaker) ServerHandshake(accepted net.Conn) (net.Conn, credentials.AuthInfo, error) {
	timed := &socket{Conn: rawconn.Wrap(accepted), now: h.timer.clock.Now}
	secured, info, err := h.TransportCredentials.ServerHandshake(timed)
	if err != nil {
		return nil, nil, err
	}
	h.timer.sockets.Store(timed, nil)
	c := newConn(secured, timed)
	// Gathering needs a read deadline that works, which only a real socket is sure to have.
	_, isSocket := accepted.(syscall.Conn)
	c.urgent = !isSocket
	return c, authInfo{info, c}, nil
}

func (h handshaker) Clone() credentials.TransportCredentials {
	return handshaker{h.TransportCredentials.Clone(), h.timer}
}
