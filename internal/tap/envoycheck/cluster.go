package envoycheck

import (
	"math"
	"time"
)

const (
	defaultBreaker      = 1024
	tapConnectionWindow = 16 << 20
	maxStreamWindow     = 1 << 20
	maxOutage           = 10 * time.Second // The longest that Envoy may take to notice a change in the tap's health.
	protocolOptions     = "envoy.extensions.upstreams.http.v3.HttpProtocolOptions"
)

func (c checker) checkTapCluster(cluster node) {
	cluster = cluster.like(c.model.tapCluster)
	for _, limit := range breakerLimits(cluster, "max_requests", "max_pending_requests") {
		if limit.number(defaultBreaker) <= defaultBreaker {
			c.set(trap, limit, "Each open request holds a slot in the tap's cluster. Past the limit, 1,024 by default, requests go unobserved.")
		}
	}
	if buffer := cluster.at("per_connection_buffer_limit_bytes"); buffer.number(0) <= tapConnectionWindow {
		c.set(trap, buffer, "Unless this is above the tap's 16 MiB connection window, a frozen tap fills it and blocks every client.")
	}
	c.checkHealth(cluster)
	c.checkHTTP2(cluster)
}

func (c checker) checkBackendCluster(cluster node) {
	for _, limit := range breakerLimits(cluster.like(c.model.backendCluster), "max_connections", "max_requests", "max_pending_requests") {
		if !limit.present() {
			c.set(trap, limit, "Each open stream holds a slot in the backend's cluster. Past the default of 1,024, Envoy queues it or answers 503.")
		} else if limit.number(0) <= defaultBreaker {
			c.set(note, limit, "This caps the backend's open streams. Leave it if that is meant.")
		}
	}
}

// breakerLimits returns the named limits of the default priority, or the place where all are missing.
func breakerLimits(cluster node, names ...string) []node {
	thresholds := cluster.at("circuit_breakers", "thresholds")
	for _, threshold := range thresholds.items() {
		if !threshold.at("priority").is("HIGH", "1") {
			var limits []node
			for _, name := range names {
				limits = append(limits, threshold.at(name))
			}
			return limits
		}
	}
	thresholds.value = nil
	return []node{thresholds}
}

func (c checker) checkHealth(cluster node) {
	checks := cluster.at("health_checks")
	if len(checks.items()) == 0 {
		c.set(trap, checks, "With no health check, new requests keep going to a frozen tap.")
	}
	for _, check := range checks.items() {
		if check.at("tcp_health_check").present() {
			c.set(trap, check, "The kernel accepts connections for a frozen tap, so a TCP health check still passes.")
		} else if interval := check.at("no_traffic_interval"); interval.duration(time.Minute) > maxOutage {
			c.set(trap, interval, "If Envoy starts before the tap, nothing is observed for this long: a minute by default.")
		}
	}
	// A dump shows 0 as {}.
	if threshold := cluster.at("common_lb_config", "healthy_panic_threshold"); !threshold.present() || threshold.number(0) != 0 {
		c.set(trap, threshold, "Envoy ignores health checks when most taps fail them, so new requests keep going to a frozen tap.")
	}
}

func (c checker) checkHTTP2(cluster node) {
	typed := cluster.at("typed_extension_protocol_options", protocolOptions)
	options, _ := typed.unwrap()
	shipped := options.at("explicit_http_config", "http2_protocol_options")
	for _, http2 := range []node{
		shipped,
		options.at("auto_config", "http2_protocol_options"),
		options.at("use_downstream_protocol_config", "http2_protocol_options"),
		cluster.at("http2_protocol_options"), // Deprecated, but common.
	} {
		if http2.present() {
			c.checkHTTP2Options(http2.like(shipped.model))
			return
		}
	}
	c.set(trap, typed, "The tap speaks gRPC, and this cluster is not set up for HTTP/2.")
}

func (c checker) checkHTTP2Options(http2 node) {
	if window := http2.at("initial_stream_window_size"); window.number(math.Inf(1)) > maxStreamWindow {
		c.set(trap, window, "What the tap has not read waits in Envoy, up to this much for each stream: 16 MiB by default.")
	}
	keepalive := http2.at("connection_keepalive")
	switch interval, timeout := keepalive.at("interval").duration(0), keepalive.at("timeout").duration(0); {
	case interval == 0:
		c.set(trap, keepalive, "Without keepalive pings, a frozen tap stalls its open streams without end.")
	case interval+timeout > maxOutage:
		c.set(trap, keepalive, "A frozen tap stalls its open streams for as long as the interval and the timeout together.")
	case timeout < time.Second:
		c.set(note, keepalive.at("timeout"), "A busy tap can miss so short a deadline, and every stream on its connection then goes unobserved.")
	}
}
