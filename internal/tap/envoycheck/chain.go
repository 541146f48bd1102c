package envoycheck

import (
	"slices"
	"strings"
)

// filter is an HTTP filter.
type filter struct {
	index    int  // Its place in http_filters.
	entry    node // Its item there.
	settings node
	typeName string // The last part of its message's name, such as ExternalProcessor.
	isTap    bool
}

func (f filter) isProcessor() bool      { return f.typeName == "ExternalProcessor" }
func (f filter) isOtherProcessor() bool { return f.isProcessor() && !f.isTap }
func (f filter) isRouter() bool {
	return f.typeName == "Router" || f.entry.name() == "envoy.filters.http.router"
}
func (f filter) isLua() bool       { return f.typeName == "Lua" }
func (f filter) isObserving() bool { return f.settings.at("observability_mode").isTrue() }

// on reports whether the filter runs on a route, and returns its settings for that route if it has any.
// The zero route stands for a request that matches none.
func (f filter) on(r route) (perRoute node, runs bool) {
	for _, scope := range []node{r.node, r.host, r.table} {
		perRoute, typeName := scope.at("typed_per_filter_config", f.entry.name()).unwrap()
		if typeName == "" {
			continue
		}
		off := perRoute.at("disabled").isTrue()
		if wrapped := perRoute.at("config"); wrapped.present() { // A FilterConfig.
			perRoute, _ = wrapped.unwrap()
		}
		return perRoute, !off && !perRoute.at("disabled").isTrue()
	}
	return node{}, !f.entry.at("disabled").isTrue()
}

func (f filter) runsOn(r route) bool {
	_, runs := f.on(r)
	return runs
}

// chain is an HTTP connection manager with its filters and routes.
type chain struct {
	manager node
	filters []filter
	table   node // Its route configuration, which is absent if the input lacks it.
	routes  []route
}

func (c *config) newChain(manager node) chain {
	ch := chain{manager: manager, table: manager.at("route_config")}
	if rds := manager.at("rds"); rds.present() {
		ch.table = c.find(kindRouteTable, rds.at("route_config_name").text())
	}
	ch.routes = c.readRoutes(ch.table, manager.owner.Name)
	ch.filters = c.newFilters(manager.at("http_filters"))
	return ch
}

func (c *config) newFilters(list node) []filter {
	var filters []filter
	for i, entry := range list.items() {
		filters = append(filters, c.newFilter(i, entry))
	}
	return filters
}

func (c *config) newFilter(index int, entry node) filter {
	holder := entry
	if entry.at("config_discovery").present() {
		holder = c.find(kindFilter, entry.name())
	}
	settings, typeName := holder.at("typed_config").unwrap()
	f := filter{index: index, entry: entry, settings: settings}
	f.typeName = typeName[strings.LastIndex(typeName, ".")+1:]
	f.isTap = f.isProcessor() &&
		(namesTap(entry.at("name"), settings.at("stat_prefix")) || c.callsTap(settings.at("grpc_service")))
	return f
}

func (ch chain) hasTap() bool {
	return slices.ContainsFunc(ch.filters, func(f filter) bool { return f.isTap })
}

// tapCluster returns the name of the cluster through which the listener calls the tap, if it does.
func (ch chain) tapCluster() string {
	for _, f := range ch.filters {
		if f.isTap {
			return f.settings.at("grpc_service", "envoy_grpc", "cluster_name").text()
		}
	}
	return ""
}

// observes reports whether any filter calls the tap on the route.
func (ch chain) observes(r route) bool {
	return slices.ContainsFunc(ch.filters, func(f filter) bool { return f.isTap && f.runsOn(r) })
}

// callsTap reports whether a gRPC service is the tap, which it knows by its name or its default port.
func (c *config) callsTap(service node) bool {
	cluster := service.at("envoy_grpc", "cluster_name")
	return namesTap(cluster, service.at("envoy_grpc", "authority"), service.at("google_grpc", "target_uri")) ||
		leadsToTap(c.find(kindCluster, cluster.text()))
}

func leadsToTap(cluster node) bool {
	return namesTap(cluster.at("name")) || slices.ContainsFunc(endpoints(cluster), func(address node) bool {
		socket := address.at("socket_address")
		return socket.at("port_value").is("9702") || namesTap(socket.at("address"), address.at("pipe", "path"))
	})
}

func namesTap(names ...node) bool {
	return slices.ContainsFunc(names, func(n node) bool {
		return strings.Contains(strings.ToLower(n.text()), "ssetap")
	})
}
