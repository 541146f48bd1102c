package livepage

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

var now = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// Parts of records. A later field of the same name replaces an earlier one.
const (
	good      = `"model":"m","upstream":"a","outcome":"complete","output_frames":1,"first_output_s":0.1,"headers_s":0.05`
	garbled   = good + `,"malformed":{"invalid_json":1}`
	refused   = `"upstream":"a","skipped":"http_error","status":503`
	abandoned = `"skipped":"no_response","abort_cause":"client_left","wait_s":12`
)

func ended(id string, parts ...string) *telemetry.Ended {
	e := &telemetry.Ended{}
	if err := json.Unmarshal([]byte("{"+strings.Join(parts, ",")+"}"), &e.Record); err != nil {
		panic(err)
	}
	e.RequestID = id
	if e.State == "" {
		e.State, _ = record.Judge(&e.Record, nil)
	}
	return e
}

// newPage returns a page of a tap that has run for an hour.
func newPage() *Page { return &Page{history: newHistory(now.Add(-time.Hour))} }

func (p *Page) keep(e *telemetry.Ended, at time.Time) { p.history.keep(e, at) }

func (p *Page) keepMany(n int, ago time.Duration, parts ...string) {
	e := ended("", parts...)
	for i := range n {
		e.RequestID = fmt.Sprint("many-", i)
		p.keep(e, now.Add(-ago))
	}
}

func (p *Page) ask(t testing.TB, asked string, open ...telemetry.Open) view {
	t.Helper()
	values, _ := url.ParseQuery(asked)
	q, err := parseQuery(values)
	if err != nil {
		t.Fatal(err)
	}
	p.open = func() []telemetry.Open { return slices.Clone(open) }
	return p.view(q, now)
}

func (v view) ids() (ids []string) {
	for _, c := range v.Cards {
		ids = append(ids, c.RequestID)
	}
	return ids
}

// expect compares by the printed form.
func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestHistoryIsLongAndBounded(t *testing.T) {
	p := newPage()
	p.keep(ended("garbled", garbled), now)
	p.keep(ended("first", good), now)
	p.keepMany(9_999, 0, good)
	p.keepMany(11_000, 0, good, `"side":"backend"`)
	expect(t, "the 10,000th latest", p.ask(t, "find=first").ids(), "[first]")
	p.keepMany(11_000, 0, refused)
	expect(t, "a healthy request after a flood", p.ask(t, "find=first").ids(), "[]")
	expect(t, "a garbled one", p.ask(t, "find=garbled").ids(), "[garbled]")
	v := p.ask(t, "limit=9999")
	expect(t, "kept and shown", fmt.Sprint(v.Kept, len(v.Cards)), "20001 240")
}

func TestFilters(t *testing.T) {
	p := newPage()
	for _, e := range []*telemetry.Ended{
		ended("old", good, `"trace_id":"4bf9","fields":{"tenant":"acme"}`), ended("garbled", garbled, `"model":"n"`),
		ended("garbled", good, `"side":"backend"`), ended("refused", refused, `"upstream":"b","request_model":"n"`),
		ended("late", good, `"first_output_s":1.5`), ended("whole", `"outcome":"complete","buffered":true,"model":"e","duration_s":3`),
		ended("latest", good),
	} {
		p.keep(e, now)
	}
	for asked, want := range map[string]string{
		"": "[latest late refused garbled]", "state=all": "[latest whole late refused garbled old]",
		"state=trouble": "[refused garbled]", "state=damaged": "[garbled]", "state=all&limit=2": "[latest whole]",
		"model=n": "[refused garbled]", "model=e": "[whole]", "replica=b": "[refused]", "replica=b&model=m": "[]",
		"find=+arble+": "[garbled garbled]", "find=4bf": "[old]", "find=acme": "[old]", "find=status%3D503": "[refused]",
	} {
		expect(t, asked, p.ask(t, asked).ids(), want)
	}
	v := p.ask(t, "")
	expect(t, "choices", fmt.Sprint(v.Models, v.Replicas), "[e m n] [a b]")
	again := p.ask(t, fmt.Sprintf("have=%d+%d", v.Order[0], v.Order[2]))
	expect(t, "cards that the page lacks", fmt.Sprint(again.ids(), again.Order), fmt.Sprint("[late garbled] ", v.Order))
	expect(t, "older cards", p.ask(t, fmt.Sprint("before=", v.Order[1])).ids(), "[refused garbled]")
}

