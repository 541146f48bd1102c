// Package linequeue writes lines in the background, so that a slow or blocked reader never holds up a stream.
package linequeue

import (
	"context"
	"io"
	"slices"
	"sync"
)

// Queue is an io.Writer that never blocks. Each Write is one line, and is passed on whole or not at all.
type Queue struct {
	to       io.Writer
	maxBytes int
	lost     func(error)

	mu     sync.Mutex
	more   sync.Cond
	lines  [][]byte
	bytes  int // Of the lines that wait, and of those being written.
	closed bool
	done   chan struct{}
}

// New returns a Queue that holds up to maxBytes. For each line that it loses it calls lost, with the
// write error, or with nil if there was no room.
func New(to io.Writer, maxBytes int, lost func(error)) *Queue {
	q := &Queue{to: to, maxBytes: maxBytes, lost: lost, done: make(chan struct{})}
	q.more.L = &q.mu
	go q.drain()
	return q
}

func (q *Queue) Write(line []byte) (int, error) {
	q.mu.Lock()
	fits := !q.closed && q.bytes+len(line) <= q.maxBytes
	if fits {
		q.lines = append(q.lines, slices.Clone(line))
		q.bytes += len(line)
		q.more.Signal()
	}
	q.mu.Unlock()
	if !fits {
		q.lost(nil)
	}
	return len(line), nil
}

// Close waits until every line is written, or ctx ends.
func (q *Queue) Close(ctx context.Context) error {
	q.mu.Lock()
	q.closed = true
	q.more.Signal()
	q.mu.Unlock()
	select {
	case <-q.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (q *Queue) drain() {
	defer close(q.done)
	torn := false
	for line := q.next(0); line != nil; line = q.next(len(line)) {
		// One write a line, so that lines stay whole in a pipe that others write to.
		out := line
		if torn {
			out = append([]byte{'\n'}, line...) // A full disk cut the previous line. It must not spoil this one.
		}
		n, err := q.to.Write(out)
		if n > 0 {
			torn = out[n-1] != '\n'
		}
		if err != nil {
			q.lost(err)
		}
	}
}

// next frees the room of the line just written, and waits for another. It returns nil after the last.
func (q *Queue) next(written int) []byte {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.bytes -= written
	for len(q.lines) == 0 {
		q.lines = nil // Its array may be large.
		if q.closed {
			return nil
		}
		q.more.Wait()
	}
	line := q.lines[0]
	q.lines[0], q.lines = nil, q.lines[1:]
	return line
}
