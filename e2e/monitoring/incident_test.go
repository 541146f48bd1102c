package monitoring

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// translator stands in for a gateway that rewrites streams. It doubles a prefix on one route, and mends it on
// another.
const translator = `- name: translator
  typed_config:
    "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
    default_source_code:
      inline_string: |
        local edits = {makes = {"data: {", "data: data: {"}, hides = {"data: data: ", "data: "}}
        function envoy_on_response(handle)
          local edit = edits[handle:streamInfo():routeName()]
          if not edit then return end
          for chunk in handle:bodyChunks() do
            if chunk:length() > 0 then
              chunk:setBytes((chunk:getBytes(0, chunk:length()):gsub(edit[1], edit[2])))
            end
          end
        end
`

// incidentRoutes has something for every panel and every question. Each flow sends two requests.
func incidentRoutes() []route {
	routes := []route{
		{name: "good", flows: []flow{
			{headers: headers{"x-mock-reasoning-frames": "2"}}, {whole: true},
			{headers: headers{"Authorization": "Bearer expired"}},
		}},
		{name: "half", flows: []flow{{}, {headers: fault("reset")}}},
		{name: "waits", flows: []flow{{headers: headers{"x-mock-first-frame": "1m"}, leaveAfter: 7 * time.Second}}},
		{name: "hidden", replicas: []string{"sound", "dead"}, tryFor: "60s", flows: []flow{{}}},
		{name: "errs", replicas: []string{"errs"}, flows: []flow{{}}},
		{name: "hangs", replicas: []string{"hangs"}, tryFor: "1s", flows: []flow{{}}},
		{name: "local", replicas: []string{"llama.cpp"}, flows: []flow{
			{headers: headers{"x-prompt-tokens": "100"}}, {headers: headers{"x-prompt-tokens": "28000"}},
		}},
		{name: "damaged", flows: []flow{
			{headers: headers{"x-mock-fault": "tool_arguments", "Authorization": "Bearer acme"}},
			// This client only claims to be acme.
			{headers: headers{"x-mock-fault": "invalid_json", "Authorization": "Bearer other", "x-tenant": "acme"}},
		}},
		{name: "makes", flows: []flow{{}}},
		{name: "hides", flows: []flow{{headers: fault("double_prefix")}}},
	}
	for _, r := range routes {
		for i := range r.flows {
			r.flows[i].count = 2
		}
	}
	return routes
}

// incident is a site with auth and a gateway that rewrites streams, set up as docs/on-call.md says.
type incident struct {
	*site
	page    onCallPage
	records string // The folder with the tap's records.
}

func startIncident(t *testing.T, page onCallPage, tapEnv ...string) incident {
	snippets := page.blocks(tenantQuestion, "yaml")
	authFilter, tenantAttribute := snippets[0], strings.TrimSpace(snippets[1])
	form := harness.Observing.With(t, "response_attributes: [", "response_attributes: ["+tenantAttribute+", ")
	form = withFilters(t, form, authFilter+translator+envoy.BackendFilter)
	form = withCluster(t, form, "auth", serve(t, authorize))

	records := t.TempDir()
	// A starved machine must not make real misses on the routes that are to have none.
	flags := page.serveFlags()
	for _, name := range []string{"good", "half", "hidden"} {
		flags = append(flags, "--slo="+name+":first_output=1m")
	}
	flags[slices.Index(flags, "--records")+1] = filepath.Join(records, "records.jsonl")
	s := startSite(t, form, incidentRoutes(), gateway.TapOptions{Args: flags, Env: tapEnv})
	return incident{s, page, records}
}

// authorize takes the bearer token for the tenant's name, and refuses the token "expired".
func authorize(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("x-tenant", strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	if r.Header.Get("Authorization") == "Bearer expired" {
		w.WriteHeader(http.StatusUnauthorized)
	}
}
