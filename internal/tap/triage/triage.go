// Package triage sorts requests into the few states that a person on call cares about, and says what went wrong.
// `ssetap report` and the live page share it, so that they tell the same story.
package triage

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/ssetap/ssetap/internal/slo"
	"github.com/ssetap/ssetap/sse/record"
)

// Patience is the silence, in seconds, after which a client that leaves is taken to have given up.
const Patience = 2.0

// State is how a request went.
type State uint8

// The states. Those before OK are trouble.
const (
	Failed  State = iota // It ended badly, and not by its client's choice.
	Damaged              // It had a malformed frame or a defect.
	Slow                 // It missed a limit, or stalled where there are none.
	GaveUp               // Its client left after a long silence, though no limit had passed.
	OK                   // It ended well.
	Left                 // Its client left sooner.
	Other                // It was the client's own error, no model's traffic, or not observed.

	// States is the number of states.
	States
)

var stateNames = [States]string{"failed", "damaged", "slow", "gave_up", "ok", "left", "other"}

func (s State) String() string { return stateNames[s] }

// IsTrouble reports whether a user suffered.
func (s State) IsTrouble() bool { return s < OK }

// Request is a record that has been judged.
type Request struct {
	*record.Record
	Verdict slo.Result
	State   State
}

// Assess judges a request by the objectives. Without any, the verdict that the tap stored stands, if there is one.
func Assess(r *record.Record, objectives slo.Objectives) Request {
	verdict := slo.Result(r.SLO)
	if len(objectives) > 0 || verdict == slo.NotJudged {
		verdict = objectives.Judge(r)
	}
	state := stateOf(r, verdict)
	// Where no objective says what is slow, the operator's --stall-after does.
	if state == OK && r.Stalls > 0 && !r.IsFeed() && len(objectives) == 0 && r.SLO == "" {
		state = Slow
	}
	return Request{r, verdict, state}
}

// stateOf takes a feed that breaks for trouble too, although objectives do not judge it.
func stateOf(r *record.Record, verdict slo.Result) State {
	switch {
	case r.NotModel && r.Outcome == "":
		return Other
	case slo.HasFailed(r):
		return Failed
	case r.Damaged():
		return Damaged
	case missedLimit(verdict):
		return Slow
	case slo.ClientLeft(r) && !r.IsFeed() && lastSilence(r) >= Patience:
		return GaveUp
	case slo.ClientLeft(r):
		return Left
	case r.Outcome == record.Complete || r.Buffered:
		return OK
	}
	return Other
}

// IsUnexplained reports whether a request counts as failed only because nobody told the tap why it was cut off.
func (r Request) IsUnexplained() bool {
	return r.State == Failed && slo.WasCut(r.Record) && cmp.Or(r.AbortCause, record.UnknownCause) == record.UnknownCause
}

// missedLimit is asked only of a request that neither failed nor was damaged.
func missedLimit(verdict slo.Result) bool { return verdict != slo.Met && verdict != slo.NotJudged }

// lastSilence returns how long a request that was cut off had been without output.
func lastSilence(r *record.Record) float64 {
	if r.OutputFrames > 0 {
		return slo.SilenceAfterOutput(r)
	}
	seconds, _ := slo.WaitForOutput(r)
	return seconds
}

// Ending says in a few words, which are the record's own, why a request is in its state.
func (r Request) Ending() string {
	switch {
	case r.State == Damaged:
		return "damaged: " + firstDamage(r.Record)
	case r.State == Slow && !missedLimit(r.Verdict):
		return "stalled"
	case r.State == Slow && slo.ClientLeft(r.Record):
		return "client_left, missed " + string(r.Verdict)
	case r.State == Slow:
		return "missed " + string(r.Verdict)
	case r.State == GaveUp && r.OutputFrames > 0:
		return "client_left in a stall"
	case r.State == GaveUp:
		return "client_left before any output"
	}
	ending := cmp.Or(string(r.Outcome), string(r.Skipped))
	switch {
	case r.Skipped == record.HTTPError:
		ending = fmt.Sprintf("%s %d", ending, r.Status)
	case r.Buffered:
		ending = "buffered"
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
	return ending
}

func firstDamage(r *record.Record) string {
	switch {
	case len(r.Evidence) > 0:
		return r.Evidence[0].Reason
	case len(r.Malformed) > 0:
		return string(slices.Min(slices.Collect(maps.Keys(r.Malformed))))
	}
	return string(slices.Min(slices.Collect(maps.Keys(r.Defects))))
}

// IsRouterReply reports whether semantic-router answered by itself. Such a reply comes in one chunk, so its times say
// nothing of a model. The label is the one that the project's example sets.
func IsRouterReply(r *record.Record) bool {
	path := cmp.Or(r.Labels["response_path"], r.Fields["response_path"])
	return path == "cache" || path == "fast_response" || path == "looper"
}

// HasModelTimes reports whether a request's times describe a model.
func HasModelTimes(r *record.Record) bool { return !r.IsFeed() && !r.NotModel && !IsRouterReply(r) }

// TimedOutWait returns how long a request waited that timed out before any output, and whether this one did.
func TimedOutWait(r *record.Record) (seconds float64, timedOut bool) {
	timeouts := []record.Cause{record.RouteTimeout, record.IdleTimeout, record.MaxDuration}
	// Among several taps, the status may be all that this one knows.
	timedOut = slices.Contains(timeouts, r.AbortCause) || r.Status == http.StatusGatewayTimeout
	if !timedOut || r.OutputFrames > 0 {
		return 0, false
	}
	return slo.WaitForOutput(r)
}

// AbandonedWait returns how long a client waited that left before any output, and whether this one did.
func AbandonedWait(r *record.Record) (seconds float64, abandoned bool) {
	if !slo.ClientLeft(r) || r.OutputFrames > 0 {
		return 0, false
	}
	return slo.WaitForOutput(r)
}
