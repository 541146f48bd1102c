package arrival

import (
	"encoding/binary"
	"net"
	"sync"
	"time"

	"github.com/ssetap/ssetap/internal/intake/clock"
)

// HTTP/2's framing, from RFC 9113, sections 3.4, 4.1 and 6.1.
const (
	prefaceBytes     = 24
	frameHeaderBytes = 9
	dataFrame        = 0x0
	resetFrame       = 0x3
	endStreamFlag    = 0x1
	paddedFlag       = 0x8
)

// busyStreams is how many streams a connection must have for its reads to be gathered. With fewer there is little to
// gain, and whoever is trying the tap out sees each result at once.
const busyStreams = 16

// conn follows the frames that a client sends, and changes none. gRPC judges whether they are valid.
type conn struct {
	net.Conn
	socket *socket

	// header has room for the pad length that begins the payload of a padded frame.
	header      [frameHeaderBytes + 1]byte
	headerBytes int
	// What is left of the current frame is data bytes for the stream with this id, and then other bytes.
	id          uint32
	data, other int

	// mu guards the rest, and the queue of each stream.
	mu sync.Mutex
	// streams holds those whose handler runs.
	streams map[uint32]*Stream
	// lastOpened is when the latest of them began.
	lastOpened time.Duration
	// urgent reports that reads are never gathered, since the client has waited for the server on this connection.
	urgent bool
}

func newConn(secured net.Conn, timed *socket) *conn {
	return &conn{Conn: secured, socket: timed, other: prefaceBytes, streams: map[uint32]*Stream{}}
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	for rest := p[:n]; len(rest) > 0; {
		rest = rest[c.scan(rest):]
	}
	return n, err
}

// scan takes the part of p that belongs to one part of a frame, and returns its length.
func (c *conn) scan(p []byte) int {
	switch {
	case c.data > 0:
		n := min(c.data, len(p))
		c.data -= n
		c.deliver(p[:n])
		return n
	case c.other > 0:
		n := min(c.other, len(p))
		c.other -= n
		return n
	}
	n := copy(c.header[c.headerBytes:max(frameHeaderBytes, c.headerBytes+1)], p)
	c.headerBytes += n
	if c.headerBytes >= frameHeaderBytes {
		c.beginFrame()
	}
	return n
}

func (c *conn) beginFrame() {
	length := int(binary.BigEndian.Uint32(c.header[:]) >> 8)
	c.id = binary.BigEndian.Uint32(c.header[5:]) &^ (1 << 31)
	kind, flags := c.header[3], c.header[4]
	if kind == resetFrame || kind == dataFrame && flags&endStreamFlag != 0 {
		c.noteClose()
	}
	switch {
	case kind != dataFrame:
		c.other = length
	case flags&paddedFlag == 0:
		c.data = length
	case c.headerBytes == frameHeaderBytes:
		return // The pad length is still to come.
	default:
		c.other = int(c.header[frameHeaderBytes])
		c.data = length - 1 - c.other
	}
	c.headerBytes = 0
}

func (c *conn) deliver(data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.streams[c.id]; s != nil {
		s.take(data, c.socket.readAt)
	}
}

func (c *conn) noteClose() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.streams[c.id]; s != nil && s.closedAt == (clock.Moment{}) {
		s.closedAt = c.socket.readAt
	}
}

// decideGathering must be called with the lock held.
func (c *conn) decideGathering() {
	gather := !c.urgent && len(c.streams) >= busyStreams
	c.socket.mayGather.Store(gather)
	if !gather {
		c.socket.flush()
	}
}

// follow returns a Stream for the stream of the latest frame.
func (c *conn) follow(order uint64) *Stream {
	s := &Stream{conn: c, id: c.id, order: order}
	s.queue = s.room[:0]
	c.mu.Lock()
	defer c.mu.Unlock()
	c.streams[s.id] = s
	c.lastOpened = c.socket.readAt.At
	return s
}
