package metrics

import (
	"bytes"
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/measure/dialect"
)

var update = flag.Bool("update", false, "rewrite testdata/metrics.txt")

func newSink(t *testing.T, config Config) *Sink {
	t.Setenv("OTEL_SDK_DISABLED", "true")
	config.Log, config.Version = slog.New(slog.DiscardHandler), "v1"
	if config.MaxLabelSets == 0 {
		config.MaxLabelSets, config.LabelTTL = 200, time.Hour
	}
	s, err := New(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func scrape(s *Sink, accept string) string {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/metrics", nil)
	r.Header.Set("Accept", accept)
	s.Handler().ServeHTTP(w, r)
	return w.Body.String()
}

func expectLines(t *testing.T, s *Sink, pattern string, want ...string) {
	t.Helper()
	got := regexp.MustCompile(`(?m)^`+pattern+`.*$`).FindAllString(scrape(s, ""), -1)
	if a, b := strings.Join(got, "\n"), strings.Join(want, "\n"); a != b {
		t.Errorf("got:\n%s\nwant:\n%s", a, b)
	}
}

// everything reports one of each kind of measurement.
func everything(t *testing.T, config Config) *Sink {
	config.Labels, config.GenAIProvider = []string{"team"}, "vllm"
	s := newSink(t, config)
	r := &measure.Request{
		Record:      measure.Record{Version: measure.Version, Route: "llm", RequestID: strings.Repeat("é", 64), Times: measure.Times{EntryDelay: new(0.002)}},
		LabelValues: []string{"a"}, Traceparent: "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01",
	}
	w := s.Begin(r)
	w.Respond()
	w.Identify("m", dialect.OpenAIChat)
	for timing := range measure.FirstAudio + 1 {
		w.Time(timing, time.Duration(timing+1)*time.Second/8)
	}
	for counter := range measure.Counters {
		w.Count(counter, int64(counter)+1)
	}
	r.Dialect, r.Model, r.Outcome, r.InputTokens, r.OutputTokens = dialect.OpenAIChat, "m", measure.Complete, new(int64(7)), new(int64(9))
	r.FirstOutput, r.InterFrameMax, r.Duration, r.TimePerOutputToken = new(0.375), new(0.5), new(2.0), new(0.03125)
	r.AudioDuration, r.AudioRTF, r.AudioUnderrun = new(4.0), new(0.5), new(0.25)
	w.End()

	s.Begin(&measure.Request{Record: measure.Record{Route: "llm", Skipped: measure.HTTPError, Times: measure.Times{Wait: new(3.0)}}, LabelValues: []string{"a"}}).End()
	s.Paused(time.Second / 4)
	return s
}

// The golden file is the public contract. A line may be added to it, but none may change.
func TestGoldenMetrics(t *testing.T) {
	page := scrape(everything(t, Config{}), "")
	got := regexp.MustCompile(`(?m)^(# \w+ )?(go|process)_.*\n|go1[^"]*`).ReplaceAllString(page, "")
	// One histogram shows the bounds that the latency ones share.
	got = regexp.MustCompile(`(?m)^ssetap_\w+_seconds_bucket.*\n`).ReplaceAllStringFunc(got, func(line string) string {
		if strings.HasPrefix(line, "ssetap_first_frame_") {
			return line
		}
		return ""
	})
	if *update {
		if err := os.WriteFile("testdata/metrics.txt", []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile("testdata/metrics.txt"); err != nil || got != string(want) {
		t.Errorf("/metrics changed (%v): run `go test ./metrics -update`, and read the diff", err)
	}

	if _, err := exec.LookPath("promtool"); err != nil {
		t.Skip("skipped the lint: `make test` installs promtool")
	}
	lint := exec.Command("promtool", "check", "metrics")
	lint.Stdin = strings.NewReader(page)
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("promtool: %v\n%s", err, out)
	}
}

func TestExemplars(t *testing.T) {
	page := scrape(everything(t, Config{}), "application/openmetrics-text")
	first := regexp.MustCompile(`ssetap_first_frame_seconds_bucket.* # .*`).FindString(page)
	if !strings.Contains(first, `trace_id="4bf92f3577b34da6a3ce929d0e0e4736"`) || !strings.Contains(first, `request_id="`+strings.Repeat("é", 40)+`"`) {
		t.Errorf("the exemplar is %q", first)
	}
}

func TestRecordsNameTheLabels(t *testing.T) {
	var out bytes.Buffer
	s := everything(t, Config{Records: &out})
	s.Begin(&measure.Request{Record: measure.Record{Skipped: measure.NotStream}, LabelValues: []string{""}, Unrecorded: true}).End()
	if err := s.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	if lines := strings.Split(strings.TrimSpace(out.String()), "\n"); len(lines) != 2 ||
		!strings.Contains(lines[0], `"trace_id":"4bf92f3577b34da6a3ce929d0e0e4736","route":"llm","labels":{"team":"a"}`) {
		t.Errorf("the records are %s", out.String())
	}
}

func TestGaugesFollowTheLabelsOfTheResponse(t *testing.T) {
	s := newSink(t, Config{Labels: []string{"pool"}})
	r := &measure.Request{LabelValues: []string{""}}
	w := s.Begin(r)
	const nonZero = `ssetap_(requests|streams|skipped)_\w+\{.*\} [^0]`
	expectLines(t, s, nonZero, `ssetap_requests_total{pool="",route=""} 1`, `ssetap_requests_waiting{pool="",route=""} 1`)
	r.LabelValues[0] = "a"
	w.Respond()
	w.Stalled(true)
	expectLines(t, s, nonZero, `ssetap_requests_total{pool="",route=""} 1`, `ssetap_streams_active{pool="a",route=""} 1`, `ssetap_streams_stalled{pool="a",route=""} 1`)
	w.Stalled(false)
	r.Skipped = measure.Shutdown
	w.End()
	expectLines(t, s, nonZero, `ssetap_requests_total{pool="",route=""} 1`, `ssetap_skipped_total{pool="a",reason="shutdown",route=""} 1`)
}

func open(s *Sink, model string) measure.Watch {
	w := s.Begin(&measure.Request{Record: measure.Record{Outcome: measure.Complete}})
	w.Respond()
	w.Identify(model, dialect.Generic)
	w.Count(measure.Frames, 1)
	return w
}

func TestLabelSetsOverflowAndExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSink(t, Config{MaxLabelSets: 2, LabelTTL: time.Hour})
		frames := func(model string, n int) string {
			return fmt.Sprintf(`ssetap_frames_total{dialect="generic",model=%q,route=""} %d`, model, n)
		}
		long := open(s, "long")
		for _, model := range []string{"", "x", "y", ""} {
			open(s, model).End()
		}
		expectLines(t, s, "ssetap_frames_total", `ssetap_frames_total{dialect="__overflow__",model="__overflow__",route="__overflow__"} 2`, frames("long", 1), frames("unknown", 2))
		expectLines(t, s, `ssetap_limit_hits_total\{limit="label_sets`, `ssetap_limit_hits_total{limit="label_sets"} 2`)

		time.Sleep(time.Hour)
		open(s, "x").End()
		expectLines(t, s, "ssetap_frames_total", frames("long", 1), frames("x", 1))
		long.End()
		time.Sleep(time.Hour)
		expectLines(t, s, `ssetap_.*route=`)
	})
}

func TestBlurredAndPartialStreamsStayOutOfTheHistograms(t *testing.T) {
	s := newSink(t, Config{})
	times := measure.Times{InterFrameMax: new(1.0), Duration: new(2.0)}
	for _, record := range []measure.Record{
		{Outcome: measure.Aborted, AbortCause: measure.ClientLeft, Times: times, Blurred: 1 << measure.InterFrameMax},
		{Skipped: measure.Capacity, Times: times},
	} {
		w := s.Begin(&measure.Request{Record: record})
		w.Respond()
		w.Identify("m", dialect.Generic)
		w.End()
	}
	expectLines(t, s, `ssetap_(\w+_count|aborts_total.* 1)`, `ssetap_aborts_total{cause="client_left",dialect="generic",model="m",route=""} 1`,
		`ssetap_stream_duration_seconds_count{dialect="generic",model="m",outcome="aborted",route=""} 1`)
}

func TestAFrameAllocatesNothing(t *testing.T) {
	w := open(newSink(t, Config{}), "m")
	if n := testing.AllocsPerRun(100, func() {
		w.Count(measure.Frames, 1)
		w.Time(measure.InterFrame, 20*time.Millisecond)
		w.Time(measure.InterOutput, 20*time.Millisecond)
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}
