package extproc

import (
	"context"
	"net"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/peer"

	"github.com/ssetap/ssetap/internal/measure"
)

// listener lets a handler see the state of its connection. gRPC gives a stream the same error whether
// Envoy ended it or the connection was lost.
type listener struct {
	net.Listener
	clock *clock
}

func (l listener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &conn{Conn: quiet(accepted), clock: l.clock}, nil
}

type conn struct {
	net.Conn
	clock *clock
	lost  atomic.Bool
	// readAt is when the latest bytes came. No message that a handler gets can have come later.
	readAt atomic.Int64
	// behindSince is when reads began to fill their buffer, or 0 if the latest one emptied the socket.
	behindSince atomic.Int64
}

// fullRead is a read that probably left more in the socket. TLS reads one record at a time.
const fullRead = 16 << 10

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	now := int64(c.clock.now().At)
	if n > 0 {
		c.readAt.Store(now)
	}
	switch behind := c.behindSince.Load() != 0; {
	case err != nil:
		c.lost.Store(true)
	case n < len(p) && behind:
		c.behindSince.Store(0)
	case n == len(p) && n >= fullRead && !behind:
		c.behindSince.Store(now)
	}
	return n, err
}

func (c *conn) Close() error {
	c.lost.Store(true)
	return c.Conn.Close()
}

// arrival stamps a message that a handler has just got. It leaves out the decoding, and any wait for
// the processor behind other streams.
func (c *conn) arrival() measure.Moment { return c.clock.at(time.Duration(c.readAt.Load())) }

// backlog returns for how long the tap has been reading without reaching the end of what Envoy sent.
func (c *conn) backlog(now time.Duration) time.Duration {
	if since := c.behindSince.Load(); since != 0 {
		return c.clock.running(time.Duration(since), now)
	}
	return 0
}

func (c *conn) RemoteAddr() net.Addr { return address{c.Conn.RemoteAddr(), c} }

// address carries a conn through gRPC.
type address struct {
	net.Addr
	conn *conn
}

func connOf(ctx context.Context) *conn {
	p, _ := peer.FromContext(ctx) // Every connection came from a listener.
	return p.Addr.(address).conn
}
