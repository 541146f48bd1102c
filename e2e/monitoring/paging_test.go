package monitoring

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

const (
	ms     = time.Millisecond
	second = time.Second
	page   = "SsetapModelInTrouble "
)

// modelRouter sends what arrives on the route "front" to the route "routed", as semantic-router does. It
// refuses a request that has x-over-quota, before its body.
const modelRouter = `- name: model-router
  typed_config:
    "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
    default_source_code:
      inline_string: |
        function envoy_on_request(handle)
          if handle:headers():get("x-route") == "front" then handle:headers():replace("x-route", "routed") end
          if handle:headers():get("x-over-quota") then handle:respond({[":status"] = "429"}, "") end
        end
`

var pagingFlags = []string{
	"--label=upstream=attribute:upstream.address",
	"--slo=thinker:first_output=2s", "--slo=model=thinker:first_output=60s",
	"--slo=hidden-hang:first_output=6s", "--slo=slow-replica:first_output=6s",
}

// scenario is the traffic of one route, and what it must and must not set off.
type scenario struct {
	what string
	route
	states states   // Nil where the load balancer decides them.
	fires  []string // Each of these must fire.
	may    []string // Alerts of these names are true too, and fire if the timing lets them. No other may.
}

// Warnings that come with a page when a route's only replica fails often or for long.
var sideEffects = []string{"SsetapReplicaFailing", "SsetapReplicaSlow"}

var calmScenarios = []scenario{{
	what: "a router sends 300 requests to another route, and one fails",
	route: route{name: "routed", flows: []flow{
		{via: "front", count: 299, every: 100 * ms},
		{via: "front", count: 1, after: 5 * second, headers: fault("http_error")},
	}},
	states: states{"ok": 299, "failed": 1},
}, {
	what: "300 embeddings, and one fails", route: route{name: "embeddings", flows: []flow{
		{api: "embeddings", whole: true, count: 299, every: 100 * ms},
		{api: "embeddings", whole: true, count: 1, headers: fault("http_error")},
	}},
	states: states{"ok": 299, "failed": 1},
}, {
	what: "the gateway refuses 9 of 300 before it has their model", route: route{name: "quota", flows: []flow{
		{count: 291, every: 100 * ms}, {count: 9, after: window, every: 100 * ms, headers: headers{"x-over-quota": "1"}},
	}},
	states: states{"ok": 291, "failed": 9},
}, {
	what: "a third of the users press Stop", route: route{name: "stops", flows: []flow{
		{count: 40, every: 500 * ms}, {count: 20, every: second, stopAfter: 2, headers: headers{"x-mock-frames": "1000"}},
	}},
	states: states{"ok": 40, "left": 20},
}, {
	what: "a reasoning model is silent for 12 s inside its own objective", route: route{name: "thinker", flows: []flow{
		{count: 20, every: second, headers: headers{"x-mock-first-frame": "12s", "x-mock-keep-alive": "1s"}},
	}},
	states: states{"ok": 20},
}, {
	what:   "one user of a quiet route fails, and tries twice more",
	route:  route{name: "quiet", flows: []flow{{count: 3, every: second, headers: fault("http_error")}}},
	states: states{"failed": 3},
}, {
	what: "health checks fail",
	// They carry no header, and so take the shipped route.
	route:  route{name: "llm", flows: []flow{{path: "/healthz", count: 60, every: 500 * ms}}},
	states: states{"failed": 60},
}, {
	what: "callers are silent between turns, barge in and hang up", route: route{name: "calls", flows: []flow{
		{api: "realtime", count: 10, turns: 2, pause: 12 * second},
		{api: "realtime", count: 10, every: second, turns: 1, headers: fault("barge_in")},
	}},
	states: states{"ok": 30},
}}

