package monitoring

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/e2e/prom"
)

// scrapeInterval gives a busy machine time to scrape each tap's thousands of series.
const scrapeInterval = "1s"

// The taps are a fleet, so most causes reach another tap than their request did.
func TestAnIncidentBehindSeveralTaps(t *testing.T) {
	t.Parallel()
	page := readOnCallPage(t)
	s := startSite(t, page)
	s.warmUp(t)
	servers := map[string]*prom.Prometheus{}
	for name, native := range map[string]bool{"native": true, "classic": false} {
		servers[name] = prom.Start(t, prom.Options{
			Targets: s.targets(), NativeHistograms: native, RuleFiles: ruleFiles, ScrapeInterval: scrapeInterval,
		})
	}
	for _, p := range servers {
		p.Await(float64(s.sent.Load()), "sum(ssetap_requests_total)")
	}
	answers := s.sendIncident(t)

	for name, p := range servers {
		t.Run(name+" histograms", func(t *testing.T) {
			buckets := p.For(t).Query("ssetap_first_output_seconds_bucket")
			if (name == "native") != (len(buckets) == 0) {
				t.Fatalf("Prometheus stores %d classic buckets", len(buckets))
			}
			t.Run("the page's queries give the answers", func(t *testing.T) { expectAnswers(t, p, page, answers) })
			t.Run("causes reach the rules and the dashboard", func(t *testing.T) { expectCauses(t, p) })
			t.Run("every panel has data", func(t *testing.T) { readDashboard(t).expectData(t, p) })
			t.Run("every rule has data", func(t *testing.T) { expectRulesHaveData(t, p) })
		})
	}
	t.Run("the page's commands give the answers", func(t *testing.T) { s.expectReports(t, page) })
}

func TestATenantFromAuthCanBeALabel(t *testing.T) {
	t.Parallel()
	page := readOnCallPage(t)
	page[tenantQuestion] = strings.Replace(page[tenantQuestion], "serve --field", "serve --label", 1)
	s := startSite(t, page)
	s.send(t, "labelled", s.envoy.URL, []kind{{route: "good", count: 2, tenant: "acme"}, {route: "good", count: 3}})
	s.awaitEnds(t)
	for tenant, want := range map[string]float64{"acme": 2, "other": 3} {
		got := s.sum("ssetap_streams_total", "tenant", tenant)
		if got != want {
			t.Errorf("%s has %v streams, want %v", tenant, got, want)
		}
	}
}

// sendIncident returns, for each question, what each of its queries must say of the incident.
func (s *site) sendIncident(t *testing.T) map[string][]answer {
	// A tap does not judge a request that it could not time, so on a busy machine fewer may meet the objective.
	met := func(route string) float64 { return s.sum("ssetap_slo_requests_total", "route", route, "result", "met") }
	metBefore := map[string]float64{"waits": met("waits"), "resets": met("resets")}
	bursts := func() float64 { return s.sum("ssetap_bursts_total", "route", "buffers") }
	buffered := func() float64 { return s.sum("ssetap_streams_total", "route", "buffers") }
	burstsBefore, bufferedBefore, quickEndsBefore := bursts(), buffered(), s.quickEnds()
	// A quantile can be as high as its bucket's bound, which is at most 2.5 times the bound before.
	quick := span{0, 2.5 * s.send(t, "incident", s.envoy.URL, traffic)}
	s.awaitEnds(t)
	s.repeatUntilCounted(t, "buffers", bursts, burstsBefore)
	s.repeatUntilCounted(t, "typing", s.quickEnds, quickEndsBefore)
	burstShare := (bursts() - burstsBefore) / (buffered() - bufferedBefore)
	burnRate := func(route string, missed float64) span {
		return near(100 * missed / (missed + met(route) - metBefore[route]))
	}

	sound, hangs, errs := s.replicas["sound"], s.replicas["hangs"], s.replicas["errs"]
	return map[string][]answer{
		"Are we meeting our objective?": {{
			"route=waits": burnRate("waits", 24), "route=resets": burnRate("resets", 24),
			"route=hung": near(100), "route=damaged": near(100),
			"route=good": zero, "route=stops": {0, 100 * tolerance}, "route=static": absent,
		}},
		"Which replica hangs, and whose error is it?": {{
			"route=pool upstream=" + sound: zero, "route=pool upstream=" + hangs: near(1),
			"route=pool upstream=" + errs: near(1), "route=hung upstream=" + hangs: near(1),
			"route=resets": near(0.5), "route=stops": zero,
		}, {
			"route=pool code=504 source=gateway upstream=" + hangs: about(12),
			"route=pool code=502 source=upstream upstream=" + errs: about(12),
			"route=good code=401 source=gateway":                   about(6),
			"upstream=" + sound:                                    absent,
		}},
		"Is it long prompts, the queue, or a proxy that buffers?": {
			{"model=local input=0-1k": quick, "model=local input=8k-32k": {2.6, 20}},
			{"model=buffers": near(burstShare), "model=good": zero},
			{"model=local": {2.6, 5}, "model=good": absent},
		},
		"Is it the router or the model?": {
			{"route=makes": {2.9, 20}, "route=good": quick},
			{"route=makes": near(1), "route=hides": near(-1), "route=damaged": nearZero, "route=good": zero},
		},
		"Is it healthy now?": {{
			"route=good severity=critical":                   absent,
			"route=static severity=critical":                 absent,
			"route=stops severity=critical":                  absent,
			"alertname=SsetapUnexplainedAborts":              absent,
			"alertname=SsetapRequestsRejected":               absent,
			"route=waits alertname=SsetapClientsGivingUp":    near(1),
			"route=waits alertname=SsetapObjectiveBurning":   near(1),
			"route=hung alertname=SsetapClientsGivingUp":     near(1),
			"route=resets alertname=SsetapStreamsFailing":    near(1),
			"route=pool alertname=SsetapRequestsFailing":     near(1),
			"route=pool alertname=SsetapReplicaFailing":      near(2),
			"route=buffers alertname=SsetapBursts":           near(1),
			"route=damaged alertname=SsetapDefects":          near(1),
			"route=damaged alertname=SsetapMalformedFrames":  near(1),
			"route=makes alertname=SsetapGatewaySlow":        near(1),
			"route=makes alertname=SsetapGatewayMakesFaults": near(1),
			"route=hides alertname=SsetapGatewayHidesFaults": near(1),
		}},
	}
}

