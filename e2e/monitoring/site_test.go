package monitoring

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// routeHeader picks a request's route, so that its path can be a real API's.
const routeHeader = "x-route"

const routerFilter = "          - name: envoy.filters.http.router\n"

// retries has Envoy try another replica when one refuses, or sends no headers in time.
const retries = `retry_policy: {retry_on: 5xx, num_retries: 2, per_try_timeout: %s,
                  host_selection_retry_max_attempts: 10,
                  retry_host_predicate: [{name: previous, typed_config: {"@type":
                    type.googleapis.com/envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate}}]}`

// route is one of Envoy's routes, with a cluster of its own and the traffic that it gets.
type route struct {
	name     string
	replicas []string // Names from startReplicas. The default is the sound one.
	tryFor   string   // If set, Envoy gives each attempt this long, and tries again.
	flows    []flow
}

// site is a real Envoy with a real tap, in front of replicas that are sound and replicas that are not.
type site struct {
	envoy    *gateway.Envoy
	tap      *harness.Tap
	replicas map[string]string // It maps each replica's name to its address.
}

// startSite takes the shipped bootstrap, with any filters that the test has added.
func startSite(t *testing.T, form harness.Form, routes []route, tap gateway.TapOptions) *site {
	s := &site{replicas: startReplicas(t), tap: harness.StartTap(t, tap)}
	// On a starved machine the shipped timeouts would have Envoy drop a healthy tap.
	form = form.With(t, "connection_keepalive: {interval: 1s, timeout: 1s}", "")
	form = form.With(t, "      timeout: 1s\n", "      timeout: 60s\n")
	for _, r := range routes {
		form = s.withRoute(t, form, r)
	}
	options := gateway.EnvoyOptions{Config: form.Config, Backend: s.replicas["sound"], Tap: s.tap.Address}
	s.envoy = harness.StartEnvoy(t, options)
	harness.Must(t, s.envoy.AwaitTaps(t.Context(), 1))
	return s
}

func (s *site) withRoute(t *testing.T, form harness.Form, r route) harness.Form {
	addresses := []string{s.replicas["sound"]}
	if len(r.replicas) > 0 {
		addresses = nil
		for _, name := range r.replicas {
			addresses = append(addresses, s.replicas[name])
		}
	}
	action := "cluster: " + r.name + ", timeout: 0s"
	if r.tryFor != "" {
		action += ", " + fmt.Sprintf(retries, r.tryFor)
	}
	match := fmt.Sprintf("{prefix: /, headers: [{name: %s, string_match: {exact: %s}}]}", routeHeader, r.name)
	entry := fmt.Sprintf("              - {name: %s, match: %s, route: {%s}}\n", r.name, match, action)
	form = form.With(t, "routes:\n", "routes:\n"+entry)
	return withCluster(t, form, r.name, addresses...)
}

func withCluster(t *testing.T, form harness.Form, name string, addresses ...string) harness.Form {
	var endpoints []string
	for _, address := range addresses {
		host, port, _ := net.SplitHostPort(address)
		endpoints = append(endpoints,
			fmt.Sprintf("{endpoint: {address: {socket_address: {address: %s, port_value: %s}}}}", host, port))
	}
	const cluster = `  - name: %[1]s
    load_assignment: {cluster_name: %[1]s, endpoints: [{lb_endpoints: [%s]}]}
    circuit_breakers: {thresholds: [{max_retries: 1000}]}
`
	return form.With(t, "  clusters:\n", "  clusters:\n"+fmt.Sprintf(cluster, name, strings.Join(endpoints, ", ")))
}

// withFilters adds filters between the tap's and Envoy's router.
func withFilters(t *testing.T, form harness.Form, filters string) harness.Form {
	var indented strings.Builder
	for line := range strings.Lines(filters) {
		indented.WriteString("          " + line)
	}
	return form.With(t, routerFilter, indented.String()+routerFilter)
}

// envoyStats returns the URL at which Prometheus scrapes Envoy.
func (s *site) envoyStats() string { return s.envoy.AdminURL + "/stats/prometheus?filter=ssetap" }
