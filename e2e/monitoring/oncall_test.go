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

// scrapeInterval gives a busy machine time to scrape the tap's thousands of series.
const scrapeInterval = "1s"

// Every series here is born during the incident, and the rules run as shipped.
func TestTheDashboardAndThePageExplainAnIncident(t *testing.T) {
	t.Parallel()
	in := startIncident(t, readOnCallPage(t))
	servers := map[string]*prom.Prometheus{
		"native histograms":  in.scrape(t, prom.Options{NativeHistograms: true}),
		"classic histograms": in.scrape(t, prom.Options{}),
	}
	in.run(t, servers)
	t.Run("the page's commands give the answers", in.expectCommands)
}

func TestATenantFromAuthCanBeALabel(t *testing.T) {
	t.Parallel()
	page := readOnCallPage(t)
	page[tenantQuestion] = strings.Replace(page[tenantQuestion], "serve --field", "serve --label", 1)
	in := startIncident(t, page)
	in.send(t, route{name: "good", flows: []flow{
		{count: 2, headers: headers{"Authorization": "Bearer acme"}},
		{count: 3, headers: headers{"Authorization": "Bearer other", "x-tenant": "acme"}},
	}})()
	in.tap.Await(2, "ssetap_requests_ended_total", "tenant", "acme")
	in.tap.Await(3, "ssetap_requests_ended_total", "tenant", "other")
}

// scrape starts a Prometheus with the shipped rules.
func (in incident) scrape(t *testing.T, o prom.Options) *prom.Prometheus {
	// The tap tells scrapers on one host apart by their query.
	tap := fmt.Sprint(in.tap.MetricsURL, "?native=", o.NativeHistograms)
	o.Targets, o.RuleFiles, o.ScrapeInterval = []string{tap, in.envoyStats()}, ruleFiles, scrapeInterval
	return prom.Start(t, o)
}

// run sends the incident, and questions each Prometheus about it.
func (in incident) run(t *testing.T, servers map[string]*prom.Prometheus) {
	for _, p := range servers {
		p.Await(1, "ssetap_build_info")
	}
	in.send(t, incidentRoutes()...)()
	for name, p := range servers {
		t.Run(name, func(t *testing.T) {
			t.Run("the page's queries give the answers", func(t *testing.T) { in.expectAnswers(t, p) })
			t.Run("the dashboard's shares are right", func(t *testing.T) { in.expectShares(t, p) })
			t.Run("every panel has data", func(t *testing.T) { readDashboard(t).expectData(t, p) })
			t.Run("every rule has data", func(t *testing.T) { expectRulesHaveData(t, p) })
			buckets := p.For(t).Query("ssetap_first_output_seconds_bucket")
			if strings.HasPrefix(name, "native") != (len(buckets) == 0) {
				t.Errorf("Prometheus stores %d classic buckets", len(buckets))
			}
		})
	}
}

// answers returns, for each question, what each of its queries must say of the incident.
func (in incident) answers() map[string][]answer {
	sound, dead, errs, hangs := in.replicas["sound"], in.replicas["dead"], in.replicas["errs"], in.replicas["hangs"]
	return map[string][]answer{
		"Which model is in trouble, and how?": {{
			"request_model=good": zero, "request_model=hidden": zero, "request_model=half": near(0.5),
			"request_model=waits": near(1), "request_model=errs": near(1), "request_model=damaged": near(1),
		}, {
			"request_model=half state=failed": about(2), "request_model=waits state=gave_up": about(2),
			"request_model=damaged state=damaged": about(4), "route=good state=rejected": about(2),
			"request_model=hidden": absent,
		}},
		"Which replica hangs, and whose error is it?": {{
			"route=hidden upstream=" + sound: zero, "route=hidden upstream=" + dead: near(1),
			"route=half": near(0.5), "route=errs": near(1), "route=hangs": near(1),
		}, {
			"route=hangs code=504 source=gateway upstream=" + hangs: about(2),
			"route=errs code=502 source=upstream upstream=" + errs:  about(2),
			"route=good code=401 source=gateway":                    about(2),
			"upstream=" + sound:                                     absent,
		}},
		"Is it long prompts, the queue, or a proxy that buffers?": {
			{"model=local input=0-1k": {0, 2.5}, "model=local input=8k-32k": {2.6, 20}},
		},
		"Is it healthy now?": {{"route=good": absent, "route=hangs alertname=SsetapReplicaFailing": near(1)}},
	}
}

func (in incident) expectAnswers(t *testing.T, p *prom.Prometheus) {
	answers := in.answers()
	for question := range answers {
		if in.page[question] == "" {
			t.Errorf("the page does not ask %q", question)
		}
	}
	for question := range in.page {
		queries := in.page.blocks(question, "promql")
		if len(queries) != len(answers[question]) {
			t.Fatalf("%q has %d queries and %d answers", question, len(queries), len(answers[question]))
		}
		for i, query := range queries {
			answers[question][i].await(t, p, query)
		}
	}
}

func (in incident) expectShares(t *testing.T, p *prom.Prometheus) {
	board := readDashboard(t)
	expect := func(title string, query int, route string, want answer) {
		t.Helper()
		want.await(t, p, fill(board.queries(t, title)[query], route, "route"))
	}
	expect("In trouble", 0, "half", answer{"": near(0.5)})
	expect("In trouble", 0, "good", answer{"": zero})
	expect("Rejected", 0, "good", answer{"": near(1.0 / 3)})
	expect("Trouble by model", 0, ".*", answer{"request_model=half": near(0.5), "request_model=good": zero})
	expect("Failed attempts", 0, "hidden", answer{
		"upstream=" + in.replicas["dead"]: near(1), "upstream=" + in.replicas["sound"]: zero,
	})
	expect("Faults on each side", 0, ".*", answer{"route=makes": near(1), "route=hides": zero})
	expect("Faults on each side", 1, ".*", answer{"route=makes": zero, "route=hides": near(1)})
}

func (in incident) expectCommands(t *testing.T) {
	want := [][]string{
		{`route=damaged `, `Requests +2\b`, `tool_arguments`},
		{`waits-0-1\b`, `gave_up`},
		{`"request_id":"half-1-0","request_model":"half","status":200,"abort_cause":"upstream_reset"`},
	}
	commands := append(in.page.commands(tenantQuestion, "ssetap report"), in.page.commands(tenantQuestion, "jq")...)
	if len(commands) != len(want) {
		t.Fatalf("the page has %d commands, want %d", len(commands), len(want))
	}
	path := "PATH=" + filepath.Dir(harness.Command(t, "ssetap")) + string(os.PathListSeparator) + os.Getenv("PATH")
	exampleID := regexp.MustCompile(`[0-9a-f-]{36}`)
	for i, command := range commands {
		command = exampleID.ReplaceAllString(command, "waits-0-1")
		harness.Eventually(t, func() error {
			shell := exec.CommandContext(t.Context(), "sh", "-c", command)
			shell.Dir, shell.Env = in.records, append(os.Environ(), path)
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
