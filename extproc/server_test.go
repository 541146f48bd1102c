package extproc

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	pb "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/protobuf/proto"

	"github.com/ssetap/ssetap/internal/intake/clock"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/internal/testkit"
	"github.com/ssetap/ssetap/sse/record"
)

func bothForms(t *testing.T, test func(t *testing.T, observing bool)) {
	t.Run("observing", func(t *testing.T) { test(t, true) })
	t.Run("inline", func(t *testing.T) { test(t, false) })
}

func TestEachMessageGetsOneEmptyReplyOfItsKind(t *testing.T) {
	e := serve(t, nil).open(false)
	for _, m := range []*pb.ProcessingRequest{
		requestHeaders(),
		{Request: &pb.ProcessingRequest_RequestBody{RequestBody: &pb.HttpBody{Body: []byte("prompt")}}},
		{Request: &pb.ProcessingRequest_RequestTrailers{RequestTrailers: &pb.HttpTrailers{}}},
		responseHeaders(":status", "200", "content-type", "text/event-stream"),
		body(word, false), body("", false),
		{Request: &pb.ProcessingRequest_ResponseTrailers{ResponseTrailers: &pb.HttpTrailers{}}},
	} {
		kind := func(m proto.Message) string {
			r := m.ProtoReflect()
			return string(r.WhichOneof(r.Descriptor().Oneofs().Get(0)).Name())
		}
		if reply := e.tell(m); kind(reply) != kind(m) || proto.Size(reply) != 2 {
			t.Errorf("the reply to %s is %v", kind(m), reply)
		}
	}
	e.expectRelease()
	if r := e.expectEnd(record.Truncated, ""); r.Chunks != 1 {
		t.Errorf("%d chunks", r.Chunks)
	}
	if n := strings.Count(e.log.String(), "request_trailer_mode to SKIP"); n != 1 {
		t.Errorf("the log explains request trailers %d times", n)
	}
}

func TestTheReplyComesBeforeTheParsing(t *testing.T) {
	replied := make(chan struct{})
	e := serve(t, func(f *fixture, _ *Config) { f.onFrame = func(telemetry.Request) { <-replied } }).begin(false, "")
	e.tell(body(word+"data: [DONE]\n\n", true))
	close(replied)
	e.expectEnd(record.Complete, "")
}

func TestOtherResponsesAreReleasedAtTheirHeaders(t *testing.T) {
	bothForms(t, func(t *testing.T, observing bool) {
		f := serve(t, nil)
		for _, c := range []struct{ method, status, contentType string }{
			{"GET", "200", "text/html"},
			{"GET", "101", ""},
			{"GET", "204", "text/event-stream"},
			{"GET", "302", "text/event-stream"},
			{"HEAD", "200", "text/event-stream"},
		} {
			e := f.open(observing)
			e.tell(requestHeaders(":method", c.method))
			e.tell(responseHeaders(":status", c.status, "content-type", c.contentType))
			e.expectRelease()
			if r := e.expectEnd("", record.NotStream); !r.Unrecorded || r.State != record.OK {
				t.Errorf("%v: %+v", c, r)
			}
		}
	})
}

func TestALocalReplyCountsFromEnvoysTime(t *testing.T) {
	f := serve(t, nil)
	arrived := time.Now().Add(-time.Minute).Format(time.RFC3339Nano)
	f.open(true).tell(with(bodiless(responseHeaders(":status", "503")), "request.time", arrived))
	if r := f.expectEnd("", record.HTTPError); *r.Wait < 60 {
		t.Errorf("it waited %v s", *r.Wait)
	}
	f.open(true).tell(bodiless(responseHeaders(":status", "503")))
	if r := f.expectEnd("", record.HTTPError); r.Wait != nil {
		t.Errorf("with no start, it waited %v s", *r.Wait)
	}
}

func TestAPanicCostsOneStream(t *testing.T) {
	bothForms(t, func(t *testing.T, observing bool) {
		f := serve(t, func(f *fixture, _ *Config) {
			f.onFrame = func(r telemetry.Request) {
				if r.RequestID == "doomed" {
					panic("it quotes SECRET")
				}
			}
		})
		doomed, other := f.begin(observing, "doomed"), f.begin(observing, "other")
		doomed.tell(body(word, false))
		doomed.expectRelease()
		f.expectEnd("", record.Internal)
		other.tell(body("data: [DONE]\n\n", true))
		f.expectEnd(record.Complete, "")
		if log := f.log.String(); !strings.Contains(log, "a bug in ssetap") || strings.Contains(log, "SECRET") {
			t.Error(log)
		}
	})
}

