package extproc

import (
	"hash/maphash"
	"net"
	"strconv"
	"strings"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	datav3 "github.com/envoyproxy/go-control-plane/envoy/data/accesslog/v3"

	"github.com/ssetap/ssetap/internal/exchange"
	"github.com/ssetap/ssetap/sse/record"
)

// logKey names a request by its start in Envoy and its client's address, which both the attributes and the access log
// have. Clients can choose x-request-id, but not these.
type logKey struct {
	// arrived is in microseconds since 1970, and source is a hash.
	arrived int64
	source  uint64
}

var hashSeed = maphash.MakeSeed()

// hashOf returns 0 for "".
func hashOf(text string) uint64 {
	if text == "" {
		return 0
	}
	return maphash.String(hashSeed, text)
}

// The response code details of a response that the upstream made and nothing cut, and of a leg that was redirected.
const (
	viaUpstream      = "via_upstream"
	internalRedirect = "internal_redirect"
)

// logEntry is what the tap keeps of an entry of the access log. It has no path or header, which may hold credentials.
type logEntry struct {
	key logKey
	// received is on the tap's clock.
	received                 time.Duration
	route, cluster, upstream string
	// status is 0 if Envoy sent the client no response.
	status int
	// reason is the name with which the response code details begin.
	reason string
	// cause is empty if the upstream's response ended cleanly.
	cause     record.Cause
	attempts  int
	bodyBytes int64

	// These count from the request's arrival in Envoy, and are 0 for what never happened: the last attempt's first byte
	// was sent, its response began, that began to go to the client, and the request ended.
	asked, answered, forwarded, ended time.Duration
}

func newLogEntry(entry *datav3.HTTPAccessLogEntry, now time.Duration) *logEntry {
	common, response := entry.GetCommonProperties(), entry.GetResponse()
	return &logEntry{
		key: logKey{
			arrived: common.GetStartTime().AsTime().UnixMicro(),
			source:  hashOf(addressText(common.GetDownstreamRemoteAddress())),
		},
		received:  now,
		route:     labelValue(common.GetRouteName()),
		cluster:   labelValue(common.GetUpstreamCluster()),
		upstream:  labelValue(addressText(common.GetUpstreamRemoteAddress())),
		status:    int(response.GetResponseCode().GetValue()),
		reason:    reasonOf(response.GetResponseCodeDetails()),
		cause:     causeOf(response.GetResponseCodeDetails(), common.GetResponseFlags()),
		attempts:  int(common.GetUpstreamRequestAttemptCount()),
		bodyBytes: int64(response.GetResponseBodyBytes()),
		asked:     common.GetTimeToFirstUpstreamTxByte().AsDuration(),
		answered:  common.GetTimeToFirstUpstreamRxByte().AsDuration(),
		forwarded: common.GetTimeToFirstDownstreamTxByte().AsDuration(),
		ended:     common.GetDuration().AsDuration(),
	}
}

// attribute returns the entry's value for one of Envoy's attributes, or "".
func (e *logEntry) attribute(name string) string {
	switch name {
	case routeAttribute:
		return e.route
	case clusterAttribute:
		return e.cluster
	case upstreamAttribute:
		return e.upstream
	}
	return ""
}

// explain says what Envoy's reason and cause mean for a request, which may have got an HTTP error.
func explain(end *exchange.End, reason string, cause record.Cause, isHTTPError bool) {
	end.Cause = cause
	if reason != viaUpstream {
		end.GatewayReason = reason
	}
	if !isHTTPError {
		return
	}
	end.ErrorSource = record.FromGateway
	// The details of an upstream's error change if its body is cut, which the gateway's own replies never are.
	if reason == viaUpstream || cause == record.ClientLeft || strings.Contains(reason, "after_response_started") {
		end.ErrorSource = record.FromUpstream
	}
	// A refusal, such as a 404 for want of a route, cut nothing short.
	if end.ErrorSource == record.FromUpstream || cause == record.OtherCause {
		end.Cause = ""
	}
}

// addressText writes an address as Envoy's attributes do.
func addressText(address *corev3.Address) string {
	if socket := address.GetSocketAddress(); socket != nil {
		return net.JoinHostPort(socket.GetAddress(), strconv.Itoa(int(socket.GetPortValue())))
	}
	if internal := address.GetEnvoyInternalAddress(); internal != nil {
		return "envoy://" + internal.GetServerListenerName() + "/" + internal.GetEndpointId()
	}
	return address.GetPipe().GetPath()
}

// maxReasonBytes limits a gateway reason. A longer one is cut between words.
const maxReasonBytes = 128

// reasonOf returns the name with which response code details begin. What follows it may quote a peer or a policy.
func reasonOf(details string) string {
	rest := strings.TrimLeft(details, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-")
	name := details[:len(details)-len(rest)]
	if len(name) > maxReasonBytes {
		name = name[:1+strings.LastIndexAny(name[:maxReasonBytes+1], "_.-")]
	}
	return strings.Clone(strings.TrimRight(name, "_.-"))
}

// causeOf goes by the details before the flags, since several causes share a flag. The flags may be nil.
func causeOf(details string, flags *datav3.ResponseFlags) record.Cause {
	switch details {
	case "max_duration_timeout", "upstream_max_stream_duration_reached":
		return record.MaxDuration
	case "response_timeout", "upstream_response_timeout", "upstream_per_try_timeout":
		return record.RouteTimeout
	case "stream_idle_timeout", "upstream_per_try_idle_timeout":
		return record.IdleTimeout
	}
	switch {
	case flags.GetDurationTimeout(), flags.GetUpstreamMaxStreamDurationReached():
		return record.MaxDuration
	case flags.GetUpstreamRequestTimeout():
		return record.RouteTimeout
	case flags.GetStreamIdleTimeout():
		return record.IdleTimeout
	case strings.HasPrefix(details, "upstream_reset"), flags.GetUpstreamProtocolError(), flags.GetUpstreamRemoteReset(),
		flags.GetUpstreamConnectionTermination(), flags.GetUpstreamConnectionFailure():
		return record.UpstreamReset
	case strings.HasPrefix(details, "downstream_local_disconnect"):
		return record.OtherCause // Envoy itself closed the connection, as when a listener drains.
	case details == "downstream_remote_disconnect", strings.HasSuffix(details, ".remote_reset"),
		flags.GetDownstreamConnectionTermination(), flags.GetDownstreamRemoteReset():
		return record.ClientLeft
	case details == viaUpstream:
		return ""
	}
	return record.OtherCause
}
