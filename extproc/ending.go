package extproc

import (
	"cmp"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// A call is reported once, by one of finish, fail, skip, shed and pass.

// finish reports a stream that came to an end of its own.
func (c *call) finish(end measure.Moment, how measure.Ending) {
	if c.request.failed() {
		c.httpError()
		return
	}
	result := c.tracker.Finish(end, how)
	if result.Outcome == record.Aborted {
		result.AbortCause = record.UnknownCause
		c.explain(&result.Record, c.logged.Load())
	}
	c.report(end, telemetry.Ended{Result: result})
}

// httpError ends a call whose response has a status of 400 or more, however much of its body has been read. Whose error
// it is comes from an attribute, or else from the access log, whose shipped filter leaves out an upstream's.
func (c *call) httpError() {
	r := &c.request
	if c.tracker != nil {
		body := c.tracker.Finish(c.timeline.last, measure.CleanEnd)
		r.errorType = cmp.Or(body.ErrorType, r.errorType)
		c.tracker = nil
	}
	if r.reason != "" {
		c.fail(r.respondedAt, record.HTTPError, &logEntry{reason: r.reason, cause: causeOf(r.reason, nil)})
		return
	}
	c.state = settling
	c.settle = func() {
		c.awaitLog(causeWait)
		c.guarded(settling, func() { c.fail(r.respondedAt, record.HTTPError, c.logged.Load()) })
	}
}

// fail reports a request that got an HTTP error or no response. The entry is nil if nothing has said why.
func (c *call) fail(end measure.Moment, reason record.Skip, entry *logEntry) {
	var result observe.Result
	result.Skipped, result.Status, result.ErrorType = reason, c.request.status, c.request.errorType
	c.explain(&result.Record, entry)
	start := c.timeline.startKind()
	if start != measure.UnknownStart {
		result.Wait = new(figure.Seconds(end.At))
		if start == measure.BlurredStart || end.Blur > 0 {
			result.Uncertain = []string{"wait_s"}
		}
	}
	c.report(end, telemetry.Ended{Result: result})
}

// explain adds what the access log says. If it has said nothing here, another tap may write it down under the key.
func (c *call) explain(r *record.Record, entry *logEntry) {
	if entry == nil {
		r.LogKey = c.request.key.String()
		return
	}
	entry.explain(r)
	// A request that got no response headers has not been told where it went.
	if c.request.upstream == "" {
		c.request.setAttributes(c.server.sources, entry.attribute)
	}
}

// skip reports a request that has no outcome, unless its stream turns out to have one already.
func (c *call) skip(end measure.Moment, reason record.Skip) {
	if c.tracker != nil && c.request.failed() {
		c.httpError()
		return
	}
	var result observe.Result
	if c.tracker != nil {
		result = c.tracker.Finish(end, measure.Dropped)
	}
	if result.Outcome == "" && !result.Buffered {
		result.Skipped = reason
	}
	c.wasShed = reason != record.NotStream
	c.report(end, telemetry.Ended{Result: result})
}

// shed reports a stream that the tap stops observing at a limit.
func (c *call) shed(end measure.Moment, limit telemetry.Limit) {
	if c.released.Load() == nil { // Otherwise the watchdog has counted it.
		c.server.hit(limit)
	}
	c.skip(end, record.Capacity)
}

// pass counts a request that is not observed at all, and so has no record.
func (c *call) pass(end measure.Moment, reason record.Skip) {
	e := telemetry.Ended{Unrecorded: true}
	e.Skipped = reason
	c.report(end, e)
}

func (c *call) report(end measure.Moment, e telemetry.Ended) {
	s := c.server
	c.state, c.tracker = ended, nil
	s.budget.Hold(&c.usage, 0)
	if c.watch == nil {
		return
	}
	s.keyless.Store(c.request.key == 0)
	e.LabelValues, e.Length = c.request.labelValues(&s.config), end.At
	e.Unrecorded = e.Unrecorded || e.Skipped == record.NotStream && !e.Buffered
	c.describe(&e.Record)
	e.State, e.SLO = record.Judge(&e.Record, s.config.Objectives)
	if !e.Unrecorded {
		e.TraceID = c.watch.TraceID()
		s.callback.add(&e.Record)
	}
	c.watch.End(e)
}

// describe adds to a record what the tracker does not know.
func (c *call) describe(r *record.Record) {
	s, t := c.server, &c.timeline
	c.request.describe(r, &s.config)
	r.Side, r.StartedAt, r.EnvoyClock = c.side, c.startedAt(), t.stamped
	if pause := s.clock.LongestPause(t.start.At); pause > 0 {
		r.TapPause = new(figure.Seconds(pause))
	}
	// On the client's side the entry delay shows the tap's lag. On the backend's it stands for the gateway's.
	if c.side == record.Backend && r.EntryDelay != nil && t.start.Blur > 0 {
		r.Uncertain = append(r.Uncertain, "entry_delay_s")
	}
}