func TestAStuckHandlerIsReleased(t *testing.T) {
	t.Parallel()
	bothForms(t, func(t *testing.T, observing bool) {
		t.Parallel()
		unstuck := make(chan struct{})
		e := serve(t, func(f *fixture, _ *Config) { f.onFrame = func(telemetry.Request) { <-unstuck } }).begin(observing, "")
		e.tell(body(word, false))
		e.expectRelease()
		e.expectLimit(telemetry.LimitStuckHandler)
		close(unstuck)
		e.expectEnd("", record.Capacity)
	})
}

func TestASlowHandlerLetsGo(t *testing.T) {
	t.Parallel()
	e := serve(t, func(f *fixture, _ *Config) { f.onFrame = func(telemetry.Request) { time.Sleep(50 * time.Millisecond) } }).begin(true, "")
	for range 200 {
		m := body(word, false)
		m.ObservabilityMode = true
		_ = e.Send(m) // It fails once the tap has let go.
	}
	e.expectRelease()
	e.expectLimit(telemetry.LimitBacklog)
	e.expectEnd("", record.Capacity)
}

func TestLimits(t *testing.T) {
	line := "data: " + strings.Repeat("x", 200<<10)
	for limit, adjust := range map[telemetry.Limit]func(*Config){
		telemetry.LimitHeldBytes: func(c *Config) { c.MaxHeldBytes = 100 << 10 },
		telemetry.LimitBodyRate:  func(c *Config) { c.MaxBodyRate = 50 << 10 },
	} {
		f := serve(t, func(_ *fixture, c *Config) { adjust(c) })
		large, small := f.begin(false, "large"), f.begin(false, "small")
		large.tell(body(line, false))
		large.expectRelease()
		f.expectLimit(limit)
		f.expectEnd("", record.Capacity)
		small.tell(body("data: [DO", false))
		small.tell(body("NE]\n\n", true))
		f.expectEnd(record.Complete, "")
		if limit == telemetry.LimitHeldBytes {
			// This fits only if the shed stream gave back what it held.
			next := f.begin(false, "next")
			next.tell(body(line[:40<<10], false))
			next.tell(body("", true))
			f.expectEnd(record.Truncated, "")
		}
	}
}

// Inline, Envoy merges all that it has into one chunk, which is often the last.
func TestTheLastChunkCountsTowardsTheRate(t *testing.T) {
	e := serve(t, func(_ *fixture, c *Config) { c.MaxBodyRate = 100 << 10 }).begin(false, "")
	e.tell(body(strings.Repeat(word, 10_000), true))
	e.expectLimit(telemetry.LimitBodyRate)
	e.expectEnd("", record.Capacity)
}

func TestInlineAnUnexplainedCloseInAFloodIsNoAbort(t *testing.T) {
	f := serve(t, func(_ *fixture, c *Config) { c.MaxBodyRate = 1 << 10 })
	dropped := f.begin(false, "")
	f.begin(false, "").tell(body(strings.Repeat(" ", 200<<10), false))
	f.expectEnd("", record.Capacity)
	f.must(dropped.CloseSend())
	f.expectEnd("", record.Capacity)
}

func TestAFloodCostsOnlyItsOwnStreams(t *testing.T) {
	f := serve(t, func(_ *fixture, c *Config) { c.MaxBodyRate = 1 << 10 })
	for range 30 {
		f.begin(false, "").tell(body(strings.Repeat(" ", 200<<10), false))
		f.expectEnd("", record.Capacity)
	}
	f.begin(false, "").tell(body(word+"data: [DONE]\n\n", true))
	f.expectEnd(record.Complete, "")
}

func TestAPanicInTheWatchdogIsLogged(t *testing.T) {
	f := serve(t, func(f *fixture, c *Config) {
		c.StallAfter = time.Millisecond
		f.onStall = func() { panic("it quotes SECRET") }
	})
	for range 2 {
		f.begin(false, "").expectRelease()
		f.expectEnd("", record.Internal)
	}
	if log := f.log.String(); !strings.Contains(log, "(*watchdog).sweep") || strings.Contains(log, "SECRET") {
		t.Error(log)
	}
}

func TestAGuessAboutTheBodyModeChangesNoOutcome(t *testing.T) {
	t.Parallel()
	f := serve(t, nil)
	for range 2 * bodilessStreams {
		f.must(f.begin(true, "").CloseSend())
	}
	for range 2 * bodilessStreams {
		if r := f.expectEnd(record.Aborted, ""); r.Unrecorded {
			t.Error("the abort has no record")
		}
	}
	if n := strings.Count(f.log.String(), "If their clients do get a body"); n != 1 {
		t.Errorf("the log has the hint %d times", n)
	}
}

