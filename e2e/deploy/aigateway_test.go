package deploy

import (
	"slices"
	"strings"
	"testing"
)

// Envoy AI Gateway is not run here. This file does by hand the two things of its version 1.1 that bear on the tap,
// and leaves the rest to Envoy Gateway's own translator.

// modelFilter stands in for AI Gateway's processor, which reads the model from the body and has Envoy route anew.
const modelFilter = `
name: envoy.filters.http.ext_proc/aigateway
typedConfig:
  "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
  defaultSourceCode:
    inlineString: function envoy_on_request(h) h:headers():add("x-ai-eg-model", "my-model") h:clearRouteCache() end
`

// translateAIRoute returns the dump for the example's patch and an AIGatewayRoute, and the names of its HTTP filters.
func translateAIRoute(t *testing.T, aiRoute string) (dump any, filters []string) {
	// The controller makes an HTTPRoute, in which a rule with no request timeout has one of 60 s.
	rule := at(documents(t, aiRoute), 0, "spec", "rules", 0).(object)
	rule["backendRefs"] = toModels
	if at(rule, "timeouts", "request") == nil {
		rule["timeouts"] = object{"request": "60s"}
	}
	dump = translate(t, httpRoute(t, "models", rule), read(t, example("envoy-ai-gateway/patch.yaml")))

	// After the patches, it puts its filter ahead of the first that is named as an ext_proc filter or the router.
	_, manager := gatewayListener(t, dump)
	chain := list(manager["httpFilters"])
	place := slices.IndexFunc(chain, func(filter any) bool {
		name := at(filter, "name").(string)
		return strings.HasPrefix(name, "envoy.filters.http.ext_proc") || name == "envoy.filters.http.router"
	})
	manager["httpFilters"] = slices.Insert(chain, place, documents(t, modelFilter)[0])
	for _, filter := range list(manager["httpFilters"]) {
		filters = append(filters, strings.TrimPrefix(at(filter, "name").(string), "envoy.filters.http."))
	}
	return dump, filters
}

func TestTheTapStandsOnBothSidesOfAIGatewaysFilter(t *testing.T) {
	dump, filters := translateAIRoute(t, read(t, example("envoy-ai-gateway/route.yaml")))
	expect(t, "[ssetap ext_proc/aigateway ext_proc/ssetap-backend router]", filters)
	expectNoFindings(t, toYAML(t, dump))
	expectObserved(t, staticBootstrap(t, dump))
}

func TestAnAIGatewayRuleWithNoTimeoutIsCaught(t *testing.T) {
	dump, _ := translateAIRoute(t, strings.Replace(read(t, example("envoy-ai-gateway/route.yaml")), "timeouts:", "#", 1))
	expectFindings(t, toYAML(t, dump), "route-timeout")
}
