package metrics

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

const overflowHits = `ssetap_limit_hits_total\{limit="label_sets`

func framesLine(route, model string, frames int) string {
	return fmt.Sprintf(`ssetap_frames_total{dialect="generic",model=%q,route=%q} %d`, model, route, frames)
}

func TestInventedModelsOverflowOnlyTheirOwnLabel(t *testing.T) {
	s := newSink(t, Config{MaxLabelSets: 6, GenAIProvider: "vllm"})
	open(s, "a", "real")()
	for i := range 200 {
		open(s, "a", fmt.Sprint("invented", i))()
	}
	open(s, "b", "real")()
	expectLines(t, s, "ssetap_frames_total",
		framesLine("a", "real", 1), framesLine("a", "invented0", 1), framesLine("a", "invented1", 1),
		framesLine("a", "__overflow__", 198), framesLine("b", "real", 1))
	// Each of them overflowed among the gen_ai metrics too.
	expectLines(t, s, overflowHits, `ssetap_limit_hits_total{limit="label_sets"} 198`)
}

func TestARequestThatOverflowsEverywhereCountsOnce(t *testing.T) {
	s := newSink(t, Config{MaxLabelSets: 1, Labels: []string{"pool"}})
	play(s, record.Record{Route: "a", Outcome: record.Complete}, "")
	open(s, "b", "m", "p")()
	expectLines(t, s, overflowHits, `ssetap_limit_hits_total{limit="label_sets"} 1`)
	expectLines(t, s, `ssetap_frames_total`+counted,
		`ssetap_frames_total{dialect="__overflow__",model="__overflow__",pool="__overflow__",route="__overflow__"} 1`)
}

func TestLabelSetsExpireButNotUnderAnOpenStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSink(t, Config{LabelTTL: time.Hour})
		endLong := open(s, "", "long")
		open(s, "", "short")()
		time.Sleep(time.Hour - time.Second)
		expectLines(t, s, "ssetap_frames_total", framesLine("", "long", 1), framesLine("", "short", 1))
		time.Sleep(time.Second)
		expectLines(t, s, "ssetap_frames_total", framesLine("", "long", 1))
		endLong()
		time.Sleep(time.Hour)
		expectLines(t, s, `ssetap_.*route=`)
	})
}

var accountedFor = []string{"ssetap_requests_ended_total", "ssetap_requests_waiting", "ssetap_streams_active"}

// balanceScraper returns what scrapes only the metrics that must add up.
func balanceScraper(s *Sink) func() string {
	handler := s.Handler()
	target := "/metrics?name[]=ssetap_requests_total&name[]=" + strings.Join(accountedFor, "&name[]=")
	return func() string {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, target, nil))
		return w.Body.String()
	}
}

func expectBalance(t *testing.T, page string) {
	t.Helper()
	var sums [2]float64
	for side, metrics := range [][]string{{"ssetap_requests_total"}, accountedFor} {
		for _, value := range samplesOf(page, metrics...) {
			sums[side] += value
		}
	}
	if sums[0] != sums[1] || sums[0] == 0 {
		t.Fatalf("%v requests, but %v ended, waiting and active", sums[0], sums[1])
	}
}

func TestRequestsAddUpThroughOverflow(t *testing.T) {
	s := newSink(t, Config{MaxLabelSets: 8, MaxModels: 3, Labels: []string{"upstream"}})
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(prefix string, n int) string { return fmt.Sprint(prefix, random.IntN(n)) }
	scrape := balanceScraper(s)
	var ends []func()
	for range 100 {
		play(s, record.Record{Route: pick("r", 3), RequestModel: pick("m", 6), Skipped: record.HTTPError}, pick("u", 4))
		ends = append(ends, open(s, pick("r", 3), pick("m", 6), pick("u", 4)))
		for len(ends) > random.IntN(4) {
			ends[0]()
			ends = ends[1:]
		}
	}
	expectBalance(t, scrape())
}

