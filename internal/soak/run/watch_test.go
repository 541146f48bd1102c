package run

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ssetap/ssetap/internal/soak/gate"
	"github.com/ssetap/ssetap/internal/soak/results"
)

func plan(t *testing.T, metricsURL string) Options {
	return Options{Log: io.Discard, Plan: results.Plan{
		OutDir: t.TempDir(), MetricsURL: metricsURL, Streaming: true, Rounds: 1, SampleInterval: minSampleInterval,
	}}
}

// page is the /metrics of a tap that started then, and whose streams each had their first frame after half a second.
func page(started int, complete map[string]int) string {
	text := fmt.Appendf(nil, `# TYPE ssetap_build_info gauge
ssetap_build_info{version="test"} 1
# TYPE process_start_time_seconds gauge
process_start_time_seconds %d
# TYPE ssetap_streams_total counter
# TYPE ssetap_requests_ended_total counter
# TYPE ssetap_skipped_total counter
# TYPE ssetap_first_frame_seconds histogram
`, started)
	for model, n := range complete {
		text = fmt.Appendf(text, `ssetap_streams_total{model=%[1]q,outcome="complete"} %[2]d
ssetap_requests_ended_total{request_model=%[1]q,traffic="model",state="ok"} %[2]d
ssetap_first_frame_seconds_bucket{model=%[1]q,le="1"} %[2]d
ssetap_first_frame_seconds_sum{model=%[1]q} %[3]v
ssetap_first_frame_seconds_count{model=%[1]q} %[2]d
`, model, n, float64(n)/2)
	}
	return string(text)
}

// serveInTurn serves the pages in turn, failing for an empty one. At the last it calls atEnd, and then repeats it.
func serveInTurn(t *testing.T, atEnd func(), pages ...string) (url string) {
	var served atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		i := min(int(served.Add(1)), len(pages)) - 1
		if i == len(pages)-1 {
			atEnd()
		}
		if pages[i] == "" {
			w.WriteHeader(http.StatusInternalServerError)
		}
		fmt.Fprint(w, pages[i])
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestWatchCountsOnlyWhatIsNew(t *testing.T) {
	type models = map[string]int
	for name, c := range map[string]struct {
		pages                   []string
		streams, errors, starts int
	}{
		"earlier traffic":  {[]string{page(1, models{"a": 100}), page(1, models{"a": 107})}, 7, 0, 0},
		"failed scrapes":   {[]string{page(1, nil), page(1, models{"a": 2}), "", "", page(1, models{"a": 9})}, 9, 2, 0},
		"a restart":        {[]string{page(1, models{"a": 1}), page(1, models{"a": 4}), "", page(60, models{"a": 5})}, 8, 1, 1},
		"a series expires": {[]string{page(1, models{"a": 50, "b": 1}), page(1, models{"b": 3}), page(1, models{"a": 1, "b": 3})}, 3, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			o := plan(t, serveInTurn(t, cancel, c.pages...))
			if _, err := Watch(ctx, o); err != nil {
				t.Fatal(err)
			}
			got, err := results.Read(o.OutDir)
			if err != nil {
				t.Fatal(err)
			}
			f := got.Overall.Figures["first_frame"]
			if got.MeasuredRequests.Successful != c.streams || f.Count != c.streams || math.Abs(f.Mean-0.5) > 1e-9 {
				t.Errorf("%+v and %+v, want %d streams", got.MeasuredRequests, f, c.streams)
			}
			if got.ScrapeErrors != c.errors || got.Rounds[0].ScrapeErrors != c.errors || got.TapRestarts != c.starts || got.Interrupted {
				t.Errorf("%d scrape errors, %d restarts, interrupted %v", got.ScrapeErrors, got.TapRestarts, got.Interrupted)
			}
		})
	}
}

func TestWatchRefusesWhatIsNotTheTap(t *testing.T) {
	for want, body := range map[string]string{"500 Internal Server Error": "", "not ssetap's /metrics": "up 1\n"} {
		url := strings.Replace(serveInTurn(t, func() {}, body), "//", "//user:hunter2@", 1) + "/metrics?key=hunter2"
		if _, err := Watch(t.Context(), plan(t, url)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q and no password", err, want)
		}
	}
}

func TestAWatchCannotPassOnWhatTheTapDidNotSee(t *testing.T) {
	five := page(1, map[string]int{"a": 5})
	lost := ended("model", "unknown", 50)
	for want, pages := range map[string][]string{
		"":                                      {page(1, nil), five + "ssetap_requests_waiting{traffic=\"other\"} 20\n"},
		"50 of 55 requests are unknown":         {page(1, nil), five + lost},
		"ssetap missed 500 of 505":              {page(1, nil) + "ssetap_streams_active{traffic=\"model\"} 500\n", page(60, map[string]int{"a": 5})},
		"ssetap missed 20 of 25":                {page(1, nil), five + "ssetap_streams_stalled{traffic=\"model\"} 20\n"},
		"20 of 25 requests had no response yet": {page(1, nil), five + "ssetap_requests_waiting{traffic=\"model\"} 20\n"},
		"counts are lost":                       {page(1, nil), five, ""},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		o := plan(t, serveInTurn(t, cancel, pages...))
		o.Gates, _ = gate.Parse(nil, []string{"success_rate=0.999"})
		got, err := Watch(ctx, o)
		if err != nil {
			t.Fatal(err)
		}
		// Over so short a watch, the moment of a restart is itself a large share of the time.
		restarted := got.TapRestarts > 0 && got.Overall.TapCoverage.Missed == 500
		if got.Passed != (want == "") || !strings.Contains(got.Verdict(), want) && !restarted {
			t.Errorf("got %q, want %q", got.Verdict(), want)
		}
	}
}

func ended(traffic, state string, n int) string {
	return fmt.Sprintf("ssetap_requests_ended_total{request_model=\"b\",traffic=%q,state=%q} %d\n", traffic, state, n)
}

func TestAWatchGoesByTheStatesOfModelRequests(t *testing.T) {
	states := page(1, map[string]int{"a": 80}) + ended("other", "ok", 9000) + ended("other", "failed", 70) +
		ended("model", "slow", 10) + ended("model", "left", 30) + ended("model", "failed", 1) + ended("model", "rejected", 2) +
		ended("model", "damaged", 3) + ended("model", "gave_up", 4) + ended("model", "unknown", 20)
	for want, excluded := range map[string]string{
		"90 of 100, or 90% (20 unknown)\n": "",
		"90 of 100, or 90%\n":              "ssetap_skipped_total{reason=\"excluded\"} 19\n",
	} {
		ctx, cancel := context.WithCancel(t.Context())
		o := plan(t, serveInTurn(t, cancel, page(1, nil), states+excluded))
		o.Gates, _ = gate.Parse(nil, []string{"success_rate=0.9"})
		got, err := Watch(ctx, o)
		if err != nil {
			t.Fatal(err)
		}
		var text strings.Builder
		got.Print(&text)
		m := got.Overall
		if results.List(m.Failures) != "gave_up 4, damaged 3, rejected 2, failed 1" || m.HungUp != 30 || m.Models["b"].Failed != 10 ||
			got.Passed != (excluded != "") || !strings.Contains(text.String(), want) {
			t.Errorf("want %q in\n%s", want, &text)
		}
	}
}