func expectAnswers(t *testing.T, p *prom.Prometheus, page onCallPage, answers map[string][]answer) {
	for question := range answers {
		if page[question] == "" {
			t.Errorf("the page does not ask %q", question)
		}
	}
	for question := range page {
		queries := page.blocks(question, "promql")
		if len(queries) != len(answers[question]) {
			t.Fatalf("%q has %d queries and %d answers", question, len(queries), len(answers[question]))
		}
		for i, query := range queries {
			answers[question][i].await(t, p, query)
		}
	}
}

// expectCauses holds the shares of resets and of clients that left near what was sent. Prometheus extrapolates
// each tap's counters a little differently, so the shares settle as the scrapes go on.
func expectCauses(t *testing.T, p *prom.Prometheus) {
	const ofAborts = ` / on (route) sum by (route) (increase(ssetap_aborts_total[10m]))`
	unknown := `sum by (route) (increase(ssetap_aborts_total{cause="unknown"}[10m]))`
	answer{"route=resets": {0.1, 1 + tolerance}, "route=stops": {0.1, 1 + tolerance}}.await(t, p, unknown+ofAborts)
	failed := `sum by (route) (model_upstream:ssetap_failed_streams:increase10m)`
	answer{"route=resets": near(1), "route=stops": zero}.await(t, p, failed+ofAborts)

	// Every quick end on the route "typing" is a client that left, whichever tap the log told of it.
	const leftEarly = `route:ssetap_left_early:increase10m / route:ssetap_quick_no_responses:increase10m`
	answer{"route=typing": near(1)}.await(t, p, leftEarly)

	board := readDashboard(t)
	byCause := board.queries("timeseries", "Aborts by cause")
	for route, causes := range map[string][]span{"resets": {near(1), nearZero}, "stops": {zero, near(1)}} {
		for i, want := range append(causes, nearZero) {
			query := fmt.Sprintf(`sum(%s) / sum(rate(ssetap_aborts_total{route=%q}[5m]))`, byCause[i], route)
			answer{"": want}.await(t, p, fill(query, route, "model"))
		}
	}
	failedShare := fill(board.queries("timeseries", "Failed streams")[0], ".*", "model")
	answer{"model=resets": near(0.5), "model=stops": zero}.await(t, p, failedShare)
	failedRequests := board.queries("stat", "Failed requests")[0]
	answer{"": nearZero}.await(t, p, fill(failedRequests, "typing", "model"))
	answer{"": near(2.0 / 3)}.await(t, p, fill(failedRequests, "pool", "model"))
	byReplica := board.queries("timeseries", "Error rate by replica")[0]
	answer{"": near(1)}.await(t, p, fill(byReplica, "hung", "model"))
	answer{"": near(0.5)}.await(t, p, fill(byReplica, "resets", "model"))
}

func (s *site) expectReports(t *testing.T, page onCallPage) {
	// Acme sent nine requests in the warm-up and six since. The incident's fiftieth request waited and left.
	want := [][]string{
		{`Worst +route=damaged `, `Requests +15, 15 in trouble`, `tool_arguments`},
		{`incident-waits-50\b`, `client_left`, `tenant\W+other`},
	}
	commands := page.commands(tenantQuestion, "report")
	if len(commands) != len(want) {
		t.Fatalf("the page has %d reports, want %d", len(commands), len(want))
	}
	path := "PATH=" + filepath.Dir(harness.Command(t, "ssetap")) + string(os.PathListSeparator) + os.Getenv("PATH")
	exampleID := regexp.MustCompile(`[0-9a-f-]{36}`)
	for i, command := range commands {
		command = exampleID.ReplaceAllString(command, "incident-waits-50")
		harness.Eventually(t, func() error {
			shell := exec.CommandContext(t.Context(), "sh", "-c", command)
			shell.Dir, shell.Env = s.records, append(os.Environ(), path)
			out, err := shell.CombinedOutput()
			for _, pattern := range want[i] {
				if !regexp.MustCompile(pattern).Match(out) {
					err = errors.Join(err, fmt.Errorf("no %s", pattern))
				}
			}
			if err != nil {
				return fmt.Errorf("%s: %w\n%s", strings.TrimSpace(command), err, out)
			}
			return nil
		})
	}
}