var troubleScenarios = []scenario{{
	what: "a model with 4% of the requests answers only 503", route: route{name: "small-fails", flows: []flow{
		{model: "large", count: 360, every: 60 * ms},
		{model: "small", count: 15, every: 1440 * ms, headers: fault("http_error")},
	}},
	states: states{"ok": 360, "failed": 15}, fires: []string{page + "small"},
}, {
	what: "that model hangs before its headers, and its users give up", route: route{name: "small-hangs", flows: []flow{
		{model: "large", count: 359, every: 60 * ms}, {model: "hanging", count: 1},
		{model: "hanging", count: 15, after: second, every: 1440 * ms, headers: fault("hang"), leaveAfter: 13 * second},
	}},
	states: states{"ok": 360, "gave_up": 15}, fires: []string{page + "hanging"}, may: sideEffects,
}, {
	what: "30% of whole answers are cut", route: route{name: "whole", flows: []flow{
		{whole: true, count: 49, every: 430 * ms},
		{whole: true, count: 11, every: 2 * second, headers: fault("truncate")},
		{whole: true, count: 10, every: 2 * second, headers: fault("reset")},
	}},
	states: states{"ok": 49, "failed": 21}, fires: []string{page + "whole"}, may: sideEffects,
}, {
	what: "one replica is dead, and retries hide it", route: route{
		name: "hidden-death", replicas: []string{"sound", "dead"}, tryFor: "60s", flows: []flow{{count: 60, every: 400 * ms}},
	},
	states: states{"ok": 60}, fires: []string{"SsetapReplicaFailing dead"},
}, {
	what: "one replica hangs behind retries, so that a sound one answers late", route: route{
		name: "hidden-hang", replicas: []string{"sound", "hangs"}, tryFor: "8s", flows: []flow{{count: 60, every: 400 * ms}},
	},
	fires: []string{page + "hidden-hang", "SsetapReplicaFailing hangs"},
}, {
	what:  "one replica is slow",
	route: route{name: "slow-replica", replicas: []string{"sound", "crawls"}, flows: []flow{{count: 60, every: 400 * ms}}},
	fires: []string{page + "slow-replica", "SsetapReplicaSlow crawls"},
}, {
	what:   "a model fails its first ten requests at once, and gets no more",
	route:  route{name: "newborn", flows: []flow{{count: 10, after: window, headers: fault("http_error")}}},
	states: states{"failed": 10}, fires: []string{page + "newborn"}, may: sideEffects,
}, {
	what:   "a quiet route keeps failing",
	route:  route{name: "quiet-down", flows: []flow{{count: 14, every: 3500 * ms, headers: fault("http_error")}}},
	states: states{"failed": 14}, fires: []string{page + "quiet-down"}, may: sideEffects,
}, {
	what: "ten sockets close with 1011 in a turn", route: route{name: "voice", flows: []flow{
		{api: "realtime", count: 10, after: window, turns: 1, headers: fault("close")},
	}},
	states: states{"failed": 10}, fires: []string{page + "voice"}, may: sideEffects,
}, {
	what: "a model is down, then half down, and then recovers", route: route{name: "recovers", flows: []flow{
		{count: 20, every: 250 * ms, headers: fault("http_error")},
		{count: 20, after: 5 * second, every: 500 * ms, headers: fault("http_error")},
		{count: 80, after: 5 * second, every: 500 * ms},
	}},
	states: states{"failed": 40, "ok": 80}, fires: []string{page + "recovers"}, may: sideEffects,
}, {
	what: "requests hang, and their users keep waiting", route: route{name: "frozen", flows: []flow{
		{count: 1}, {count: 6, after: second, headers: fault("hang"), leaveAfter: 40 * second},
	}},
	states: states{"ok": 1, "gave_up": 6}, fires: []string{page + "frozen"}, may: sideEffects,
}}

// All scenarios run side by side, through one Envoy and one tap.
func TestTheAlertsCanBePagedOn(t *testing.T) {
	t.Parallel()
	scenarios := slices.Concat(calmScenarios, troubleScenarios)
	routes := []route{{name: "front"}}
	for _, sc := range scenarios {
		routes = append(routes, sc.route)
	}
	form := harness.Observing.With(t, "route: {cluster: backend, timeout: 0s}", "route: {cluster: empty}")
	form = withFilters(t, withCluster(t, form, "empty"), modelRouter)
	s := startSite(t, form, routes, gateway.TapOptions{Args: pagingFlags})
	p := startPager(t, s)
	s.send(t, routes...)()

	t.Run("a page ends with the trouble, and does not flap", func(t *testing.T) {
		const recovers = `ALERTS{alertstate="firing", severity="critical", route="recovers"}`
		p.For(t).Await(1, "absent("+recovers+")")
		p.For(t).Await(0, `changes(ALERTS_FOR_STATE{severity="critical", route="recovers"}[1h])`)
	})
	p.Await(0, `sum(ssetap_requests_waiting) + sum(ssetap_streams_active)`)
	p.awaitVerdicts(t)
	for _, sc := range scenarios {
		t.Run(sc.what, func(t *testing.T) { sc.check(t, p) })
	}
	t.Run("only the models that hang are said to", func(t *testing.T) {
		const hanging = `alertname="SsetapRequestsHanging"`
		p.awaitFired(t, hanging, "SsetapRequestsHanging frozen")
		expectNone(t, p.fired(t, hanging+`, request_model!~"frozen|hanging"`))
	})
	t.Run("the route of arrival and the tap are not blamed", func(t *testing.T) {
		// A busy machine does pause the tap.
		expectNone(t, p.fired(t, `route=~"front|", alertname!~"SsetapRequestsHanging|SsetapPausing"`))
	})
}

