package summary

import (
	"net/http"

	"github.com/ssetap/ssetap/sse/record"
)

// Attempt returns one of a request's failed attempts as a request of its own, at the replica that failed it.
func Attempt(r *record.Record, a record.Attempt) *record.Record {
	attempt := &record.Record{
		Version: r.Version, Side: r.Side, State: record.Failed, RequestID: r.RequestID, TraceID: r.TraceID,
		StartedAt: r.StartedAt, Route: r.Route, Cluster: r.Cluster, Labels: r.Labels, Fields: r.Fields,
		NotModel: r.NotModel, Transport: r.Transport, Turn: r.Turn, RequestModel: r.RequestModel, Model: r.Model,
		Upstream: a.Upstream, Status: a.Status, AbortCause: a.Cause, Skipped: record.NoResponse,
	}
	attempt.Wait = &a.Duration
	if a.Status >= http.StatusBadRequest {
		attempt.Skipped = record.HTTPError
	}
	return attempt
}

// LastAttempt returns a request as the replica that answered it saw it: without the time that earlier attempts took.
// It returns r itself if there were none. The objectives are those that judged r, or nil if they are not known.
func LastAttempt(r *record.Record, objectives record.Objectives) *record.Record {
	if r.RetryWait == nil {
		return r
	}
	last := *r
	for _, fromStart := range []**float64{
		&last.Headers, &last.Wait, &last.FirstFrame, &last.FirstOutput, &last.FirstAnswer, &last.LastOutput,
		&last.Duration, &last.FirstAudio,
	} {
		if *fromStart != nil {
			*fromStart = new(max(0, **fromStart-*r.RetryWait))
		}
	}
	// In a stream without a frame, the final silence counts from the start too.
	if last.Duration == nil && last.FinalSilence != nil {
		last.FinalSilence = new(max(0, *last.FinalSilence-*r.RetryWait))
	}
	wasLate := r.State == record.Slow || r.State == record.GaveUp
	if wasLate && (len(objectives) > 0 || retriesWereTheDelay(&last)) {
		last.State, last.SLO = record.Judge(&last, objectives)
	}
	return &last
}

// retriesWereTheDelay stands in for a limit whose value is not stored. It reports that the request was late by a time
// that counts from its start, and that the earlier attempts took more of that time than the last.
func retriesWereTheDelay(last *record.Record) bool {
	own, _ := last.WaitForOutput()
	switch missedLimit(last) {
	case record.LimitGap, record.LimitTimePerOutputToken:
		return false
	case record.LimitDuration:
		if last.Duration != nil {
			own = *last.Duration
		}
	}
	return *last.RetryWait > own
}
