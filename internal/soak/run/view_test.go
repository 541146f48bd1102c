package run

import (
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/refclient"
	"github.com/ssetap/ssetap/internal/soak/results"
)

// quickStream returns a stream whose three frames came 250 ms apart, and whose body ended 9 s after them.
func quickStream(outcome, cause string) *clientsStory {
	frames := load.Arrivals{Count: 3, First: 0.5, Last: 1, MaxGap: 0.25, Gaps: []float64{0.25, 0.25}}
	r := load.Result{Cause: cause, Latency: 10, FrameTimes: frames, OutputTimes: frames, AnswerTimes: frames}
	r.Outcome, r.OutputTokens = outcome, 3
	return &clientsStory{Result: r, Streamed: true}
}

func TestAFreezeThatNeverEndsIsAGap(t *testing.T) {
	for _, c := range []struct {
		outcome, cause string
		longest        float64
	}{
		{refclient.Aborted, load.CauseTimeout, 9},
		{refclient.Truncated, refclient.Truncated, 9},
		{refclient.Aborted, load.HungUp, 9},
		{refclient.Complete, "", 0.25},
	} {
		w := newWindow()
		w.addResult(quickStream(c.outcome, c.cause))
		for _, name := range []string{"inter_frame", "inter_output", results.LongestGap} {
			figure := w.measures(true, false).Figure(name)
			if got, _ := figure.Value("max"); got != c.longest {
				t.Errorf("%s, %q: the highest %s is %v, want %v", c.outcome, c.cause, name, got, c.longest)
			}
		}
	}
}

func TestTextWithoutUsageIsMissingFromTheTimePerToken(t *testing.T) {
	counted := quickStream(refclient.Complete, "")
	uncounted, audio := *counted, *counted
	uncounted.OutputTokens = 0
	audio.OutputTokens, audio.AudioTimes.Count = 0, 1
	round, overall := newWindow(), newWindow()
	for _, r := range []*clientsStory{counted, &uncounted, &audio} {
		round.addResult(r)
	}
	overall.merge(round)
	kind := results.KindOf(results.PerToken)
	if got := overall.measures(true, false).Unsampled(kind); got != 1 {
		t.Errorf("%d are missing, want 1", got)
	}
}

// testRunner returns a runner that has not started.
func testRunner(t *testing.T) *runner {
	r, err := newRecorder("run", plan(t, ""))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.folder.Close() })
	return &runner{recorder: r}
}

func TestTheSilenceBeforeAResetIsInTheTimeSeries(t *testing.T) {
	r := testRunner(t)
	r.count("run-1", load.Ask{Stream: true}, quickStream(refclient.Aborted, refclient.Aborted).Result)
	sample, m := r.live.take(), r.window.measures(true, true)
	if sample.InterFrameMax == nil || *sample.InterFrameMax != 9 || m.FinalSilence != 9 {
		t.Errorf("the sample is %+v, and the final silence %v", sample, m.FinalSilence)
	}
}

func TestAClientThatLeavesInALongSilenceHasGivenUp(t *testing.T) {
	r := testRunner(t)
	for _, leftAt := range []float64{2, 12} {
		seen := quickStream(refclient.Aborted, load.HungUp).Result
		seen.Latency = leftAt
		r.count("run-1", load.Ask{Stream: true}, seen)
	}
	if m := r.window.measures(true, true); m.HungUp != 1 || m.Failed != 1 || m.Failures["gave_up"] != 1 {
		t.Errorf("%d hung up, and the failures are %v", m.HungUp, m.Failures)
	}
}

func TestLateRequestsOfAReplayAreCounted(t *testing.T) {
	r := testRunner(t)
	r.summary.Replay = &results.Replay{}
	for _, lag := range []time.Duration{time.Millisecond, results.LateAfter, 3 * time.Second} {
		r.countLag(lag)
	}
	r.overall.merge(r.window)
	if got := r.save(false, nil).Verdict(); !strings.Contains(got, "it sent 1 of 3 requests late, by up to 3.00 s") {
		t.Error(got)
	}
}
