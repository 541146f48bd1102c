package deploy

import (
	"strings"
	"testing"
	"time"
)

// egctl holds Envoy Gateway's own translator. It takes minutes to compile, so `make test` does not install it:
//
//	go install github.com/envoyproxy/gateway/cmd/egctl@v1.9.1
func TestEnvoyRunsWhatEnvoyGatewayMakesOfThePolicies(t *testing.T) {
	need(t, "egctl")
	resources := strings.Join([]string{
		read(t, "testdata/gateway.yaml"), read(t, example("envoy-gateway/policy.yaml")), read(t, example("envoy-gateway/patch.yaml")),
	}, "---\n")
	out := run(t, "egctl", "x", "translate", "--from", "gateway-api", "--to", "xds", "--file", write(t, "resources.yaml", resources))
	out = strings.NewReplacer("192.0.2.1", "127.0.0.1", "192.0.2.2", "127.0.0.1", "0.0.0.0", "127.0.0.1").Replace(out)
	dump := at(documents(t, out), 0, "xds", "default/llm")
	expectNoFindings(t, toYAML(t, dump))

	// Envoy Gateway gives the gRPC service a timeout of 10 s, which must not end the observation.
	expectObserved(t, staticBootstrap(t, dump), 11*time.Second)
}

// staticBootstrap puts in one file what Envoy would get from the control plane.
func staticBootstrap(t *testing.T, dump any) string {
	t.Helper()
	find := func(section, name, nameField string, path ...any) object {
		for _, config := range list(at(dump, "configs")) {
			for _, entry := range list(at(config, section)) {
				if resource, _ := at(entry, path...).(object); resource[nameField] == name {
					delete(resource, "@type")
					return resource
				}
			}
		}
		t.Fatalf("%s has no %s", section, name)
		return nil
	}
	listener := find("dynamicListeners", "default/llm/http", "name", "activeState", "listener")
	manager := at(listener, "defaultFilterChain", "filters", 0, "typedConfig").(object)
	manager["routeConfig"] = find("dynamicRouteConfigs", "default/llm/http", "name", "routeConfig")
	delete(manager, "rds")
	var clusters []any
	for _, name := range []string{"httproute/default/models/rule/0", "envoyextensionpolicy/default/ssetap/extproc/0"} {
		cluster := find("dynamicActiveClusters", name, "name", "cluster")
		cluster["type"], cluster["loadAssignment"] = "STATIC", find("dynamicEndpointConfigs", name, "clusterName", "endpointConfig")
		delete(cluster, "edsClusterConfig")
		clusters = append(clusters, cluster)
	}
	text := toYAML(t, object{"static_resources": object{"listeners": []any{listener}, "clusters": clusters}})
	return "admin: {address: {socket_address: {address: 127.0.0.1, port_value: 9701}}}\n" +
		strings.NewReplacer("portValue", "port_value", "/dev/stdout", write(t, "access.log", "")).Replace(text)
}
