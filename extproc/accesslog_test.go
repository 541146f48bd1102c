package extproc

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	datav3 "github.com/envoyproxy/go-control-plane/envoy/data/accesslog/v3"
	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/service/accesslog/v3"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

const chatPath = "/v1/chat/completions?key=SECRET"

// visit is one request, as both the filters and the access log tell of it.
type visit struct {
	*fixture
	arrived time.Time
	path    string
}

func (f *fixture) visit() visit {
	time.Sleep(2 * time.Microsecond) // No two requests of one client begin in the same microsecond.
	return visit{f, time.Now(), chatPath}
}

// ask opens a leg inline.
func (v visit) ask(metadata ...string) *leg {
	return v.askOn(v.open(false, metadata...))
}

func (v visit) askOn(e *leg) *leg {
	e.tell(with(requestHeaders(":path", v.path, "x-request-id", "id", "x-team", "red"),
		"request.time", v.arrived.Format(time.RFC3339Nano), "source.address", "[::1]:4000", "xds.route_name", "llm"))
	return e
}

func (e *leg) stream() *leg {
	e.tell(responseHeaders(":status", "200", "content-type", "text/event-stream"))
	e.tell(body(word, false))
	return e
}

func (v visit) entry(status uint32, details string) *datav3.HTTPAccessLogEntry {
	address := func(host string, port uint32) *corev3.Address {
		return &corev3.Address{Address: &corev3.Address_SocketAddress{SocketAddress: &corev3.SocketAddress{
			Address: host, PortSpecifier: &corev3.SocketAddress_PortValue{PortValue: port},
		}}}
	}
	return &datav3.HTTPAccessLogEntry{
		CommonProperties: &datav3.AccessLogCommon{
			StartTime: timestamppb.New(v.arrived), DownstreamRemoteAddress: address("::1", 4000),
			UpstreamRemoteAddress: address("10.0.0.7", 8000), UpstreamCluster: "pool", RouteName: "llm",
		},
		Request:  &datav3.HTTPRequestProperties{RequestId: "id", Path: v.path},
		Response: &datav3.HTTPResponseProperties{ResponseCode: wrapperspb.UInt32(status), ResponseCodeDetails: details},
	}
}

// send returns once the tap has taken the entries.
func (f *fixture) send(entries ...*datav3.HTTPAccessLogEntry) {
	logs, err := accesslogv3.NewAccessLogServiceClient(f.conn).StreamAccessLogs(f.Context())
	f.must(err)
	f.must(logs.Send(&accesslogv3.StreamAccessLogsMessage{LogEntries: &accesslogv3.StreamAccessLogsMessage_HttpLogs{
		HttpLogs: &accesslogv3.StreamAccessLogsMessage_HTTPAccessLogEntries{LogEntry: entries},
	}}))
	_, err = logs.CloseAndRecv()
	f.must(err)
}

// expectNothingMore shuts the tap down, which reports whatever it still has.
func (f *fixture) expectNothingMore(begun int) {
	f.Helper()
	f.server.Shutdown(f.Context())
	if len(f.begun) != begun || len(f.ended) > 0 {
		f.Errorf("%d requests began, want %d; there are %d more ends", len(f.begun), begun, len(f.ended))
	}
}

func withReplicaLabel(f *fixture, c *Config) {
	var err error
	c.Labels, err = ParseLabels("replica=attribute:upstream.address")
	f.must(err)
}

func TestCauseOf(t *testing.T) {
	timeout := &datav3.ResponseFlags{UpstreamRequestTimeout: true}
	for _, c := range []struct {
		details string
		flags   *datav3.ResponseFlags
		want    record.Cause
	}{
		{"via_upstream", nil, ""},
		{"downstream_remote_disconnect", nil, record.ClientLeft},
		{"http2.remote_reset", nil, record.ClientLeft},
		{"via_upstream", &datav3.ResponseFlags{DownstreamConnectionTermination: true}, record.ClientLeft},
		{"downstream_local_disconnect(drain)", &datav3.ResponseFlags{DownstreamConnectionTermination: true}, record.OtherCause},
		{"upstream_reset_after_response_started{remote_reset}", nil, record.UpstreamReset},
		{"http2.remote_reset", &datav3.ResponseFlags{UpstreamRemoteReset: true}, record.UpstreamReset},
		{"response_timeout", timeout, record.RouteTimeout},
		{"upstream_per_try_timeout", nil, record.RouteTimeout},
		{"upstream_per_try_idle_timeout", timeout, record.IdleTimeout},
		{"stream_idle_timeout", nil, record.IdleTimeout},
		{"max_duration_timeout", nil, record.MaxDuration},
		{"overload", nil, record.OtherCause},
	} {
		if got := causeOf(c.details, c.flags); got != c.want {
			t.Errorf("%s with %v is %q, want %q", c.details, c.flags, got, c.want)
		}
	}
}

