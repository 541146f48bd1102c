package extproc

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	datav3 "github.com/envoyproxy/go-control-plane/envoy/data/accesslog/v3"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/sse/record"
)

// logKey names a request by its start in Envoy and its client's address, which both the attributes and the access log
// have. Clients can choose x-request-id, but not these. It is the same on every tap, since stored records join on it.
type logKey uint64

func keyOf(arrived time.Time, source string) logKey {
	hash := fnv.New64a()
	_, _ = hash.Write(append(binary.BigEndian.AppendUint64(nil, uint64(arrived.UnixMicro())), source...))
	return logKey(hash.Sum64())
}

func (k logKey) String() string {
	if k == 0 {
		return ""
	}
	return fmt.Sprintf("%016x", uint64(k))
}

// The response code details of a response that the upstream made and nothing cut, and of a leg that was redirected.
const (
	viaUpstream      = "via_upstream"
	internalRedirect = "internal_redirect"
)

// logEntry is what the tap keeps of an entry of the access log. It has no path or header, which may hold credentials.
type logEntry struct {
	key                      logKey
	arrived                  time.Time
	requestID                string
	route, cluster, upstream string
	// status is 0 if Envoy sent the client no response.
	status int
	// reason is the name with which the response code details begin.
	reason string
	// cause is empty if the upstream's response ended cleanly.
	cause record.Cause
	// modelPath reports that the path is that of a model's API, and eventStream that the response was labelled SSE.
	modelPath, eventStream bool
}

func newLogEntry(entry *datav3.HTTPAccessLogEntry) *logEntry {
	common, response := entry.GetCommonProperties(), entry.GetResponse()
	arrived := common.GetStartTime().AsTime()
	return &logEntry{
		key:         keyOf(arrived, addressText(common.GetDownstreamRemoteAddress())),
		arrived:     arrived,
		requestID:   strings.Clone(measure.Clean(entry.GetRequest().GetRequestId())),
		route:       labelValue(common.GetRouteName()),
		cluster:     labelValue(common.GetUpstreamCluster()),
		upstream:    labelValue(addressText(common.GetUpstreamRemoteAddress())),
		status:      int(response.GetResponseCode().GetValue()),
		reason:      reasonOf(response.GetResponseCodeDetails()),
		cause:       causeOf(response.GetResponseCodeDetails(), common.GetResponseFlags()),
		modelPath:   measure.APIOf(pathOf(entry.GetRequest().GetPath())) != "",
		eventStream: measure.IsEventStream(response.GetResponseHeaders()["content-type"]),
	}
}

func (e *logEntry) isRedirect() bool { return e.reason == internalRedirect }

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

// explain says in a record why its request failed.
func (e *logEntry) explain(r *record.Record) {
	r.AbortCause = e.cause
	if e.reason != viaUpstream {
		r.GatewayReason = e.reason
	}
	if r.Status < http.StatusBadRequest {
		return
	}
	r.ErrorSource = record.FromGateway
	// The details of an upstream's error change if its body is cut, which the gateway's own replies never are.
	if e.reason == viaUpstream || e.cause == record.ClientLeft || strings.Contains(e.reason, "after_response_started") {
		r.ErrorSource = record.FromUpstream
	}
	// A refusal, such as a 404 for want of a route, cut nothing short.
	if r.ErrorSource == record.FromUpstream || e.cause == record.OtherCause {
		r.AbortCause = ""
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

// reasonOf returns the name with which response code details begin. What follows it may quote a peer or a policy.
func reasonOf(details string) string {
	rest := strings.TrimLeft(details, "abcdefghijklmnopqrstuvwxyz0123456789_.")
	return strings.Clone(measure.Clean(details[:len(details)-len(rest)]))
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
		flags.GetUpstreamConnectionTermination():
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
