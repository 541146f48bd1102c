package extproc

import (
	"context"
	"sync"

	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// maxQueuedRecords is how many records may wait for Config.OnRecord.
const maxQueuedRecords = 4096

// callback runs Config.OnRecord away from the streams. A nil callback takes records and does nothing.
type callback struct {
	server *Server
	// queue is never closed, since a stuck handler may still report after the shutdown. A nil record ends it.
	queue   chan *record.Record
	done    chan struct{}
	closing sync.Once
}

func startCallback(s *Server) *callback {
	if s.config.OnRecord == nil {
		return nil
	}
	c := &callback{server: s, queue: make(chan *record.Record, maxQueuedRecords), done: make(chan struct{})}
	go func() {
		defer close(c.done)
		for r := <-c.queue; r != nil; r = <-c.queue {
			c.call(r)
		}
	}()
	return c
}

func (c *callback) call(r *record.Record) {
	defer c.server.advice.logPanic()
	c.server.config.OnRecord(*r)
}

func (c *callback) add(r *record.Record) {
	if c == nil {
		return
	}
	select {
	case c.queue <- new(*r):
	default:
		c.server.hit(telemetry.LimitRecordsQueue)
	}
}

// close waits until OnRecord has had every record, or ctx ends.
func (c *callback) close(ctx context.Context) {
	if c == nil {
		return
	}
	c.closing.Do(func() {
		go func() { c.queue <- nil }()
	})
	select {
	case <-c.done:
	case <-ctx.Done():
	}
}
