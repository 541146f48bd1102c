package measure

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/testkit"
)

func TestTimes(t *testing.T) {
	tr := start(t, Config{Path: chatPath, Headers: Moment{At: 10 * ms}})
	tr.at(20*ms, ": ping\n\n").at(90*ms, role[:6]).at(100*ms, role[6:]).at(300*ms, word).at(310*ms, data(`{"type":"ping"}`))
	r := tr.at(350*ms, word+word).at(400*ms, finish+usage(6)+done).end(900*ms, CleanEnd)
	expect(t, r, fields{
		"outcome": "complete", "chunks": 7, "frames": 7, "output_frames": 3, "keepalives": 2, "split_frames": 1, "coalesced_frames": 3,
		"headers_s": 0.01, "first_frame_s": 0.1, "first_output_s": 0.3, "last_output_s": 0.35, "duration_s": 0.4, "inter_frame_mean_s": 0.05, "inter_frame_max_s": 0.2,
		"inter_output_mean_s": 0.025, "inter_output_max_s": 0.05, "time_per_output_token_s": 0.01, "final_silence_s": nil, "finish_reason": "stop",
	})
	want := map[string][]time.Duration{
		"headers_s": {10 * ms}, "first_frame_s": {100 * ms}, "first_output_s": {300 * ms},
		"gap": {200 * ms, 50 * ms, 0, 50 * ms, 0, 0}, "output gap": {50 * ms, 0},
	}
	if !reflect.DeepEqual(tr.times, want) {
		t.Errorf("the observer got %v, want %v", tr.times, want)
	}
}

func TestWhatCannotBeMeasuredIsAbsent(t *testing.T) {
	second := strings.Replace(word, `"index":0`, `"index":1`, 1)
	for name, c := range map[string]struct {
		chunks []string
		absent []string
	}{
		"no frame":        {nil, []string{"first_frame_s", "duration_s", "inter_frame_max_s", "model"}},
		"one frame":       {[]string{done}, []string{"first_output_s", "inter_frame_mean_s", "inter_frame_max_s"}},
		"one word":        {[]string{word, finish, usage(1), done}, []string{"inter_output_mean_s", "inter_output_max_s", "time_per_output_token_s"}},
		"one token":       {[]string{word, word, usage(1), done}, []string{"time_per_output_token_s"}},
		"no usage":        {[]string{word, word, done}, []string{"input_tokens", "output_tokens", "time_per_output_token_s"}},
		"several choices": {[]string{word, second, usage(2), done}, []string{"time_per_output_token_s"}},
		"cut short":       {[]string{word, word, usage(2)}, []string{"time_per_output_token_s"}},
	} {
		t.Run(name, func(t *testing.T) {
			tr := start(t, Config{Path: chatPath})
			for i, chunk := range c.chunks {
				tr.at(time.Duration(i+1)*ms, chunk)
			}
			r := tr.end(time.Second, CleanEnd)
			for _, field := range c.absent {
				expect(t, r, fields{field: nil})
			}
		})
	}
}

func TestSamplesWaitForTheLabels(t *testing.T) {
	nameless := data(`{"model":"","choices":[]}`)
	tr := start(t, Config{Path: chatPath}).at(ms, nameless)
	if tr.identified != nil {
		t.Fatalf("identified as %v before any model or output", tr.identified)
	}
	if tr.at(3*ms, role); !reflect.DeepEqual(tr.identified, []string{"m", "openai_chat"}) || tr.times["first_frame_s"][0] != ms {
		t.Errorf("identified as %v, with %v", tr.identified, tr.times)
	}

	tr = start(t, Config{Path: chatPath}).at(ms, strings.Repeat(nameless, framesToIdentify))
	if tr.identified == nil || len(tr.times["gap"]) != framesToIdentify-1 {
		t.Errorf("after %d frames: identified as %v, with %v", framesToIdentify, tr.identified, tr.times)
	}
}

func TestCompressedFramesAreTimedAsTheyArrive(t *testing.T) {
	for _, coding := range testkit.Codings {
		tr := start(t, Config{ContentEncoding: coding})
		for i, chunk := range testkit.Compress(coding, []byte(word), []byte(word), []byte(done)) {
			tr.at(time.Duration(1<<i)*ms, string(chunk))
		}
		if want := []time.Duration{ms, 2 * ms}; !reflect.DeepEqual(tr.times["gap"], want) {
			t.Errorf("%s: the gaps are %v, want %v", coding, tr.times["gap"], want)
		}
		expect(t, tr.end(time.Second, CleanEnd), fields{"outcome": "complete", "first_frame_s": 0.001, "malformed": fields{}})
	}
}

func TestTimesThatAPauseDistortedStayOut(t *testing.T) {
	tr := start(t, Config{Path: chatPath}).at(10*ms, word).at(20*ms, word)
	_ = tr.Write(Moment{At: 900 * ms, Blur: 870 * ms}, []byte(word))
	r := tr.at(1000*ms, word).at(1010*ms, done).end(1010*ms, CleanEnd)
	if want := []time.Duration{10 * ms, 10 * ms}; !reflect.DeepEqual(tr.times["gap"], want) {
		t.Errorf("the gaps are %v, want %v", tr.times["gap"], want)
	}
	// The gap across the pause was 10 ms at least, and the one after it 100 ms.
	expect(t, r, fields{"frames": 5, "inter_frame_max_s": 0.1, "uncertain": []string{"inter_frame_max_s", "inter_output_max_s"}})
}

func TestALongerGapThanAnyPauseIsCertain(t *testing.T) {
	tr := start(t, chat).at(10*ms, word)
	_ = tr.Write(Moment{At: 200 * ms, Blur: 150 * ms}, []byte(word))
	r := tr.at(250*ms, word).at(3250*ms, word+done).end(3250*ms, CleanEnd)
	expect(t, r, fields{"inter_frame_max_s": 3, "uncertain": nil})
}

func TestTheStartDecidesHowSureTheFirstTimesAre(t *testing.T) {
	for kind, want := range map[Start]fields{
		BlurredStart: {"first_frame_s": 0.01, "inter_frame_max_s": 0.02, "uncertain": []string{"headers_s", "first_frame_s", "duration_s"}},
		UnknownStart: {"first_frame_s": nil, "duration_s": nil, "inter_frame_max_s": 0.02, "uncertain": nil},
	} {
		tr := start(t, Config{Path: chatPath, Start: kind}).at(10*ms, role).at(30*ms, done)
		expect(t, tr.end(30*ms, CleanEnd), want)
		if len(tr.times) != 1 {
			t.Errorf("the observer got %v, want only the gap", tr.times)
		}
	}
}

func TestTimelineKeepsTheLongGaps(t *testing.T) {
	tr := start(t, Config{Timeline: true})
	now := time.Duration(0)
	for i := range 10_000 {
		if now += ms + time.Duration(i%7)*time.Microsecond; i == 1234 {
			now += time.Second
		}
		tr.at(now, word)
	}
	runs := tr.end(now, CleanEnd).Timeline
	frames, longest := runs[0].Frames, time.Duration(0)
	for i, run := range runs[1:] {
		frames, longest = frames+run.Frames, max(longest, run.From-runs[i].To)
	}
	if len(runs) > maxRuns || frames != 10_000 || longest < time.Second {
		t.Errorf("%d runs hold %d frames, and a gap of %v", len(runs), frames, longest)
	}
}