func (v view) replicas() (all []string) {
	for _, r := range v.Health.Replicas {
		all = append(all, strings.Join([]string{r.Upstream, r.Wait, r.Trouble, r.Remark}, "|"))
	}
	return all
}

func (v view) verdict() string { return fmt.Sprint(v.Health.Tone, ": ", v.Health.Verdict) }

func TestHealth(t *testing.T) {
	p := newPage()
	p.keepMany(50, 6*time.Minute, refused)
	p.keepMany(4, 2*time.Minute, refused)
	p.keepMany(3, 0, good)
	p.keepMany(2, 0, abandoned, `"upstream":"hangs"`)
	p.keepMany(1, 0, good, `"upstream":"hangs"`)
	p.keepMany(1, 0, good, `"upstream":"router","first_output_s":30,"labels":{"response_path":"looper"}`)
	p.keepMany(9, 0, refused, `"not_model":true`)
	p.keepMany(9, 0, refused, `"side":"backend"`)
	v := p.ask(t, "")
	expect(t, "counts", v.Health.Counts, "6 of 11 requests; 2 of 7 in the last minute; 9 not to a model")
	expect(t, "bars and period", fmt.Sprint(v.Health.Bars[17], v.Health.Bars[29], v.Health.Period), "{4 4} {7 2}over the last 5 min")
	expect(t, "the commonest ending", v.Health.Endings[0].Name, "http_error 503")
	expect(t, "replicas", v.replicas(), "[a|100.0 ms|4 of 7| hangs|12.00 s|2 of 3| router|-|0 of 1|]")

	p.keepMany(maxLatest, 20*time.Second, good)
	v = p.ask(t, "")
	expect(t, "under heavy traffic", v.verdict()+" "+v.Health.Period, "good: 0% in trouble over the last 20 s")
	p.keepMany(200, 0, `"skipped":"disconnected"`)
	expect(t, "with lost requests", p.ask(t, "").verdict(), "warning: 0% in trouble, 2% unknown")
}

func TestAYoungTapClaimsLittle(t *testing.T) {
	p := &Page{history: newHistory(now.Add(-3 * time.Second))}
	expect(t, "with no request", p.ask(t, "").verdict(), "muted: No recent request")
	p.keepMany(1, 0, refused)
	v := p.ask(t, "")
	expect(t, "with one", v.verdict()+" "+v.Health.Period, "warning: 1 of 1 in trouble in the 3 s since the tap started")
}

func TestTheVerdictCountsWhatHangs(t *testing.T) {
	p := newPage()
	p.keepMany(61, 0, good)
	p.keepMany(1, 0, garbled)
	stalled := telemetry.Open{Age: 12 * time.Second, Progress: observe.Progress{AfterOutput: true, Since: time.Second, Stalled: true}}
	stalled.Record.Upstream = "a"
	open := slices.Repeat([]telemetry.Open{stalled}, 20)
	expect(t, "with 20 stalled", p.ask(t, "", open...).verdict(), "bad: 25.6% in trouble, 20 hanging")
	p.objectives, _ = record.ParseObjectives("gap=1m", "first_output=1m")
	open = append(open, telemetry.Open{Waiting: true, Age: 30 * time.Second})
	expect(t, "within their limits", p.ask(t, "", open...).verdict(), "warning: 1.6% in trouble")
}

func TestAnOpenStreamGoesByTheLimitThatWillJudgeIt(t *testing.T) {
	for _, test := range []struct {
		name, limit string
		progress    observe.Progress
		hangs       bool
	}{
		{"past its gap, short of a stall", "gap=500ms", observe.Progress{Frames: 2, AfterOutput: true}, true},
		{"late after a frame without output", "first_output=2s", observe.Progress{Frames: 1}, true},
		{"thinking within its limit", "first_output=1m", observe.Progress{Frames: 1, Stalled: true}, false},
		{"stalled where its limit does not apply", "gap=1m", observe.Progress{Frames: 1, Stalled: true}, true},
		{"after its last event", "gap=500ms", observe.Progress{Frames: 2, AfterOutput: true, Unhurried: true}, false},
	} {
		p := newPage()
		p.objectives, _ = record.ParseObjectives(test.limit)
		v := p.ask(t, "", telemetry.Open{Age: 5 * time.Second, Progress: test.progress})
		expect(t, test.name, v.Silent[0].Hangs, test.hangs)
	}
}

