package record

// State is how a request went. Every request ends in exactly one.
type State string

// The states, in the order in which Judge tries them.
const (
	Failed   State = "failed"   // The server or the gateway did not deliver the answer.
	Rejected State = "rejected" // The request was the client's own mistake.
	Damaged  State = "damaged"  // The answer had a malformed frame or a defect.
	GaveUp   State = "gave_up"  // The client left in a silence that had outlasted its limit.
	Slow     State = "slow"     // The answer missed a limit, or had a stall that no limit covers.
	Left     State = "left"     // The client left sooner, as with a Stop button.
	Unknown  State = "unknown"  // The observer cannot tell. This is never a failure, and never a success.
	OK       State = "ok"
)

// States returns every State.
func States() []State { return []State{Failed, Rejected, Damaged, GaveUp, Slow, Left, Unknown, OK} }

// IsTrouble reports whether a user suffered.
func (s State) IsTrouble() bool { return s == Failed || s == Damaged || s == GaveUp || s == Slow }

// IsRated reports whether a share of trouble is taken over requests in this state.
func (s State) IsRated() bool { return s.IsTrouble() || s == OK || s == Left }

// IsError reports whether the request counts as an error in a trace.
func (s State) IsError() bool { return s == Failed || s == Rejected }

// Verdict is what the objectives say of a request. It is empty for one that they did not judge.
type Verdict = string

// The verdicts. The four in the middle are also the names of the limits.
const (
	VerdictFailed  Verdict = "failed"
	VerdictDamaged Verdict = "damaged"

	LimitFirstOutput        Verdict = "first_output"
	LimitGap                Verdict = "gap"
	LimitTimePerOutputToken Verdict = "time_per_output_token"
	LimitDuration           Verdict = "duration"

	// VerdictStall is a long silence that no limit covers.
	VerdictStall Verdict = "stall"
	VerdictMet   Verdict = "met"
)

// Verdicts returns every Verdict that a judged request can have.
func Verdicts() []Verdict {
	return []Verdict{
		VerdictFailed, VerdictDamaged, LimitFirstOutput, LimitGap, LimitTimePerOutputToken, LimitDuration,
		VerdictStall, VerdictMet,
	}
}
