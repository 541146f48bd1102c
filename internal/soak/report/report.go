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
	Run, Baseline           *results.Results
	Cards                   []card
	Changes                 []change
	Unlike                  string
	Distributions, OverTime []chart
	Failures, Malformed     []bar
}

type card struct{ Name, Value string }

type bar struct {
	Name  string
	Count int
	Width float64 // From 0 to 100.
}

// Write makes report.html in dir and returns its path. The baseline's folder is optional.
func Write(dir, baselineDir string) (path string, err error) {
	var p page
	if p.Run, err = results.Read(dir); err != nil {
		return "", err
	}
	if baselineDir != "" {
		if p.Baseline, err = results.Read(baselineDir); err != nil {
			return "", fmt.Errorf("the baseline: %w", err)
		}
		p.Changes, p.Unlike = changes(p.Run, p.Baseline), unlike(p.Run, p.Baseline)
	}
	p.Cards, p.Distributions, p.OverTime = cards(p.Run), distributions(p.Run, p.Baseline), overTime(p.Run)
	p.Failures, p.Malformed = bars(p.Run.Overall.Failures), bars(p.Run.Overall.Malformed)

	var html bytes.Buffer
	if err := template.Must(template.New("page").Parse(pageSource)).Execute(&html, p); err != nil {
		return "", err
	}
	path = filepath.Join(dir, results.ReportFile)
	return path, os.WriteFile(path, html.Bytes(), 0o644)
}

func cards(r *results.Results) []card {
	all := []card{{"Requests", fmt.Sprint(r.MeasuredRequests.Total)}}
	if r.MeasuredRequests.Total > 0 {
		all = append(all, card{"Successful", units.Percent(r.MeasuredRequests.SuccessRate)})
	}
	for _, c := range []card{{"First frame p99", "first_frame"}, {"Gap p99", "inter_frame"}, {"End to end p99", "duration"}} {
		if f, measured := r.Overall.Figures[c.Value]; measured {
			all = append(all, card{c.Name, units.Seconds(f.P99)})
		}
	}
	if len(r.Overall.Outcomes) > 0 {
		all = append(all, card{"Malformed", fmt.Sprint(results.Sum(r.Overall.Malformed))})
	}
	return append(all, card{"Scrape errors", fmt.Sprint(r.ScrapeErrors)})
}

func bars(counts map[string]int) (all []bar) {
	names := results.ByCount(counts)
	for _, name := range names {
		all = append(all, bar{name, counts[name], math.Ceil(100 * float64(counts[name]) / float64(max(1, counts[names[0]])))})
	}
	return all
}
