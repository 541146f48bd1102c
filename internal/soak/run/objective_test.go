package run

import (
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/refclient"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/sse/record"
)

func TestTheClientJudgesTheObjective(t *testing.T) {
	objectives, err := record.ParseObjectives("first_output=1s", "gap=500ms", "time_per_output_token=200ms", "duration=5s",
		"model=thinker:first_output=4s")
	if err != nil {
		t.Fatal(err)
	}
	type result = *clientsStory
	hangUp := func(r result) { r.Outcome, r.Cause = refclient.Aborted, load.HungUp }
	for i, c := range []struct {
		want   record.Verdict
		change func(result)
	}{
		{record.VerdictMet, func(result) {}},
		{record.LimitFirstOutput, func(r result) { r.OutputTimes.First = 1.1 }},
		{record.LimitGap, func(r result) { r.OutputTimes.MaxGap = 0.6 }},
		{record.LimitTimePerOutputToken, func(r result) { r.OutputTokens = 2 }},
		{record.LimitDuration, func(r result) { r.FrameTimes.Last, r.OutputTimes.Last, r.OutputTokens = 6, 6, 99 }},
		{noTokenTime, func(r result) { r.OutputTokens = 0 }},
		{record.VerdictDamaged, func(r result) { r.Cause, r.Defects = "defect", counts{"sequence": 1} }},
		{record.VerdictFailed, func(r result) { r.Outcome, r.Cause = refclient.HTTPError, "http_401" }},
		{record.VerdictFailed, func(r result) { r.Outcome, r.Cause = refclient.Aborted, load.CauseTimeout }},
		{"", hangUp},
		{record.LimitFirstOutput, func(r result) { hangUp(r); r.OutputTimes.First = 1.1 }},
		{record.VerdictMet, func(r result) { *r = clientsStory{Result: load.Result{Latency: 1.9}} }}, // An answer in one body.
		{record.VerdictMet, func(r result) { r.Model, r.OutputTimes.First = "thinker", 1.1 }},
		{record.LimitGap, func(r result) { r.FrameTimes.Last = 3 }}, // A silence before the finish.
		{record.LimitGap, func(r result) { hangUp(r); r.Latency = 3 }},
	} {
		frames := load.Arrivals{Count: 11, First: 0.5, Last: 1.5, MaxGap: 0.1}
		r := clientsStory{Streamed: true, Result: load.Result{Latency: 1.5, FrameTimes: frames, OutputTimes: frames, AnswerTimes: frames}}
		r.Outcome, r.OutputTokens = refclient.Complete, 11
		c.change(&r)
		if got := judgeObjective(objectives, &r); got != c.want {
			t.Errorf("case %d: got %q, want %q", i, got, c.want)
		}
	}
}

func TestTheSteadyWindowIsAtMostHalfARound(t *testing.T) {
	for seconds, want := range map[int64]float64{20: 15, 600: 570} {
		var u usage
		for second := range seconds + 1 {
			u.add(results.Sample{Time: time.Unix(second, 0), Memory: &results.Memory{RSS: float64(second)}})
		}
		u.finish(time.Duration(seconds) * time.Second)
		if u.SteadyRSS != want {
			t.Errorf("a round of %d s: %v, want %v", seconds, u.SteadyRSS, want)
		}
	}
}
