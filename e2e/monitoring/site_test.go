package monitoring

import (
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

const fleetSize = 3

// routes gives each kind of trouble a route of its own.
const routes = `routes:
              - {name: static, match: {prefix: /static/}, direct_response: {status: 404}}
              - {name: pool, match: {prefix: /pool/}, route: {cluster: pool, prefix_rewrite: /, timeout: 8s}}
              - {name: hung, match: {prefix: /hung/}, route: {cluster: hung, prefix_rewrite: /, timeout: 0s}}
              - {name: typing, match: {prefix: /typing/}, route: {cluster: hung, prefix_rewrite: /, timeout: 0s}}
              - {name: local, match: {prefix: /local/}, route: {cluster: local, prefix_rewrite: /, timeout: 0s}}`

// mockRoutes lead to the mock, which does what a request's headers say.
var mockRoutes = []string{"good", "waits", "stops", "resets", "damaged", "buffers", "makes", "hides"}

// translator stands in for a gateway that rewrites streams. It doubles a prefix on one route, and mends that on another.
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

// site is an Envoy with auth, a gateway filter and several taps, set up as docs/on-call.md says.
type site struct {
	envoy    *gateway.Envoy
	taps     []*harness.Tap
	records  string            // The folder with every tap's records.
	replicas map[string]string // It maps each backend's name to its address.
	form     harness.Form      // The bootstrap, which still has the shipped address of one tap.
	sent     atomic.Int64      // How many requests it has had.
	// hangUps maps a request's id to the function that makes its client leave, once the replica that hangs has it.
	hangUps sync.Map
}

func startSite(t *testing.T, page onCallPage) *site {
	s := &site{records: t.TempDir()}
	s.replicas = s.startReplicas(t)
	for i := range fleetSize {
		flags := page.serveFlags()
		// A starved machine must not make real misses on the routes whose misses are counted exactly.
		for _, route := range []string{"good", "stops", "resets"} {
			flags = append(flags, "--slo="+route+":first_output=1m", "--slo="+route+":gap=1m")
		}
		flags[slices.Index(flags, "--records")+1] = filepath.Join(s.records, fmt.Sprint("records.jsonl.", i))
		s.taps = append(s.taps, harness.StartTap(t, gateway.TapOptions{Args: flags}))
	}
	s.form = s.bootstrap(t, page)
	s.envoy = s.startEnvoy(t, s.taps...)
	return s
}

func (s *site) bootstrap(t *testing.T, page onCallPage) harness.Form {
	snippets := page.blocks(tenantQuestion, "yaml")
	authFilter, tenantAttribute := snippets[0], strings.TrimSpace(snippets[1])
	const router = "          - name: envoy.filters.http.router\n"
	form := harness.Observing.With(t, "response_attributes: [", "response_attributes: ["+tenantAttribute+", ")
	form = form.With(t, router, indent(authFilter+translator+envoy.BackendFilter)+router)

	// On a starved machine the shipped timeouts would have Envoy drop healthy taps.
	form = form.With(t, "connection_keepalive: {interval: 1s, timeout: 1s}", "")
	form = form.With(t, "      timeout: 1s\n", "      timeout: 60s\n")

	allRoutes := []string{routes}
	for _, name := range mockRoutes {
		allRoutes = append(allRoutes, fmt.Sprintf(
			"{name: %[1]s, match: {prefix: /%[1]s/}, route: {cluster: backend, prefix_rewrite: /, timeout: 0s}}", name))
	}
	form = form.With(t, "routes:", strings.Join(allRoutes, "\n              - "))
	return form.With(t, "  clusters:\n", "  clusters:\n"+
		cluster("auth", serve(t, authorize))+
		cluster("pool", s.replicas["sound"], s.replicas["hangs"], s.replicas["errs"])+
		cluster("hung", s.replicas["hangs"])+
		cluster("local", s.replicas["llama.cpp"]))
}

func (s *site) startEnvoy(t *testing.T, taps ...*harness.Tap) *gateway.Envoy {
	var addresses []string
	for _, tap := range taps {
		addresses = append(addresses, tap.Address)
	}
	oneTap := regexp.MustCompile(`- endpoint: .*port_value: 9702.*`).FindString(s.form.Config)
	form := s.form.With(t, oneTap, "- "+strings.Join(endpoints(addresses...), "\n        - "))
	e := harness.StartEnvoy(t, gateway.EnvoyOptions{Config: form.Config, Backend: s.replicas["sound"]})
	harness.Must(t, e.AwaitTaps(t.Context(), len(taps)))
	return e
}

// targets returns the URLs for Prometheus to scrape.
func (s *site) targets() []string {
	targets := []string{s.envoy.AdminURL + "/stats/prometheus?filter=ssetap"}
	for _, tap := range s.taps {
		targets = append(targets, tap.MetricsURL)
	}
	return targets
}

// indent moves filters to their depth in the bootstrap.
func indent(text string) string {
	var indented strings.Builder
	for line := range strings.Lines(text) {
		indented.WriteString("          " + line)
	}
	return indented.String()
}

func endpoints(addresses ...string) (items []string) {
	for _, address := range addresses {
		host, port, _ := net.SplitHostPort(address)
		items = append(items,
			fmt.Sprintf("{endpoint: {address: {socket_address: {address: %s, port_value: %s}}}}", host, port))
	}
	return items
}

func cluster(name string, addresses ...string) string {
	return fmt.Sprintf("  - {name: %[1]s, load_assignment: {cluster_name: %[1]s, endpoints: [{lb_endpoints: [%s]}]}}\n",
		name, strings.Join(endpoints(addresses...), ", "))
}
