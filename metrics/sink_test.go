package metrics

import (
	"bytes"
	"cmp"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

func TestExemplars(t *testing.T) {
	page := scrape(everything(t, Config{}), "application/openmetrics-text")
	first := regexp.MustCompile(`ssetap_first_frame_seconds_bucket.* # .*`).FindString(page)
	if !strings.Contains(first, `trace_id="4bf92f3577b34da6a3ce929d0e0e4736"`) || !strings.Contains(first, `request_id="`+strings.Repeat("é", 40)+`"`) {
		t.Errorf("the exemplar is %q", first)
	}
}

func TestEveryRecordIsOneLine(t *testing.T) {
	var out bytes.Buffer
	s := everything(t, Config{Records: &out})
	s.reporter.Begin(telemetry.Request{LabelValues: []string{""}}).End(telemetry.Ended{LabelValues: []string{""}, Unrecorded: true})
	if err := s.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	if lines := strings.Split(strings.TrimSpace(out.String()), "\n"); len(lines) != 5 ||
		!strings.Contains(lines[0], `"trace_id":"4bf92f3577b34da6a3ce929d0e0e4736","route":"llm","upstream":"b:1","labels":{"team":"a"}`) {
		t.Errorf("the records are %s", out.String())
	}
}

func TestUncertainAndPartialStreamsStayOutOfTheHistograms(t *testing.T) {
	s := newSink(t, Config{})
	times := record.Times{TimePerOutputToken: new(1.0), Duration: new(2.0), Uncertain: []string{"time_per_output_token_s"}}
	for _, r := range []record.Record{
		{Outcome: record.Aborted, AbortCause: record.ClientLeft, OutputFrames: 2, Times: times},
		{Skipped: record.Capacity, Times: times},
	} {
		w := s.reporter.Begin(telemetry.Request{})
		w.Respond(telemetry.Request{})
		w.Identify("m", "generic")
		w.End(ended(r))
	}
	expectLines(t, s, `ssetap_(\w+_count|aborts_total.* 1)`, `ssetap_aborts_total{cause="client_left",dialect="generic",model="m",route=""} 1`,
		`ssetap_stream_duration_seconds_count{dialect="generic",model="m",outcome="aborted",route=""} 1`)
}

func TestAFrameAllocatesNothing(t *testing.T) {
	w := newSink(t, Config{}).reporter.Begin(telemetry.Request{})
	w.Respond(telemetry.Request{})
	w.Identify("m", "generic")
	if n := testing.AllocsPerRun(100, func() {
		w.Frame(observe.Frame{Gap: 20 * time.Millisecond, OutputGap: 20 * time.Millisecond})
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

// counted matches the rest of a line whose value is not 0.
const counted = `\{.*\} [^0]`

func TestAConfigIsChecked(t *testing.T) {
	for want, config := range map[string]Config{
		"negative": {MaxLabelSets: -1},
		"reserved": {Labels: []string{"model"}},
		"twice":    {Labels: []string{"a", "a"}},
		"letters":  {Labels: []string{"a-b"}},
	} {
		if _, err := New(t.Context(), config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheLabelsOfATargetGetAWarning(t *testing.T) {
	var log strings.Builder
	newSink(t, Config{Labels: []string{"job", "team", "instance"}, Log: slog.New(slog.NewTextHandler(&log, nil))})
	if got := regexp.MustCompile(`exported_\w+`).FindAllString(log.String(), -1); strings.Join(got, " ") != "exported_job exported_instance" {
		t.Errorf("the log is %q", log.String())
	}
}

func TestHTTPErrorsNameTheReplicaAndBoundTheCode(t *testing.T) {
	s := newSink(t, Config{Labels: []string{"upstream"}})
	for _, status := range []int{404, 529, 529, 70000} {
		play(s, record.Record{Skipped: record.HTTPError, Status: status, ErrorSource: record.FromUpstream}, "a:1")
	}
	expectLines(t, s, `ssetap_http_errors_total`+counted,
		`ssetap_http_errors_total{code="404",request_model="",route="",source="upstream",upstream="a:1"} 1`,
		`ssetap_http_errors_total{code="529",request_model="",route="",source="upstream",upstream="a:1"} 2`,
		`ssetap_http_errors_total{code="other",request_model="",route="",source="upstream",upstream="a:1"} 1`)
}

func TestWhoseWaitCountsAsAbandoned(t *testing.T) {
	waited, silent := record.Times{Wait: new(8.0)}, record.Times{FinalSilence: new(8.0)}
	for name, c := range map[string]struct {
		record  record.Record
		counted bool
	}{
		"before the headers":  {record.Record{Skipped: record.NoResponse, AbortCause: record.ClientLeft, Times: waited}, true},
		"with no known cause": {record.Record{Skipped: record.NoResponse, Times: waited}, false},
		"after the headers":   {record.Record{Outcome: record.Aborted, AbortCause: record.ClientLeft, Times: silent}, true},
		"after a role frame": {record.Record{
			Outcome: record.Aborted, AbortCause: record.ClientLeft, Times: record.Times{Duration: new(1.0), FinalSilence: new(7.0)},
		}, true},
		"after an output": {record.Record{Outcome: record.Aborted, AbortCause: record.ClientLeft, OutputFrames: 1, Times: silent}, false},
		"a reset":         {record.Record{Outcome: record.Aborted, AbortCause: record.UpstreamReset, Times: silent}, false},
		"a timeout":       {record.Record{Skipped: record.NoResponse, AbortCause: record.RouteTimeout, Times: waited}, false},
		"an error":        {record.Record{Skipped: record.HTTPError, Status: 503, Times: waited}, false},
		"a whole answer":  {record.Record{Skipped: record.NoResponse, AbortCause: record.ClientLeft, StreamRequested: new(false), Times: waited}, false},
		"a feed":          {record.Record{Outcome: record.Aborted, AbortCause: record.ClientLeft, Dialect: "generic", Times: silent}, false},
		"not a model's":   {record.Record{Skipped: record.NoResponse, AbortCause: record.ClientLeft, NotModel: true, Times: waited}, false},
		"uncertain":       {record.Record{Skipped: record.NoResponse, AbortCause: record.ClientLeft, Times: record.Times{Wait: new(8.0), Uncertain: []string{"wait_s"}}}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSink(t, Config{})
			play(s, c.record)
			var want []string
			if c.counted {
				want = append(want, `ssetap_abandoned_wait_seconds_sum{route=""} 8`)
			}
			expectLines(t, s, "ssetap_abandoned_wait_seconds_sum", want...)
		})
	}
}

func TestRequestsWithNoResponseAreCountedByCause(t *testing.T) {
	s := newSink(t, Config{})
	play(s, record.Record{Skipped: record.NoResponse})
	play(s, record.Record{Skipped: record.NoResponse, AbortCause: record.ClientLeft})
	play(s, record.Record{Outcome: record.Aborted, Status: 200, AbortCause: record.ClientLeft})
	expectLines(t, s, "ssetap_no_responses_total",
		`ssetap_no_responses_total{cause="client_left",route=""} 1`,
		`ssetap_no_responses_total{cause="unknown",route=""} 1`)
}

func TestFirstOutputIsClassedByUncachedInput(t *testing.T) {
	s := newSink(t, Config{})
	for _, tokens := range [][2]int64{{999, 0}, {50000, 49500}, {1000, 0}, {8000, 0}, {32000, 0}} {
		play(s, record.Record{
			Outcome: record.Complete, InputTokens: &tokens[0], CachedInputTokens: &tokens[1], Times: record.Times{FirstOutput: new(1.0)},
		})
	}
	play(s, record.Record{Outcome: record.Complete, Times: record.Times{FirstOutput: new(1.0)}})
	line := func(class, count string) string {
		return `ssetap_first_output_by_input_seconds_count{dialect="",input="` + class + `",model="unknown",route=""} ` + count
	}
	expectLines(t, s, "ssetap_first_output_by_input_seconds_count", line("0-1k", "2"), line("1k-8k", "1"), line("8k-32k", "1"), line("32k+", "1"))
}

func TestTheBackendsSideStaysOutOfTheClientsSeries(t *testing.T) {
	s := newSink(t, Config{GenAIProvider: "vllm", Objectives: objectives(t)})
	before := linesOf(scrape(s, ""), `(ssetap|gen_ai)_`)
	w := s.reporter.Begin(telemetry.Request{Side: record.Backend, EntryDelay: new(0.5)})
	w.Respond(telemetry.Request{Side: record.Backend})
	w.Identify("m", "anthropic")
	w.Frame(observe.Frame{})
	w.Stall()
	e := ended(record.Record{Side: record.Backend, Outcome: record.Complete, SLO: "met", Times: record.Times{EntryDelay: new(0.75), GatewayDelay: new(0.5)}})
	e.Operation = "chat"
	w.End(e)
	after := regexp.MustCompile(`(?m)^ssetap_(backend|gateway)_.*`).ReplaceAllString(scrape(s, ""), "")
	if got := linesOf(after, `(ssetap|gen_ai)_`); strings.Join(got, "\n") != strings.Join(before, "\n") {
		t.Errorf("the client's series are:\n%s", strings.Join(got, "\n"))
	}
	expectLines(t, s, "ssetap_gateway_delay_seconds_sum", `ssetap_gateway_delay_seconds_sum{route=""} 0.5`)
}

func TestAWholeAnswerIsNeitherAStreamNorSkipped(t *testing.T) {
	s := newSink(t, Config{})
	for _, side := range []record.Side{"", record.Backend} {
		play(s, record.Record{Side: side, Buffered: true, Model: "m", Dialect: "d", Outcome: record.Truncated})
	}
	expectLines(t, s, `ssetap_\w+_total`+counted, `ssetap_requests_total{route=""} 1`,
		`ssetap_requests_ended_total{request_model="",route="",state="failed",traffic="model",transport=""} 1`,
		`ssetap_backend_requests_ended_total{route="",state="failed",traffic="model",transport=""} 1`,
		`ssetap_buffered_responses_total{dialect="d",model="m",outcome="truncated",route=""} 1`)
}

func TestEachAttemptIsChargedToItsReplica(t *testing.T) {
	s := newSink(t, Config{Labels: []string{"team"}})
	r := record.Record{
		Outcome: record.Complete, Upstream: "good", Attempts: 3, Times: record.Times{FirstOutput: new(4.5), RetryWait: new(4.0)},
		FailedAttempts: []record.Attempt{{Upstream: "dead"}, {Upstream: "dead"}},
	}
	play(s, r, "a")
	r.RetryWait = nil
	play(s, r, "a")
	r.Side = record.Backend
	play(s, r, "a")
	expectLines(t, s, `ssetap_\w*attempt\w*_(total|sum)`+`\{.*\} (0\.|[^0])`,
		`ssetap_attempts_total{route="",traffic="model",upstream="dead"} 4`,
		`ssetap_attempts_total{route="",traffic="model",upstream="good"} 2`,
		`ssetap_failed_attempts_total{route="",traffic="model",upstream="dead"} 4`,
		`ssetap_attempt_first_output_seconds_sum{route="",upstream="good"} 0.5`)
}

func TestGenAICountsEveryRequestThatTheTapSawEnd(t *testing.T) {
	s := newSink(t, Config{GenAIProvider: "vllm"})
	end := func(operation string, r record.Record) {
		r.RequestModel = cmp.Or(r.RequestModel, "asked")
		e := ended(r)
		e.Operation = operation
		s.reporter.Begin(telemetry.Request{}).End(e)
	}
	end("chat", record.Record{Outcome: record.Complete, Buffered: true, Model: "m"})
	end("chat", record.Record{Outcome: record.Aborted, AbortCause: record.ClientLeft, Model: "m"})
	end("chat", record.Record{Outcome: record.Aborted, AbortCause: record.UpstreamReset, Model: "m"})
	end("chat", record.Record{Skipped: record.HTTPError, Status: 503})
	end("chat", record.Record{Skipped: record.HTTPError, Status: 404, RequestModel: "invented"})
	end("", record.Record{Skipped: record.HTTPError, Status: 429})
	end("", record.Record{Skipped: record.HTTPError, Status: 500, NotModel: true})
	end("", record.Record{Outcome: record.Complete, Dialect: "generic"})
	end("chat", record.Record{Skipped: record.Capacity})
	line := func(errorType, operation, asked, answered string, count int) string {
		return fmt.Sprintf(`gen_ai_server_request_duration_seconds_count{error_type=%q,gen_ai_operation_name=%q,`+
			`gen_ai_provider_name="vllm",gen_ai_request_model=%q,gen_ai_response_model=%q} %d`, errorType, operation, asked, answered, count)
	}
	expectLines(t, s, "gen_ai_server_request_duration_seconds_count",
		line("", "chat", "asked", "m", 2), line("upstream_reset", "chat", "asked", "m", 1), line("503", "chat", "asked", "", 1),
		line("404", "chat", "", "", 1), line("429", "_OTHER", "asked", "", 1))
}
