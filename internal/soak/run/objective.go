package run

import (
	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/refclient"
	"github.com/ssetap/ssetap/sse/record"
)

// noTokenTime is the verdict on a stream that gave no time per token, where the objective limits that.
const noTokenTime record.Verdict = "no_time_per_output_token"

// judgeObjective judges a request as its client saw it. It is stricter than the tap, which cannot know that a 4xx
// or a client's timeout was the gateway's fault: every request of a soak is valid, and must be served.
func judgeObjective(objectives record.Objectives, r *clientsStory) record.Verdict {
	damaged := len(r.Malformed)+len(r.Defects) > 0
	switch {
	case len(objectives) == 0:
		return ""
	case r.Outcome == refclient.Complete && damaged:
		return record.VerdictDamaged
	case r.Cause != "" && r.Cause != load.HungUp:
		return record.VerdictFailed
	}
	seen := r.asRecord()
	_, verdict := record.Judge(seen, objectives)
	lacksTokenTime := r.IsStreamedText() && seen.TimePerOutputToken == nil
	if verdict == record.VerdictMet && lacksTokenTime && objectives.Max(seen, record.LimitTimePerOutputToken) > 0 {
		return noTokenTime
	}
	return verdict
}

// gaveUp reports whether the client hung up in a silence that had outlasted its limit.
func gaveUp(objectives record.Objectives, r *clientsStory) bool {
	if r.Cause != load.HungUp {
		return false
	}
	state, _ := record.Judge(r.asRecord(), objectives)
	return state == record.GaveUp
}
