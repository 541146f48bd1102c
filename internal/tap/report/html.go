package report

import (
	_ "embed"
	"html/template"
	"io"

	"github.com/ssetap/ssetap/internal/summary"
)

//go:embed page.html
var pageTemplate string

// page is what the template reads.
type page struct {
	Style         template.CSS
	Findings      []finding
	Plots, Strips []summary.Plot
	// StripsOmitted counts the groups with trouble that have no strip.
	StripsOmitted int
	Tables        []summary.Table
}

// WriteHTML writes one page that needs no other file and has no script, with about top rows in each table. The Report
// must have been made with Options.Plots.
func (r *Report) WriteHTML(w io.Writer, top int) error {
	parsed, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	p := page{Style: summary.Style(), Findings: r.findings, Tables: r.tables(top)}
	span := r.timeline.span()
	p.Plots = r.plots(span)
	p.Strips, p.StripsOmitted = r.strips(span, top)
	return parsed.Execute(w, p)
}
