package extproc

import (
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ssetap/ssetap/internal/measure"
)

const (
	// connectionGrace is how long after a stream's error its connection may turn out to be lost.
	connectionGrace = 100 * time.Millisecond
	// causeWait is how long after a request's end the access log may tell its cause.
	causeWait = time.Second
	// pauseAftermath is how soon after a pause of the tap a close is taken to be Envoy giving up on it.
	pauseAftermath = 500 * time.Millisecond
)

// closed takes the end of the gRPC stream before the end of the response. The error never says why, and
// the tap's own trouble must not be blamed on the stream.
func (c *call) closed(now measure.Moment, err error) {
	s := c.server
	c.guarded(func() {
		switch reason := c.released.Load(); {
		case c.watch == nil:
			c.ended = true // Nothing ever came.
		case reason != nil:
			c.skip(now, *reason)
		case status.Code(err) == codes.ResourceExhausted:
			c.shed(now, measure.LimitMessageBytes)
		case status.Code(err) == codes.Internal:
			c.skip(now, measure.Internal)
		case c.tracker != nil && c.tracker.Settled():
			c.finish(c.requestEnd(now), measure.Abort)
		default:
			c.closing = true
		}
	})
	if !c.closing {
		return
	}

	afterPause := s.clock.sinceLongPause(now.At) < pauseAftermath
	behind := c.conn.backlog(now.At) >= briefBacklog
	if c.observing {
		behind = behind || c.pace.wasFlowing(now.At)
	} else {
		behind = behind || s.clock.throttled(now.At) // Envoy drops a stream whose reply is late.
	}
	lost := c.conn.lost.Load()
	if !lost {
		time.Sleep(connectionGrace)
		if lost = c.conn.lost.Load(); !lost {
			c.awaitLog(causeWait - connectionGrace - c.closeDelay())
		}
	}
	c.guarded(func() { c.judgeClose(now, lost, afterPause, behind) })
}

func (c *call) judgeClose(now measure.Moment, lost, afterPause, behind bool) {
	s, entry := c.server, c.logged.Load()
	aborted := entry != nil && entry.cause != ""
	switch {
	case lost && !s.Ready():
		c.skip(now, measure.Shutdown)
	case lost, afterPause && (!c.observing || !aborted):
		c.skip(now, measure.Disconnected)
	case behind && (c.observing || !aborted):
		c.shed(now, measure.LimitBacklog)
	case !c.observing && entry == nil && s.limits.floods.has(c.destination(), s.clock.now().At):
		c.shed(now, measure.LimitBacklog) // A flood keeps Envoy itself from reading replies in time.
	case c.tracker == nil && entry != nil && !aborted:
		s.advice.once(adviceNoResponseHeaders)
		c.pass(now, measure.UnsupportedMode)
	case c.tracker == nil:
		if aborted {
			c.request.AbortCause = entry.cause
		}
		c.skip(c.requestEnd(now), measure.NoResponse)
	case c.observing && !c.sawBody && !aborted && s.advice.bodies.withheld(c.request.Route, now.At):
		s.advice.once(adviceBodyMode)
		c.skip(now, measure.UnsupportedMode)
	case entry != nil && !aborted:
		c.skip(now, measure.Disconnected) // Envoy finished the response, but stopped telling the tap.
	default:
		c.finish(c.requestEnd(now), measure.Abort)
	}
}

func (c *call) awaitLog(limit time.Duration) {
	if limit <= 0 {
		return
	}
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-c.loggedWake:
	case <-timer.C:
	case <-c.server.stopping:
	}
}

// requestEnd returns when a request ended whose gRPC stream closed now.
func (c *call) requestEnd(now measure.Moment) measure.Moment {
	if now.At -= c.closeDelay(); now.At <= c.lastMessage.At {
		return c.lastMessage
	}
	return now
}

// finish reports a stream that came to an end of its own.
func (c *call) finish(end measure.Moment, how measure.Ending) {
	r := &c.request
	c.tracker.Finish(c.since(end), how, &r.Record)
	if r.Outcome == measure.Aborted {
		r.AbortCause = measure.UnknownCause
		if entry := c.logged.Load(); entry != nil {
			r.AbortCause = entry.cause
		}
	}
	c.report(end)
}

// skip reports a request that has no outcome, unless its stream turns out to have one already.
func (c *call) skip(end measure.Moment, reason measure.Skip) {
	r := &c.request
	if c.tracker != nil {
		c.tracker.Finish(c.since(end), measure.Dropped, &r.Record)
	}
	// A response that was still being sniffed might have been a stream, unless there was no body to see.
	if r.Outcome == "" && (r.Skipped == "" || reason != measure.UnsupportedMode) {
		r.Skipped = reason
	}
	if reason == measure.HTTPError || reason == measure.NoResponse {
		r.Wait = measure.Seconds(end.At - c.start.At)
		r.Blurred.AddIf(c.start.Blur > 0 || end.Blur > 0, measure.Wait)
	}
	c.report(end)
}

// pass counts a request that is not observed at all.
func (c *call) pass(end measure.Moment, reason measure.Skip) {
	c.request.Unrecorded = true
	c.skip(end, reason)
}

func (c *call) shed(now measure.Moment, limit measure.Limit) {
	if limit == measure.LimitBodyRate {
		c.server.limits.floods.note(c.destination(), now.At)
	}
	if c.released.Load() == nil { // Else the watchdog has counted it.
		c.server.hit(limit)
	}
	c.skip(now, measure.Capacity)
}

func (c *call) report(end measure.Moment) {
	s, r := c.server, &c.request
	c.ended, c.tracker = true, nil
	s.limits.hold(c, 0)
	r.Ended = end.At - c.start.At
	r.Unrecorded = r.Unrecorded || r.Skipped == measure.NotStream || r.Skipped == measure.UnsupportedMode
	if pause := s.clock.longestPause(c.start.At); pause > 0 {
		r.TapPause = measure.Seconds(pause)
	}
	if c.noStart {
		r.Headers, r.Wait, r.FirstFrame, r.FirstOutput, r.Duration, r.FirstAudio, r.AudioRTF = nil, nil, nil, nil, nil, nil, nil
	}
	if c.watch != nil {
		c.watch.End()
	}
}
