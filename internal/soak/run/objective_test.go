package run

import (
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/slo"
	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/refclient"
	"github.com/ssetap/ssetap/internal/soak/results"
)

func TestTheClientJudgesTheObjective(t *testing.T) {
	objectives, err := slo.Parse([]string{"first_output=1s", "gap=500ms", "time_per_output_token=200ms", "duration=5s"})
	if err != nil {
		t.Fatal(err)
	}
	type result = *load.Result
	hangUp := func(r result) { r.Outcome, r.Cause = refclient.Aborted, load.HungUp }
	for i, c := range []struct {
		want   slo.Result
		change func(result)
	}{
		{slo.Met, func(result) {}},
		{slo.FirstOutput, func(r result) { r.OutputTimes.First = 1.1 }},
		{slo.Gap, func(r result) { r.OutputTimes.MaxGap = 0.6 }},
		{slo.TimePerOutputToken, func(r result) { r.OutputTokens = 2 }},
		{slo.Duration, func(r result) { r.FrameTimes.Last = 6 }},
		{noTokenTime, func(r result) { r.OutputTokens = 0 }},
		{slo.Damaged, func(r result) { r.Cause, r.Defects = "defect", counts{"sequence": 1} }},
		{slo.Failed, func(r result) { r.Outcome, r.Cause = refclient.HTTPError, "http_401" }},
		{slo.Failed, func(r result) { r.Outcome, r.Cause = refclient.Aborted, load.CauseTimeout }},
		{slo.NotJudged, hangUp},
		{slo.FirstOutput, func(r result) { hangUp(r); r.OutputTimes.First = 1.1 }},
		{slo.Met, func(r result) { *r = load.Result{Latency: 0.9} }}, // An answer in one body.
	} {
		frames := load.Arrivals{Count: 11, First: 0.5, Last: 1.5, MaxGap: 0.1}
		r := load.Result{FrameTimes: frames, OutputTimes: frames, AnswerTimes: frames}
		r.Outcome, r.OutputTokens = refclient.Complete, 11
		c.change(&r)
		if got := judgeObjective(objectives, r); got != c.want {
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