func TestAWholeAnswerHangsOnlyPastTheUsualTime(t *testing.T) {
	p := newPage()
	p.keepMany(1, 0, `"outcome":"complete","buffered":true,"duration_s":30`)
	whole := record.Record{StreamRequested: new(false)}
	v := p.ask(t, "", telemetry.Open{Record: whole, Waiting: true, Age: 40 * time.Second},
		telemetry.Open{Record: whole, Waiting: true, Age: 70 * time.Second})
	expect(t, "verdict", v.verdict(), "warning: 1 of 2 in trouble, 1 hanging")
}

func TestAFrozenReplicaIsFirst(t *testing.T) {
	p := newPage()
	p.keepMany(500, 40*time.Second, good, `"upstream":"frozen","first_output_s":0.09`)
	p.keepMany(500, 0, good)
	v := p.ask(t, "", slices.Repeat([]telemetry.Open{{Waiting: true, Age: 30 * time.Second}}, 10)...)
	expect(t, "verdict", v.verdict(), "bad: 1% in trouble, 10 hanging")
	expect(t, "replicas", v.replicas(), "[frozen|90.0 ms|0 of 500|no answer for 40 s |30.00 s|10 of 10| a|100.0 ms|0 of 500|]")
}

func TestAnIdleReplicaIsNotTakenForFrozen(t *testing.T) {
	p := newPage()
	p.keepMany(5, 40*time.Second, good, `"upstream":"frozen"`)
	p.keepMany(5, 25*time.Second, good)
	v := p.ask(t, "", telemetry.Open{Waiting: true, Age: 30 * time.Second})
	expect(t, "replicas", v.replicas(), "[frozen|100.0 ms|0 of 5|no answer for 40 s |30.00 s|1 of 1| a|100.0 ms|0 of 5|]")
}

func TestAnAttemptIsChargedToItsReplica(t *testing.T) {
	p := newPage()
	p.keepMany(30, 0, good, `"state":"slow","slo":"first_output","first_output_s":5.1,"attempts":2,"retry_wait_s":5`,
		`"failed_attempts":[{"upstream":"dead","status":504,"duration_s":5}]`)
	v := p.ask(t, "replica=dead")
	expect(t, "replicas", v.replicas(), "[dead|5.00 s|30 of 30|worst a|100.0 ms|0 of 30|]")
	expect(t, "what users felt", v.verdict(), "bad: 100% in trouble")
	expect(t, "a card", v.Cards[0].Facts[:2], "[{tried dead http_error 504 after 5.00 s} {retries took 5.00 s}]")
}

func TestACutListOfReplicasKeepsTheSlowest(t *testing.T) {
	p := newPage()
	for i := range 9 {
		p.keepMany(30, 0, good, fmt.Sprintf(`"upstream":"r%d","time_per_output_token_s":0.04`, i))
		p.keepMany(1, 0, refused, fmt.Sprintf(`"upstream":"r%d"`, i))
	}
	p.keepMany(30, 0, good, `"upstream":"slow","time_per_output_token_s":0.4`)
	v := p.ask(t, "")
	expect(t, "the last row", v.replicas()[maxReplicasShown:], "[slow|100.0 ms|0 of 30|slowest TPOT]")
	expect(t, "left out", v.Health.ReplicasOmitted, 5)
}

func TestReplicasAreNamedByEveryTimeThatAReportCompares(t *testing.T) {
	const whole = `"outcome":"complete","buffered":true,"model":"m"`
	p := newPage()
	p.keepMany(30, 0, good, `"inter_output_max_s":0.05`)
	p.keepMany(30, 0, good, `"upstream":"b","inter_output_max_s":3`)
	p.keepMany(30, 0, whole, `"upstream":"a","duration_s":1`)
	p.keepMany(30, 0, whole, `"upstream":"c","duration_s":9`)
	p.keepMany(30, 0, whole, `"upstream":"d","duration_s":9`)
	p.keepMany(90, 0, whole, `"upstream":"b","duration_s":1`)
	expect(t, "replicas", p.ask(t, "").replicas(),
		"[a|100.0 ms|0 of 60| b|100.0 ms|0 of 120|slowest gap c|-|0 of 30|slowest whole answer d|-|0 of 30|slowest whole answer]")
}

