package deploy

import (
	"testing"

	"github.com/ssetap/ssetap/envoy"
)

// istioBootstrap returns the shipped bootstrap with the values that the EnvoyFilter patches in, in place of its own.
func istioBootstrap(t *testing.T) string {
	t.Helper()
	patches := at(documents(t, read(t, example("istio/envoy-filter.yaml"))), 0, "spec", "configPatches")
	value := func(index int, applyTo string) any {
		expect(t, applyTo, patches, index, "applyTo")
		return at(patches, index, "patch", "value")
	}
	bootstrap := documents(t, envoy.Observing)[0]
	manager := at(bootstrap, "static_resources", "listeners", 0, "filter_chains", 0, "filters", 0, "typed_config").(object)
	manager["http_filters"] = []any{value(0, "HTTP_FILTER"), value(3, "HTTP_FILTER")}
	manager["access_log"] = at(value(2, "NETWORK_FILTER"), "typed_config", "access_log")
	list(at(bootstrap, "static_resources", "clusters"))[1] = value(1, "CLUSTER")
	return toYAML(t, bootstrap)
}

// Istio's CRD leaves the patches' values unchecked.
func TestEnvoyRunsWhatTheEnvoyFilterAdds(t *testing.T) {
	expectNoFindings(t, istioBootstrap(t))
	expectObserved(t, istioBootstrap(t))
}
