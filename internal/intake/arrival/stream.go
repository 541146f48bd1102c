package arrival

import (
	"time"

	"github.com/ssetap/ssetap/internal/intake/clock"
)

// Each gRPC message begins with a flag byte and a four-byte length.
const messagePrefixBytes = 5

// Stream holds the times of the messages that have been read, and that their handler has not yet received. Flow control
// limits how many those are.
type Stream struct {
	conn *conn
	// queue[next:] is waiting. It begins in room, which is enough for a handler that keeps up.
	queue []batch
	next  int
	room  [1]batch

	// Of the current message, prefixBytes of the prefix have come, and left bytes of the body have not.
	prefixBytes uint8
	left        uint32

	id       uint32
	order    uint64
	closedAt clock.Moment
}

// batch is the messages that one read completed.
type batch struct {
	at       clock.Moment
	messages int
}

func (s *Stream) take(data []byte, at clock.Moment) {
	for len(data) > 0 {
		n := 1
		switch s.prefixBytes {
		case 0:
			s.prefixBytes++
		case messagePrefixBytes:
			n = int(min(s.left, uint32(len(data))))
			s.left -= uint32(n)
		default:
			s.prefixBytes++
			s.left = s.left<<8 | uint32(data[0])
		}
		data = data[n:]
		if s.prefixBytes == messagePrefixBytes && s.left == 0 {
			s.prefixBytes = 0
			s.push(at)
		}
	}
}

func (s *Stream) push(at clock.Moment) {
	last := len(s.queue) - 1
	if last >= 0 && s.queue[last].at == at {
		s.queue[last].messages++
		return
	}
	if s.next > last/2 {
		s.queue = s.queue[:copy(s.queue, s.queue[s.next:])]
		s.next = 0
	}
	s.queue = append(s.queue, batch{at, 1})
}

// Next returns when the message was read that the handler has just received. It must be called once for each.
func (s *Stream) Next() clock.Moment {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	if len(s.queue) == 0 {
		return s.conn.socket.now() // Only a change in how gRPC reads could lead here, and that must not stop the tap.
	}
	first := &s.queue[s.next]
	at := first.at
	first.messages--
	if first.messages == 0 {
		s.next++
	}
	if s.next == len(s.queue) {
		s.queue, s.next = s.room[:0], 0
	}
	return at
}

// SetAwaited tells whether the client waits for the server's replies on this stream. While it has never done so on a
// busy connection, that connection's messages are gathered for up to 10 ms, or until the next Flush. They keep their
// times.
func (s *Stream) SetAwaited(awaited bool) {
	c := s.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	c.urgent = c.urgent || awaited
	c.decideGathering()
}

// ClosedAt returns when the client's close of the stream was read, or the present time if there was none.
func (s *Stream) ClosedAt() clock.Moment {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	if s.closedAt == (clock.Moment{}) {
		return s.conn.socket.now()
	}
	return s.closedAt
}

// Unread reports whether a message has been read that the handler has not received.
func (s *Stream) Unread() bool {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	return len(s.queue) > 0
}

// Blur returns the present time, blurred by how long a message may have waited that has not yet been read.
func (s *Stream) Blur(now clock.Moment) clock.Moment { return s.conn.socket.blur(now) }

// BehindSince returns since when the tap has been reading without reaching the end of what the client sent, or 0.
func (s *Stream) BehindSince() time.Duration { return time.Duration(s.conn.socket.behindSince.Load()) }

// Lost reports whether the stream's connection has failed or been closed.
func (s *Stream) Lost() bool { return s.conn.socket.lost.Load() }

// Before reports whether the client opened s before other.
func (s *Stream) Before(other *Stream) bool { return s.order < other.order }

// Close stops following the stream.
func (s *Stream) Close() {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	delete(s.conn.streams, s.id)
	s.conn.decideGathering()
}
