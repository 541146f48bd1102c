package envoycheck

import (
	"fmt"
	"slices"
	"time"
)

const (
	defaultCloseTimeout   = 5 * time.Second
	defaultMessageTimeout = 200 * time.Millisecond

	useDump = "check the output of Envoy's /config_dump"
)

// Enums may be written as numbers.
func streamed(mode node) bool   { return mode.is("STREAMED", "1") }
func fullDuplex(mode node) bool { return mode.is("FULL_DUPLEX_STREAMED", "4") }
func sendsBody(mode node) bool  { return mode.present() && !mode.is("NONE", "0") }
func skipped(mode node) bool    { return mode.is("SKIP", "2") }

// checkTaps checks each filter of a listener that calls the tap.
func (c checker) checkTaps(ch chain) {
	for _, tap := range ch.filters {
		if !tap.isTap {
			continue
		}
		shipped := c.model.filter
		if tap.isBackendSide() {
			shipped = c.model.backendFilter
		}
		tap.settings = tap.settings.like(modelAt(shipped, "typed_config"))
		c.checkFilter(ch, tap)
		c.checkOverrides(ch, tap)
		c.checkInlineBesideOthers(ch, tap)
		c.checkBypass(ch, tap)
		c.noteLimits(tap)
	}
	c.checkSides(ch)
	c.checkStamp(ch)
}

func (c checker) checkFilter(ch chain, tap filter) {
	settings := tap.settings
	c.checkFailureMode(settings.at("failure_mode_allow"))
	c.checkProcessingMode(tap, settings.at("processing_mode"))
	c.checkService(settings.at("grpc_service"))
	c.checkForwardRules(settings.at("forward_rules"), ch.allowsSockets(), tap.isObserving())
	c.checkAttributes(settings.at("request_attributes"))
	c.checkAttributes(settings.at("response_attributes"))
	if prefix := settings.at("stat_prefix"); prefix.text() != prefix.model.Value {
		c.note("stat-prefix", prefix, "Only Envoy can count traffic that went unobserved, "+
			"and the dashboard and alerts look for its counter under this name.").setAsShipped()
	}
	if tap.isObserving() {
		c.checkCloseTimeout(settings.at("deferred_close_timeout"))
	} else {
		c.checkInline(settings)
	}
}

func (c checker) checkCloseTimeout(timeout node) {
	if timeout.duration(defaultCloseTimeout) < defaultCloseTimeout {
		c.trap("close-timeout", timeout,
			"Envoy discards what the tap has not read by then, so fast responses lose their end.").remove()
	}
}

func (c checker) checkInline(settings node) {
	mayHaveField := c.version == nil || c.atLeast(1, 37, 1)
	if allow := settings.at("allow_content_length_header"); !allow.isTrue() && mayHaveField {
		c.note("content-length", allow, "Inline, every response loses its content-length. "+
			"Envoy 1.37.0 and older reject the field that keeps it.").set("true")
	}
	if timeout := settings.at("message_timeout"); timeout.duration(defaultMessageTimeout) < time.Second {
		c.note("message-timeout", timeout, "A busy Envoy can overrun so short a timeout itself. "+
			"It then drops the tap, which takes that for an abort.").set("1s")
	}
}

// checkOverrides checks the settings that routes give the tap in place of the filter's.
func (c checker) checkOverrides(ch chain, tap filter) {
	for _, r := range ch.routes {
		perRoute, runs := tap.on(r)
		overrides := perRoute.at("overrides").like(tap.settings.model)
		ifSet := func(key string, check func(node)) {
			if override := overrides.at(key); runs && override.present() {
				check(override)
			}
		}
		ifSet("failure_mode_allow", c.checkFailureMode)
		ifSet("processing_mode", func(mode node) { c.checkProcessingMode(tap, mode) })
		ifSet("grpc_service", c.checkService)
	}
}

func (c checker) checkFailureMode(allow node) {
	if !allow.isTrue() {
		c.trap("fail-closed", allow,
			"An absent tap gives 500s and a crash cuts every open stream, even when observing.").setAsShipped()
	}
}

