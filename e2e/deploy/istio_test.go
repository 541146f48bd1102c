package deploy

import (
	"strings"
	"testing"

	"github.com/ssetap/ssetap/envoy"
)

// Istio's CRD leaves the patches' values unchecked, so they take the place of the shipped bootstrap's own here.
func TestEnvoyRunsWhatTheEnvoyFilterAdds(t *testing.T) {
	filter := strings.ReplaceAll(read(t, example("istio/envoy-filter.yaml")), "ssetap.default.svc.cluster.local", "127.0.0.1")
	values := object{}
	for _, patch := range list(at(documents(t, filter), 0, "spec", "configPatches")) {
		values[at(patch, "applyTo").(string)] = at(patch, "patch", "value")
	}
	bootstrap := documents(t, envoy.Observing)[0]
	manager := at(bootstrap, "static_resources", "listeners", 0, "filter_chains", 0, "filters", 0, "typed_config").(object)
	list(manager["http_filters"])[0] = values["HTTP_FILTER"]
	manager["access_log"] = at(values, "NETWORK_FILTER", "typed_config", "access_log")
	list(at(bootstrap, "static_resources", "clusters"))[1] = values["CLUSTER"]

	expectNoFindings(t, toYAML(t, bootstrap))
	expectObserved(t, toYAML(t, bootstrap), short)
}
