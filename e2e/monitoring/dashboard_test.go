package monitoring

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/prom"
)

type dashboard struct {
	Templating struct {
		List []struct{ Name, Query string }
	}
	Panels []struct {
		Title, Type string
		Targets     []struct{ Expr string }
	}
}

func readDashboard(t *testing.T) (board dashboard) {
	t.Helper()
	readFile(t, "dashboard.json", &board)
	return board
}

// fill replaces the dashboard's variables as Grafana would.
func fill(query, route, by string) string {
	return strings.NewReplacer(
		"$job", ".*", "$route", route, "$request_model", ".*", "$model", ".*", "$by", by, "$__rate_interval", "5m",
	).Replace(query)
}

// queries returns those of the panel with this title.
func (d dashboard) queries(t *testing.T, title string) (queries []string) {
	for _, panel := range d.Panels {
		if panel.Title != title {
			continue
		}
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	if len(queries) == 0 {
		t.Fatalf("the dashboard has no panel %q", title)
	}
	return queries
}

var (
	labelValues = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)
	labelNames  = regexp.MustCompile(`^label_names\((\w+)\)$`)
)

// groupings checks that each variable has values, and returns the labels that "Group by" offers.
func (d dashboard) groupings(t *testing.T, p *prom.Prometheus) (labels []string) {
	for _, variable := range d.Templating.List {
		values := labelValues.FindStringSubmatch(fill(variable.Query, ".*", ""))
		if values != nil {
			// Series that lack the label match the bare vector, and drop out.
			query := fmt.Sprintf(`count by (%[2]s) (%[1]s) unless on (%[2]s) vector(0)`, values[1], values[2])
			awaitData(t, p, "$"+variable.Name, query)
		}
		names := labelNames.FindStringSubmatch(variable.Query)
		if names != nil {
			query := fmt.Sprintf("sum without (state, traffic, transport, request_model) (%s)", names[1])
			for _, series := range p.For(t).Query(query) {
				labels = slices.AppendSeq(labels, maps.Keys(series.Labels))
			}
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

func (d dashboard) expectData(t *testing.T, p *prom.Prometheus) {
	groupings := d.groupings(t, p)
	if !slices.Contains(groupings, "route") || !slices.Contains(groupings, "upstream") {
		t.Fatalf("the dashboard groups by %v, want the tap's labels and the operator's", groupings)
	}
	titles := map[string]string{} // It maps each distinct query to its panel.
	for _, panel := range d.Panels {
		if len(panel.Targets) == 0 && panel.Type != "row" {
			t.Errorf("%s has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			for _, by := range groupings {
				titles[fill(target.Expr, ".*", by)] = panel.Title
			}
		}
	}
	isScraped := len(p.For(t).Query("process_cpu_seconds_total")) > 0
	for query, title := range titles {
		if !isScraped && strings.Contains(query, "process_") {
			continue // OTLP does not carry these.
		}
		awaitData(t, p, title, query)
	}
	t.Logf("%d queries", len(titles))
}

// A panel that keeps a router's own replies in a time would hide a slow backend.
func TestTimesLeaveOutARoutersOwnReplies(t *testing.T) {
	selector := regexp.MustCompile(
		`ssetap_(first_output|inter_frame|time_per_output|response_headers|bursts)\w*(\{[^}]*\}|\[)`)
	files := []string{"examples/monitoring/dashboard.json", "docs/on-call.md"}
	for _, file := range files {
		selectors := selector.FindAllString(strings.ReplaceAll(readText(t, file), `\"`, `"`), -1)
		if len(selectors) == 0 {
			t.Errorf("%s has no times", file)
		}
		for _, found := range selectors {
			if !strings.Contains(found, `response_path!~"cache|fast_response|looper"`) {
				t.Errorf("%s keeps them in %s", file, found)
			}
		}
	}
}