func TestOpenAndEndedRequestsMatchAlike(t *testing.T) {
	p := newPage()
	e := ended("Req-1", good, `"stalls":1,"trace_id":"4bf9","fields":{"Tenant":"acme"},"request_model":"m"`,
		`"transport":"websocket","turn":2`)
	p.keep(e, now)
	open := telemetry.Open{Record: e.Record, Age: time.Minute, Progress: observe.Progress{Frames: 1, Stalled: true}}
	for asked, want := range map[string]int{
		"find=REQ-1": 1, "find=4BF9": 1, "find=ACME": 1, "find=tenant%3Dacme": 1, "find=turn%3D2": 1, "model=m": 1,
		"find=transport%3Dwebsocket": 1, "state=trouble": 1, "state=slow": 1,
		"find=state%3Dtrouble": 1, "find=state%3Dslow": 1, "find=state%3Dok": 0,
		"find=tenant%3Dother": 0, "state=ok": 0, "state=failed": 0, "replica=b": 0,
	} {
		v := p.ask(t, asked, open)
		expect(t, asked, []int{v.OpenMatches, v.Matches}, []int{want, want})
	}
}

func TestOpenRequests(t *testing.T) {
	open := []telemetry.Open{
		{Age: time.Minute, Progress: observe.Progress{Frames: 9, Since: time.Minute}},
		{Age: 11 * time.Second, Waiting: true},
		{Age: 30 * time.Second, Progress: observe.Progress{Model: "m", Since: time.Second, Stalled: true}},
	}
	v := newPage().ask(t, "", slices.Concat(open, slices.Repeat(open[:1], 30))...)
	expect(t, "counts", fmt.Sprint(v.Waiting, v.Open, v.Stalled, len(v.Silent), v.OpenMatches), "1 32 1 20 33")
	first := v.Silent[0]
	expect(t, "the longest silence", []string{first.Phase, first.Model, first.Age, first.Silence}, "[stalled m 30.00 s 29.00 s]")
}

func TestATurnOfASocket(t *testing.T) {
	e := ended("a", `"transport":"websocket","turn":3,"close_code":1011,"outcome":"error","request_model":"asked","model":"m"`)
	e.Timeline, e.Length = []observe.Run{{From: time.Second, To: 2 * time.Second, Frames: 5}}, 2*time.Second
	c := cardOf(e)
	expect(t, "card", []any{c.Ending, c.Model, c.Where, c.Marks[0].Hint},
		"[error (socket closed with 1011) asked → m [WebSocket turn 3] waited 1.00 s]")
}

