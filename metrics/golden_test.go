package metrics

import (
	"flag"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

var update = flag.Bool("update", false, "rewrite testdata/metrics.txt")

// everything reports one of each kind of measurement.
func everything(t *testing.T, config Config) *Sink {
	config.Labels, config.GenAIProvider, config.Objectives = []string{"team"}, "vllm", objectives(t)
	s := newSink(t, config)
	request := telemetry.Request{
		Route: "llm", RequestID: strings.Repeat("é", 64), EntryDelay: new(0.002),
		LabelValues: []string{"a"}, Traceparent: "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01",
	}
	w := s.reporter.Begin(request)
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
		CachedInputTokens: new(int64(2)), ReasoningTokens: new(int64(3)), Finish: record.FinishLength, SLO: "damaged",
		State: record.Damaged, RequestModel: "m", Upstream: "b:1", Attempts: 2, FailedAttempts: []record.Attempt{{Upstream: "b:1"}},
		CacheWriteTokens: new(int64(1)), InputAudioTokens: new(int64(4)), OutputAudioTokens: new(int64(5)),
		Defects: map[record.Defect]int64{record.IDChanged: 1}, Malformed: map[record.Reason]int64{record.InvalidJSON: 7},
		Times: record.Times{Burst: true, EntryDelay: request.EntryDelay, RetryWait: new(0.125), GatewayDelay: new(0.5)},
	}
	for _, f := range figure.All {
		*f.Field(&r) = new(0.25)
		if f.Live {
			w.Figure(f, 0.25)
		}
	}
	w.End(telemetry.Ended{Result: observe.Result{Record: r, Operation: "chat"}, LabelValues: request.LabelValues})

	// These requests have the label from their start, so that one label set holds them all.
	play := func(r record.Record) {
		s.reporter.Begin(telemetry.Request{Route: "llm", Side: r.Side, LabelValues: []string{"a"}}).End(ended(r, "a"))
	}
	r.Side = record.Backend
	play(r)
	r.Side, r.Buffered, r.Outcome, r.AbortCause, r.State = "", true, record.Aborted, record.UpstreamReset, record.Failed
	play(r)
	wait := record.Times{Wait: new(3.0)}
	play(record.Record{Route: "llm", Skipped: record.HTTPError, Status: 404, ErrorSource: record.FromUpstream, Times: wait})
	play(record.Record{Route: "llm", Skipped: record.NoResponse, AbortCause: record.ClientLeft, Times: wait})
	s.reporter.Paused(time.Second / 4)
	return s
}

// The golden file is the public contract. A line that changes or goes needs an upgrade step in the changelog.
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
