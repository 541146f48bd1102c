package extproc

import (
	"net"
	"strconv"
	"strings"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	datav3 "github.com/envoyproxy/go-control-plane/envoy/data/accesslog/v3"
	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/service/accesslog/v3"

	"github.com/ssetap/ssetap/sse/record"
)

// logEntry is what the access log says of a request that has ended.
type logEntry struct {
	cause record.Cause // Empty if the response ended cleanly.
}

// accessLog learns why requests were aborted. It keeps nothing but a cause for each call that is open:
// an entry precedes the close when observing, and inline the call waits for it.
type accessLog struct {
	accesslogv3.UnimplementedAccessLogServiceServer
	server *Server
}

func (a accessLog) StreamAccessLogs(logs accesslogv3.AccessLogService_StreamAccessLogsServer) error {
	// Envoy never ends this stream, so the handler must be free to return at shutdown.
	broken := make(chan struct{})
	go func() {
		defer close(broken)
		for {
			batch, err := logs.Recv()
			if err != nil {
				return
			}
			for _, entry := range batch.GetHttpLogs().GetLogEntry() {
				a.take(entry)
			}
		}
	}()
	select {
	case <-broken:
	case <-a.server.stopping:
	}
	return logs.SendAndClose(&accesslogv3.StreamAccessLogsResponse{})
}

func (a accessLog) take(entry *datav3.HTTPAccessLogEntry) {
	common := entry.GetCommonProperties()
	if kind := common.GetAccessLogType(); kind != datav3.AccessLogType_NotSet && kind != datav3.AccessLogType_DownstreamEnd {
		return // The request is still running.
	}
	key := requestKey{common.GetStartTime().AsTime().UnixMicro(), addressText(common.GetDownstreamRemoteAddress())}
	if c := a.server.calls.find(key); c != nil && c.logged.CompareAndSwap(nil, &logEntry{causeOf(entry)}) {
		c.loggedWake <- struct{}{}
	}
}

// addressText writes an address as the attribute source.address does.
func addressText(address *corev3.Address) string {
	if socket := address.GetSocketAddress(); socket != nil {
		return net.JoinHostPort(socket.GetAddress(), strconv.Itoa(int(socket.GetPortValue())))
	}
	return address.GetPipe().GetPath()
}

func causeOf(entry *datav3.HTTPAccessLogEntry) record.Cause {
	flags, details := entry.GetCommonProperties().GetResponseFlags(), entry.GetResponse().GetResponseCodeDetails()
	switch {
	case details == "max_duration_timeout", flags.GetDurationTimeout(), flags.GetUpstreamMaxStreamDurationReached():
		return record.MaxDuration
	case details == "response_timeout", flags.GetUpstreamRequestTimeout():
		return record.RouteTimeout
	case details == "stream_idle_timeout", flags.GetStreamIdleTimeout():
		return record.IdleTimeout
	case strings.HasPrefix(details, "upstream_reset"), flags.GetUpstreamProtocolError(), flags.GetUpstreamRemoteReset(),
		flags.GetUpstreamConnectionTermination():
		return record.UpstreamReset
	case strings.HasPrefix(details, "downstream_local_disconnect"):
		return record.OtherCause // Envoy itself closed the connection, as when a listener drains.
	case details == "downstream_remote_disconnect", strings.HasSuffix(details, ".remote_reset"),
		flags.GetDownstreamConnectionTermination(), flags.GetDownstreamRemoteReset():
		return record.ClientLeft
	case details == "via_upstream":
		return ""
	}
	return record.OtherCause
}