func TestASocketThatEndedBetweenTurnsKeptNobodyWaiting(t *testing.T) {
	e := ended("a", `"transport":"websocket","close_code":1011,"outcome":"error"`)
	e.Length = 2 * time.Second
	expect(t, "marks", cardOf(e).Marks, "[{headers 0 2 open for 2.00 s}]")
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

func longStream() *telemetry.Ended {
	e := ended("a", garbled, `"labels":{"team":"x"}`)
	for i := range time.Duration(128) {
		e.Timeline = append(e.Timeline, observe.Run{From: i * time.Second, To: i*time.Second + time.Second/2, Frames: 20})
	}
	return e
}

func TestTheHistoryDoesNotGrow(t *testing.T) {
	p, e := newPage(), longStream()
	p.keep(e, now)
	empty := liveHeap()
	for range maxLatest {
		p.keep(e, now)
	}
	v := p.ask(t, "")
	p.history.dropUnpacked()
	if grown := liveHeap() - empty; grown > 1 {
		t.Errorf("the history grew by %.1f MiB", grown)
	}
	expect(t, "what is kept once it is unpacked again", p.ask(t, "").Kept, v.Kept)
}

func TestARingDropsTheOldestForRoom(t *testing.T) {
	r := newRing(3, 10)
	for message, want := range slices.All([][2]string{
		{"abcd", "[abcd]"}, {"efgh", "[abcd efgh]"}, {"ijkl", "[efgh ijkl]"}, {"m", "[efgh ijkl m]"}, {"n", "[ijkl m n]"},
		{"much too long", "[ijkl m n]"},
	}) {
		r.add([]byte(want[0]))
		var kept []string
		for number := range r.added {
			if text := r.get(number); text != nil {
				kept = append(kept, string(text))
			}
		}
		expect(t, fmt.Sprint("after message ", message), kept, want[1])
	}
}

func cardOf(e *telemetry.Ended) card {
	p := newPage()
	p.keep(e, now)
	return p.history.snapshot().all[0].card()
}

func TestAnAbandonedStallShowsItsSilence(t *testing.T) {
	e := ended("a", good, `"outcome":"aborted","abort_cause":"client_left","frames":2,"output_frames":2,`+
		`"last_output_s":0.141,"inter_output_max_s":0.041,"duration_s":0.141,"final_silence_s":11`)
	e.Timeline = []observe.Run{{From: 100 * time.Millisecond, To: 141 * time.Millisecond, Frames: 2, Output: true}}
	e.Length = 11141 * time.Millisecond
	c := cardOf(e)
	expect(t, "ending", c.Ending, "client_left in a stall")
	expect(t, "facts", c.Facts, "[{first output 100.0 ms} {longest gap 11.00 s} {silent at the end 11.00 s} {frames 2}]")
	expect(t, "mark", c.Marks[1], mark{"gap", 0.141, 11.141, "silent 11.00 s"})
}

func TestOnlyMalformedFramesAreMarkedAsDamage(t *testing.T) {
	e := ended("a", garbled)
	e.Timeline = []observe.Run{
		{From: 0, To: 2 * time.Second, Frames: 57, Output: true, Malformed: 1},
		{From: 2 * time.Second, To: 4 * time.Second, Frames: 57, Output: true, Malformed: 1},
		{From: 4 * time.Second, To: 5 * time.Second, Frames: 9, Malformed: 9},
	}
	e.EvidenceAt = []time.Duration{500 * time.Millisecond}
	damage := slices.DeleteFunc(cardOf(e).Marks, func(m mark) bool { return m.Kind != "malformed" })
	expect(t, "marks", damage, []mark{
		{"malformed", 0.5, 0.5, "damage at 500.0 ms"}, {"malformed", 3, 3, "1 of 57 frames malformed"},
		{"malformed", 4, 5, "9 of 9 frames malformed"},
	})
}

func TestBadQueriesAreNamed(t *testing.T) {
	handler := New(nil).Handler()
	for asked, want := range map[string]string{"state=sad": `no state "sad"`, "limit=0": "not a positive number", "have=x": "serial numbers"} {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/live.json?"+asked, nil))
		if response.Code != http.StatusBadRequest || !strings.Contains(response.Body.String(), want) {
			t.Errorf("%s: %d %s", asked, response.Code, response.Body)
		}
	}
}

func TestRequestsEndWhilePagesAreMade(t *testing.T) {
	p := newPage()
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() { p.keepMany(1000, 0, garbled) })
	}
	for range 3 {
		p.ask(t, "")
	}
	writers.Wait()
	expect(t, "kept", p.ask(t, "").Kept, 4000)
}

// BenchmarkHistory keeps typical requests with the longest timelines, and makes pages from a full history.
func BenchmarkHistory(b *testing.B) {
	p, e := newPage(), longStream()
	for range maxLatest {
		p.keep(e, now)
	}
	b.Run("keep", func(b *testing.B) {
		for b.Loop() {
			p.keep(e, now)
		}
	})
	b.Run("first view", func(b *testing.B) {
		for b.Loop() {
			p.history.dropUnpacked()
			p.ask(b, "state=all")
		}
	})
	b.Run("view", func(b *testing.B) {
		for b.Loop() {
			p.ask(b, "state=all")
		}
		viewed := liveHeap()
		p.history.dropUnpacked()
		b.ReportMetric(viewed-liveHeap(), "MiB-while-viewed")
	})
}
