package envoycheck

import (
	"math"
	"time"
)

const (
	defaultMaxFrames        = 10000
	defaultMaxControlFrames = 1000
	tapConnectionWindow     = 16 << 20
	maxStreamWindow         = 1 << 20
	maxOutage               = 10 * time.Second // How long Envoy may take to notice a change in the tap's health.
	protocolOptions         = "envoy.extensions.upstreams.http.v3.HttpProtocolOptions"
)

func (c checker) checkTapCluster(cluster node) {
	cluster = cluster.like(c.model.tapCluster)
	c.checkTapBreakers(cluster)
	if buffer := cluster.at("per_connection_buffer_limit_bytes"); buffer.number(0) <= tapConnectionWindow {
		c.trap("tap-buffer", buffer, "Unless this is above the tap's 16 MiB connection window, "+
			"a frozen tap fills it and blocks every client.").setAsShipped()
	}
	c.checkHealth(cluster)
	c.checkHTTP2(cluster)
	c.checkOneAddress(cluster)
}

func (c checker) checkHealth(cluster node) {
	checks := cluster.at("health_checks")
	if len(checks.items()) == 0 {
		c.trap("tap-health-check", checks,
			"With no health check, new requests keep going to a frozen tap.").setAsShipped()
	}
	for _, check := range checks.items() {
		if check.at("tcp_health_check").present() {
			c.trap("tap-health-check", check,
				"The kernel accepts connections for a frozen tap, so a TCP health check still passes.").setAsShipped()
		} else if interval := check.at("no_traffic_interval"); interval.duration(time.Minute) > maxOutage {
			c.trap("tap-no-traffic-interval", interval,
				"If Envoy starts before the tap, nothing is observed for this long: a minute by default.").
				setAsShipped()
		}
	}
	// A dump shows 0 as {}.
	threshold := cluster.at("common_lb_config", "healthy_panic_threshold")
	if !threshold.present() || threshold.number(0) != 0 {
		c.trap("tap-panic-threshold", threshold, "Envoy ignores health checks when most taps fail them, "+
			"so new requests keep going to a frozen tap.").setAsShipped()
	}
}

func (c checker) checkHTTP2(cluster node) {
	typed := cluster.at("typed_extension_protocol_options", protocolOptions)
	options, _ := typed.unwrap()
	shipped := options.at("explicit_http_config", "http2_protocol_options")
	http2 := firstPresent(
		shipped,
		options.at("auto_config", "http2_protocol_options"),
		options.at("use_downstream_protocol_config", "http2_protocol_options"),
		cluster.at("http2_protocol_options"), // It is deprecated, but common.
	)
	if !http2.present() {
		c.trap("tap-http2", typed, "The tap speaks gRPC, and this cluster is not set up for HTTP/2.").setAsShipped()
		return
	}
	http2 = http2.like(shipped.model)
	if window := http2.at("initial_stream_window_size"); window.number(math.Inf(1)) > maxStreamWindow {
		c.trap("tap-stream-window", window, "What the tap has not read waits in Envoy, "+
			"up to this much for each stream: 16 MiB by default.").setAsShipped()
	}
	c.checkKeepalive(http2.at("connection_keepalive"))
	c.checkFloodGuard(http2.at("max_outbound_frames"), defaultMaxFrames)
	c.checkFloodGuard(http2.at("max_outbound_control_frames"), defaultMaxControlFrames)
	if isRemote(cluster) {
		c.checkOneConnection(cluster, http2)
	}
}

func (c checker) checkFloodGuard(limit node, unset float64) {
	if limit.number(unset) <= unset {
		c.trap("tap-flood-guard", limit, "When thousands of streams end at once, Envoy takes its own frames "+
			"for a flood and hangs up on the tap, which loses every stream on that connection.").setAsShipped()
	}
}

func (c checker) checkKeepalive(keepalive node) {
	const id = "tap-keepalive"
	interval, timeout := keepalive.at("interval").duration(0), keepalive.at("timeout").duration(0)
	switch {
	case interval == 0:
		c.trap(id, keepalive,
			"Without keepalive pings, a frozen tap stalls its open streams without end.").setAsShipped()
	case interval+timeout > maxOutage:
		c.trap(id, keepalive,
			"A frozen tap stalls its open streams for as long as the interval and the timeout together.").setAsShipped()
	case timeout < time.Second:
		c.note(id, keepalive.at("timeout"), "A busy tap can miss so short a deadline, "+
			"and every stream on its connection then goes unobserved.").setAsShipped()
	}
}

// commonOptions returns a cluster's common_http_protocol_options, from their own place or the deprecated one.
func commonOptions(cluster node) node {
	options, _ := cluster.at("typed_extension_protocol_options", protocolOptions).unwrap()
	return firstPresent(options.at("common_http_protocol_options"), cluster.at("common_http_protocol_options"))
}
