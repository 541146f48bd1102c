package arrival

import (
	"errors"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/ssetap/ssetap/internal/intake/clock"
)

const (
	readBufferBytes = 32 << 10
	// Reads are gathered until they have this many bytes, or the first is this old, or the Timer is flushed.
	gatherBytes = readBufferBytes / 2
	gatherTime  = 10 * time.Millisecond
)

// socket is a connection's read buffer, which knows when its bytes came. One goroutine reads it.
//
// A paced frame finds the processor's caches cold, which makes it several times as costly as one of many. So where
// nobody waits for the tap, the socket times each read at once but gathers several before it passes them on.
type socket struct {
	net.Conn
	now func() clock.Moment

	buffer []byte
	// reads[next:] have not been passed on, and readAt is the time of the one that was passed on last.
	reads  []read
	next   int
	readAt clock.Moment
	// err ended the reads that were gathered, and comes after them.
	err error

	// mayGather reports that nobody waits for the connection's bytes, and gathering that some are being held.
	mayGather, gathering atomic.Bool
	// hurried outranks mayGather.
	hurried atomic.Bool
	// flushed reports that flush has been at the read deadline.
	flushed atomic.Bool

	// behindSince is the earliest that the bytes which wait in the kernel may have come. It is 0 if the latest read
	// left none there.
	behindSince atomic.Int64
	lost        atomic.Bool
}

type read struct {
	bytes []byte
	at    clock.Moment
}

// Read passes on the bytes of no more than one read.
func (s *socket) Read(p []byte) (int, error) {
	if s.next == len(s.reads) {
		if err := s.fill(); err != nil {
			s.lost.Store(true)
			return 0, err
		}
	}
	first := &s.reads[s.next]
	n := copy(p, first.bytes)
	first.bytes, s.readAt = first.bytes[n:], first.at
	if len(first.bytes) == 0 {
		s.next++
	}
	return n, nil
}

func (s *socket) fill() error {
	if s.err != nil {
		// gRPC drops the messages that handlers have not received when a connection fails.
		time.Sleep(gatherTime)
		return s.err
	}
	if s.buffer == nil {
		s.buffer = make([]byte, readBufferBytes)
	}
	s.reads, s.next = s.reads[:0], 0
	defer s.gathering.Store(false)
	for used := 0; ; {
		n, err := s.Conn.Read(s.buffer[used:])
		if n > 0 {
			s.note(s.buffer[used:used+n], used+n == len(s.buffer))
			used += n
		}
		interrupted := err != nil && s.flushed.Load() && errors.Is(err, os.ErrDeadlineExceeded)
		if interrupted {
			err = s.SetReadDeadline(time.Time{})
		}
		switch {
		case used == 0 && err != nil:
			return err
		case used == 0:
		case err != nil, interrupted, !s.mayGatherMore(used):
			s.err = err
			return nil
		default:
			s.gathering.Store(true)
		}
	}
}

// note takes the bytes of one read. One that has filled the buffer has probably left more behind.
func (s *socket) note(bytes []byte, filled bool) {
	now := s.now()
	s.reads = append(s.reads, read{bytes, s.blur(now)})
	wasBehind := s.behindSince.Load() != 0
	switch {
	case filled && !wasBehind:
		s.behindSince.Store(int64(now.Earliest()))
	case !filled && wasBehind:
		s.behindSince.Store(0)
	}
}

func (s *socket) mayGatherMore(used int) bool {
	gatheredFor := s.reads[len(s.reads)-1].at.At - s.reads[0].at.At
	return s.mayGather.Load() && !s.hurried.Load() && used < gatherBytes && gatheredFor < gatherTime
}

// flush makes the reader pass on what it has gathered, and reports whether there was any. A deadline in the past
// interrupts the reader's wait, and needs no timer.
func (s *socket) flush() bool {
	if !s.gathering.Load() {
		return false
	}
	s.flushed.Store(true)
	_ = s.SetReadDeadline(time.Unix(1, 0)) // It fails only for a closed socket, whose reader does not wait.
	return true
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
