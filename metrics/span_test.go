package metrics

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

const parentTrace, parentSpan = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"

var started = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

// spanOf reports a request, and returns its span, or nil, and the trace id for its record.
func spanOf(t *testing.T, traceparent string, result observe.Result) (sdktrace.ReadOnlySpan, string) {
	s, recorder := newSink(t, Config{GenAIProvider: "vllm"}), tracetest.NewSpanRecorder()
	s.reporter.tracer = newTracer(recorder, resource.Empty(), &s.reporter.config)
	w := s.reporter.Begin(telemetry.Request{StartedAt: started, Traceparent: traceparent, Side: result.Side})
	traceID := w.TraceID()
	result.StartedAt = started
	result.State, _ = record.Judge(&result.Record, nil)
	w.End(telemetry.Ended{Result: result, Length: time.Minute})
	if len(recorder.Ended()) == 0 {
		return nil, traceID
	}
	return recorder.Ended()[0], traceID
}

func valuesOf(attributes []attribute.KeyValue) map[string]string {
	values := map[string]string{}
	for _, a := range attributes {
		values[string(a.Key)] = fmt.Sprint(a.Value.AsInterface())
	}
	return values
}

func TestASpanFollowsItsParent(t *testing.T) {
	span, traceID := spanOf(t, "00-"+parentTrace+"-"+parentSpan+"-01", observe.Result{})
	if traceID != parentTrace || span.Parent().SpanID().String() != parentSpan || span.Name() != "ssetap.stream" ||
		!span.StartTime().Equal(started) || span.EndTime().Sub(started) != time.Minute {
		t.Errorf("the span is %+v, in the trace %s", span, traceID)
	}
	if span, traceID := spanOf(t, "00-"+parentTrace+"-"+parentSpan+"-00", observe.Result{}); span != nil || traceID != parentTrace {
		t.Errorf("an unsampled request has the span %v, in the trace %s", span, traceID)
	}
	if span, traceID := spanOf(t, "garbage", observe.Result{}); span.Parent().IsValid() || traceID != span.SpanContext().TraceID().String() {
		t.Errorf("a root has the parent %v, and its record the trace %s", span.Parent(), traceID)
	}
}

func TestTheSamplerVariableOutranksTheParent(t *testing.T) {
	for sampler, flags := range map[string]string{"always_off": "01", "always_on": "00"} {
		t.Setenv("OTEL_TRACES_SAMPLER", sampler)
		span, traceID := spanOf(t, "00-"+parentTrace+"-"+parentSpan+"-"+flags, observe.Result{})
		if (span != nil) != (sampler == "always_on") || traceID != parentTrace {
			t.Errorf("%s gives the span %v, in the trace %s", sampler, span, traceID)
		}
	}
}

func TestSpanEvents(t *testing.T) {
	span, _ := spanOf(t, "", observe.Result{
		Record: record.Record{
			Times:          record.Times{FirstFrame: new(1.0), FirstOutput: new(2.0)},
			FailedAttempts: []record.Attempt{{Upstream: "a:1", Status: 503}},
			Evidence:       []record.Evidence{{Reason: "invalid_json", Shape: "xx"}, {Reason: "id_changed", Shape: "{}"}},
		},
		Silences:   []observe.Silence{{From: 3 * time.Second, To: 15 * time.Second}},
		EvidenceAt: []time.Duration{20 * time.Second, 30 * time.Second},
	})
	var got []string
	for _, e := range span.Events() {
		v := valuesOf(e.Attributes)
		got = append(got, fmt.Sprintf("%s %v %s", e.Name, e.Time.Sub(started), v["ssetap.silence_s"]+v["ssetap.reason"]+v["ssetap.shape"]+v["ssetap.upstream"]))
	}
	const want = "first_frame 1s |first_output 2s |failed_attempt 0s a:1|stall 3s 12|malformed_frame 20s invalid_jsonxx|defect 30s id_changed{}"
	if strings.Join(got, "|") != want {
		t.Errorf("the events are %q", got)
	}
}

