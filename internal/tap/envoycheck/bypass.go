package envoycheck

import (
	"slices"
	"strings"
)

// checkBypass looks for streams that pass the listener without the tap being called. No counter shows those.
func (c checker) checkBypass(ch chain, tap filter) {
	disabled := tap.entry.at("disabled")
	if disabled.isTrue() && ch.table.present() && !slices.ContainsFunc(ch.routes, tap.runsOn) {
		c.trap("tap-disabled", disabled, "The filter is off and no route turns it on.").remove()
		return
	}
	for i, r := range ch.routes {
		switch {
		case !r.streams:
		case !tap.runsOn(r):
			c.reportRouteWithoutTap(r, tap)
		case ch.isChosenByFilter(r) && !tap.runsOn(ch.arrivalRoute(i)):
			c.reportRouteChosenLate(r, tap)
		}
	}
}

func (c checker) reportRouteWithoutTap(r route, tap filter) {
	if perRoute, _ := tap.on(r); perRoute.present() {
		c.note("route-without-tap", r.node, "The tap is turned off for this route, so its streams go unobserved.").
			advise("remove the tap's entry from typed_per_filter_config, unless that is meant")
		return
	}
	level := note
	if r.likelihood >= reached {
		level = trap
	}
	c.add(level, "route-without-tap", tap.entry.at("disabled").named("route", r.owner.Name),
		"The filter is off by default and this route does not turn it on, so its streams go unobserved.").remove()
}

func (c checker) reportRouteChosenLate(r route, tap filter) {
	const why = "Envoy picks the filters by the route that matches on arrival. This route matches only once " +
		"a filter has set a header, and until then the tap is off, so it is never called."
	if disabled := tap.entry.at("disabled"); disabled.isTrue() {
		c.trap("route-chosen-late", disabled.named("route", r.owner.Name), why).remove()
	} else {
		c.trap("route-chosen-late", r.node, why).advise("turn the tap on for the route that matches without the header")
	}
}

// isChosenByFilter reports whether the route asks for a header or metadata that one of the filters may set.
func (ch chain) isChosenByFilter(r route) bool {
	if len(r.at("match", "dynamic_metadata").items()) > 0 {
		return true
	}
	return slices.ContainsFunc(r.at("match", "headers").items(), func(header node) bool {
		name := strings.ToLower(header.name())
		maySet := func(f filter) bool { return f.maySetHeader(name) }
		return !strings.HasPrefix(name, ":") && slices.ContainsFunc(ch.filters, maySet)
	})
}

func (f filter) maySetHeader(name string) bool {
	if f.isLua() {
		return strings.Contains(strings.ToLower(luaScript(f, node{}).text()), name)
	}
	return f.isOtherProcessor() && !f.isObserving() || f.typeName == "Wasm" ||
		f.settings.at("clear_route_cache").isTrue() // ext_authz and jwt_authn route anew only with this.
}

// arrivalRoute returns the route that a request for the ith one matches while it lacks that one's headers.
func (ch chain) arrivalRoute(i int) route {
	wanted := ch.routes[i]
	path := wanted.path
	if wanted.matchesPath(chatPath) {
		path = chatPath
	}
	last := i
	for last+1 < len(ch.routes) && len(ch.routes[last+1].earlier) > 0 {
		last++
	}
	arrival, _ := firstToTake(ch.routes[i-len(wanted.earlier):last+1], path)
	return arrival
}
