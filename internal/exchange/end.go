package exchange

import (
	"cmp"
	"time"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// maxFailedAttempts is how many a record describes.
const maxFailedAttempts = 5

// End is how a request ended. With neither Cut nor Lost, its response came to its end or was no longer wanted.
type End struct {
	// At has a Blur if the end may have come sooner.
	At Moment
	// Cut reports that the request ended before its response did.
	Cut bool
	// Lost is why the observer stopped following the request, which says nothing of the request itself.
	Lost record.Skip

	// The rest is what the gateway has told, if anything.

	// Cause is why the request was cut, or why the gateway answered with an error of its own.
	Cause record.Cause
	// Status is that of an HTTP error that the exchange was never shown.
	Status        int
	ErrorSource   record.Source
	GatewayReason string
}

// Retries are a gateway's attempts at one request. The zero value is one attempt.
type Retries struct {
	Attempts int
	// Failed are those of the attempts before the last that are known, in order.
	Failed []record.Attempt
	// Wait is from the start of the first attempt to that of the last, if any of the Failed is known.
	Wait time.Duration
}

// End judges the request and reports it. It is the last event.
func (x *Exchange) End(end End) {
	if x.socket != nil {
		x.socket.end(end)
		return
	}
	x.StopUpload()
	ended := telemetry.Ended{Result: x.finishTracker(end), Length: end.At.At}
	place := x.host.Place()
	x.explain(&ended, end, place.Start)
	place.Retries.describe(&ended.Record)
	x.describe(&ended.Record, place)
	ended.LabelValues = place.LabelValues
	if !ended.NotModel && ended.Operation == "" {
		ended.Operation = measure.OperationOf(x.request.path)
	}
	x.report(&ended, x.watch)
}

// Abandon frees the readers after a panic has left them in an unknown state. End must still follow.
func (x *Exchange) Abandon() {
	tracker, upload := x.tracker, x.upload
	x.tracker, x.upload = nil, nil
	if tracker != nil {
		tracker.Discard()
	}
	if upload != nil {
		upload.Close()
	}
	if x.socket != nil {
		x.socket.abandon()
	}
}

func (x *Exchange) finishTracker(end End) observe.Result {
	tracker := x.tracker
	x.tracker = nil
	switch {
	case tracker == nil:
		return observe.Result{}
	case x.IsHTTPError():
		return tracker.Finish(end.At, measure.CleanEnd)
	case end.Lost != "", x.passedOver != "":
		return tracker.Finish(end.At, measure.Dropped)
	case end.Cut:
		return tracker.Finish(end.At, measure.Abort)
	}
	return tracker.Finish(end.At, measure.CleanEnd)
}

// explain gives a request that has no outcome its skip reason, and one that went wrong its cause.
func (x *Exchange) explain(e *telemetry.Ended, end End, start measure.Start) {
	e.Status = cmp.Or(x.status, end.Status)
	switch {
	case measure.SkipFor(e.Status) == record.HTTPError:
		e.Skipped, e.ErrorType = record.HTTPError, cmp.Or(e.ErrorType, x.errorType)
		e.AbortCause, e.ErrorSource, e.GatewayReason = end.Cause, end.ErrorSource, end.GatewayReason
		setWait(e, cmp.Or(x.respondedAt, end.At), start)
	case e.Outcome == record.Aborted:
		e.AbortCause, e.GatewayReason = cmp.Or(end.Cause, record.UnknownCause), end.GatewayReason
	case e.Outcome != "":
	case x.passedOver != "", end.Lost != "":
		e.Skipped = cmp.Or(x.passedOver, end.Lost)
	case !x.responded:
		e.Skipped = record.NoResponse
		e.AbortCause, e.GatewayReason = cmp.Or(end.Cause, record.UnknownCause), end.GatewayReason
		setWait(e, end.At, start)
	}
}

func setWait(e *telemetry.Ended, until Moment, start measure.Start) {
	e.Length = until.At
	if start == measure.UnknownStart {
		return
	}
	e.Wait = new(figure.Seconds(until.At))
	if start == measure.BlurredStart || until.Blur > 0 {
		e.Uncertain = append(e.Uncertain, "wait_s")
	}
}

func (retries Retries) describe(r *record.Record) {
	if retries.Attempts < 2 {
		return
	}
	r.Attempts = retries.Attempts
	if len(retries.Failed) > 0 {
		r.FailedAttempts = retries.Failed[:min(len(retries.Failed), maxFailedAttempts)]
		r.RetryWait = new(figure.Seconds(retries.Wait))
	}
}

// describe adds the request's identity and place to a record.
func (x *Exchange) describe(r *record.Record, p Place) {
	r.Version, r.RequestID, r.TraceID = record.Version, x.request.id, x.request.traceID()
	r.Side, r.Route, r.Cluster, r.Upstream = p.Side, p.Route, p.Cluster, p.Upstream
	r.Labels, r.Fields = p.Labels, p.Fields
	r.StartedAt, r.EnvoyClock = p.StartedAt, p.EnvoyClock
	r.EntryDelay, r.GatewayDelay, r.TapPause = p.EntryDelay, p.GatewayDelay, p.TapPause
	r.Uncertain = append(r.Uncertain, p.Uncertain...)
	r.NotModel = !x.isModel(r)
	if !r.NotModel {
		r.RequestModel, r.StreamRequested = x.model, x.asked.Stream
	}
}

// isModel reports whether the request belongs with a model's in a share of trouble.
func (x *Exchange) isModel(r *record.Record) bool {
	switch {
	case r.Dialect != "" && !r.IsFeed():
		return true
	case r.Skipped == record.Excluded:
		return false
	case r.Status == switchingProtocols: // A socket that passes unread says nothing of a model.
		return false
	case r.Skipped == record.NotStream && x.request.path == "":
		return false
	}
	return x.mayAskModel()
}

// report judges a finished record, and hands it on.
func (x *Exchange) report(e *telemetry.Ended, watch telemetry.Watch) {
	e.State, e.SLO = record.Judge(&e.Record, x.options.Objectives)
	e.Unrecorded = e.Skipped == record.Excluded || e.Skipped == record.NotStream && e.NotModel
	if !e.Unrecorded {
		e.TraceID = cmp.Or(watch.TraceID(), e.TraceID)
	}
	if x.options.OnEnd != nil {
		x.options.OnEnd(e)
	}
	watch.End(*e)
}
