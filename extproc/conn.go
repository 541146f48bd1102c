package extproc

import (
	"context"
	"net"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/peer"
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
	// behindSince is when reads began to fill their buffer, or 0 if the latest one emptied the socket.
	behindSince atomic.Int64
}

// fullRead is a read that probably left more in the socket. TLS reads one record at a time.
const fullRead = 16 << 10

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	switch behind := c.behindSince.Load() != 0; {
	case err != nil:
		c.lost.Store(true)
	case n < len(p) && behind:
		c.behindSince.Store(0)
	case n == len(p) && n >= fullRead && !behind:
		c.behindSince.Store(int64(c.clock.now().At))
	}
	return n, err
}

func (c *conn) Close() error {
	c.lost.Store(true)
	return c.Conn.Close()
}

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
	if p, ok := peer.FromContext(ctx); ok {
		if a, ok := p.Addr.(address); ok {
			return a.conn
		}
	}
	return &conn{}
}
