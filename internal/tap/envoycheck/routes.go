package envoycheck

import (
	"fmt"
	"time"
)

const (
	defaultRouteTimeout = 15 * time.Second
	longRouteTimeout    = 5 * time.Minute // From here on, a timeout is taken to be chosen with streams in mind.
)

// checkRoutes looks at the routes on which the tap runs. The zero processor stands for a tap yet to be added.
func (c checker) checkRoutes(m manager, tap processor) {
	table := m.at("route_config")
	if !table.present() {
		table = c.routes[m.at("rds", "route_config_name").text()]
	}
	if !table.present() {
		fix := useDump
		if c.isDump {
			fix = "see that each route which serves streams has timeout: 0s"
		}
		c.add(note, m.node, "This listener's routes are not in the file, so they were not checked.", fix)
		return
	}
	observed := false
	for _, host := range table.at("virtual_hosts").items() {
		for _, route := range host.at("routes").items() {
			if route = route.as("route"); c.checkOverrides(tap, route, host, table) {
				observed = true
				c.checkRouteAction(route.like(c.model.route).at("route"))
			}
		}
	}
	if disabled := tap.entry.at("disabled"); disabled.isTrue() && !observed {
		c.remove(trap, disabled, "The filter is off and no route turns it on.")
	}
}

// checkOverrides checks the tap's per-route settings, given the scopes from the narrowest, and tells whether it runs there.
func (c checker) checkOverrides(tap processor, scopes ...node) (runs bool) {
	for _, scope := range scopes {
		perRoute, typeName := scope.at("typed_per_filter_config", tap.entry.name()).unwrap()
		if typeName == "" || !tap.isTap {
			continue
		}
		off := perRoute.at("disabled").isTrue()
		if wrapped := perRoute.at("config"); wrapped.present() { // A FilterConfig.
			perRoute, _ = wrapped.unwrap()
		}
		if off || perRoute.at("disabled").isTrue() {
			return false
		}
		overrides := perRoute.at("overrides").like(tap.settings.model)
		ifSet := func(key string, check func(node)) {
			if override := overrides.at(key); override.present() {
				check(override)
			}
		}
		ifSet("failure_mode_allow", c.checkFailureMode)
		ifSet("processing_mode", c.checkProcessingMode)
		ifSet("grpc_service", c.checkService)
		return true
	}
	return !tap.entry.at("disabled").isTrue()
}

func (c checker) checkRouteAction(action node) {
	if !action.present() {
		return // A redirect or a direct response.
	}
	timeout := action.at("timeout")
	if limit := timeout.duration(defaultRouteTimeout); limit > 0 {
		severity := trap
		if limit >= longRouteTimeout {
			severity = note
		}
		c.set(severity, timeout, fmt.Sprintf("Envoy cuts every stream on this route after %v s.", limit.Seconds()))
	}
	names := []string{action.at("cluster").text()}
	for _, weighted := range action.at("weighted_clusters", "clusters").items() {
		names = append(names, weighted.name())
	}
	for _, name := range names {
		if cluster, found := c.clusters[name]; found {
			c.checkBackendCluster(cluster)
		}
	}
}
