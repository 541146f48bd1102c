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
)

var now = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// Parts of records. A later field of the same name replaces an earlier one.
const (
	good      = `"model":"m","upstream":"a","outcome":"complete","output_frames":1,"first_output_s":0.1,"headers_s":0.05`
	garbled   = good + `,"malformed":{"invalid_json":1}`
	refused   = `"upstream":"a","skipped":"http_error","status":503`
	abandoned = `"skipped":"no_response","abort_cause":"client_left","wait_s":8`
)

func ended(id string, parts ...string) *telemetry.Ended {
	e := &telemetry.Ended{}
	if err := json.Unmarshal([]byte("{"+strings.Join(parts, ",")+"}"), &e.Record); err != nil {
		panic(err)
	}
	e.RequestID = id
	return e
}

func (h *history) keepMany(n int, ago time.Duration, parts ...string) {
	e := ended("", parts...)
	for i := range n {
		e.RequestID = fmt.Sprint("many-", i)
		h.keep(e, now.Add(-ago))
	}
}

func (h *history) ask(t testing.TB, asked string, open ...telemetry.Open) view {
	t.Helper()
	values, _ := url.ParseQuery(asked)
	q, err := parseQuery(values)
	if err != nil {
		t.Fatal(err)
	}
	return h.view(q, open, now)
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
	h := newHistory(now)
	h.keep(ended("garbled", garbled), now)
	h.keep(ended("first", good), now)
	h.keepMany(9_999, 0, good)
	h.keepMany(20_000, 0, good, `"side":"backend"`)
	expect(t, "the 10,000th latest", h.ask(t, "find=first").ids(), "[first]")
	h.keepMany(30_000, 0, refused)
	expect(t, "a healthy request after a flood", h.ask(t, "find=first").ids(), "[]")
	expect(t, "a garbled one", h.ask(t, "find=garbled").ids(), "[garbled]")
	v := h.ask(t, "limit=9999")
	expect(t, "kept, shown and more", fmt.Sprint(v.Kept, len(v.Cards), v.More), "20001 240 false")
}

func TestFilters(t *testing.T) {
	h := newHistory(now)
	for _, e := range []*telemetry.Ended{
		ended("old", good, `"trace_id":"4bf9","fields":{"tenant":"acme"}`), ended("garbled", garbled, `"model":"n"`),
		ended("garbled", good, `"side":"backend"`), ended("refused", refused, `"upstream":"b"`),
		ended("late", good, `"first_output_s":1.5`), ended("whole", `"skipped":"not_stream","buffered":true,"model":"e","duration_s":3`),
		ended("latest", good),
	} {
		h.keep(e, now)
	}
	for asked, want := range map[string]string{
		"": "[latest late refused garbled]", "state=all": "[latest whole late refused garbled old]",
		"state=trouble": "[refused garbled]", "state=damaged": "[garbled]", "state=all&limit=2": "[latest whole]",
		"model=n": "[garbled]", "model=e": "[whole]", "replica=b": "[refused]", "replica=b&model=n": "[]",
		"find=+arble+": "[garbled garbled]", "find=4bf": "[old]", "find=acme": "[old]",
	} {
		expect(t, asked, h.ask(t, asked).ids(), want)
	}
	v := h.ask(t, "")
	expect(t, "choices", fmt.Sprint(v.Models, v.Replicas), "[e m n] [a b]")
	again := h.ask(t, fmt.Sprintf("have=%d+%d", v.Order[0], v.Order[2]))
	expect(t, "cards that the page lacks", fmt.Sprint(again.ids(), again.Order), fmt.Sprint("[late garbled] ", v.Order))
}