func (c checker) checkProcessingMode(tap filter, mode node) {
	body := mode.at("response_body_mode")
	switch {
	case fullDuplex(body):
		c.trap("response-body-mode", body,
			"In FULL_DUPLEX_STREAMED Envoy cannot fail open: a tap that stops cuts every open response.").setAsShipped()
	case !streamed(body):
		c.trap("response-body-mode", body,
			"Envoy buffers or withholds the response body, so no frame can be timed.").setAsShipped()
	}
	if trailers := mode.at("response_trailer_mode"); !trailers.is("SEND", "1") {
		c.trap("response-trailers", trailers, "A response that ends in trailers looks aborted.").setAsShipped()
	}
	if headers := mode.at("response_header_mode"); skipped(headers) {
		c.trap("response-headers", headers,
			"Without the response headers the tap cannot tell a stream from any other response.").remove()
	}
	if headers := mode.at("request_header_mode"); skipped(headers) {
		c.note("request-headers", headers, "Without the request headers the tap sees no waiting requests, "+
			"and starts its timers by Envoy's clock.").remove()
	}
	c.checkRequestBody(tap, mode.at("request_body_mode"))
	if trailers := mode.at("request_trailer_mode"); trailers.is("SEND", "1") {
		c.note("request-trailers", trailers, "Request trailers are sent to the tap, which ignores them.").remove()
	}
}

func (c checker) checkRequestBody(tap filter, mode node) {
	const id = "request-body"
	const why = "Without the request's body the tap cannot tell which model was asked for, or read WebSockets. " +
		"With it, prompts pass to the tap, which keeps none of them."
	switch {
	case !tap.isObserving() && sendsBody(mode):
		c.trap(id, mode, "Inline, this strips each request's content-length, "+
			"and on some versions of Envoy it hangs a WebSocket's handshake.").remove()
	case !tap.isObserving() || streamed(mode):
	case mode.is("NONE", "0"):
		c.note(id, mode, why).advise("set it to STREAMED, unless prompts must not leave Envoy")
	default:
		c.note(id, mode, why).setAsShipped()
	}
}

func (c checker) checkService(service node) {
	for _, retry := range []node{service.at("retry_policy"), service.at("envoy_grpc", "retry_policy")} {
		if retry.present() {
			c.trap("grpc-retry", retry, "Retries replay messages, so frames count twice.").remove()
		}
	}
	name := service.at("envoy_grpc", "cluster_name")
	cluster := c.find(kindCluster, name.text())
	list, known := c.allClusters()
	switch {
	case !name.present():
		c.trap("google-grpc", service, "Only envoy_grpc uses a cluster, "+
			"whose health check and keepalive protect clients from a frozen tap.").
			advise("replace google_grpc with envoy_grpc: {cluster_name: ssetap}, and check again for the cluster")
	case cluster.present():
		c.checkTapCluster(cluster)
	case known:
		why := fmt.Sprintf("The filter calls the cluster %q, which does not exist.", name.text())
		c.trap("no-tap-cluster", list, why).append(c.model.tapClusterFor(list, name.text()))
	default:
		c.note("not-checked", name, "The tap's cluster is not in the input, so it was not checked.").
			advise("name the file that has it too, or " + useDump)
	}
}

func (c checker) checkAttributes(list node) {
	const why = "Without these attributes the tap cannot tell the route, the replica, the entry delay, " +
		"the attempts, whose error a reply is, or why a request was cut."
	if !list.present() {
		c.note("attributes", list, why).setAsShipped()
		return
	}
	for _, wanted := range list.model.Content {
		if !list.contains(wanted.Value) {
			c.note("attributes", list, "The tap reads "+wanted.Value+", which is not sent.").append(wanted)
		}
	}
}

func (c checker) checkInlineBesideOthers(ch chain, tap filter) {
	streamsInline := func(other filter) bool {
		body := other.settings.at("processing_mode", "response_body_mode")
		return other.isProcessor() && other.index != tap.index && !other.isObserving() &&
			(streamed(body) || fullDuplex(body) || other.settings.at("allow_mode_override").isTrue())
	}
	if tap.isObserving() || c.atLeast(1, 38, 0) || !slices.ContainsFunc(ch.filters, streamsInline) {
		return
	}
	why := "Inline beside another streaming ext_proc filter, Envoy before 1.38 gives some clients an empty 200."
	if c.version == nil {
		why += " A bootstrap does not tell the version; a config dump does."
	}
	c.trap("inline-beside-processor", tap.settings.at("observability_mode"), why).setAsShipped()
}
