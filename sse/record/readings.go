package record

// checks say what each limit bounds, in the order in which they are tried.
var checks = []struct {
	name Verdict
	read func(*Record) reading
}{
	{LimitFirstOutput, (*Record).waitForOutput},
	{LimitGap, (*Record).longestGap},
	{LimitTimePerOutputToken, (*Record).timePerOutputToken},
	{LimitDuration, (*Record).length},
}

// reading is what a record proves of a time, in seconds. A time that the request does not have, such as the gap in an
// answer of one frame, is the zero reading, and so misses no limit.
type reading struct {
	// recorded is the time as it was measured, and atLeast the part of it that is proven.
	recorded, atLeast float64
	// unsure reports that the real time may have been longer than atLeast.
	unsure bool
}

func (a reading) plus(b reading) reading {
	return reading{a.recorded + b.recorded, a.atLeast + b.atLeast, a.unsure || b.unsure}
}

// timed reads a time that must exist. One that may be distorted proves nothing.
func (r *Record) timed(name string, seconds *float64) reading {
	switch {
	case seconds == nil:
		return reading{unsure: true}
	case r.IsUncertain(name):
		return reading{recorded: *seconds, unsure: true}
	}
	return reading{recorded: *seconds, atLeast: *seconds}
}

// WaitForOutput returns how long the client is known to have waited: until the first output, or until the end of a
// request that had none. It reports false if that could not be timed.
func (r *Record) WaitForOutput() (seconds float64, known bool) {
	wait := r.waitForOutput()
	return wait.atLeast, !wait.unsure
}

// LongestGap returns the longest silence after an output that the client is known to have met, the one before the end
// included. It is 0 if there was none.
func (r *Record) LongestGap() float64 { return r.longestGap().atLeast }

// isWholeAnswer reports whether the client got, or was waiting for, an answer that does not stream.
func (r *Record) isWholeAnswer() bool {
	return r.Buffered || r.Outcome == "" && r.StreamRequested != nil && !*r.StreamRequested
}

// hasNoStart reports a turn of a socket whose start the wire did not show, as when the server detects the end of
// speech in silence. Its times from the start do not exist.
func (r *Record) hasNoStart() bool {
	return r.Transport == WebSocket && r.Frames > 0 && r.FirstFrame == nil
}

func (r *Record) waitForOutput() reading {
	switch {
	case r.isWholeAnswer(), r.hasNoStart():
		return reading{}
	case r.FirstOutput == nil && r.OutputFrames == 0:
		return r.length()
	}
	return r.timed("first_output_s", r.FirstOutput)
}

func (r *Record) longestGap() reading {
	if r.OutputFrames == 0 {
		return reading{}
	}
	gap := r.silenceAfterOutput()
	// The recorded gap is the longest that is proven, so it holds as a lower bound even after a pause.
	if r.InterOutputMax != nil {
		gap.atLeast = max(gap.atLeast, *r.InterOutputMax)
	}
	gap.unsure = gap.unsure || r.IsUncertain("inter_output_max_s") || r.InterOutputMax == nil && r.OutputFrames > 1
	return gap
}

// silenceAfterOutput is the time from the last output to the last frame, or to the end of a request that was cut.
func (r *Record) silenceAfterOutput() reading {
	var silence reading
	if r.LastOutput != nil && r.Duration != nil {
		silence.recorded = max(0, *r.Duration-*r.LastOutput)
		silence.unsure = r.IsUncertain("last_output_s") || r.IsUncertain("duration_s")
		if !silence.unsure {
			silence.atLeast = silence.recorded
		}
	}
	if r.FinalSilence == nil {
		return silence
	}
	return silence.plus(r.timed("final_silence_s", r.FinalSilence))
}

// timePerOutputToken is absent from a stream without a token count, and the limit then does not apply.
func (r *Record) timePerOutputToken() reading {
	if r.TimePerOutputToken == nil {
		return reading{}
	}
	return r.timed("time_per_output_token_s", r.TimePerOutputToken)
}

// length is the time to the last frame, or to the end of a request that was cut.
func (r *Record) length() reading {
	switch {
	case r.hasNoStart():
		return reading{}
	case r.Wait != nil:
		return r.timed("wait_s", r.Wait)
	case r.FinalSilence == nil:
		return r.timed("duration_s", r.Duration)
	case r.Duration == nil:
		return r.timed("final_silence_s", r.FinalSilence)
	}
	return r.timed("duration_s", r.Duration).plus(r.timed("final_silence_s", r.FinalSilence))
}
