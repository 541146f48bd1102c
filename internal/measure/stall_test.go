package measure

import (
	"reflect"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/measure/observe"
)

const ping = ": ping\n\n"

func TestStalls(t *testing.T) {
	const s = time.Second
	config := Config{Path: chatPath, StallAfter: 10 * s}
	check := func(t *testing.T, tr *trial, now time.Duration, shown bool, counted int64) {
		t.Helper()
		if tr.Tick(Moment{At: now}); tr.stalled != shown || tr.counts.Stalls != counted {
			t.Errorf("at %v: shown %v and counted %d, want %v and %d", now, tr.stalled, tr.counts.Stalls, shown, counted)
		}
	}
	t.Run("after output, keep-alives hide none", func(t *testing.T) {
		tr := start(t, config).at(s, word).at(9*s, ping)
		check(t, tr, 10*s, false, 0)
		check(t, tr, 11*s, true, 0)
		check(t, tr.at(12*s, word), 13*s, false, 1)
		r := tr.end(13*s, CleanEnd)
		expect(t, r, fields{"stalls": 1, "stalls_before_output": nil})
		if !reflect.DeepEqual(r.Silences, []observe.Silence{{From: s, To: 12 * s}}) {
			t.Errorf("the silences are %v", r.Silences)
		}
	})
	t.Run("late news of an abort invents none", func(t *testing.T) {
		tr := start(t, config).at(s, word)
		check(t, tr, time.Minute, true, 0)
		expect(t, tr.end(2*s, Abort), fields{"stalls": nil, "final_silence_s": 1})
	})
	t.Run("an end of unknown time proves none", func(t *testing.T) {
		tr := start(t, config).at(s, word)
		check(t, tr, 30*s, true, 0)
		r := tr.Finish(Moment{At: 31 * s, Blur: 30 * s}, Abort)
		expect(t, &r, fields{"stalls": nil, "uncertain": []string{"final_silence_s"}})
	})
	t.Run("the end proves one", func(t *testing.T) {
		tr := start(t, config)
		check(t, tr, 15*s, true, 0)
		expect(t, tr.end(30*s, Abort), fields{"stalls": 1, "stalls_before_output": 1, "final_silence_s": 30})
	})
	t.Run("a keep-alive clears one before the first output", func(t *testing.T) {
		tr := start(t, config)
		check(t, tr, 14*s, true, 0)
		check(t, tr.at(15*s, ping), 29*s, false, 0)
		check(t, tr, 46*s, true, 0)
	})
	t.Run("a pause of the tap is none", func(t *testing.T) {
		tr := start(t, config).at(s, word)
		_ = tr.Write(Moment{At: 20 * s, Blur: 18 * s}, []byte(word))
		check(t, tr, 21*s, false, 0)
	})
	t.Run("ended streams and feeds have none", func(t *testing.T) {
		check(t, start(t, config).at(s, word+done), time.Hour, false, 0)
		check(t, start(t, Config{StallAfter: s}).at(s, data("news")), time.Hour, false, 0)
	})
}

func TestASilenceThatTheServerExplainsIsNoStall(t *testing.T) {
	item := func(kind string) string {
		return named("response.created", `response.output_item.added "output_index":0,"item":{"type":"`+kind+`"}`)
	}
	block := func(kind string) string {
		return named("message_start", `content_block_start "index":0,"content_block":{"type":"`+kind+`"}`)
	}
	text, piece := named(`response.output_text.delta "delta":"a"`), named(`content_block_delta "delta":{"text":"a"}`)
	searching := named("response.web_search_call.searching")
	type script = map[int]string // What comes at each second.
	for name, c := range map[string]struct {
		script        script
		before, after int64
	}{
		"keep-alives":                   {script{0: role, 4: ping, 8: ping, 12: word}, 0, 0},
		"keep-alives as events":         {script{0: role, 8: data(`{"type":"ping"}`), 16: word}, 0, 0},
		"keep-alives far apart":         {script{0: role, 15: ping, 30: ping, 44: word}, 0, 0},
		"a frame between keep-alives":   {script{15: ping, 16: role, 29: word}, 0, 0},
		"keep-alives that stop":         {script{0: role, 1: ping, 2: ping, 20: word}, 1, 0},
		"a greeting alone":              {script{0: ping, 20: word}, 1, 0},
		"keep-alives that were held":    {script{0: role, 20: ping + ping + word}, 1, 0},
		"a keep-alive after minutes":    {script{0: role, 120: ping, 121: word}, 1, 0},
		"keep-alives after output":      {script{0: word, 4: ping, 8: ping, 12: word}, 0, 1},
		"one of each":                   {script{11: word, 22: word}, 1, 1},
		"behind a gateway's own notice": {script{0: data(`{"queue":3}`), 11: word}, 1, 0},
		"a reasoning item":              {script{0: item("reasoning"), 40: text}, 0, 0},
		"a search":                      {script{0: item("web_search_call"), 20: searching, 40: text}, 0, 0},
		"a thinking block":              {script{0: block("thinking"), 40: piece}, 0, 0},
		"a message item":                {script{0: item("message"), 40: text}, 1, 0},
		"the client's own tool":         {script{0: item("function_call"), 40: text}, 1, 0},
		"a text block":                  {script{0: block("text"), 40: piece}, 1, 0},
		"reasoning after output":        {script{0: text + item("reasoning"), 40: text}, 0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			tr := start(t, Config{Path: chatPath, StallAfter: 10 * time.Second})
			var last time.Duration
			for second := range 200 {
				if chunk, found := c.script[second]; found {
					last = time.Duration(second) * time.Second
					tr.at(last, chunk)
				}
			}
			if r := tr.end(last, Abort); r.StallsBeforeOutput != c.before || r.Stalls != c.before+c.after {
				t.Errorf("%d stalls, %d of them before the first output", r.Stalls, r.StallsBeforeOutput)
			}
		})
	}
}
