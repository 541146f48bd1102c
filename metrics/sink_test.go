package metrics

import (
	"bytes"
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
	s.Begin(telemetry.Request{LabelValues: []string{""}}).End(telemetry.Ended{LabelValues: []string{""}, Unrecorded: true})
	if err := s.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	if lines := strings.Split(strings.TrimSpace(out.String()), "\n"); len(lines) != 5 ||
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

func TestUncertainAndPartialStreamsStayOutOfTheHistograms(t *testing.T) {
	s := newSink(t, Config{})
	times := record.Times{TimePerOutputToken: new(1.0), Duration: new(2.0), Uncertain: []string{"time_per_output_token_s"}}
	for _, r := range []record.Record{
		{Outcome: record.Aborted, AbortCause: record.ClientLeft, OutputFrames: 2, Times: times},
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
	w := newSink(t, Config{}).Begin(telemetry.Request{})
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

func TestAnOperatorsLabelGivesWayOnlyWhereItsNameIsTaken(t *testing.T) {
	s := newSink(t, Config{Labels: []string{"code", "label_code", "result"}})
	play(s, record.Record{Skipped: record.HTTPError, Status: 503, ErrorSource: record.FromGateway, SLO: "failed"}, "c", "l", "r")
	expectLines(t, s, `ssetap_(http_errors|slo_requests|skipped)_total`+counted,
		`ssetap_http_errors_total{code="503",label_code="l",label_label_code="c",result="r",route="",source="gateway"} 1`,
		`ssetap_skipped_total{code="c",label_code="l",reason="http_error",result="r",route=""} 1`,
		`ssetap_slo_requests_total{code="c",label_code="l",label_result="r",result="failed",route=""} 1`)
}

func TestHTTPErrorsNameTheReplicaAndBoundTheCode(t *testing.T) {
	s := newSink(t, Config{Labels: []string{"upstream"}})
	for _, status := range []int{404, 529, 529, 70000} {
		play(s, record.Record{Skipped: record.HTTPError, Status: status, ErrorSource: record.FromUpstream}, "a:1")
	}
	expectLines(t, s, `ssetap_http_errors_total`+counted,
		`ssetap_http_errors_total{code="404",route="",source="upstream",upstream="a:1"} 1`,
		`ssetap_http_errors_total{code="529",route="",source="upstream",upstream="a:1"} 2`,
		`ssetap_http_errors_total{code="other",route="",source="upstream",upstream="a:1"} 1`)
}

func TestWhoseWaitCountsAsAbandoned(t *testing.T) {
	waited, silent := record.Times{Wait: new(8.0)}, record.Times{FinalSilence: new(8.0)}
	for name, c := range map[string]struct {
		record  record.Record
		counted bool
	}{
		"before the headers": {record.Record{Skipped: record.NoResponse, AbortCause: record.ClientLeft, Times: waited}, true},
		"with no access log": {record.Record{Skipped: record.NoResponse, Times: waited}, true},
		"after the headers":  {record.Record{Outcome: record.Aborted, AbortCause: record.ClientLeft, Times: silent}, true},
		"after a role frame": {record.Record{
			Outcome: record.Aborted, AbortCause: record.ClientLeft, Times: record.Times{Duration: new(1.0), FinalSilence: new(7.0)},
		}, true},
		"after an output": {record.Record{Outcome: record.Aborted, AbortCause: record.ClientLeft, OutputFrames: 1, Times: silent}, false},
		"a reset":         {record.Record{Outcome: record.Aborted, AbortCause: record.UpstreamReset, Times: silent}, false},
		"a timeout":       {record.Record{Skipped: record.NoResponse, AbortCause: record.RouteTimeout, Times: waited}, false},
		"an error":        {record.Record{Skipped: record.HTTPError, Status: 503, Times: waited}, false},
		"a feed":          {record.Record{Outcome: record.Aborted, AbortCause: record.ClientLeft, Dialect: "generic", Times: silent}, false},
		"not a model's":   {record.Record{Skipped: record.NoResponse, NotModel: true, Times: waited}, false},
		"uncertain":       {record.Record{Skipped: record.NoResponse, Times: record.Times{Wait: new(8.0), Uncertain: []string{"wait_s"}}}, false},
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

func TestAFailureIsUnexplainedOnlyIfAClientsLeavingWouldExcuseIt(t *testing.T) {
	s := newSink(t, Config{Objectives: objectives(t)})
	for _, r := range []record.Record{
		{Skipped: record.NoResponse, Times: record.Times{Wait: new(1.0)}},
		{Skipped: record.NoResponse, Times: record.Times{Wait: new(8.0)}},
		{Skipped: record.HTTPError, Status: 503, Times: record.Times{Wait: new(1.0)}},
		{Outcome: record.Aborted, Status: 200, AbortCause: record.UnknownCause, Times: record.Times{FinalSilence: new(1.0)}},
		{Outcome: record.Aborted, Status: 200, AbortCause: record.UpstreamReset, Times: record.Times{FinalSilence: new(1.0)}},
	} {
		r.SLO = string(s.config.Objectives.Judge(&r))
		play(s, r)
	}
	expectLines(t, s, `ssetap_slo_\w+`+counted, `ssetap_slo_requests_total{result="failed",route=""} 5`,
		`ssetap_slo_unexplained_total{phase="waiting",route=""} 1`, `ssetap_slo_unexplained_total{phase="stream",route=""} 1`)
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
	w := s.Begin(telemetry.Request{Side: record.Backend, EntryDelay: new(0.5)})
	w.Respond(telemetry.Request{Side: record.Backend})
	w.Identify("m", "anthropic")
	w.Frame(observe.Frame{})
	w.Stall()
	e := ended(record.Record{Side: record.Backend, Outcome: record.Complete, SLO: "met", Times: record.Times{EntryDelay: new(0.5)}})
	e.Operation = "chat"
	w.End(e)
	after := regexp.MustCompile(`(?m)^ssetap_(backend|gateway)_.*`).ReplaceAllString(scrape(s, ""), "")
	if got := linesOf(after, `(ssetap|gen_ai)_`); strings.Join(got, "\n") != strings.Join(before, "\n") {
		t.Errorf("the client's series are:\n%s", strings.Join(got, "\n"))
	}
	expectLines(t, s, "ssetap_gateway_delay_seconds_sum", `ssetap_gateway_delay_seconds_sum{route=""} 0.5`)
}

func TestAnotherTapsCauseIsCountedAndWrittenButIsNoRequest(t *testing.T) {
	var out bytes.Buffer
	s := newSink(t, Config{Records: &out})
	for _, status := range []int{0, 200, 504} {
		s.Unclaimed(ended(record.Record{Kind: record.CauseLine, Route: "llm", Status: status, AbortCause: record.RouteTimeout}))
	}
	expectLines(t, s, `ssetap_\w+_total`+counted,
		`ssetap_logged_causes_total{cause="route_timeout",phase="waiting",route="llm"} 1`,
		`ssetap_logged_causes_total{cause="route_timeout",phase="stream",route="llm"} 1`,
		`ssetap_logged_causes_total{cause="route_timeout",phase="http_error",route="llm"} 1`)
	if err := s.Close(t.Context()); err != nil || strings.Count(out.String(), `"kind":"cause"`) != 3 {
		t.Errorf("the records are %s (%v)", &out, err)
	}
}
