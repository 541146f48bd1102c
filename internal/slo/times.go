package slo

import "github.com/ssetap/ssetap/sse/record"

// check measures what one limit bounds.
type check struct {
	name    Result
	measure func(*record.Record) reading
}

// checks are in the order of Results.
var checks = []check{
	{FirstOutput, waitForOutput},
	{Gap, longestGap},
	{TimePerOutputToken, timePerOutputToken},
	{Duration, length},
}

// reading is what a record proves of a time, in seconds. A time that the stream does not have, such as the gap in an
// answer of one frame, is the zero reading and so misses no limit.
type reading struct {
	atLeast float64
	// unsure reports that the real time may have been longer, because the tap paused.
	unsure bool
}

// WaitForOutput returns how long the client is known to have waited: until the first output, or until the end of a
// request that had none. It reports false if the tap could not time that.
func WaitForOutput(r *record.Record) (seconds float64, known bool) {
	wait := waitForOutput(r)
	return wait.atLeast, !wait.unsure
}

// LongestGap returns the longest silence after an output that the client is known to have met, counting the one in
// which a stream was cut off. It is 0 if there was none.
func LongestGap(r *record.Record) float64 { return longestGap(r).atLeast }

// timed reads a time that must exist. One that a pause of the tap may have distorted proves nothing.
func timed(r *record.Record, name string, seconds *float64) reading {
	if seconds == nil || r.IsUncertain(name) {
		return reading{unsure: true}
	}
	return reading{atLeast: *seconds}
}

func waitForOutput(r *record.Record) reading {
	switch {
	case r.Buffered:
		return reading{}
	case r.FirstOutput == nil && r.OutputFrames == 0:
		return length(r)
	}
	return timed(r, "first_output_s", r.FirstOutput)
}

func longestGap(r *record.Record) reading {
	// The recorded gap is the longest that is proven, so it holds as a lower bound even after a pause.
	gap := reading{unsure: r.IsUncertain("inter_output_max_s") || r.InterOutputMax == nil && r.OutputFrames > 1}
	if r.InterOutputMax != nil {
		gap.atLeast = *r.InterOutputMax
	}
	gap.atLeast = max(gap.atLeast, SilenceAfterOutput(r))
	return gap
}

// SilenceAfterOutput returns the time from the last output to the end of a stream that was cut off, or 0.
func SilenceAfterOutput(r *record.Record) float64 {
	if r.FirstOutput == nil || r.FinalSilence == nil || r.IsUncertain("final_silence_s") {
		return 0
	}
	if r.Duration == nil || len(r.Uncertain) > 0 || r.InterOutputMean == nil && r.OutputFrames != 1 {
		return *r.FinalSilence
	}
	// The final silence counts from the last frame, which need not be the last that had output.
	lastOutput := *r.FirstOutput
	if r.InterOutputMean != nil {
		lastOutput += *r.InterOutputMean * float64(r.OutputFrames-1)
	}
	return *r.FinalSilence + max(0, *r.Duration-lastOutput)
}

// timePerOutputToken is absent from a stream without a token count, and the limit then does not apply.
func timePerOutputToken(r *record.Record) reading {
	if r.TimePerOutputToken == nil {
		return reading{}
	}
	return timed(r, "time_per_output_token_s", r.TimePerOutputToken)
}

// length is the time to the last frame, or to the end of a request that was cut off.
func length(r *record.Record) reading {
	if r.Wait != nil {
		return timed(r, "wait_s", r.Wait)
	}
	if r.FinalSilence == nil {
		return timed(r, "duration_s", r.Duration)
	}
	silence := timed(r, "final_silence_s", r.FinalSilence)
	if r.Duration == nil {
		return silence
	}
	frames := timed(r, "duration_s", r.Duration)
	return reading{frames.atLeast + silence.atLeast, frames.unsure || silence.unsure}
}
