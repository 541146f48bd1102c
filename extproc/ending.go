package extproc

import (
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/tap/telemetry"
	"github.com/ssetap/ssetap/sse/record"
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
			c.shed(now, telemetry.LimitMessageBytes)
		case status.Code(err) == codes.Internal:
			c.skip(now, record.Internal)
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
		c.skip(now, record.Shutdown)
	case lost, afterPause && (!c.observing || !aborted):
		c.skip(now, record.Disconnected)
	case behind && (c.observing || !aborted):
		c.shed(now, telemetry.LimitBacklog)
	case !c.observing && entry == nil && s.limits.floods.has(c.destination(), s.clock.now().At):
		c.shed(now, telemetry.LimitBacklog) // A flood keeps Envoy itself from reading replies in time.
	case c.tracker == nil && entry != nil && !aborted:
		s.advice.once(adviceNoResponseHeaders)
		c.pass(now, record.UnsupportedMode)
	case c.tracker == nil:
		if aborted {
			c.request.AbortCause = entry.cause
		}
		c.skip(c.requestEnd(now), record.NoResponse)
	case c.observing && !c.sawBody && !aborted && s.advice.bodies.withheld(c.request.Route, now.At):
		s.advice.once(adviceBodyMode)
		c.skip(now, record.UnsupportedMode)
	case entry != nil && !aborted:
		c.skip(now, record.Disconnected) // Envoy finished the response, but stopped telling the tap.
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
	result := c.tracker.Finish(c.since(end), how)
	if result.Outcome == record.Aborted {
		r.AbortCause = record.UnknownCause
		if entry := c.logged.Load(); entry != nil {
			r.AbortCause = entry.cause
		}
	}
	c.report(end, result)
}

// skip reports a request that has no outcome, unless its stream turns out to have one already.
func (c *call) skip(end measure.Moment, reason record.Skip) {
	var r observe.Result
	if c.tracker != nil {
		r = c.tracker.Finish(c.since(end), measure.Dropped)
	}
	// A response that was still being sniffed might have been a stream, unless there was no body to see.
	if r.Outcome == "" && (r.Skipped == "" || reason != record.UnsupportedMode) {
		r.Skipped = reason
	}
	if !c.noStart && (reason == record.HTTPError || reason == record.NoResponse) {
		r.Wait = new(figure.Seconds(end.At - c.start.At))
		if c.start.Blur > 0 || end.Blur > 0 {
			r.Uncertain = append(r.Uncertain, "wait_s")
		}
	}
	c.report(end, r)
}

// pass counts a request that is not observed at all.
func (c *call) pass(end measure.Moment, reason record.Skip) {
	c.request.Unrecorded = true
	c.skip(end, reason)
}

func (c *call) shed(now measure.Moment, limit telemetry.Limit) {
	if limit == telemetry.LimitBodyRate {
		c.server.limits.floods.note(c.destination(), now.At)
	}
	if c.released.Load() == nil { // Else the watchdog has counted it.
		c.server.hit(limit)
	}
	c.skip(now, record.Capacity)
}

func (c *call) report(end measure.Moment, result observe.Result) {
	s, r := c.server, &c.request
	c.ended, c.tracker = true, nil
	s.limits.hold(c, 0)
	if c.watch == nil {
		return
	}
	ended := telemetry.Ended{Result: result, LabelValues: r.LabelValues, Length: end.At - c.start.At}
	r.describe(&ended.Record, s.config.Labels)
	if pause := s.clock.longestPause(c.start.At); pause > 0 {
		ended.TapPause = new(figure.Seconds(pause))
	}
	ended.Unrecorded = r.Unrecorded || ended.Skipped == record.NotStream || ended.Skipped == record.UnsupportedMode
	if !ended.Unrecorded {
		ended.TraceID = c.watch.TraceID()
	}
	c.watch.End(ended)
}
