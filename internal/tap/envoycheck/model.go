package envoycheck

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/internal/tap/envoycheck/yamledit"
)

// model holds the parts of the shipped configuration, from which every fix is quoted.
type model struct {
	filter, accessLog, tapCluster, backendCluster *yaml.Node
	stampedFilter, stamp, backendFilter, router   *yaml.Node
}

func parseModel(tapAddress string) (model, error) {
	var plain, stamped, backend yaml.Node
	err := errors.Join(
		yaml.Unmarshal([]byte(envoy.Observing), &plain),
		yaml.Unmarshal([]byte(envoy.Stamped), &stamped),
		yaml.Unmarshal([]byte(envoy.BackendFilter), &backend),
	)
	if err != nil {
		return model{}, fmt.Errorf("the built-in configuration: %w", err)
	}
	clusters := modelAt(firstItem(&plain), "static_resources", "clusters").Content
	stampedFilters := modelAt(modelManager(&stamped), "http_filters").Content
	m := model{
		filter:         firstIn(modelManager(&plain), "http_filters"),
		accessLog:      firstIn(modelManager(&plain), "access_log"),
		backendCluster: clusters[0],
		tapCluster:     clusters[len(clusters)-1],
		stampedFilter:  stampedFilters[0],
		stamp:          stampedFilters[1],
		router:         stampedFilters[len(stampedFilters)-1],
		backendFilter:  firstItem(firstItem(&backend)),
	}
	if tapAddress != "" {
		err = pointAt(m.tapCluster, tapAddress)
	}
	return m, err
}

func modelManager(bootstrap *yaml.Node) *yaml.Node {
	resources := modelAt(firstItem(bootstrap), "static_resources")
	return modelAt(firstIn(resources, "listeners", "filter_chains", "filters"), "typed_config")
}

// firstIn descends through the first item of each named list.
func firstIn(n *yaml.Node, lists ...string) *yaml.Node {
	for _, list := range lists {
		n = firstItem(modelAt(n, list))
	}
	return n
}

// pointAt gives the shipped tap cluster another address.
func pointAt(cluster *yaml.Node, address string) error {
	member := firstIn(modelAt(cluster, "load_assignment"), "endpoints", "lb_endpoints")
	target := modelAt(member, "endpoint", "address")
	if socket, isUnix := strings.CutPrefix(address, "unix:"); isUnix && socket != "" {
		return target.Encode(map[string]any{"pipe": map[string]string{"path": socket}})
	}
	host, port, err := net.SplitHostPort(address)
	number, portErr := strconv.ParseUint(port, 10, 16)
	if err != nil || portErr != nil || host == "" || number == 0 {
		return fmt.Errorf("--tap-address: %q is neither HOST:PORT nor unix:PATH", address)
	}
	modelAt(target, "socket_address", "address").SetString(host)
	modelAt(target, "socket_address", "port_value").Value = strconv.FormatUint(number, 10)
	if net.ParseIP(host) == nil {
		// Unlike STRICT_DNS, this keeps the cluster to one member, however many addresses the name has.
		insertSettings(cluster, "type", "LOGICAL_DNS", "dns_lookup_family", "V4_PREFERRED")
	}
	if !isLoopback(host) { // Several taps may share the address. checkSharedHealth has the reasons.
		health := firstIn(cluster, "health_checks")
		insertSettings(health, "reuse_connection", "false")
		modelAt(health, "unhealthy_threshold").Value = strconv.Itoa(sharedUnhealthyThreshold)
	}
	return nil
}

// insertSettings adds keys and their values to a mapping, after its first entry.
func insertSettings(mapping *yaml.Node, keysAndValues ...string) {
	for i, text := range keysAndValues {
		mapping.Content = slices.Insert(mapping.Content, 2+i, yamledit.Scalar(text))
	}
}

// tapClusterFor returns the tap's cluster as an item of this list, under the name that a filter calls.
func (m model) tapClusterFor(list node, name string) *yaml.Node {
	cluster := yamledit.Copy(m.tapCluster)
	modelAt(cluster, "name").SetString(name)
	modelAt(cluster, "load_assignment", "cluster_name").SetString(name)
	if list.path != nil && list.path.step == "resources" { // A CDS file gives the type of each resource.
		key := &yaml.Node{Kind: yaml.ScalarNode, Value: "@type", Style: yaml.DoubleQuotedStyle}
		typeURL := yamledit.Scalar("type.googleapis.com/envoy.config.cluster.v3.Cluster")
		cluster.Content = slices.Insert(cluster.Content, 0, key, typeURL)
	}
	return cluster
}

// calling returns a copy of a shipped filter or access log that calls the tap through the given cluster.
func calling(item *yaml.Node, cluster string) *yaml.Node {
	item = yamledit.Copy(item)
	settings := modelAt(item, "typed_config")
	service := cmp.Or(modelAt(settings, "grpc_service"), modelAt(settings, "common_config", "grpc_service"))
	if cluster != "" {
		modelAt(service, "envoy_grpc", "cluster_name").SetString(cluster)
	}
	return item
}

// routerCalling returns a copy of the shipped router that logs its attempts to the given cluster.
func (m model) routerCalling(cluster string) *yaml.Node {
	router := yamledit.Copy(m.router)
	log := attemptLog(router)
	*log = *calling(log, cluster)
	return router
}

func attemptLog(router *yaml.Node) *yaml.Node {
	return firstIn(modelAt(router, "typed_config"), "upstream_log")
}

func modelAt(n *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		var child *yaml.Node
		for i := 0; n != nil && n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
			if n.Content[i].Value == key {
				child = n.Content[i+1]
			}
		}
		n = child
	}
	return n
}

func firstItem(n *yaml.Node) *yaml.Node {
	if n == nil || n.Kind == yaml.MappingNode || len(n.Content) == 0 {
		return nil
	}
	return n.Content[0]
}

// oneLine writes a value in YAML's flow style, without comments.
func oneLine(n *yaml.Node) string {
	var parts []string
	for _, child := range n.Content {
		parts = append(parts, oneLine(child))
	}
	switch {
	case n.Kind == yaml.SequenceNode:
		return "[" + strings.Join(parts, ", ") + "]"
	case n.Kind == yaml.MappingNode:
		var pairs []string
		for i := 0; i < len(parts); i += 2 {
			pairs = append(pairs, parts[i]+": "+parts[i+1])
		}
		return "{" + strings.Join(pairs, ", ") + "}"
	case n.Style == yaml.DoubleQuotedStyle:
		return fmt.Sprintf("%q", n.Value)
	}
	return n.Value
}

// listItem writes a value as an item to paste into a list, with its comments.
func listItem(n *yaml.Node) string {
	return strings.TrimSpace(yamledit.Render(&yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{n}}))
}
