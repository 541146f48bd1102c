// Package report turns a results folder into one HTML page, with no script and nothing to fetch.
package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"os"
	"path/filepath"

	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/units"
)

//go:embed page.html
var pageSource string

type page struct {
	Run, Baseline                        *results.Results
	Cards                                []card
	Changes                              []change
	Unlike                               string
	AgainstLoad, Distributions, OverTime []chart
	Failures, Malformed, Defects         []bar
}

// ClientOverTime reports whether the latency over time is the client's, and not ssetap's.
func (p page) ClientOverTime() bool { return len(p.Run.Samples) > 0 && p.Run.Samples[0].Client != nil }

type card struct{ Name, Value string }

type bar struct {
	Name  string
	Count int
	Width float64 // From 0 to 100.
}

// Write makes report.html in dir and returns its path. The baseline's folder is optional.
func Write(dir, baselineDir string) (path string, err error) {
	var p page
	p.Run, err = results.Read(dir)
	if err != nil {
		return "", err
	}
	if baselineDir != "" {
		p.Baseline, err = results.Read(baselineDir)
		if err != nil {
			return "", fmt.Errorf("the baseline: %w", err)
		}
		p.Changes, p.Unlike = changes(p.Run, p.Baseline), unlike(p.Run, p.Baseline)
	}
	p.Cards, p.Distributions, p.OverTime = cards(p.Run), distributions(p.Run, p.Baseline), overTime(p.Run)
	p.AgainstLoad = againstLoad(p.Run, p.Baseline)
	own := p.Run.Overall.Own()
	p.Failures, p.Malformed, p.Defects = bars(p.Run.Overall.Failures), bars(own.Malformed), bars(own.Defects)

	var html bytes.Buffer
	if err := template.Must(template.New("page").Parse(pageSource)).Execute(&html, p); err != nil {
		return "", err
	}
	path = filepath.Join(dir, results.ReportFile)
	return path, os.WriteFile(path, html.Bytes(), 0o644)
}

func cards(r *results.Results) []card {
	m, requests := r.Overall, r.MeasuredRequests
	var all []card
	if r.Ramp != nil {
		all = append(all, card{"Highest " + r.Plan.Ramp.Over + " that held", fmt.Sprint(r.Ramp.Capacity)})
	}
	all = append(all, card{"Requests", fmt.Sprint(requests.Total)})
	if requests.Total > 0 {
		all = append(all, card{"Successful", units.Percent(requests.SuccessRate)})
	}
	if r.Ramp != nil { // The rest would pool the steps that were overloaded on purpose.
		return all
	}
	if met, judged := m.SLOMet(); judged {
		all = append(all, card{"Met the SLO", units.Percent(met)})
	}
	for _, c := range []struct{ title, figure, statistic string }{
		{"TTFT p99", "first_output", "p99"},
		{"Gap p99", "inter_frame", "p99"},
		{"Longest gap", "inter_frame", "max"},
		{"End to end p99", "duration", "p99"},
	} {
		f, _ := m.Figure(c.figure)
		if seconds, measured := f.Value(c.statistic); measured {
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

func bars(counts map[string]int) (all []bar) {
	names := results.ByCount(counts)
	for _, name := range names {
		share := float64(counts[name]) / float64(max(1, counts[names[0]]))
		all = append(all, bar{name, counts[name], math.Ceil(100 * share)})
	}
	return all
}
