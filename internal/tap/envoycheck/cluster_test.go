package envoycheck_test

import (
	"strings"
	"testing"

	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/internal/tap/envoycheck"
)

func TestFixNeverRaisesABackendAboveALimitThatTheOperatorSet(t *testing.T) {
	for _, c := range []struct{ limits, finding, mended string }{
		{"max_connections: 64", "note backend-breakers", "max_connections: 64"},
		{"max_pending_requests: 0", "note backend-breakers", "max_pending_requests: 0"},
		{"max_requests: 1024", "note backend-breakers", "max_requests: 1024"},
		{`max_requests: "${LIMIT}"`, "note not-checked", `max_requests: "${LIMIT}"`},
		{"max_connections: 5000, max_requests: 3000", "trap backend-breakers", "max_connections: 5000, max_requests: 3000, max_pending_requests: 3000"},
	} {
		config := edit(t, envoy.Observing, `\{max_connections.*\}`, "{"+c.limits+"}")
		if got := brief(findings(t, config)); got != c.finding {
			t.Errorf("%s: found %q, want %q", c.limits, got, c.finding)
		}
		if fixed := fix(t, envoycheck.Options{}, config).Text; !strings.Contains(fixed, "[{"+c.mended+"}]") {
			t.Errorf("%s: want %s in:\n%s", c.limits, c.mended, fixed)
		}
	}
}

func TestAnotherProcessorsBreakers(t *testing.T) {
	processor := strings.Replace(otherFilter, "allow_mode_override: true", "grpc_service: {envoy_grpc: {cluster_name: guard}}", 1)
	for breakers, want := range map[string]string{
		"{}":                                  "trap processor-breakers",
		"{thresholds: [{max_requests: 200}]}": "note processor-breakers",
		"{thresholds: [{max_requests: 9000, max_pending_requests: 9000}]}": "",
	} {
		config := edit(t, envoy.Observing, routerFilter, processor) + "  - {name: guard, circuit_breakers: " + breakers + "}\n"
		expectMended(t, breakers, config, want)
	}
}

func TestTapsBehindOneAddress(t *testing.T) {
	sound := fix(t, envoycheck.Options{TapAddress: "ssetap.llm:9702"}, gateway).Text
	for field, edits := range map[string][]string{
		".type":                        {`LOGICAL_DNS`, "STRICT_DNS"},
		".reuse_connection":            {`reuse_connection: false`, ""},
		".unhealthy_threshold":         {`unhealthy_threshold: 5`, "unhealthy_threshold: 1"},
		".max_concurrent_streams":      {`max_concurrent_streams.*`, ""},
		".max_requests_per_connection": {`type: LOGICAL_DNS`, "$0\n      max_requests_per_connection: 100"},
		".max_connection_duration":     {`type: LOGICAL_DNS`, "$0\n      common_http_protocol_options: {max_connection_duration: 60s}"},
	} {
		config := edit(t, sound, edits...)
		if found := findings(t, config); brief(found) != "note several-taps" || !strings.HasSuffix(found[0].Path, field) {
			t.Errorf("%s: found %s", field, brief(found))
		}
		if left := particular(fix(t, envoycheck.Options{}, config).Report); len(left) > 0 {
			t.Errorf("%s: after Fix, %s", field, brief(left))
		}
	}
}

func TestFixLeavesARequestBodyThatIsTurnedOff(t *testing.T) {
	config := edit(t, envoy.Observing, `request_body_mode: STREAMED`, "request_body_mode: NONE")
	fixed := fix(t, envoycheck.Options{}, config)
	if left := brief(particular(fixed.Report)); fixed.Text != config || left != "note request-body" {
		t.Errorf("changed %s, and left %s", brief(fixed.Changes), left)
	}
}