func TestRequestsPastTheLimitAreLetGo(t *testing.T) {
	f := serve(t, func(_ *fixture, c *Config) { c.MaxStreams = 1 })
	f.begin(false, "")
	e := f.open(false)
	e.tell(requestHeaders())
	e.expectRelease()
	f.expectLimit(telemetry.LimitStreams)
	f.expectEnd("", record.Capacity)
}

func TestADecoderThatNeedsTooMuchIsLetGo(t *testing.T) {
	e := serve(t, nil).open(false)
	e.tell(requestHeaders())
	e.tell(responseHeaders(":status", "200", "content-type", "text/event-stream", "content-encoding", "zstd"))
	e.tell(body("\x28\xb5\x2f\xfd\x00\x88\x00\x00\x00", false)) // It asks for a window of 128 MiB.
	e.expectLimit(telemetry.LimitDecompression)
	e.expectEnd("", record.Capacity)
}

func TestMemoryPressureKeepsNewRequestsOut(t *testing.T) {
	f := serve(t, func(_ *fixture, c *Config) { c.MaxMemory = 1 })
	for f.server.budget.Admit(1) == "" {
		time.Sleep(clock.Heartbeat)
	}
	e := f.open(true)
	e.tell(requestHeaders())
	e.expectRelease()
	f.expectLimit(telemetry.LimitMemory)
	f.expectEnd("", record.Capacity)
}

func TestShutdown(t *testing.T) {
	bothForms(t, func(t *testing.T, observing bool) {
		seen := make(chan struct{})
		f := serve(t, func(f *fixture, _ *Config) { f.onFrame = func(telemetry.Request) { close(seen) } })
		health, err := healthv1.NewHealthClient(f.conn).Check(t.Context(), &healthv1.HealthCheckRequest{})
		if f.must(err); health.GetStatus() != healthv1.HealthCheckResponse_SERVING || !f.server.Ready() {
			t.Errorf("health: %v", health)
		}
		e := f.begin(observing, "")
		e.tell(body(word, false))
		<-seen
		f.server.Shutdown(t.Context())
		e.expectRelease()
		if r := f.expectEnd("", record.Shutdown); r.Frames != 1 || f.server.Ready() {
			t.Errorf("%d frames", r.Frames)
		}
	})
}

func TestShutdownDoesNotWaitForAStuckHandler(t *testing.T) {
	stuck, unstuck := make(chan struct{}), make(chan struct{})
	e := serve(t, func(f *fixture, _ *Config) {
		f.onFrame = func(telemetry.Request) {
			close(stuck)
			<-unstuck
		}
	}).begin(true, "")
	e.tell(body(word, false))
	<-stuck
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	e.server.Shutdown(ctx)
	close(unstuck)
	e.expectEnd("", record.Shutdown)
}

func TestABombIsStoppedInsideItsChunk(t *testing.T) {
	f := serve(t, func(_ *fixture, c *Config) { c.MaxBodyRate = 100 << 10 })
	e := f.open(false)
	e.tell(requestHeaders())
	e.tell(responseHeaders(":status", "200", "content-type", "text/event-stream", "content-encoding", "gzip"))
	const frames = 100_000
	e.tell(body(string(testkit.Compress("gzip", []byte(strings.Repeat(word, frames)))[0]), false))
	f.expectLimit(telemetry.LimitBodyRate)
	if r := f.expectEnd("", record.Capacity); r.Frames == 0 || r.Frames > frames/2 {
		t.Errorf("%d frames were decoded", r.Frames)
	}
}

func TestAnswersThatDoNotStream(t *testing.T) {
	const answer = `{"model":"m","choices":[{"message":{"content":"Hi"},"finish_reason":"stop"}],"usage":{"completion_tokens":3}}`
	const refusal = `{"error":{"type":"rate_limit","message":"SECRET"}}`
	for _, buffered := range []bool{false, true} {
		f := serve(t, func(_ *fixture, c *Config) { c.NoBuffered = !buffered })
		respond := func(status, text string, last bool) *leg {
			e := f.open(true)
			e.tell(requestHeaders(":method", "POST", ":path", "/v1/chat/completions"))
			headers := responseHeaders(":status", status, "content-type", "application/json", "x-amzn-ErrorType", "Throttled:http://a")
			e.tell(with(headers, "response.code_details", "via_upstream"))
			chunk := body(text, last)
			chunk.ObservabilityMode = true
			_ = e.Send(chunk) // It fails if the tap has let go.
			return e
		}
		respond("200", answer, true)
		if r := <-f.ended; r.State != record.OK || r.Healthy() != buffered || r.Buffered != buffered || buffered && *r.OutputTokens != 3 {
			t.Errorf("buffered is %v: %+v", buffered, r)
		}
		for _, c := range []struct {
			text, errorType string
			last            bool
		}{{refusal, "rate_limit", true}, {refusal, "rate_limit", false}, {"<html>", "Throttled", false}} {
			f.must(respond("429", c.text, c.last).CloseSend())
			r := f.expectEnd("", record.HTTPError)
			if r.ErrorType != c.errorType || r.Wait == nil || r.ErrorSource != record.FromUpstream {
				t.Errorf("buffered is %v, with %v: %+v", buffered, c, r)
			}
		}
	}
}

