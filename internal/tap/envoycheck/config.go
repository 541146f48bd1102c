package envoycheck

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// config is what a bootstrap or a config dump holds, in one shape.
type config struct {
	managers    []manager
	clusters    map[string]node
	clusterList node            // Where a new cluster goes.
	routes      map[string]node // Route configurations from RDS.
	discovered  map[string]node // HTTP filters from ECDS.
	version     []int           // Envoy's major, minor and patch numbers. Only a dump has them.
	isDump      bool
	usesCDS     bool // A bootstrap whose clusters are not all in the file.
}

// manager is an HTTP connection manager.
type manager struct {
	node
	dynamic bool
}

func load(input []byte) (*config, error) {
	root, err := decode(input)
	if err != nil {
		return nil, err
	}
	c := &config{clusters: map[string]node{}, routes: map[string]node{}, discovered: map[string]node{}}
	switch dynamic := root.at("dynamic_resources"); {
	case root.at("configs").present():
		c.readDump(root.at("configs"))
	case root.at("static_resources").present() || dynamic.present() || root.at("admin").present():
		c.readBootstrap(root.at("static_resources"))
		c.usesCDS = dynamic.at("cds_config").present()
		if dynamic.at("lds_config").present() && !slices.ContainsFunc(c.managers, c.hasTap) {
			return nil, errors.New("this bootstrap gets its listeners from xDS: check the output of Envoy's /config_dump instead")
		}
	case root.at("apiVersion").present() && root.at("kind").present():
		return nil, fmt.Errorf("this is a Kubernetes %.40q: check an Envoy bootstrap or the output of /config_dump", root.at("kind").text())
	default:
		return nil, errors.New("neither an Envoy bootstrap (no static_resources) nor a config dump (no configs)")
	}
	if len(c.managers) == 0 {
		return nil, errors.New("no listener has an HTTP connection manager, so ssetap has nowhere to go")
	}
	return c, nil
}

func (c *config) readBootstrap(resources node) {
	for _, listener := range resources.at("listeners").items() {
		c.addListener(listener, false)
	}
	c.clusterList = resources.at("clusters")
	for _, cluster := range c.clusterList.items() {
		c.clusters[cluster.name()] = cluster.as("cluster")
	}
}

// readDump takes what is serving now, and leaves out what is warming or draining.
func (c *config) readDump(sections node) {
	c.isDump, c.clusterList = true, sections
	for _, section := range sections.items() {
		index := func(into map[string]node, list, key, kind string) {
			for _, entry := range section.at(list).items() {
				into[entry.at(key).name()] = entry.at(key).as(kind)
			}
		}
		index(c.clusters, "static_clusters", "cluster", "cluster")
		index(c.clusters, "dynamic_active_clusters", "cluster", "cluster")
		index(c.routes, "dynamic_route_configs", "route_config", "route configuration")
		index(c.discovered, "ecds_filters", "ecds_filter", "filter")
		for _, entry := range section.at("static_listeners").items() {
			c.addListener(entry.at("listener"), false)
		}
		for _, entry := range section.at("dynamic_listeners").items() {
			c.addListener(entry.at("active_state", "listener"), true)
		}
		if strings.HasSuffix(section.at("@type").text(), ".ClustersConfigDump") {
			c.clusterList = section.at("dynamic_active_clusters")
		}
		if v := section.at("bootstrap", "node", "user_agent_build_version", "version"); v.present() {
			c.version = []int{int(v.at("major_number").number(0)), int(v.at("minor_number").number(0)), int(v.at("patch").number(0))}
		}
	}
}

func (c *config) addListener(listener node, dynamic bool) {
	listener = listener.as("listener")
	for _, chain := range append(listener.at("filter_chains").items(), listener.at("default_filter_chain")) {
		for _, filter := range chain.at("filters").items() {
			if message, typeName := filter.at("typed_config").unwrap(); strings.HasSuffix(typeName, ".HttpConnectionManager") {
				c.managers = append(c.managers, manager{message, dynamic})
			}
		}
	}
}

// processor is an ext_proc filter.
type processor struct {
	entry    node // Its item in http_filters.
	settings node
	isTap    bool
}

// processors returns a manager's ext_proc filters in order.
func (c *config) processors(m manager) []processor {
	var found []processor
	for _, entry := range m.at("http_filters").items() {
		filter := entry
		if entry.at("config_discovery").present() {
			filter = c.discovered[entry.name()]
		}
		if settings, typeName := filter.at("typed_config").unwrap(); strings.HasSuffix(typeName, ".ExternalProcessor") {
			isTap := namesTap(entry.at("name"), settings.at("stat_prefix")) || c.callsTap(settings.at("grpc_service"))
			found = append(found, processor{entry, settings, isTap})
		}
	}
	return found
}

func (c *config) hasTap(m manager) bool {
	return slices.ContainsFunc(c.processors(m), func(p processor) bool { return p.isTap })
}

// callsTap recognises the tap by its name or its default port.
func (c *config) callsTap(service node) bool {
	cluster := service.at("envoy_grpc", "cluster_name")
	if namesTap(cluster, service.at("envoy_grpc", "authority"), service.at("google_grpc", "target_uri")) {
		return true
	}
	for _, locality := range c.clusters[cluster.text()].at("load_assignment", "endpoints").items() {
		for _, member := range locality.at("lb_endpoints").items() {
			address := member.at("endpoint", "address")
			if address.at("socket_address", "port_value").is("9702") || namesTap(address.at("socket_address", "address"), address.at("pipe", "path")) {
				return true
			}
		}
	}
	return false
}

func namesTap(names ...node) bool {
	return slices.ContainsFunc(names, func(n node) bool { return strings.Contains(strings.ToLower(n.text()), "ssetap") })
}

// atLeast is false when the version is unknown.
func (c *config) atLeast(version ...int) bool { return slices.Compare(c.version, version) >= 0 }
