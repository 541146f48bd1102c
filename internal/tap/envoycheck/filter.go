package envoycheck

import (
	"fmt"
	"slices"
	"time"
)

// closeDelay is the default of both Envoy's deferred_close_timeout and the tap's --close-delay.
const closeDelay = 5 * time.Second

// Enums may be written as numbers.
func streamed(mode node) bool   { return mode.is("STREAMED", "1") }
func fullDuplex(mode node) bool { return mode.is("FULL_DUPLEX_STREAMED", "4") }
func skipped(mode node) bool    { return mode.is("SKIP", "2") }

func (c checker) checkFilter(settings node) {
	c.checkFailureMode(settings.at("failure_mode_allow"))
	c.checkProcessingMode(settings.at("processing_mode"))
	c.checkService(settings.at("grpc_service"))
	c.checkForwardRules(settings.at("forward_rules"))
	c.checkAttributes(settings.at("request_attributes"))
	c.checkAttributes(settings.at("response_attributes"))
	if prefix := settings.at("stat_prefix"); prefix.text() != prefix.model.Value {
		c.set(note, prefix, "Only Envoy can count traffic that went unobserved, and the dashboard and alerts look for its counter under this name.")
	}

	if settings.at("observability_mode").isTrue() {
		timeout := settings.at("deferred_close_timeout")
		switch delay := timeout.duration(closeDelay); {
		case delay < closeDelay:
			c.remove(trap, timeout, "Envoy discards what the tap has not read by then, so fast responses lose their end.")
		case delay > closeDelay:
			c.add(note, timeout, "The tap subtracts this delay from the times of aborted streams, and assumes 5 s.",
				fmt.Sprintf("run the tap with --close-delay %v", delay))
		}
	} else if allow := settings.at("allow_content_length_header"); !allow.isTrue() && (c.version == nil || c.atLeast(1, 37, 1)) {
		c.add(note, allow, "Inline, every response loses its content-length. Envoy 1.37.0 and older reject the field that keeps it.", "set it to true")
	}
}

func (c checker) checkFailureMode(allow node) {
	if !allow.isTrue() {
		c.set(trap, allow, "An absent tap gives 500s and a crash cuts every open stream, even when observing.")
	}
}

func (c checker) checkProcessingMode(mode node) {
	switch body := mode.at("response_body_mode"); {
	case fullDuplex(body):
		c.set(trap, body, "In FULL_DUPLEX_STREAMED Envoy cannot fail open: a tap that stops cuts every open response.")
	case !streamed(body):
		c.set(trap, body, "Envoy buffers or withholds the response body, so no frame can be timed.")
	}
	if trailers := mode.at("response_trailer_mode"); !trailers.is("SEND", "1") {
		c.set(trap, trailers, "A response that ends in trailers looks aborted.")
	}
	if headers := mode.at("response_header_mode"); skipped(headers) {
		c.remove(trap, headers, "Without the response headers the tap cannot tell a stream from any other response.")
	}
	if headers := mode.at("request_header_mode"); skipped(headers) {
		c.remove(note, headers, "Without the request headers the tap sees no waiting requests, and starts its timers by Envoy's clock.")
	}
	if body := mode.at("request_body_mode"); body.present() && !body.is("NONE", "0") {
		c.remove(trap, body, "Prompts are sent to the tap, which has no use for them.")
	}
	if trailers := mode.at("request_trailer_mode"); trailers.is("SEND", "1") {
		c.remove(note, trailers, "Request trailers are sent to the tap, which ignores them.")
	}
}

func (c checker) checkService(service node) {
	for _, retry := range []node{service.at("retry_policy"), service.at("envoy_grpc", "retry_policy")} {
		if retry.present() {
			c.remove(trap, retry, "Retries replay messages, so frames count twice.")
		}
	}
	name := service.at("envoy_grpc", "cluster_name")
	switch cluster, found := c.clusters[name.text()]; {
	case !name.present():
		c.set(trap, service, "Only envoy_grpc uses a cluster, whose health check and keepalive protect clients from a frozen tap.")
	case found:
		c.checkTapCluster(cluster)
	case c.usesCDS:
		c.add(note, name, "The tap's cluster is not in this file, so it was not checked.", useDump)
	default:
		c.insert(trap, c.clusterList, fmt.Sprintf("The filter calls the cluster %q, which does not exist. The names must match.", name.text()),
			"last", c.model.tapCluster)
	}
}

const useDump = "check the output of Envoy's /config_dump"

func (c checker) checkAttributes(list node) {
	for _, wanted := range list.model.Content {
		if !slices.ContainsFunc(list.items(), func(n node) bool { return n.is(wanted.Value) }) {
			c.set(note, list, "Without these attributes, the route, the upstream, the entry delay or the cause of an abort is unknown.")
		}
	}
}

// checkNeighbours looks at the other ext_proc filters on the tap's listener.
func (c checker) checkNeighbours(tap processor, before, after []processor) {
	if len(before) > 0 {
		c.add(note, tap.entry, "Another processor comes first, so the tap's times leave it out and the tap misses its headers and replies.", "move it to the top of http_filters")
	}
	observing := tap.settings.at("observability_mode")
	if observing.isTrue() || c.atLeast(1, 38, 0) || !slices.ContainsFunc(slices.Concat(before, after), mayStream) {
		return
	}
	why := "Inline beside another streaming ext_proc filter, Envoy before 1.38 gives some clients a 200 with an empty body."
	if c.version == nil {
		why += " A bootstrap does not tell the version; a config dump does."
	}
	c.set(trap, observing, why)
}

func mayStream(p processor) bool {
	body := p.settings.at("processing_mode", "response_body_mode")
	return !p.settings.at("observability_mode").isTrue() &&
		(streamed(body) || fullDuplex(body) || p.settings.at("allow_mode_override").isTrue())
}

func (c checker) checkAccessLog(m manager) {
	for _, log := range m.at("access_log").items() {
		settings, _ := log.like(c.model.accessLog).at("typed_config").unwrap()
		if common := settings.at("common_config"); c.callsTap(common.at("grpc_service")) {
			if flush := common.at("buffer_flush_interval"); flush.duration(time.Second) > time.Second/2 {
				c.set(trap, flush, "The tap waits one second for the cause of an abort, and this interval uses that up.")
			}
			return
		}
	}
	c.insert(note, m.at("access_log"), "No access log goes to the tap, so the cause of every abort is unknown.", "last", c.model.accessLog)
}