func TestAnEntryFindsItsCallWheneverItComes(t *testing.T) {
	t.Parallel()
	for _, when := range []string{"before the call", "before the close", "after the close"} {
		f := serve(t, nil)
		v := f.visit()
		logAt := func(now string) {
			if now == when {
				running := v.entry(200, "via_upstream")
				running.CommonProperties.AccessLogType = datav3.AccessLogType_DownstreamPeriodic
				f.send(running, v.entry(200, "upstream_reset_after_response_started{TLS error: SECRET}"))
			}
		}
		logAt("before the call")
		e := v.ask().stream()
		logAt("before the close")
		f.must(e.CloseSend())
		logAt("after the close")
		r := f.expectEnd(record.Aborted, "")
		if r.AbortCause != record.UpstreamReset || r.GatewayReason != "upstream_reset_after_response_started" {
			t.Errorf("%s: %+v", when, r.Record)
		}
		f.expectNothingMore(1)
	}
}

func TestEntriesThatNoCallClaimsAreBounded(t *testing.T) {
	var r registry
	for i := range maxEarly + 1 {
		r.log(&logEntry{key: logKey{arrived: int64(i + 1)}})
	}
	for range earlySweeps {
		r.sweep()
	}
	waiting := len(r.early)
	if r.sweep(); waiting != maxEarly || len(r.early) != 0 {
		t.Errorf("%d entries waited, and %d are left", waiting, len(r.early))
	}
}

func TestAReasonIsNeverCutInAWord(t *testing.T) {
	for details, want := range map[string]string{
		"ext_proc_error_gRPC_error_14{SECRET}":          "ext_proc_error_gRPC_error_14",
		"ext_proc_error_per-message_timeout_exceeded":   "ext_proc_error_per-message_timeout_exceeded",
		"rbac_access_denied_matched_policy[SECRET]":     "rbac_access_denied_matched_policy",
		"a_long_" + strings.Repeat("w", maxReasonBytes): "a_long",
	} {
		if got := reasonOf(details); got != want {
			t.Errorf("%q gives %q, want %q", details, got, want)
		}
	}
}

func TestAnObservedRequestEndsWhenTheLogSays(t *testing.T) {
	t.Parallel()
	f := serve(t, nil)
	v := f.visit()
	v.arrived = v.arrived.Add(-time.Hour) // The clocks need not agree.
	e := v.askOn(f.open(true)).stream()
	entry := v.entry(200, "downstream_remote_disconnect")
	entry.Response.ResponseBodyBytes = uint64(len(word))
	entry.CommonProperties.TimeToFirstDownstreamTxByte = durationpb.New(time.Second)
	entry.CommonProperties.Duration = durationpb.New(time.Second + time.Microsecond)
	f.send(entry)
	e.expectRelease() // Envoy has not closed the stream.
	if r := f.expectEnd(record.Aborted, ""); r.AbortCause != record.ClientLeft || *r.FinalSilence > 0.001 {
		t.Errorf("%+v", r.Record)
	}
}

func TestWithoutTheLogAnObservedEndIsUncertain(t *testing.T) {
	t.Parallel()
	f := serve(t, func(_ *fixture, c *Config) { c.StallAfter = time.Nanosecond })
	e := f.visit().askOn(f.open(true))
	e.tell(responseHeaders(":status", "200", "content-type", "text/event-stream"))
	for !slices.ContainsFunc(f.describeOpen(), func(o telemetry.Open) bool { return o.Stalled }) {
		time.Sleep(time.Millisecond)
	}
	f.must(e.CloseSend())
	if r := f.expectEnd(record.Aborted, ""); r.State != record.Unknown || r.Stalls != 0 || !r.IsUncertain("final_silence_s") {
		t.Errorf("%+v", r.Record)
	}
}

