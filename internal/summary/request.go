package summary

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/ssetap/ssetap/sse/record"
)

// Measure is one of the times of a request.
type Measure int

// The measures.
const (
	FirstOutput Measure = iota
	// LongestGap includes the silence in which a stream was cut.
	LongestGap
	TimePerToken
	// Duration is that of a complete stream, and WholeDuration that of a complete answer that did not stream.
	Duration
	WholeDuration
	// These are waits that brought no output: the client left, the request timed out, or it still hangs.
	AbandonedWait
	TimedOutWait
	HangingWait
	// GatewayDelay is the time between a gateway's two sides.
	GatewayDelay

	// Measures is their number.
	Measures
)

// Name is the measure's key in JSON.
func (m Measure) Name() string {
	return [Measures]string{
		"first_output_s", "gap_s", "time_per_output_token_s", "duration_s", "buffered_duration_s", "abandoned_wait_s",
		"timed_out_wait_s", "hanging_wait_s", "gateway_delay_s",
	}[m]
}

// String names the measure for people.
func (m Measure) String() string {
	return [Measures]string{
		"TTFT", "gap", "TPOT", "duration", "whole answer", "abandoned wait", "timed-out wait", "hanging wait",
		"gateway delay",
	}[m]
}

// IsWait reports whether the measure is a wait for the first output, however that ended.
func (m Measure) IsWait() bool {
	return m == FirstOutput || m == AbandonedWait || m == TimedOutWait || m == HangingWait
}

// EachTime calls add for each time of a request that is certain and describes a model.
func EachTime(r *record.Record, add func(Measure, float64)) {
	if r.IsFeed() || r.NotModel || IsRouterReply(r) {
		return
	}
	certain := func(m Measure, name string, seconds *float64) {
		if seconds != nil && !r.IsUncertain(name) {
			add(m, *seconds)
		}
	}
	if r.Buffered {
		if r.Outcome == record.Complete {
			certain(WholeDuration, "duration_s", r.Duration)
		}
		return
	}
	certain(FirstOutput, "first_output_s", r.FirstOutput)
	certain(TimePerToken, "time_per_output_token_s", r.TimePerOutputToken)
	if r.Outcome == record.Complete {
		certain(Duration, "duration_s", r.Duration)
	}
	if gap := r.LongestGap(); gap > 0 || r.InterOutputMax != nil {
		add(LongestGap, gap)
	}
	if wait, known := r.WaitForOutput(); known && wait > 0 && r.OutputFrames == 0 {
		switch {
		case r.AbortCause == record.ClientLeft:
			add(AbandonedWait, wait)
		case timedOut(r):
			add(TimedOutWait, wait)
		}
	}
}

func timedOut(r *record.Record) bool {
	cause := r.AbortCause
	return cause == record.RouteTimeout || cause == record.IdleTimeout || cause == record.MaxDuration ||
		r.Status == http.StatusGatewayTimeout
}

// IsRouterReply reports whether semantic-router answered by itself. Such a reply comes in one chunk, so its times say
// nothing of a model. The label is the one that the project's example sets.
func IsRouterReply(r *record.Record) bool {
	path := cmp.Or(r.Labels["response_path"], r.Fields["response_path"])
	return path == "cache" || path == "fast_response" || path == "looper"
}

// Verdict returns what the objectives said of a request, or "" if none judged it. It goes by the State, with which
// the SLO of a record that was stored without one may disagree.
func Verdict(r *record.Record) record.Verdict {
	switch {
	case r.SLO == "":
		return ""
	case r.State == record.OK:
		return record.VerdictMet
	case r.State == record.Failed:
		return record.VerdictFailed
	case r.State == record.Damaged:
		return record.VerdictDamaged
	case r.State.IsTrouble():
		return cmp.Or(missedLimit(r), record.VerdictStall)
	}
	return ""
}

func missedLimit(r *record.Record) record.Verdict {
	switch r.SLO {
	case record.LimitFirstOutput, record.LimitGap, record.LimitTimePerOutputToken, record.LimitDuration:
		return r.SLO
	}
	return ""
}

// Ending says in a few words, which are the record's own, why a request is in its state.
func Ending(r *record.Record) string {
	switch {
	case r.State == record.Damaged:
		return "damaged: " + firstDamage(r)
	case r.State == record.Slow && missedLimit(r) == "":
		return "stalled"
	case r.State == record.Slow:
		return "missed " + r.SLO
	case r.State == record.Unknown && r.Outcome == record.Complete:
		return "complete, but could not be timed"
	case r.State == record.GaveUp && r.OutputFrames > 0:
		return "client_left in a stall"
	case r.State == record.GaveUp:
		return "client_left before any output"
	}
	ending := cmp.Or(string(r.Outcome), string(r.Skipped))
	switch {
	case r.Skipped == record.HTTPError:
		ending = fmt.Sprintf("%s %d", ending, r.Status)
	case r.Transport == record.WebSocket && r.Turn == 0 && r.Outcome != "":
		ending += " between turns"
	}
	if r.ErrorSource == record.FromGateway {
		ending += " from the gateway"
	}
	detail := cmp.Or(r.ErrorType, string(r.AbortCause), r.GatewayReason)
	if r.AbortCause == record.OtherCause {
		detail = cmp.Or(r.GatewayReason, detail)
	}
	if detail != "" {
		ending += ": " + detail
	}
	if r.CloseCode != 0 && r.Outcome != record.Complete {
		ending += fmt.Sprintf(" (socket closed with %d)", r.CloseCode)
	}
	return ending
}

func firstDamage(r *record.Record) string {
	switch {
	case len(r.Evidence) > 0:
		return r.Evidence[0].Reason
	case len(r.Malformed) > 0:
		return string(slices.Min(slices.Collect(maps.Keys(r.Malformed))))
	case len(r.Defects) > 0:
		return string(slices.Min(slices.Collect(maps.Keys(r.Defects))))
	}
	return "unknown"
}
