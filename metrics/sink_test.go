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

	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/tap/telemetry"
	"github.com/ssetap/ssetap/sse/record"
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

func ended(r record.Record, labelValues ...string) telemetry.Ended {
	return telemetry.Ended{Result: observe.Result{Record: r}, LabelValues: labelValues}
}

var complete = ended(record.Record{Outcome: record.Complete})

// everything reports one of each kind of measurement.
func everything(t *testing.T, config Config) *Sink {
	config.Labels, config.GenAIProvider = []string{"team"}, "vllm"
	s := newSink(t, config)
	request := telemetry.Request{
		Route: "llm", RequestID: strings.Repeat("é", 64), EntryDelay: new(0.002),
		LabelValues: []string{"a"}, Traceparent: "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01",
	}
	w := s.Begin(request)
	w.Respond(request)
	w.Identify("m", "openai_chat")
	w.Headers(time.Second / 8)
	w.Frame(observe.Frame{Gap: time.Second / 2, OutputGap: time.Second * 5 / 8, Split: true, Coalesced: true})
	w.KeepAlives(20)
	w.Stall()
	w.Malformed(record.InvalidJSON, 7)
	w.Irregular(record.Oversize, 19)
	r := record.Record{
		Version: record.Version, Route: "llm", RequestID: request.RequestID, TraceID: w.TraceID(), Labels: map[string]string{"team": "a"},
		Dialect: "openai_chat", Model: "m", Outcome: record.Complete, InputTokens: new(int64(7)), OutputTokens: new(int64(9)),
	}
	for _, f := range figure.All {
		*f.Field(&r) = new(0.25)
		if f.Live {
			w.Figure(f, 0.25)
		}
	}
	w.End(telemetry.Ended{Result: observe.Result{Record: r, Operation: "chat"}, LabelValues: request.LabelValues})

	failed := record.Record{Route: "llm", Skipped: record.HTTPError, Times: record.Times{Wait: new(3.0)}}
	s.Begin(telemetry.Request{Route: "llm", LabelValues: []string{"a"}}).End(ended(failed, "a"))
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
	s.Begin(telemetry.Request{LabelValues: []string{""}}).End(telemetry.Ended{LabelValues: []string{""}, Unrecorded: true})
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
	w := s.Begin(telemetry.Request{LabelValues: []string{""}})
	const nonZero = `ssetap_(requests|streams|skipped)_\w+\{.*\} [^0]`
	expectLines(t, s, nonZero, `ssetap_requests_total{pool="",route=""} 1`, `ssetap_requests_waiting{pool="",route=""} 1`)
	w.Respond(telemetry.Request{LabelValues: []string{"a"}})
	w.Stalled(true)
	expectLines(t, s, nonZero, `ssetap_requests_total{pool="",route=""} 1`, `ssetap_streams_active{pool="a",route=""} 1`, `ssetap_streams_stalled{pool="a",route=""} 1`)
	w.Stalled(false)
	w.End(ended(record.Record{Skipped: record.Shutdown}, "a"))
	expectLines(t, s, nonZero, `ssetap_requests_total{pool="",route=""} 1`, `ssetap_skipped_total{pool="a",reason="shutdown",route=""} 1`)
}

func open(s *Sink, model string) telemetry.Watch {
	w := s.Begin(telemetry.Request{})
	w.Respond(telemetry.Request{})
	w.Identify(model, "generic")
	w.Frame(observe.Frame{Gap: observe.NoGap, OutputGap: observe.NoGap})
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
			open(s, model).End(complete)
		}
		expectLines(t, s, "ssetap_frames_total", `ssetap_frames_total{dialect="__overflow__",model="__overflow__",route="__overflow__"} 2`, frames("long", 1), frames("unknown", 2))
		expectLines(t, s, `ssetap_limit_hits_total\{limit="label_sets`, `ssetap_limit_hits_total{limit="label_sets"} 2`)

		time.Sleep(time.Hour)
		open(s, "x").End(complete)
		expectLines(t, s, "ssetap_frames_total", frames("long", 1), frames("x", 1))
		long.End(complete)
		time.Sleep(time.Hour)
		expectLines(t, s, `ssetap_.*route=`)
	})
}

func TestBlurredAndPartialStreamsStayOutOfTheHistograms(t *testing.T) {
	s := newSink(t, Config{})
	times := record.Times{TimePerOutputToken: new(1.0), Duration: new(2.0), Uncertain: []string{"time_per_output_token_s"}}
	for _, r := range []record.Record{
		{Outcome: record.Aborted, AbortCause: record.ClientLeft, Times: times},
		{Skipped: record.Capacity, Times: times},
	} {
		w := s.Begin(telemetry.Request{})
		w.Respond(telemetry.Request{})
		w.Identify("m", "generic")
		w.End(ended(r))
	}
	expectLines(t, s, `ssetap_(\w+_count|aborts_total.* 1)`, `ssetap_aborts_total{cause="client_left",dialect="generic",model="m",route=""} 1`,
		`ssetap_stream_duration_seconds_count{dialect="generic",model="m",outcome="aborted",route=""} 1`)
}

func TestAFrameAllocatesNothing(t *testing.T) {
	w := open(newSink(t, Config{}), "m")
	if n := testing.AllocsPerRun(100, func() {
		w.Frame(observe.Frame{Gap: 20 * time.Millisecond, OutputGap: 20 * time.Millisecond})
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}
