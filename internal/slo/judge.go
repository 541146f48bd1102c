package slo

import (
	"net/http"

	"github.com/ssetap/ssetap/sse/record"
)

// Judge returns the first Result that fits a request, or NotJudged. It does not allocate.
func (o Objectives) Judge(r *record.Record) Result {
	switch {
	case r.IsFeed(), r.NotModel, r.Side != "":
		return NotJudged
	case HasFailed(r):
		return Failed
	case r.Damaged():
		return Damaged
	case r.Outcome != record.Complete && !r.Buffered && !ClientLeft(r):
		return NotJudged
	}
	result := Met
	if ClientLeft(r) {
		result = NotJudged
	}
	for _, check := range checks {
		limit := o.Max(r.Route, check.name)
		if limit == 0 {
			continue
		}
		took := check.measure(r)
		if took.atLeast > limit.Seconds() {
			return check.name
		}
		if took.unsure {
			result = NotJudged
		}
	}
	return result
}

// ClientLeft reports whether the client gave up on a request, with or without response headers.
func ClientLeft(r *record.Record) bool { return r.AbortCause == record.ClientLeft && WasCut(r) }

// WasCut reports whether the request ended before its response did.
func WasCut(r *record.Record) bool {
	return r.Outcome == record.Aborted || r.Skipped == record.NoResponse
}

// HasFailed reports whether a request ended badly through no fault or choice of its client. Unlike Judge, it also
// answers for a feed, for the backend's side, and for traffic that is not a model's.
func HasFailed(r *record.Record) bool {
	switch {
	case r.Status >= http.StatusInternalServerError:
		return true
	case r.Status >= http.StatusBadRequest:
		return r.Status == http.StatusRequestTimeout || r.Status == http.StatusTooManyRequests
	case WasCut(r):
		return r.AbortCause != record.ClientLeft
	case r.Buffered:
		return r.Finish == record.FinishError
	}
	return r.Outcome != "" && r.Outcome != record.Complete
}
