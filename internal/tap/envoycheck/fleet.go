package envoycheck

import (
	"net"
	"slices"
	"strconv"
	"strings"
)

// Each of Envoy's workers sends its whole access log over one gRPC stream. A tap learns why a request was cut only if
// that stream and the request reach the same tap, which they do for as long as they share one connection.

const (
	defaultConcurrentStreams = 1024
	// With checks 1 s apart, this gives a load balancer time to take a frozen tap out before Envoy gives up on all.
	sharedUnhealthyThreshold = 5
)

// isRemote reports whether the cluster leaves the machine, so that several taps may stand behind it.
func isRemote(cluster node) bool {
	return cluster.at("type").is("EDS") || slices.ContainsFunc(endpoints(cluster), func(address node) bool {
		host := address.at("socket_address", "address")
		return host.present() && !host.isPlaceholder() && !isLoopback(host.text())
	})
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

func (c checker) checkOneAddress(cluster node) {
	const id = "several-taps"
	const why = "If Envoy knows several addresses for the tap, it deals requests to all of them and its log to one, " +
		"so the state of most cut requests is unknown."
	const fix = "give Envoy one address for all taps, such as a ClusterIP Service's, with type: LOGICAL_DNS"
	switch discovery := cluster.at("type"); {
	case len(endpoints(cluster)) > 1:
		c.trap(id, cluster.at("load_assignment", "endpoints"), why).advise(fix)
	case discovery.is("EDS"):
		c.note(id, discovery, why).advise(fix)
	case isRemote(cluster):
		if discovery.is("STRICT_DNS") {
			c.note(id, discovery, why).set("LOGICAL_DNS")
		}
		c.checkSharedHealth(cluster)
	}
}

// checkSharedHealth looks at a health check that probes one tap, and whose verdict falls on all behind the address.
func (c checker) checkSharedHealth(cluster node) {
	const id = "several-taps"
	const why = "If several taps share this address, one that fails its health check stops the observing of all."
	for _, check := range cluster.at("health_checks").items() {
		if reuse := check.at("reuse_connection"); !reuse.present() || reuse.isTrue() {
			c.note(id, reuse, why).set("false")
		}
		if threshold := check.at("unhealthy_threshold"); threshold.number(0) < sharedUnhealthyThreshold {
			c.note(id, threshold, why).set(strconv.Itoa(sharedUnhealthyThreshold))
		}
	}
}

// checkOneConnection looks for settings with which a worker opens a second connection to the tap's address.
func (c checker) checkOneConnection(cluster, http2 node) {
	const id = "several-taps"
	const why = "With this, Envoy opens a second connection to the tap's address. " +
		"If that reaches another tap than its log does, the state of cut requests is unknown."
	streams := http2.at("max_concurrent_streams")
	if streams.number(defaultConcurrentStreams) <= defaultConcurrentStreams {
		c.note(id, streams, why).setAsShipped()
	}
	common := commonOptions(cluster)
	for _, holder := range []node{common, cluster} {
		if requests := holder.at("max_requests_per_connection"); requests.number(0) > 0 {
			c.note(id, requests, why).remove()
		}
	}
	if age := common.at("max_connection_duration"); age.duration(0) > 0 {
		c.note(id, age, why).remove()
	}
}
