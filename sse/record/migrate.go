package record

// migrate completes a record that was stored without a state. Its SLO stays as it was written.
func migrate(r *Record) {
	if r.Buffered && r.Skipped == NotStream {
		r.Skipped, r.Outcome = "", Complete
		if r.Finish == FinishError {
			r.Outcome = Error
		}
	}
	if r.LastOutput == nil {
		deriveLastOutput(r)
	}
	if r.StallsBeforeOutput == 0 {
		r.StallsBeforeOutput = guessStallsBeforeOutput(r)
	}
	r.State, _ = Judge(r, storedLimit(r))
	if isLimit(r.SLO) && !r.State.IsTrouble() {
		r.State = Slow
	}
}

// storedLimit stands in for the limit that the record says it missed, whose value was not stored. It lets Judge tell
// whether the client left in the silence that missed it.
func storedLimit(r *Record) Objectives {
	leftInIt := r.SLO == LimitFirstOutput && r.OutputFrames == 0 ||
		r.SLO == LimitGap && r.silenceAfterOutput().atLeast >= r.LongestGap()
	if !leftInIt {
		return nil
	}
	return Objectives{{Name: r.SLO, Max: 1}}
}

// deriveLastOutput is exact but for the rounding of the mean gap.
func deriveLastOutput(r *Record) {
	if r.FirstOutput == nil || r.InterOutputMean == nil && r.OutputFrames != 1 {
		return
	}
	if r.IsUncertain("first_output_s") || r.IsUncertain("inter_output_mean_s") {
		return
	}
	last := *r.FirstOutput
	if r.InterOutputMean != nil {
		last += *r.InterOutputMean * float64(r.OutputFrames-1)
	}
	r.LastOutput = &last
}

// guessStallsBeforeOutput relies on a stream's longest silence being one of its stalls, whatever counted as one.
func guessStallsBeforeOutput(r *Record) int64 {
	switch {
	case r.Stalls == 0, r.OutputFrames == 0:
		return r.Stalls
	case r.FirstOutput != nil && r.Headers != nil && *r.FirstOutput-*r.Headers > r.LongestGap():
		return 1
	}
	return 0
}
