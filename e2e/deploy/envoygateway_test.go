package deploy

import (
	"strings"
	"testing"
)

// translate returns the config dump that Envoy Gateway makes of testdata/gateway.yaml and these resources.
// egctl holds its translator. That takes minutes to compile, so `make test` does not install it:
//
//	go install github.com/envoyproxy/gateway/cmd/egctl@v1.9.1
func translate(t *testing.T, manifests ...string) any {
	t.Helper()
	need(t, "egctl")
	file := write(t, "resources.yaml", strings.Join(append(manifests, read(t, "testdata/gateway.yaml")), "---\n"))
	out := run(t, "egctl", "x", "translate", "--from", "gateway-api", "--to", "xds", "--file", file)
	for _, address := range []string{"192.0.2.1", "0.0.0.0"} {
		out = strings.ReplaceAll(out, address, "127.0.0.1")
	}
	return at(documents(t, out), 0, "xds", "default/llm")
}

// httpRoute returns an HTTPRoute with these rules.
func httpRoute(t *testing.T, name string, rules ...any) string {
	return toYAML(t, object{
		"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute",
		"metadata": object{"name": name, "namespace": "default"},
		"spec":     object{"parentRefs": []any{object{"name": "llm"}}, "rules": rules},
	})
}

var toModels = []any{object{"name": "models", "port": 8000}}

// ownPolicy would take the place of an EnvoyExtensionPolicy of the Gateway on the route named chat.
const ownPolicy = `apiVersion: gateway.envoyproxy.io/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: own, namespace: default}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: chat}]
  lua: [{type: Inline, inline: "function envoy_on_request(handle) end"}]
`

func TestEnvoyRunsWhatEnvoyGatewayMakesOfThePolicies(t *testing.T) {
	chat := object{"backendRefs": toModels, "matches": []any{object{"path": object{"value": "/v1/chat"}}}}
	manifests := []string{
		httpRoute(t, "models", object{"backendRefs": toModels}), httpRoute(t, "chat", chat), ownPolicy,
		read(t, example("envoy-gateway/policy.yaml")),
	}
	dump := translate(t, append(manifests, read(t, example("envoy-gateway/patch.yaml")))...)
	expectNoFindings(t, toYAML(t, dump))
	expectObserved(t, staticBootstrap(t, dump)) // The requests take the route with its own policy.
}

// staticBootstrap puts in one file what Envoy would get from the control plane.
func staticBootstrap(t *testing.T, dump any) string {
	t.Helper()
	listener, manager := gatewayListener(t, dump)
	manager["routeConfig"] = resource(t, dump, "dynamicRouteConfigs", "name", "default/llm/http", "routeConfig")
	delete(manager, "rds")
	clusters := resources(dump, "dynamicActiveClusters", "cluster")
	for _, cluster := range clusters {
		if cluster["type"] == "EDS" {
			cluster["type"] = "STATIC"
			cluster["loadAssignment"] = resource(t, dump, "dynamicEndpointConfigs", "clusterName", cluster["name"], "endpointConfig")
			delete(cluster, "edsClusterConfig")
		}
	}
	text := toYAML(t, object{"static_resources": object{"listeners": []any{listener}, "clusters": clusters}})
	return "admin: {address: {socket_address: {address: 127.0.0.1, port_value: 9701}}}\n" +
		strings.NewReplacer("portValue", "port_value", "/dev/stdout", write(t, "access.log", "")).Replace(text)
}

// resources returns what stands at the path in each entry of a dump's section.
func resources(dump any, section string, path ...any) []object {
	var found []object
	for _, config := range list(at(dump, "configs")) {
		for _, entry := range list(at(config, section)) {
			resource := at(entry, path...).(object)
			delete(resource, "@type")
			found = append(found, resource)
		}
	}
	return found
}

func resource(t *testing.T, dump any, section, nameField string, name any, path ...any) object {
	t.Helper()
	for _, found := range resources(dump, section, path...) {
		if found[nameField] == name {
			return found
		}
	}
	t.Fatalf("%s has no %s", section, name)
	return nil
}

func gatewayListener(t *testing.T, dump any) (listener, manager object) {
	t.Helper()
	listener = resource(t, dump, "dynamicListeners", "name", "default/llm/http", "activeState", "listener")
	return listener, at(listener, "defaultFilterChain", "filters", 0, "typedConfig").(object)
}