func (sc scenario) check(t *testing.T, p pager) {
	labels := fmt.Sprintf("route=%q", sc.name)
	sc = sc.allowingForPauses(p.site.tap.Metrics())
	if sc.states != nil {
		p.awaitStates(t, labels, sc.states)
	}
	p.awaitFired(t, labels, sc.fires...)
	expectNone(t, slices.DeleteFunc(p.fired(t, labels), func(alert string) bool {
		name, _, _ := strings.Cut(alert, " ")
		return slices.Contains(sc.fires, alert) || slices.Contains(sc.may, name)
	}))
}

// allowingForPauses expects the unknown states that a busy machine makes. A tap that it paused rightly says that it
// could not hold a time against its limit.
func (sc scenario) allowingForPauses(metrics gateway.Metrics) scenario {
	hasLimit := strings.Contains(strings.Join(pagingFlags, " "), "--slo="+sc.name+":")
	unknown := metrics.Sum("ssetap_requests_ended_total", "route", sc.name, "state", "unknown")
	if !hasLimit || unknown == 0 || metrics.Sum("ssetap_pauses_total") == 0 {
		return sc
	}
	sc.may = append(slices.Clip(sc.may), "SsetapStatesUnknown")
	if sc.states != nil {
		sc.states = maps.Clone(sc.states)
		sc.states["ok"] -= unknown
		sc.states["unknown"] = unknown
	}
	return sc
}

func expectNone(t *testing.T, alerts []string) {
	t.Helper()
	if len(alerts) > 0 {
		t.Errorf("%q fired", alerts)
	}
}

func TestLosingTheTapOrEnvoyPagesNobody(t *testing.T) {
	t.Parallel()
	sound := route{name: "sound", flows: []flow{{count: 1000, every: 100 * ms}}}
	down := route{name: "down", flows: []flow{{count: 400, every: 250 * ms, headers: fault("http_error")}}}
	endless := headers{"x-mock-frames": "1000", "x-mock-interval": "1s"}
	long := route{name: "long", flows: []flow{{count: 20, headers: endless}}}
	s := startSite(t, harness.Observing, []route{sound, down, long}, gateway.TapOptions{})
	p := startPager(t, s)
	s.send(t, sound, down, long)
	p.awaitFired(t, `route="down"`, page+"down")

	// The page for a real outage must go on while the tap's counters start again.
	const pageOfOutage = `ALERTS_FOR_STATE{severity="critical", route="down"}`
	since := p.Query(pageOfOutage)[0].Value
	s.restartTap(t)
	p.Await(1, `sum(resets(ssetap_requests_ended_total{route="down", state="failed"}[1h])) > bool 0`)
	p.awaitVerdicts(t)
	p.Await(since, pageOfOutage)

	s.send(t, long)
	s.tap.Await(20, "ssetap_streams_active", "route", "long")
	harness.Must(t, s.envoy.Signal(syscall.SIGKILL))
	p.awaitStates(t, `route="long"`, states{"unknown": 20})
	p.awaitFired(t, `route="long"`, "SsetapStatesUnknown")
	p.awaitVerdicts(t)
	expectNone(t, p.fired(t, `severity="critical", route!="down"`))
}

// restartTap kills the tap, and starts another at the same addresses.
func (s *site) restartTap(t *testing.T) {
	metrics, err := url.Parse(s.tap.MetricsURL)
	harness.Must(t, err)
	harness.Must(t, s.tap.Signal(syscall.SIGKILL))
	<-s.tap.Done()
	harness.Must(t, s.envoy.AwaitTaps(t.Context(), 0))
	flags := []string{"--listen", s.tap.Address, "--metrics-listen", metrics.Host}
	s.tap = harness.StartTap(t, gateway.TapOptions{Args: flags})
	harness.Must(t, s.envoy.AwaitTaps(t.Context(), 1))
}