func TestHealth(t *testing.T) {
	h := newHistory(now)
	h.keepMany(50, 6*time.Minute, refused)
	h.keepMany(4, 2*time.Minute, refused)
	h.keepMany(3, 0, good)
	h.keepMany(2, 0, abandoned, `"upstream":"hangs"`)
	h.keepMany(1, 0, good, `"upstream":"hangs"`)
	h.keepMany(1, 0, good, `"upstream":"router","first_output_s":30,"labels":{"response_path":"looper"}`)
	h.keepMany(9, 0, refused, `"not_model":true`)
	h.keepMany(9, 0, refused, `"side":"backend"`)
	replicas := func(v healthView) (all []string) {
		for _, r := range v.Replicas {
			all = append(all, fmt.Sprint(r.Upstream, " ", r.Wait, r.count))
		}
		return all
	}
	v := h.health(nil, now)
	expect(t, "counts", fmt.Sprint(v.count, v.LastMinute, v.Bars[17], v.Bars[29], v.Period), "{11 6} {7 2} {4 4} {7 2}5 min")
	expect(t, "endings", v.Endings, "[{http_error 503 4} {client_left before any output 2}]")
	expect(t, "replicas", replicas(v), "[hangs 8.00 s{3 2} a 100.0 ms{7 4} router {1 0}]")
	expect(t, "with a request that hangs", replicas(h.health([]telemetry.Open{{Upstream: "a", Age: time.Minute}}, now))[0], "a 60.00 s{7 4}")

	h.keepMany(maxLatest, 20*time.Second, good)
	v = h.health(nil, now)
	expect(t, "under heavy traffic", fmt.Sprint(v.count, v.Period), "{10000 0}20.00 s")
}

func TestAReplicaThatOnlyTimesOutIsTheSlowest(t *testing.T) {
	h := newHistory(now)
	h.keepMany(9, 0, good)
	h.keepMany(2, 0, refused, `"upstream":"hangs","status":504,"wait_s":15`)
	slowest := h.health(nil, now).Replicas[0]
	expect(t, "the slowest", slowest.Upstream+" "+slowest.Wait, "hangs 15.00 s")
}

func TestOpenRequests(t *testing.T) {
	open := []telemetry.Open{
		{RequestID: "flowing", Age: time.Minute, Progress: observe.Progress{Since: time.Minute}},
		{RequestID: "queued", Age: 11 * time.Second, Waiting: true},
		{RequestID: "stuck", Age: 30 * time.Second, Progress: observe.Progress{Model: "m", Since: time.Second, Stalled: true}},
	}
	h := newHistory(now)
	v := h.ask(t, "", slices.Concat(open, slices.Repeat(open[:1], 30))...)
	expect(t, "counts", fmt.Sprint(v.Waiting, v.WaitingLong, v.Open, v.Stalled, len(v.Silent)), "1 1 32 1 20")
	expect(t, "the longest silence", v.Silent[0], openView{"stalled", "stuck", "", "m", "", 0, "30.00 s", "29.00 s"})
	expect(t, "found", h.ask(t, "find=queu", open...).OpenMatches, 1)
}

func cardOf(e *telemetry.Ended) card {
	h := newHistory(now)
	h.keep(e, now)
	return h.all()[0].card()
}

func TestAnAbandonedStallShowsItsSilence(t *testing.T) {
	e := ended("a", good, `"outcome":"aborted","abort_cause":"client_left","frames":2,"output_frames":2,`+
		`"inter_output_mean_s":0.041,"inter_output_max_s":0.041,"duration_s":0.141,"final_silence_s":11`)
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
	handler := New(nil).Handler(func() []telemetry.Open { return nil })
	for asked, want := range map[string]string{"state=sad": `no state "sad"`, "limit=0": "not a positive number", "have=x": "serial numbers"} {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/live.json?"+asked, nil))
		if response.Code != http.StatusBadRequest || !strings.Contains(response.Body.String(), want) {
			t.Errorf("%s: %d %s", asked, response.Code, response.Body)
		}
	}
}

func TestRequestsEndWhilePagesAreMade(t *testing.T) {
	h := newHistory(now)
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() { h.keepMany(1000, 0, garbled) })
	}
	for range 3 {
		h.ask(t, "")
	}
	writers.Wait()
	expect(t, "kept", h.ask(t, "").Kept, 4000)
}

// BenchmarkHistory keeps typical requests with the longest timelines, and makes pages from a full history.
func BenchmarkHistory(b *testing.B) {
	e := ended("a", good)
	e.Timeline = make([]observe.Run, 128)
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	empty := heap()
	h := newHistory(now)
	for range maxLatest {
		h.keep(e, now)
	}
	full := heap()
	b.Run("keep", func(b *testing.B) {
		for b.Loop() {
			h.keep(e, now)
		}
		b.ReportMetric(full-empty, "MiB-when-full")
	})
	b.Run("view", func(b *testing.B) {
		for b.Loop() {
			h.ask(b, "state=all")
		}
	})
}
