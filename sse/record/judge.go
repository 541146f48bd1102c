package record

import "time"

// Patience is the silence after which a client that leaves has given up, where no limit bounds that silence.
const Patience = 10 * time.Second

// Judge returns the first State that fits a request, and the objectives' verdict on it. It is the one place that
// decides whether a request failed. It ignores the State and the SLO that the record has, and does not allocate.
//
// The verdict is empty without objectives, for Rejected, Left and Unknown, for what is not a model's answer, and on the
// backend's side.
func Judge(r *Record, objectives Objectives) (State, Verdict) {
	hasObjectives := len(objectives) > 0 && r.isModelAnswer()
	if !hasObjectives {
		objectives = nil
	}
	state, verdict := judge(r, objectives)
	if !hasObjectives || r.Side == Backend {
		return state, ""
	}
	return state, verdict
}

func judge(r *Record, objectives Objectives) (State, Verdict) {
	switch {
	case r.isRejected():
		return Rejected, ""
	case r.hasFailed():
		return Failed, VerdictFailed
	case r.Damaged():
		return Damaged, VerdictDamaged
	}
	left := r.wasCut() && r.AbortCause == ClientLeft
	missed, unsure := r.missedLimit(objectives)
	if left && !r.IsFeed() {
		outlasted, unsureOfSilence := r.outlastedLimit(objectives)
		if outlasted != "" {
			return GaveUp, outlasted
		}
		unsure = unsure || unsureOfSilence
	}
	switch {
	case missed != "":
		return Slow, missed
	case r.hasUncoveredStall(objectives):
		return Slow, VerdictStall
	case left && !unsure:
		return Left, ""
	case unsure, r.wasCut(), r.wasLost():
		return Unknown, ""
	}
	return OK, VerdictMet
}

// isModelAnswer reports whether limits apply. A response that was passed over as no stream has no times to judge.
func (r *Record) isModelAnswer() bool { return !r.NotModel && !r.IsFeed() && r.Skipped != NotStream }

// isRejected reports the client's own mistake: a 4xx that does not mean overload, or a close code for a bad message.
func (r *Record) isRejected() bool {
	const requestTimeout, tooManyRequests = 408, 429
	const unsupportedData, invalidPayload, policyViolation, messageTooBig = 1003, 1007, 1008, 1009
	switch r.CloseCode {
	case unsupportedData, invalidPayload, policyViolation, messageTooBig:
		return true
	}
	return r.Status/100 == 4 && r.Status != requestTimeout && r.Status != tooManyRequests
}

func (r *Record) hasFailed() bool {
	switch {
	case r.Status >= 400:
		return true
	case r.wasCut():
		return r.AbortCause != "" && r.AbortCause != UnknownCause && r.AbortCause != ClientLeft
	}
	return r.Outcome == Error || r.Outcome == Truncated || r.Outcome == NotSSE
}

// wasCut reports whether the request ended before its response did.
func (r *Record) wasCut() bool { return r.Outcome == Aborted || r.Skipped == NoResponse }

// wasLost reports whether the observer did not follow the request to its end.
func (r *Record) wasLost() bool { return r.Outcome == "" && r.Skipped != NotStream }

// missedLimit returns the first limit that the request is proven to have missed. If there is none, unsure reports that
// a time could not be held against its limit.
func (r *Record) missedLimit(objectives Objectives) (missed Verdict, unsure bool) {
	for _, check := range checks {
		limit := objectives.Max(r, check.name)
		if limit == 0 {
			continue
		}
		took := check.read(r)
		if took.atLeast > limit.Seconds() {
			return check.name, false
		}
		unsure = unsure || took.unsure
	}
	return "", unsure
}

// outlastedLimit returns the limit that the silence in which the client left had passed, or "".
func (r *Record) outlastedLimit(objectives Objectives) (outlasted Verdict, unsure bool) {
	name, silence := LimitFirstOutput, r.length()
	switch {
	case r.isWholeAnswer():
		name = LimitDuration
	case r.OutputFrames > 0:
		name, silence = LimitGap, r.silenceAfterOutput()
	}
	limit := objectives.Max(r, name)
	if limit == 0 {
		name, limit = VerdictStall, Patience
	}
	if silence.atLeast > limit.Seconds() {
		return name, false
	}
	return "", silence.recorded > limit.Seconds()
}

// hasUncoveredStall reports a stall for which the operator has set no limit of their own.
func (r *Record) hasUncoveredStall(objectives Objectives) bool {
	before, after := r.StallsBeforeOutput, r.Stalls-r.StallsBeforeOutput
	return before > 0 && objectives.Max(r, LimitFirstOutput) == 0 || after > 0 && objectives.Max(r, LimitGap) == 0
}
