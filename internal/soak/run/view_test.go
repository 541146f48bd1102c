package run

import (
	"testing"

	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/refclient"
	"github.com/ssetap/ssetap/internal/soak/results"
)

// quickStream returns a stream whose three frames came 250 ms apart, and whose body ended 9 s after them.
func quickStream(outcome, cause string) load.Result {
	frames := load.Arrivals{Count: 3, First: 0.5, Last: 1, MaxGap: 0.25, Gaps: []float64{0.25, 0.25}}
	r := load.Result{Cause: cause, Latency: 10, FrameTimes: frames, OutputTimes: frames, AnswerTimes: frames}
	r.Outcome, r.OutputTokens = outcome, 3
	return r
}

func TestAFreezeThatNeverEndsIsAGap(t *testing.T) {
	for _, c := range []struct {
		outcome, cause string
		longest        float64
	}{
		{refclient.Aborted, load.CauseTimeout, 9},
		{refclient.Truncated, refclient.Truncated, 9},
		{refclient.Aborted, load.HungUp, 0.25},
		{refclient.Complete, "", 0.25},
	} {
		w := newWindow()
		w.addResult(quickStream(c.outcome, c.cause))
		for _, name := range []string{"inter_frame", "inter_output", results.LongestGap} {
			figure, _ := w.measures(true, false).Figure(name)
			if got, _ := figure.Value("max"); got != c.longest {
				t.Errorf("%s, %q: the highest %s is %v, want %v", c.outcome, c.cause, name, got, c.longest)
			}
		}
	}
}

func TestTextWithoutUsageIsMissingFromTheTimePerToken(t *testing.T) {
	counted := quickStream(refclient.Complete, "")
	uncounted := counted
	uncounted.OutputTokens = 0
	audio := uncounted
	audio.AudioTimes.Count = 1
	round, overall := newWindow(), newWindow()
	for _, r := range []load.Result{counted, uncounted, audio} {
		round.addResult(r)
	}
	overall.merge(round)
	kind, _ := results.KindOf(results.PerToken)
	if got := overall.measures(true, false).Unsampled(kind); got != 1 {
		t.Errorf("%d are missing, want 1", got)
	}
}
