package envoycheck

import (
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

const (
	defaultLogBuffer = 16 << 10
	minLogBuffer     = 4 << 20
	retriedCondition = "upstream.request_attempt_count > 1"
)

// checkLogs looks at the listener's log of requests and at its router's log of attempts.
func (c checker) checkLogs(ch chain) {
	logs := ch.manager.at("access_log")
	if log, found := c.tapLog(logs); found {
		c.checkLogBuffer(log)
		c.checkRetriesPass(log.at("filter", "extension_filter", "typed_config", "expression"))
	} else {
		c.note("no-access-log", logs, "No access log goes to the tap, so the state of every cut request is unknown.").
			append(calling(c.model.accessLog, ch.tapCluster()))
	}
	if i := slices.IndexFunc(ch.filters, filter.isRouter); i >= 0 {
		c.checkAttemptLog(ch.filters[i], ch.tapCluster())
	}
}

// tapLog returns the item of a list of access logs that goes to the tap.
func (c checker) tapLog(logs node) (log node, found bool) {
	for _, log := range logs.items() {
		settings, _ := log.at("typed_config").unwrap()
		if c.callsTap(settings.at("common_config", "grpc_service")) {
			return log.like(c.model.accessLog), true
		}
	}
	return node{}, false
}

func (c checker) checkLogBuffer(log node) {
	settings, _ := log.at("typed_config").unwrap()
	common := settings.at("common_config")
	if flush := common.at("buffer_flush_interval"); flush.duration(time.Second) > time.Second/2 {
		c.trap("access-log-flush", flush,
			"The tap waits one second for an entry of the log, and this interval uses that up.").setAsShipped()
	}
	if size := common.at("buffer_size_bytes"); size.number(defaultLogBuffer) < minLogBuffer {
		c.trap("access-log-buffer", size, "When thousands of streams end at once, Envoy drops the entries "+
			"that do not fit, and the state of those requests is unknown.").setAsShipped()
	}
}

// checkRetriesPass looks at the CEL filter of the log of requests. An attempt's own entry does not say whether it
// was the first, so only the request's entry can tell when a retry that succeeded began.
func (c checker) checkRetriesPass(expression node) {
	if !expression.present() || strings.Contains(expression.text(), "request_attempt_count") {
		return
	}
	wider := strings.TrimSpace(expression.text()) + " || " + retriedCondition
	c.note("retries-not-logged", expression, "This filter holds back a request that succeeds on a retry, "+
		"so the tap cannot tell how long it waited.").
		setNode(&yaml.Node{Kind: yaml.ScalarNode, Value: wider, Style: yaml.DoubleQuotedStyle})
}

func (c checker) checkAttemptLog(router filter, tapCluster string) {
	const why = "The router does not log failed attempts to the tap, so a replica that retries hide is never named."
	logs := router.settings.at("upstream_log")
	log, found := c.tapLog(logs)
	if found {
		c.checkLogBuffer(log)
		return
	}
	if !router.settings.present() {
		c.note("retries-not-logged", router.settings, why).
			setNode(modelAt(c.model.routerCalling(tapCluster), "typed_config"))
		return
	}
	c.note("retries-not-logged", logs, why).append(attemptLog(c.model.routerCalling(tapCluster)))
}