func TestIgnoredDefectsAreLeftOut(t *testing.T) {
	for _, ignored := range [][]record.Defect{nil, {record.EmptyAnswer}} {
		f := serve(t, func(_ *fixture, c *Config) { c.IgnoreDefects = ignored })
		f.begin(false, "").tell(body(`data: {"choices":[{"delta":{},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n", true))
		if r := f.expectEnd(record.Complete, ""); len(r.Defects) != 1-len(ignored) {
			t.Errorf("ignoring %v, the defects are %v", ignored, r.Defects)
		}
	}
}

func TestAnUploadPastTheRateIsDiscardedAndItsAnswerRead(t *testing.T) {
	f := serve(t, func(_ *fixture, c *Config) { c.MaxBodyRate = 100 << 10 })
	for prompt, want := range map[string]string{"CANARY": "m", strings.Repeat("CANARY", 100<<10): ""} {
		e := f.open(false)
		e.tell(requestHeaders(":method", "POST", ":path", "/v1/chat/completions"))
		e.tell(requestBody(`{"messages":[{"content":"`+prompt, false))
		e.tell(requestBody(`"}],"model":"m","stream":true}`, true))
		e.stream().tell(body("data: [DONE]\n\n", true))
		r := f.expectEnd(record.Complete, "")
		if r.RequestModel != want || (r.StreamRequested != nil) != (want != "") || strings.Contains(fmt.Sprint(r, f.log.String()), "CANARY") {
			t.Errorf("%+v", r.Record)
		}
	}
	f.expectLimit(telemetry.LimitBodyRate)
}

func TestADrainingTapStillObservesWhatIsOpen(t *testing.T) {
	f := serve(t, nil)
	e := f.begin(false, "")
	drained := make(chan struct{})
	go func() {
		f.server.Drain(t.Context())
		close(drained)
	}()
	<-f.server.draining
	e.tell(body(word+"data: [DONE]\n\n", true))
	f.expectEnd(record.Complete, "")
	if <-drained; f.server.Ready() {
		t.Error("it is ready")
	}
}

func TestAnObjectiveThatMatchesNothingIsLoggedOnce(t *testing.T) {
	f := serve(t, func(_ *fixture, c *Config) {
		c.Objectives, _ = ParseObjectives("model=llama*:gap=1s", "model=lama*:gap=2s")
	})
	for range 2 * trialRequests {
		f.server.advice.checkObjectives(&record.Record{RequestModel: "llama3"})
	}
	if log := f.log.String(); strings.Count(log, "\n") != 1 || !strings.Contains(log, "model=lama*") || !strings.Contains(log, "[llama3]") {
		t.Error(log)
	}
}

func TestInAFloodOnlyTheRequestsThatGotFastResponsesAreLetGoAtOnce(t *testing.T) {
	f := serve(t, func(_ *fixture, c *Config) { c.MaxBodyRate = 1 << 10 })
	ask := func(source, model string) *leg {
		e := f.open(true)
		e.tell(with(requestHeaders(":path", chatPath), "request.time", f.visit().arrived.Format(time.RFC3339Nano), "source.address", source))
		e.tell(requestBody(`{"stream":true,"model":"`+model+`"}`, true))
		return e
	}
	ask("[::1]:1", "replayed").stream().tell(body(strings.Repeat(" ", 200<<10), false))
	f.expectEnd("", record.Capacity)
	ask("[::1]:1", "replayed").expectRelease()
	if r := f.expectEnd("", record.Capacity); r.Status != 0 || r.State != record.Unknown {
		t.Errorf("%+v", r.Record)
	}
	for source, model := range map[string]string{"[::1]:1": "other", "[::1]:2": "replayed"} {
		ask(source, model).stream().tell(body("data: [DONE]\n\n", true))
		f.expectEnd(record.Complete, "")
	}
}
