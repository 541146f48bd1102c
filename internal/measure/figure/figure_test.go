package figure

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/ssetap/ssetap/sse/record"
)

const ms = time.Millisecond

func seriesAt(times ...time.Duration) (s Series) {
	for _, at := range times {
		s.Add(Moment{At: at})
	}
	return s
}

func TestEachFigureOfAKnownStream(t *testing.T) {
	stream := Stream{
		Headers: Moment{At: 10 * ms},
		Frames:  seriesAt(100*ms, 200*ms, 300*ms, 600*ms, 1100*ms),
		Outputs: seriesAt(200*ms, 300*ms, 600*ms),
		Texts:   seriesAt(200*ms, 300*ms),
		Answer:  seriesAt(300 * ms),
		Sound:   Sound{Frames: seriesAt(600 * ms), Duration: 2 * time.Second, Underrun: 40 * ms},
		Outcome: record.Complete, StreamedTokens: 5, Prefill: 70 * ms,
	}
	want := map[*Figure]float64{
		Headers: 0.01, FirstFrame: 0.1, FirstOutput: 0.2, FirstAnswer: 0.3, LastOutput: 0.6, Duration: 1.1,
		InterFrameMean: 0.25, InterFrameMax: 0.5, InterOutputMean: 0.2, InterOutputMax: 0.3, TimePerOutputToken: 0.025,
		ServerPrefill: 0.07, FirstAudio: 0.6, AudioDuration: 2, AudioRTF: 0.3, AudioUnderrun: 0.04,
	}
	for _, f := range All {
		number, known := want[f]
		if got := f.Measure(&stream); got != (Value{Number: number, Known: known}) {
			t.Errorf("%s is %+v, want %v", f.Name, got, number)
		}
	}

	stream.Outcome, stream.End = record.Aborted, Moment{At: 3 * time.Second}
	if got := FinalSilence.Measure(&stream); got != (Value{Number: 1.9, Known: true}) {
		t.Errorf("the final silence is %+v", got)
	}
	if TimePerOutputToken.Measure(&stream).Known {
		t.Error("an aborted stream has a time per token")
	}
}

func TestAStreamWithNoFramesHasOnlyItsHeaders(t *testing.T) {
	for _, f := range All {
		if got := f.Measure(&Stream{Outcome: record.Complete}); got.Known != (f == Headers) {
			t.Errorf("%s is %+v", f.Name, got)
		}
	}
}

func TestEachFigureIsNamedAsItsField(t *testing.T) {
	for _, f := range All {
		var r record.Record
		*f.Field(&r) = new(1.5)
		text, err := json.Marshal(r)
		var fields map[string]any
		if err != nil || json.Unmarshal(text, &fields) != nil || fields[f.Name] != 1.5 {
			t.Errorf("%s is not in %s: %v", f.Name, text, err)
		}
	}
}

func TestAPauseLeavesOnlyTheProvenGap(t *testing.T) {
	frames := seriesAt(0)
	if _, exact := frames.Add(Moment{At: 900 * ms, Blur: 700 * ms}); exact {
		t.Error("a gap across a pause passes for exact")
	}
	if got := frames.longestGap(); got != (Value{Number: 0.2, Known: true, Uncertain: true}) {
		t.Errorf("the longest gap is %+v", got)
	}
}

func TestOnlyALowerBoundIsSampledWhenUncertain(t *testing.T) {
	var r record.Record
	r.FirstOutput, r.InterFrameMax = new(1.0), new(2.0)
	r.Uncertain = []string{FirstOutput.Name, InterFrameMax.Name}
	for f, want := range map[*Figure]bool{FirstOutput: false, InterFrameMax: true, Duration: false} {
		if _, sampled := f.Sample(&r); sampled != want {
			t.Errorf("%s is sampled: %v", f.Name, sampled)
		}
	}
}

func TestABurstIsFoundWhereverItsWindowBegins(t *testing.T) {
	for start := range time.Duration(25) {
		var within, beyond Bursts
		for i := range time.Duration(burstFrames) {
			within.Add(Moment{At: start*ms + i*ms/2})
			beyond.Add(Moment{At: start*ms + i*ms})
		}
		if !within.Found(burstFrames) || beyond.Found(burstFrames) {
			t.Errorf("from %d ms: %+v and %+v", start, within, beyond)
		}
	}
}