// attempt returns the router's entry for an attempt that took a second.
func (v visit) attempt(began time.Duration, status uint32, flags *datav3.ResponseFlags) *datav3.HTTPAccessLogEntry {
	entry := v.entry(status, "")
	common := entry.CommonProperties
	common.AccessLogType, common.ResponseFlags = datav3.AccessLogType_UpstreamEnd, flags
	common.StartTime, common.Duration = timestamppb.New(v.arrived.Add(began)), durationpb.New(time.Second)
	return entry
}

func TestAHedgedAttemptThatAnswersLateHasNotFailed(t *testing.T) {
	t.Parallel()
	f := serve(t, nil)
	v := f.visit()
	e := v.ask()
	e.tell(with(responseHeaders(":status", "200", "content-type", "text/event-stream"), "upstream.request_attempt_count", "2"))
	e.tell(body(word+"data: [DONE]\n\n", true))
	e.expectRelease()
	f.send(v.attempt(0, 200, &datav3.ResponseFlags{UpstreamRequestTimeout: true}), v.entry(200, "via_upstream"))
	if r := f.expectEnd(record.Complete, ""); r.Attempts != 2 || r.FailedAttempts != nil || r.RetryWait != nil {
		t.Errorf("got %+v", r.Record)
	}
}

func TestAttemptsAreJoinedToTheirRequest(t *testing.T) {
	t.Parallel()
	f := serve(t, nil)
	v := f.visit()
	e := v.ask()
	e.tell(with(responseHeaders(":status", "200", "content-type", "text/event-stream"), "upstream.request_attempt_count", "3"))
	e.tell(body(word+"data: [DONE]\n\n", true))
	e.expectRelease()
	last := v.entry(200, "via_upstream")
	last.CommonProperties.TimeToFirstUpstreamTxByte = durationpb.New(3 * time.Second)
	ofAnEarlierRequest := v.attempt(-time.Minute, 500, nil)
	f.send(ofAnEarlierRequest, v.attempt(0, 503, nil), v.attempt(1500*time.Millisecond, 0, &datav3.ResponseFlags{UpstreamRequestTimeout: true}), last)
	r := f.expectEnd(record.Complete, "")
	const want = "3 [{10.0.0.7:8000 503  1} {10.0.0.7:8000 0 route_timeout 1}]"
	if got := fmt.Sprint(r.Attempts, r.FailedAttempts); got != want || *r.RetryWait != 3 || r.State != record.OK {
		t.Errorf("got %s: %+v", got, r.Record)
	}
}

func TestTheGatewaysDelayIsFreeOfClockSkew(t *testing.T) {
	f := serve(t, nil)
	v := f.visit()
	v.arrived = v.arrived.Add(time.Hour)
	began := time.Now()
	v.ask().stream().tell(body("", true))
	f.expectEnd(record.Truncated, "")
	v.ask(sideMetadata, "backend").stream().tell(body("", true))
	if r := f.expectEnd(record.Truncated, ""); *r.GatewayDelay <= 0 || *r.GatewayDelay > time.Since(began).Seconds() {
		t.Errorf("the delay is %v s", *r.GatewayDelay)
	}
}

func TestWhoseErrorItIs(t *testing.T) {
	t.Parallel()
	f := serve(t, withReplicaLabel)
	for _, c := range []struct {
		status  uint32
		details string
		want    string
	}{
		{504, "via_upstream", "upstream//"},
		{504, "response_timeout", "gateway/route_timeout/response_timeout"},
		{503, "upstream_reset_before_response_started{connection_failure}", "gateway/upstream_reset/upstream_reset_before_response_started"},
		{404, "route_not_found", "gateway//route_not_found"},
	} {
		for _, toldBy := range []string{"an attribute", "the log", "the log alone"} {
			v := f.visit()
			e, headers := v.ask(), bodiless(responseHeaders(":status", fmt.Sprint(c.status)))
			switch toldBy {
			case "an attribute":
				e.tell(with(headers, "response.code_details", c.details, "upstream.address", "10.0.0.7:8000"))
			case "the log":
				e.tell(headers)
				e.expectRelease()
			default:
				f.must(e.CloseSend())
			}
			f.send(v.entry(c.status, c.details))
			r := f.expectEnd("", record.HTTPError)
			got := fmt.Sprintf("%s/%s/%s", r.ErrorSource, r.AbortCause, r.GatewayReason)
			if got != c.want || r.Status != int(c.status) || r.Upstream != "10.0.0.7:8000" || r.LabelValues[0] != r.Upstream || r.Wait == nil {
				t.Errorf("%s, told by %s: %+v", c.details, toldBy, r.Record)
			}
		}
	}
	f.visit().ask().tell(bodiless(responseHeaders(":status", "500")))
	if r := f.expectEnd("", record.HTTPError); r.ErrorSource != "" {
		t.Errorf("with nothing to tell by: %+v", r.Record)
	}
	f.expectNothingMore(13)
}

