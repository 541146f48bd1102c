// Package report turns a results folder into one HTML page, with no script and nothing to fetch.
package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/ssetap/ssetap/internal/soak/gate"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/internal/units"
)

//go:embed page.html
var pageSource string

type page struct {
	Style                                template.CSS
	Run, Baseline                        *results.Results
	Incomparable                         string // Why the two cannot be compared, if so.
	Cards                                []card
	WentWrong, Changes, Environment      summary.Table
	AgainstLoad, Distributions, OverTime []summary.Plot
}

// ClientOverTime reports whether the latency over time is the client's, and not ssetap's.
func (p page) ClientOverTime() bool { return len(p.Run.Samples) > 0 && p.Run.Samples[0].Client != nil }

type card struct{ Name, Value string }

// Write makes report.html in dir, and returns its path and its verdict. The baseline's folder is optional.
func Write(dir, baselineDir string) (path, verdict string, err error) {
	run, err := results.Read(dir)
	if err != nil {
		return "", "", err
	}
	var earlier *results.Results
	if baselineDir != "" {
		earlier, err = results.Read(baselineDir)
		if err != nil {
			return "", "", fmt.Errorf("the baseline: %w", err)
		}
	}
	p, err := newPage(run, earlier)
	if err != nil {
		return "", "", err
	}
	var html bytes.Buffer
	if err := template.Must(template.New("page").Parse(pageSource)).Execute(&html, p); err != nil {
		return "", "", err
	}
	path = filepath.Join(dir, results.ReportFile)
	return path, summary.Printable(run.Verdict()), os.WriteFile(path, html.Bytes(), 0o644)
}

// newPage takes a baseline, or nil.
func newPage(run, earlier *results.Results) (*page, error) {
	p := &page{Style: summary.Style(), Run: run}
	if earlier != nil {
		if err := p.compareWith(earlier); err != nil {
			return nil, err
		}
	} else if gate.RegressionIndex(&run.Summary) >= 0 {
		run.Notes = append(run.Notes, "the regression gate was judged against "+run.Plan.Baseline+
			", which this page does not show: name it after the folder to see the comparison")
	}
	if p.Incomparable != "" {
		earlier = nil
	}
	p.Cards, p.WentWrong, p.Environment = cards(run), wentWrong(&run.Summary), environment(run.Env)
	p.AgainstLoad, p.Distributions, p.OverTime = againstLoad(run, earlier), distributions(run, earlier), overTime(run)
	return p, nil
}

func cards(r *results.Results) []card {
	m, requests := r.Overall, r.MeasuredRequests
	var all []card
	if r.Ramp != nil {
		all = append(all, card{"Highest " + r.Plan.Ramp.Over + " that held", r.Ramp.String()})
	}
	all = append(all, card{"Requests", fmt.Sprint(requests.Total)})
	if requests.Total > 0 {
		all = append(all, card{"Successful", m.Share(requests.SuccessRate)})
	}
	if r.Ramp != nil { // The rest would pool the steps that were overloaded on purpose.
		return all
	}
	if met, judged := m.SLOMet(); judged {
		all = append(all, card{"Met the SLO", m.Share(met)})
	}
	for _, c := range []struct{ title, figure, statistic string }{
		{"TTFT p99", "first_output", "p99"},
		{"Gap p99", "inter_frame", "p99"},
		{"Longest gap", "inter_frame", "max"},
		{"End to end p99", "duration", "p99"},
	} {
		if seconds, measured := m.Figure(c.figure).Value(c.statistic); measured {
			all = append(all, card{c.title, units.Seconds(seconds)})
		}
	}
	if m.Own().Frames > 0 {
		all = append(all, card{"Malformed", fmt.Sprint(m.MalformedFrames())})
	}
	if r.ScrapeErrors > 0 {
		all = append(all, card{"Scrape errors", fmt.Sprint(r.ScrapeErrors)})
	}
	return all
}

func environment(env map[string]string) summary.Table {
	t := summary.Table{Title: "Environment", Prose: true}
	for _, key := range slices.Sorted(maps.Keys(env)) {
		if env[key] != "" {
			t.Add(summary.Plain, key, env[key])
		}
	}
	return t
}
