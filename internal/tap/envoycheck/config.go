package envoycheck

import (
	"slices"
	"strings"
)

// The kinds of resource that others refer to by name.
const (
	kindCluster    = "cluster"
	kindRouteTable = "route configuration"
	kindFilter     = "filter"
)

// config is what a bootstrap, a config dump or a file of xDS resources holds, in one shape.
type config struct {
	input        *input
	root         node
	managers     []node            // The HTTP connection managers.
	resources    map[Resource]node // Clusters, route configurations from RDS, and filters from ECDS.
	routeTables  []node            // The route configurations from RDS, in order.
	clusterList  node              // Where a new cluster goes. Its source is nil if there is no such place.
	lds          node              // A bootstrap's source of listeners.
	adminPort    string
	version      []int // Envoy's major, minor and patch numbers. Only a dump has them.
	hasListeners bool
	isBootstrap  bool
	isDump       bool
	usesCDS      bool // A bootstrap whose clusters are not all in the file.
	shared       bool // Part of a configuration that goes on in other documents.
}

func (c *config) readBootstrap(bootstrap node) {
	c.isBootstrap = true
	c.adminPort = adminPort(bootstrap)
	for _, listener := range bootstrap.at("static_resources", "listeners").items() {
		c.addListener(listener)
	}
	c.clusterList = bootstrap.at("static_resources", "clusters")
	for _, cluster := range c.clusterList.items() {
		c.keep(kindCluster, cluster)
	}
	cds := bootstrap.at("dynamic_resources", "cds_config")
	c.usesCDS = cds.present()
	c.lds = bootstrap.at("dynamic_resources", "lds_config")
	c.link(c.lds)
	c.link(cds)
}

func adminPort(bootstrap node) string {
	return bootstrap.at("admin", "address", "socket_address", "port_value").text()
}

func (c *config) link(configSource node) {
	if file := linkedPath(configSource); file != "" && configSource.source.depth == 0 && !c.isDump {
		c.input.links = append(c.input.links, file)
	}
}

func isDumpSection(n node) bool {
	return strings.Contains(n.at("@type").text(), "envoy.admin.") ||
		n.hasAny("static_listeners", "dynamic_listeners", "dynamic_active_clusters", "dynamic_route_configs")
}

// readDump takes what is serving now, and leaves out what is warming or draining.
func (c *config) readDump(sections ...node) {
	c.isDump = true
	for _, section := range sections {
		c.readDumpEntry(section) // With ?resource=, Envoy lists entries in place of sections.
		for _, list := range []string{
			"static_listeners", "dynamic_listeners", "static_clusters", "dynamic_active_clusters",
			"dynamic_route_configs", "ecds_filters",
		} {
			for _, entry := range section.at(list).items() {
				c.readDumpEntry(entry)
			}
		}
		isClusters := strings.HasSuffix(section.at("@type").text(), ".ClustersConfigDump")
		if isClusters || section.hasAny("dynamic_active_clusters") {
			c.clusterList = section.at("dynamic_active_clusters")
		}
		if bootstrap := section.at("bootstrap"); bootstrap.present() {
			c.lds = bootstrap.at("dynamic_resources", "lds_config")
			c.adminPort = adminPort(bootstrap)
			c.version = version(bootstrap.at("node", "user_agent_build_version", "version"))
		}
	}
}

func (c *config) readDumpEntry(entry node) {
	c.addListener(entry.at("listener"))
	c.addListener(entry.at("active_state", "listener"))
	c.keep(kindCluster, entry.at("cluster"))
	c.keep(kindRouteTable, entry.at("route_config"))
	c.keep(kindFilter, entry.at("ecds_filter"))
}

func version(semantic node) []int {
	if !semantic.present() {
		return nil
	}
	part := func(name string) int { return int(semantic.at(name).number(0)) }
	return []int{part("major_number"), part("minor_number"), part("patch")}
}

func isCluster(n node) bool {
	return strings.HasSuffix(n.at("@type").text(), ".v3.Cluster") ||
		n.name() != "" && n.hasAny("load_assignment", "eds_cluster_config", "lb_policy")
}

func (c *config) keep(kind string, resource node) {
	if !resource.present() {
		return
	}
	resource = resource.as(kind)
	c.resources[Resource{kind, resource.name()}] = resource
	if kind == kindRouteTable {
		c.routeTables = append(c.routeTables, resource)
	}
}

func (c *config) addListener(listener node) {
	c.hasListeners = c.hasListeners || listener.present()
	listener = listener.as("listener")
	for _, chain := range append(listener.at("filter_chains").items(), listener.at("default_filter_chain")) {
		for _, filter := range chain.at("filters").items() {
			manager, typeName := filter.at("typed_config").unwrap()
			if strings.HasSuffix(typeName, ".HttpConnectionManager") {
				c.managers = append(c.managers, manager)
				c.link(manager.at("rds", "config_source"))
			}
		}
	}
}

// scope returns the configurations in which this one's names are looked up: itself, those in the same ConfigMap,
// and then the other shared ones.
func (c *config) scope() []*config {
	near, far := []*config{c}, []*config{}
	for _, other := range c.input.configs {
		switch {
		case other == c || !other.shared:
		case other.root.source.holder == c.root.source.holder:
			near = append(near, other)
		default:
			far = append(far, other)
		}
	}
	return append(near, far...)
}

// find returns the named resource, or an absent node.
func (c *config) find(kind, name string) node {
	if own, found := c.resources[Resource{kind, name}]; found {
		return own
	}
	for _, other := range c.scope() {
		if resource, found := other.resources[Resource{kind, name}]; found {
			return resource
		}
	}
	return node{}
}

// allClusters returns the list that a missing cluster would be in. It fails if the input lacks that list.
func (c *config) allClusters() (list node, ok bool) {
	for _, other := range c.scope() {
		if other.clusterList.source != nil && !other.usesCDS {
			return other.clusterList, true
		}
	}
	return node{}, false
}

// endpoints returns the addresses of a cluster's members.
func endpoints(cluster node) []node {
	var addresses []node
	for _, locality := range cluster.at("load_assignment", "endpoints").items() {
		for _, member := range locality.at("lb_endpoints").items() {
			addresses = append(addresses, member.at("endpoint", "address"))
		}
	}
	return addresses
}

// atLeast reports whether Envoy is known to be of this version or a later one.
func (c *config) atLeast(version ...int) bool { return slices.Compare(c.version, version) >= 0 }