func TestARequestWithNoResponseHasItsReplica(t *testing.T) {
	f := serve(t, withReplicaLabel)
	v := f.visit()
	e := v.ask()
	f.send(v.entry(0, "downstream_remote_disconnect"))
	f.must(e.CloseSend())
	r := f.expectEnd("", record.NoResponse)
	if r.AbortCause != record.ClientLeft || r.Cluster != "pool" || r.Labels["replica"] != "10.0.0.7:8000" || r.ErrorSource != "" {
		t.Errorf("%+v", r.Record)
	}
}

func TestTheLegsOfARedirectAreOneRequest(t *testing.T) {
	t.Parallel()
	for name, play := range map[string]func(visit) (last *leg){
		"the first leg stays open": func(v visit) *leg {
			first := v.ask()
			<-v.begun
			last := v.ask()
			first.expectRelease()
			return last
		},
		"it closes first": func(v visit) *leg {
			v.must(v.ask().CloseSend())
			<-v.begun
			return v.ask()
		},
		"its handler runs last": func(v visit) *leg {
			first, last := v.open(false), v.ask()
			<-v.begun
			v.askOn(first).expectRelease()
			return last
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := serve(t, nil)
			v := f.visit()
			last := play(v).stream()
			f.send(v.entry(0, "internal_redirect"), v.entry(200, "response_timeout"))
			f.must(last.CloseSend())
			if r := f.expectEnd(record.Aborted, ""); r.AbortCause != record.RouteTimeout {
				t.Errorf("the cause is %s", r.AbortCause)
			}
			f.expectNothingMore(0)
		})
	}
}

func TestTheTwoSidesAreNotLegsAndShareAnEntry(t *testing.T) {
	f := serve(t, func(f *fixture, c *Config) {
		var err error
		c.Objectives, err = ParseObjectives("first_output=1m")
		f.must(err)
	})
	v := f.visit()
	sides := []*leg{v.ask(), v.ask(sideMetadata, "backend").stream()}
	sides[0].stream()
	f.send(v.entry(200, "response_timeout"))
	for i, want := range []struct {
		side record.Side
		slo  string
	}{{"", "failed"}, {record.Backend, ""}} {
		f.must(sides[i].CloseSend())
		if r := f.expectEnd(record.Aborted, ""); r.Side != want.side || r.SLO != want.slo || r.AbortCause != record.RouteTimeout {
			t.Errorf("%+v", r.Record)
		}
	}

	ownReply := f.open(false, sideMetadata, "backend")
	ownReply.tell(responseHeaders(":status", "200", "content-type", "text/event-stream"))
	ownReply.expectRelease()
	f.expectNothingMore(2)
}

func TestFieldsAndVerdicts(t *testing.T) {
	f := serve(t, func(_ *fixture, c *Config) {
		c.Labels, _ = ParseLabels("where=attribute:xds.route_name")
		c.Fields, _ = ParseLabels("team=request:x-team", "path=request::path")
		c.Objectives, _ = ParseObjectives("first_output=1m")
	})
	v := f.visit()
	v.ask().stream().tell(body("data: [DONE]\n\n", true))
	r := f.expectEnd(record.Complete, "")
	if got := fmt.Sprint(r.Fields, r.Labels, r.LabelValues); got != "map[path:/v1/chat/completions team:red] map[where:llm] [llm]" || r.SLO != "met" {
		t.Errorf("%s, and the verdict %q", got, r.SLO)
	}
	for path, want := range map[string]string{chatPath: "failed", "/logo.png": ""} {
		v = f.visit()
		v.path = path
		v.ask().tell(with(bodiless(responseHeaders(":status", "503")), "response.code_details", "via_upstream"))
		if r := f.expectEnd("", record.HTTPError); r.SLO != want || r.NotModel != (want == "") {
			t.Errorf("%s: %+v", path, r.Record)
		}
	}
}
