package arrival

import (
	"net"
	"sync/atomic"
	"time"

	"github.com/ssetap/ssetap/internal/tap/clock"
)

const readBufferBytes = 32 << 10

// socket is a connection's read buffer, which knows when its bytes came. One goroutine reads it.
type socket struct {
	net.Conn
	now func() clock.Moment

	buffer, unread []byte
	// readAt is when the buffer was filled.
	readAt clock.Moment

	// behindSince is the earliest that the bytes which wait in the kernel may have come. It is 0 if the latest read
	// left none there.
	behindSince atomic.Int64
	lost        atomic.Bool
}

func (s *socket) Read(p []byte) (int, error) {
	if len(s.unread) == 0 {
		if err := s.fill(); err != nil {
			return 0, err
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *socket) fill() error {
	if s.buffer == nil {
		s.buffer = make([]byte, readBufferBytes)
	}
	n, err := s.Conn.Read(s.buffer)
	if n == 0 && err != nil {
		s.lost.Store(true)
		return err
	}
	now := s.now()
	s.unread, s.readAt = s.buffer[:n], s.blur(now)

	// A read that fills the buffer has probably left more behind.
	wasBehind := s.behindSince.Load() != 0
	switch {
	case n == len(s.buffer) && !wasBehind:
		s.behindSince.Store(int64(now.Earliest()))
	case n < len(s.buffer) && wasBehind:
		s.behindSince.Store(0)
	}
	return nil
}

// blur adds to a time what a backlog makes uncertain, since bytes that waited may be as old as the backlog.
func (s *socket) blur(now clock.Moment) clock.Moment {
	since := time.Duration(s.behindSince.Load())
	if since != 0 && now.At-since >= clock.LongPause {
		now.Blur = max(now.Blur, now.At-since)
	}
	return now
}

func (s *socket) Close() error {
	s.lost.Store(true)
	return s.Conn.Close()
}
