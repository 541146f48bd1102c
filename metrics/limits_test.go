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

var accountedFor = []string{"ssetap_streams_total", "ssetap_skipped_total", "ssetap_requests_waiting", "ssetap_streams_active"}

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
		t.Fatalf("%v requests, but %v streams, skipped, waiting and active", sums[0], sums[1])
	}
}

func TestRequestsAddUpThroughExpiryAndEviction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSink(t, Config{MaxLabelSets: 8, LabelTTL: time.Minute, Labels: []string{"upstream"}})
		random := rand.New(rand.NewPCG(1, 2))
		pick := func(prefix string, n int) string { return fmt.Sprint(prefix, random.IntN(n)) }
		scrape, remainders := balanceScraper(s), map[string]float64{}
		var ends []func()
		for range 150 {
			route, model, upstream := pick("r", 3), pick("m", 6), pick("u", 4)
			for range random.IntN(15) {
				open(s, route, model, upstream)()
			}
			play(s, record.Record{Route: route, Skipped: record.HTTPError}, upstream)
			ends = append(ends, open(s, pick("r", 3), model, upstream))
			for len(ends) > random.IntN(4) {
				ends[0]()
				ends = ends[1:]
			}
			time.Sleep(time.Duration(random.IntN(40)) * time.Second)

			page := scrape()
			expectBalance(t, page)
			for name, value := range samplesOf(page, "ssetap_requests_total", "ssetap_skipped_total") {
				if !strings.Contains(name, "__expired") {
					continue
				}
				if before, isKnown := remainders[name]; isKnown && before != value {
					t.Fatalf("%s went from %v to %v, which rate() takes for traffic", name, before, value)
				}
				remainders[name] = value
			}
		}
		if len(remainders) < 25 {
			t.Errorf("only %d scrapes had a new remainder, so the test shows little", len(remainders))
		}
	})
}

func TestRequestsAddUpAfterRacingWithScrapes(t *testing.T) {
	s := newSink(t, Config{MaxLabelSets: 6, LabelTTL: time.Nanosecond})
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
	defer open(s, "open", "m")()
	expectBalance(t, scrape())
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
