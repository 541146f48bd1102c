package envoycheck

import (
	"slices"
	"strings"
)

var callWords = strings.Fields(`realtime live bidi voice ws websocket websockets`)

// socketUpgrade returns the item for WebSockets in a manager's or a route's upgrade_configs, or an absent node.
func socketUpgrade(holder node) node {
	for _, upgrade := range holder.at("upgrade_configs").items() {
		if upgrade.at("upgrade_type").is("websocket") {
			return upgrade
		}
	}
	return node{}
}

// allowsSocketsOn reports whether a request on the route may become a WebSocket. The route's own setting wins.
func (ch chain) allowsSocketsOn(r route) bool {
	upgrade := firstPresent(socketUpgrade(r.at("route")), socketUpgrade(ch.manager))
	enabled := upgrade.at("enabled")
	return upgrade.present() && (!enabled.present() || enabled.isTrue())
}

func (ch chain) allowsSockets() bool {
	return ch.allowsSocketsOn(route{}) || slices.ContainsFunc(ch.routes, ch.allowsSocketsOn)
}

// takesCalls reports whether the route allows WebSockets, and its path or its name says that it is there for them.
func (r route) takesCalls() bool {
	return r.hasSockets && r.forwards && mentions(r.path+" "+r.name(), callWords)
}

func (r route) takesOnlyCalls() bool { return r.takesCalls() && !r.streams }

// checkSocketFilters looks for filters that keep a route's WebSockets from opening, or from the tap.
func (c checker) checkSocketFilters(ch chain, r route) {
	own := socketUpgrade(ch.manager).at("filters")
	filters := ch.filters
	if len(own.items()) > 0 {
		filters = c.newFilters(own)
		if ch.hasTap() && !(chain{filters: filters}).hasTap() {
			c.note("sockets-without-tap", own, "WebSockets pass through these filters in place of http_filters, "+
				"so they go unobserved.").prepend(calling(c.model.filter, ch.tapCluster()))
		}
	}
	for _, f := range filters {
		perRoute, runs := f.on(r)
		if !runs || !f.isOtherProcessor() || f.isObserving() {
			continue
		}
		mode := firstPresent(perRoute.at("overrides", "processing_mode"), f.settings.at("processing_mode"))
		if body := mode.at("request_body_mode"); sendsBody(body) {
			c.trap("processor-hangs-sockets", body, "This inline processor asks for the request's body, which hangs "+
				"a WebSocket's handshake: always if it is buffered, and on some versions of Envoy if it is streamed.").
				advise("allow WebSockets only on routes of their own, and turn this processor off there")
		}
	}
}
