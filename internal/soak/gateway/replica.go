package gateway

import (
	"errors"
	"maps"
	"net"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Requests chooses some of a gateway's requests.
type Requests int

// The choices.
const (
	NoRequests Requests = iota
	AllRequests
	MarkedRequests // Those that have DeadReplicaHeader.
)

// DeadReplicaHeader marks a request for MarkedRequests, whatever its value.
const DeadReplicaHeader = "x-mock-dead-replica"

const (
	backendPort    = 8000
	retriedCluster = "backend-with-dead-replica"
)

type (
	mapping  = map[string]any
	sequence = []any
)

// retryPolicy tries once more, at the next priority. It retries no fault of the backend itself.
var retryPolicy = mapping{
	"retry_on": "connect-failure", "num_retries": 1,
	"retry_priority": mapping{
		"name": "envoy.retry_priorities.previous_priorities",
		"typed_config": mapping{
			"@type": "type.googleapis.com/" +
				"envoy.extensions.retry.priority.previous_priorities.v3.PreviousPrioritiesConfig",
			"update_frequency": 1,
		},
	},
}

// addDeadReplica returns the bootstrap with a replica that refuses every connection until the stack stops.
func (s *Stack) addDeadReplica(config string, which Requests) (string, error) {
	// The near end of a connection holds a port on which nothing listens, and which nothing else is given.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	s.stops = append(s.stops, func() { _ = listener.Close() })
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}} // Unless bound, the port can be shared.
	conn, err := dialer.Dial("tcp", listener.Addr().String())
	if err != nil {
		return "", err
	}
	s.stops = append(s.stops, func() { _ = conn.Close() })
	s.DeadReplica = conn.LocalAddr().String()
	return withDeadReplica(config, conn.LocalAddr().(*net.TCPAddr).Port, which)
}

// withDeadReplica routes the requests to a copy of the backend's cluster, in which the dead replica has the first
// priority. So each of them is tried exactly twice.
func withDeadReplica(config string, port int, which Requests) (string, error) {
	var bootstrap mapping
	if err := yaml.Unmarshal([]byte(config), &bootstrap); err != nil {
		return "", err
	}
	resources, _ := bootstrap["static_resources"].(mapping)
	clusters, _ := resources["clusters"].(sequence)
	at := slices.IndexFunc(clusters, func(cluster any) bool {
		return slices.ContainsFunc(holders(cluster, "port_value"), func(address mapping) bool {
			return address["port_value"] == backendPort
		})
	})
	if at < 0 {
		return "", errors.New("a dead replica needs a static cluster whose endpoint is on port 8000")
	}
	backend, _ := clusters[at].(mapping)
	resources["clusters"] = append(clusters, clusterWithDeadReplica(backend, port))

	for _, host := range holders(resources, "routes") {
		routes, _ := host["routes"].(sequence)
		var all sequence
		for _, item := range routes {
			route, _ := item.(mapping)
			if action, _ := route["route"].(mapping); action["cluster"] == backend["name"] {
				all = append(all, retriedRoute(route, action, which))
			}
			all = append(all, item)
		}
		host["routes"] = all
	}
	changed, err := yaml.Marshal(bootstrap)
	return string(changed), err
}

func clusterWithDeadReplica(backend mapping, port int) mapping {
	replica := func(priority, port int) mapping {
		address := mapping{"socket_address": mapping{"address": "127.0.0.1", "port_value": port}}
		return mapping{"priority": priority, "lb_endpoints": sequence{mapping{"endpoint": mapping{"address": address}}}}
	}
	const many = 100_000 // Envoy allows three retries at once by default.
	limits := mapping{"max_connections": many, "max_requests": many, "max_pending_requests": many, "max_retries": many}
	cluster := maps.Clone(backend)
	cluster["name"] = retriedCluster
	cluster["circuit_breakers"] = mapping{"thresholds": sequence{limits}}
	cluster["load_assignment"] = mapping{
		"cluster_name": retriedCluster, "endpoints": sequence{replica(0, port), replica(1, backendPort)},
	}
	return cluster
}

func retriedRoute(route, action mapping, which Requests) mapping {
	route, action = maps.Clone(route), maps.Clone(action)
	action["cluster"], action["retry_policy"] = retriedCluster, retryPolicy
	route["route"] = action
	if match, ok := route["match"].(mapping); ok && which == MarkedRequests {
		match = maps.Clone(match)
		headers, _ := match["headers"].(sequence)
		match["headers"] = append(slices.Clip(headers), mapping{"name": DeadReplicaHeader, "present_match": true})
		route["match"] = match
	}
	return route
}

// holders returns the mappings within a YAML value that have this key.
func holders(value any, key string) (found []mapping) {
	switch value := value.(type) {
	case sequence:
		for _, item := range value {
			found = append(found, holders(item, key)...)
		}
	case mapping:
		if _, has := value[key]; has {
			return []mapping{value}
		}
		return holders(slices.Collect(maps.Values(value)), key)
	}
	return found
}