func TestSpanAttributes(t *testing.T) {
	result := observe.Result{Operation: "chat", Record: record.Record{
		Route: "llm", Model: "m", Status: 200, Outcome: record.Complete, FinishReason: "max_tokens", Finish: record.FinishLength,
		Labels: map[string]string{"team": "a"}, Fields: map[string]string{"tenant": "t"}, SLO: "damaged",
		Defects:     map[record.Defect]int64{record.Sequence: 1, record.EventOrder: 1},
		InputTokens: new(int64(9)), CachedInputTokens: new(int64(4)), ReasoningTokens: new(int64(2)),
		RequestModel: "asked", StreamRequested: new(true), Transport: record.WebSocket, Turn: 3, Attempts: 2, CacheWriteTokens: new(int64(5)),
	}}
	want := map[string]string{
		"ssetap.route": "llm", "ssetap.outcome": "complete", "ssetap.finish": "length", "ssetap.slo": "damaged",
		"ssetap.label.team": "a", "ssetap.field.tenant": "t", "ssetap.defects": "[event_order sequence]",
		"ssetap.state": "damaged", "ssetap.transport": "websocket", "ssetap.turn": "3", "ssetap.attempts": "2",
		"gen_ai.request.model": "asked", "gen_ai.request.stream": "true", "gen_ai.usage.cache_write.input_tokens": "5",
		"http.response.status_code": "200", "gen_ai.provider.name": "vllm", "gen_ai.response.model": "m",
		"gen_ai.response.finish_reasons": "[max_tokens]", "gen_ai.usage.input_tokens": "9", "gen_ai.usage.output_tokens": "",
		"gen_ai.usage.cache_read.input_tokens": "4", "gen_ai.usage.reasoning.output_tokens": "2",
	}
	for i, f := range figure.All {
		*f.Field(&result.Record) = new(float64(i))
		want["ssetap."+f.Name] = fmt.Sprint(i)
	}
	span, _ := spanOf(t, "", result)
	got := valuesOf(span.Attributes())
	for key, value := range want {
		if got[key] != value {
			t.Errorf("%s is %q, want %q", key, got[key], value)
		}
	}

	result.Side = record.Backend
	span, _ = spanOf(t, "", result)
	if tokens := valuesOf(span.Attributes())["gen_ai.usage.input_tokens"]; span.Name() != "ssetap.backend_stream" || tokens != "" {
		t.Errorf("the backend's span is %s, with %q tokens", span.Name(), tokens)
	}
}

func TestOnlyTheRequestsOwnFailureIsAnError(t *testing.T) {
	for _, c := range []struct {
		record    record.Record
		errorType string
	}{
		{record.Record{Outcome: record.Complete}, ""},
		{record.Record{Skipped: record.Capacity}, ""},
		{record.Record{Outcome: record.Truncated}, "truncated"},
		{record.Record{Outcome: record.Error, ErrorType: "overloaded_error"}, "overloaded_error"},
		{record.Record{Skipped: record.HTTPError, Status: 404}, "404"},
		{record.Record{Skipped: record.NoResponse, AbortCause: record.RouteTimeout}, "route_timeout"},
		{record.Record{Skipped: record.NoResponse}, ""},
		{record.Record{Outcome: record.Aborted, AbortCause: record.ClientLeft}, ""},
		{record.Record{Outcome: record.Aborted, AbortCause: record.UnknownCause}, ""},
		{record.Record{Outcome: record.Aborted, AbortCause: record.ClientLeft, CloseCode: 1008}, "rejected"},
	} {
		span, _ := spanOf(t, "", observe.Result{Record: c.record})
		got := valuesOf(span.Attributes())["error.type"]
		if got != c.errorType || (span.Status().Code == codes.Error) != (got != "") {
			t.Errorf("%s%s has the status %v and the type %q", c.record.Outcome, c.record.Skipped, span.Status(), got)
		}
	}
}