// ask reports a stream, a whole answer and a backend's stream, each asked for and answered by this model.
func ask(s *Sink, model string) {
	for _, r := range []record.Record{{}, {Buffered: true}, {Side: record.Backend}} {
		r.RequestModel, r.Model, r.Outcome, r.InputTokens, r.OutputTokens = model, model, record.Complete, new(int64(1)), new(int64(1))
		r.Duration, r.FirstOutput, r.TimePerOutputToken = new(1.0), new(1.0), new(1.0)
		e := ended(r)
		e.Operation = "chat"
		s.reporter.Begin(telemetry.Request{Side: r.Side}).End(e)
	}
}

func TestInventedModelsCostLittle(t *testing.T) {
	s := newSink(t, Config{GenAIProvider: "vllm"})
	ask(s, "known")
	for i := range 100_000 {
		name := fmt.Sprintf("%0256d", i)
		if i < 2*DefaultMaxModels {
			ask(s, name)
		} else {
			play(s, record.Record{RequestModel: name, Model: name, Outcome: record.Complete})
		}
	}
	ask(s, "known")
	page := scrape(s, "")
	if len(page) > 20<<20 {
		t.Errorf("/metrics has %d bytes", len(page))
	}
	names := map[string]bool{}
	for _, rest := range strings.Split(page, `model="`)[1:] {
		name, _, _ := strings.Cut(rest, `"`)
		names[name] = true
	}
	if !names[""] || !names["__overflow__"] || len(names) != DefaultMaxModels+2 {
		t.Errorf("there are %d names", len(names))
	}
	if want := `ssetap_streams_total{dialect="",model="known",outcome="complete",route=""} 2`; !strings.Contains(page, want) {
		t.Errorf("there is no line %s", want)
	}
}

func TestABusyModelTakesAnInventedOnesPlaceEverywhere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSink(t, Config{MaxModels: 1, GenAIProvider: "vllm"})
		ask(s, "invented")
		time.Sleep(time.Second)
		scrape(s, "")
		for range 10 {
			time.Sleep(time.Second)
			ask(s, "real")
		}
		scrape(s, "")
		ask(s, "real")
		expectLines(t, s, `.*"invented"`)
		expectLines(t, s, `ssetap_(requests_ended|streams)_total\{.*"real".*\} [^0]`,
			`ssetap_requests_ended_total{request_model="real",route="",state="ok",traffic="model",transport=""} 2`,
			`ssetap_streams_total{dialect="",model="real",outcome="complete",route=""} 1`)
	})
}

// raceWithScrapes reports requests from several goroutines, each of which also scrapes.
func raceWithScrapes(s *Sink) {
	scrape := balanceScraper(s)
	var running sync.WaitGroup
	for worker := range 4 {
		running.Go(func() {
			for i := range 1000 {
				open(s, fmt.Sprint(worker), fmt.Sprint(i%7))()
				if i%100 == 0 {
					scrape()
				}
			}
		})
	}
	running.Wait()
}

func TestRequestsAddUpAfterRacingWithScrapes(t *testing.T) {
	s := newSink(t, Config{})
	raceWithScrapes(s)
	defer open(s, "open", "m")()
	expectBalance(t, scrape(s, ""))
}

func TestEverySetExpiresAfterRacingWithRemovals(t *testing.T) {
	s := newSink(t, Config{MaxLabelSets: 6, MaxModels: 3, LabelTTL: time.Nanosecond})
	raceWithScrapes(s)
	expectLines(t, s, `ssetap_.*route=.*\} [^0]`) // A set that has just won a place is there, at 0.
}

// stuckWriter is a scraper that stops reading at the tap's own series.
type stuckWriter struct {
	http.ResponseWriter
	stuck   func()
	release chan struct{}
}

func (w stuckWriter) Write(text []byte) (int, error) {
	if strings.Contains(string(text), "ssetap_frames_total") {
		w.stuck()
		<-w.release
	}
	return len(text), nil
}

func TestNoRequestWaitsForAScrape(t *testing.T) {
	s := newSink(t, Config{LabelTTL: time.Nanosecond})
	end := open(s, "", "before")
	stuck, release := make(chan struct{}), make(chan struct{})
	defer close(release)
	writer := stuckWriter{httptest.NewRecorder(), sync.OnceFunc(func() { close(stuck) }), release}
	go s.Handler().ServeHTTP(writer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	<-stuck
	end()
	defer open(s, "", "during")()
	expectLines(t, s, "ssetap_frames_total", framesLine("", "during", 1))
}
