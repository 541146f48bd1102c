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
	const why = "Each open request holds a slot in the tap's cluster. " +
		"Past the limit, 1,024 by default, requests go unobserved."
	for _, limit := range c.breakerLimits("tap-breakers", why, cluster, "max_requests", "max_pending_requests") {
		if limit.number(defaultBreaker) <= defaultBreaker {
			c.trap("tap-breakers", limit, why).setAsShipped()
		}
	}
	if buffer := cluster.at("per_connection_buffer_limit_bytes"); buffer.number(0) <= tapConnectionWindow {
		c.trap("tap-buffer", buffer, "Unless this is above the tap's 16 MiB connection window, "+
			"a frozen tap fills it and blocks every client.").setAsShipped()
	}
	c.checkHealth(cluster)
	c.checkHTTP2(cluster)
}

func (c checker) checkBackendClusters(r route) {
	const id = "backend-breakers"
	const why = "Each open stream holds a slot in the backend's cluster. " +
		"Past the default of 1,024, Envoy queues it or answers 503."
	for _, name := range r.clusters() {
		cluster := c.find(kindCluster, name).like(c.model.backendCluster)
		if !cluster.present() {
			c.noteClusterFromCDS(r)
			continue
		}
		limits := c.breakerLimits(id, why, cluster, "max_connections", "max_requests", "max_pending_requests")
		for _, limit := range limits {
			if !limit.present() {
				c.trap(id, limit, why).setAsShipped()
			} else if limit.number(0) <= defaultBreaker {
				c.note(id, limit, "This caps the backend's open streams. Leave it if that is meant.").setAsShipped()
			}
		}
	}
}

// noteClusterFromCDS says that a route's cluster was not checked, if a bootstrap leaves it to a CDS source that the
// input lacks. Inputs of other kinds get a note on all their missing clusters at once.
func (c checker) noteClusterFromCDS(r route) {
	_, known := c.allClusters()
	if c.usesCDS && !known {
		c.note("not-checked", r.node, "This route's cluster comes from CDS and is not in the input, "+
			"so its limits were not checked.").advise("check with the file that has it too, or " + useDump)
	}
}

// breakerLimits returns the named limits of the default priority. If that has no thresholds, it reports the trap.
func (c checker) breakerLimits(id, why string, cluster node, names ...string) []node {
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
	if thresholds.present() {
		c.trap(id, thresholds, why).append(firstItem(thresholds.model))
	} else {
		c.trap(id, thresholds, why).setAsShipped()
	}
	return nil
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

// checkRedirects looks for internal redirects whose legs, each a gRPC stream of its own, can reach different taps.
func (c checker) checkRedirects(ch chain) {
	cluster := c.find(kindCluster, ch.tapCluster())
	maySpread := len(endpoints(cluster)) > 1 || cluster.at("type").is("STRICT_DNS", "EDS")
	if !maySpread || cluster.at("lb_policy").is("MAGLEV", "RING_HASH") {
		return
	}
	for _, r := range ch.routes {
		if policy := r.at("route", "internal_redirect_policy"); r.streams && policy.present() {
			c.note("redirect-across-taps", policy, "With several taps, the legs of an internal redirect can reach "+
				"different ones, and the first leg then counts as a request that got no response.").
				advise("hash requests to taps, as docs/envoy.md shows under Several taps")
		}
	}
}
