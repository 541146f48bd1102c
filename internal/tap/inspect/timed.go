package inspect

import (
	"context"
	"io"
	"time"
)

// readBytes is the most that is taken from the input at once.
const readBytes = 1 << 20

// timedReader stamps input as it arrives, and gives up on it when ctx ends.
type timedReader struct {
	ctx    context.Context
	start  time.Time
	pieces chan piece
	piece  // What is left of the latest one.
}

type piece struct {
	bytes []byte
	at    time.Duration
	err   error
}

func newTimedReader(ctx context.Context, input io.Reader) *timedReader {
	start := time.Now()
	r := &timedReader{ctx: ctx, start: start, pieces: make(chan piece, 16)}
	go func() {
		buffer := make([]byte, readBytes)
		for {
			n, err := input.Read(buffer)
			at := time.Since(start)
			select {
			case r.pieces <- piece{append([]byte(nil), buffer[:n]...), at, err}:
			case <-ctx.Done():
				return
			}
			if err != nil {
				return
			}
		}
	}()
	return r
}

// arrival returns when the bytes that were read last had arrived.
func (r *timedReader) arrival() time.Duration { return r.at }

func (r *timedReader) Read(p []byte) (int, error) {
	for len(r.bytes) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		select {
		case r.piece = <-r.pieces:
		case <-r.ctx.Done():
			r.piece = piece{at: time.Since(r.start), err: r.ctx.Err()}
		}
	}
	n := copy(p, r.bytes)
	r.bytes = r.bytes[n:]
	return n, nil
}
