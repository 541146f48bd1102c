package extproc

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	datav3 "github.com/envoyproxy/go-control-plane/envoy/data/accesslog/v3"
	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/service/accesslog/v3"
	"google.golang.org/protobuf/types/known/timestamppb"
	"google.golang.org/protobuf/types/known/wrapperspb"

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
func (v visit) ask(metadata ...string) *exchange {
	return v.askOn(v.open(false, metadata...))
}

func (v visit) askOn(e *exchange) *exchange {
	e.tell(with(requestHeaders(":path", v.path, "x-request-id", "id", "x-team", "red"),
		"request.time", v.arrived.Format(time.RFC3339Nano), "source.address", "[::1]:4000", "xds.route_name", "llm"))
	return e
}

func (e *exchange) stream() *exchange {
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
	if len(f.begun) != begun || len(f.ended) > 0 || len(f.lines) > 0 {
		f.Errorf("%d requests began, want %d; there are %d more ends and %d more cause lines", len(f.begun), begun, len(f.ended), len(f.lines))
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
		if r.AbortCause != record.UpstreamReset || r.GatewayReason != "upstream_reset_after_response_started" || r.LogKey != "" {
			t.Errorf("%s: %+v", when, r.Record)
		}
		f.expectNothingMore(1)
	}
}

func TestAnotherTapWritesDownTheCause(t *testing.T) {
	t.Parallel()
	observer, other := serve(t, nil), serve(t, withReplicaLabel)
	v := observer.visit()
	observer.must(v.ask().stream().CloseSend())
	download := other.visit()
	download.path = "/file"
	other.send(v.entry(200, "stream_idle_timeout"), download.entry(200, "downstream_remote_disconnect"),
		other.visit().entry(200, "via_upstream"), other.visit().entry(0, "internal_redirect"))

	r, line := observer.expectEnd(record.Aborted, ""), <-other.lines
	if r.AbortCause != record.UnknownCause || len(r.LogKey) != 16 || line.LogKey != r.LogKey {
		t.Errorf("the record is %+v, and the line's key %q", r.Record, line.LogKey)
	}
	if line.Kind != record.CauseLine || line.AbortCause != record.IdleTimeout || line.Outcome != "" || line.Skipped != "" ||
		line.Route != "llm" || line.LabelValues[0] != "10.0.0.7:8000" || strings.Contains(fmt.Sprint(line), "SECRET") {
		t.Errorf("the line is %+v", line)
	}
	other.expectNothingMore(0)
}

func TestALoneTapWritesNoLineForARequestThatItHasEnded(t *testing.T) {
	f := serve(t, func(_ *fixture, c *Config) { c.MaxHeldBytes = 1 })
	complete, shed := f.visit(), f.visit()
	complete.ask().stream().tell(body("data: [DONE]\n\n", true))
	f.expectEnd(record.Complete, "")
	e := shed.ask().stream()
	e.tell(body("data: "+strings.Repeat("x", 50<<10), false))
	e.expectRelease()
	f.expectEnd("", record.Capacity)
	// Much traffic passes before the shed response ends.
	f.send(complete.entry(200, "downstream_remote_disconnect"))
	f.server.calls.mu.Lock()
	for i := range 3 * maxRecent {
		f.server.calls.recent.add(callName{key: logKey(i)}, 0)
	}
	remembered := len(f.server.calls.recent.newer) + len(f.server.calls.recent.older)
	f.server.calls.mu.Unlock()
	f.send(shed.entry(200, "downstream_remote_disconnect"))
	if f.expectNothingMore(2); remembered > 2*maxRecent {
		t.Errorf("%d calls are remembered", remembered)
	}
}

func TestEntriesPastTheLimitAreUnclaimedAtOnce(t *testing.T) {
	var r registry
	for i := range maxEarly + 1 {
		if unclaimed := r.log(&logEntry{key: logKey(i + 1)}); unclaimed != (i == maxEarly) {
			t.Fatalf("entry %d: unclaimed is %v", i, unclaimed)
		}
	}
	if len(r.sweep(1)) != 0 || len(r.sweep(1)) != maxEarly || len(r.early) != 0 {
		t.Error("entries do not wait through one sweep")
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
			e, headers := v.ask(), responseHeaders(":status", fmt.Sprint(c.status))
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
	f.visit().ask().tell(responseHeaders(":status", "500"))
	if r := f.expectEnd("", record.HTTPError); r.ErrorSource != "" || r.LogKey == "" {
		t.Errorf("with nothing to tell by: %+v", r.Record)
	}
	f.expectNothingMore(13)
}

func TestARequestWithNoResponseHasItsReplica(t *testing.T) {
	f := serve(t, withReplicaLabel)
	v := f.visit()
	e := v.ask()
	for len(f.server.Open()) == 0 {
		time.Sleep(time.Millisecond)
	}
	f.send(v.entry(0, "downstream_remote_disconnect"))
	if open := f.server.Open(); len(open) > 0 {
		t.Errorf("after its entry, %v is open", open)
	}
	f.must(e.CloseSend())
	r := f.expectEnd("", record.NoResponse)
	if r.AbortCause != record.ClientLeft || r.Cluster != "pool" || r.Labels["replica"] != "10.0.0.7:8000" || r.ErrorSource != "" {
		t.Errorf("%+v", r.Record)
	}
}

func TestTheLegsOfARedirectAreOneRequest(t *testing.T) {
	t.Parallel()
	for name, play := range map[string]func(visit) (last *exchange){
		"the first leg stays open": func(v visit) *exchange {
			first := v.ask()
			<-v.begun
			last := v.ask()
			first.expectRelease()
			return last
		},
		"it closes first": func(v visit) *exchange {
			v.must(v.ask().CloseSend())
			<-v.begun
			return v.ask()
		},
		"its handler runs last": func(v visit) *exchange {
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

func TestALegWhoseSuccessorIsElsewhereIsNoFailure(t *testing.T) {
	t.Parallel()
	f := serve(t, nil)
	v := f.visit()
	e := v.ask()
	f.send(v.entry(0, "internal_redirect"))
	f.must(e.CloseSend())
	f.expectEnd("", record.NotStream)
}

func TestTheTwoSidesAreNotLegsAndShareAnEntry(t *testing.T) {
	f := serve(t, func(f *fixture, c *Config) {
		var err error
		c.Objectives, err = ParseObjectives("first_output=1m")
		f.must(err)
	})
	v := f.visit()
	sides := []*exchange{v.ask(), v.ask(sideMetadata, "backend").stream()}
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
		v.ask().tell(with(responseHeaders(":status", "503"), "response.code_details", "via_upstream"))
		if r := f.expectEnd("", record.HTTPError); r.SLO != want || r.NotModel != (want == "") {
			t.Errorf("%s: %+v", path, r.Record)
		}
	}
}
