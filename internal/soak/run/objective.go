package run

import (
	"github.com/ssetap/ssetap/internal/slo"
	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/refclient"
	"github.com/ssetap/ssetap/sse/record"
)

// noTokenTime is the result of a stream that gave no time per token, where the objective limits that.
const noTokenTime slo.Result = "no_time_per_output_token"

// judgeObjective judges a request as its client saw it. It is stricter than the tap, which cannot know that a 4xx
// or a client's timeout was the gateway's fault: every request of a soak is valid, and must be served.
func judgeObjective(objectives slo.Objectives, r load.Result) slo.Result {
	damaged := len(r.Malformed)+len(r.Defects) > 0
	switch {
	case r.Outcome == refclient.Complete && damaged:
		return slo.Damaged
	case r.Cause != "" && r.Cause != load.HungUp:
		return slo.Failed
	}
	seen := record.Record{Outcome: record.Complete, OutputFrames: int64(r.OutputTimes.Count)}
	seen.Duration = new(r.Duration())
	if r.Cause == load.HungUp {
		seen.Outcome, seen.AbortCause = record.Aborted, record.ClientLeft
	}
	if r.OutputTimes.Count > 0 {
		seen.FirstOutput, seen.InterOutputMax = &r.OutputTimes.First, &r.OutputTimes.MaxGap
	}
	perToken, measured := r.TimePerOutputToken()
	if measured {
		seen.TimePerOutputToken = &perToken
	}
	result := objectives.Judge(&seen)
	if result == slo.Met && objectives.Max("", slo.TimePerOutputToken) > 0 && r.IsStreamedText() && !measured {
		return noTokenTime
	}
	return result
}
