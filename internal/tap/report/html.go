package report

import (
	_ "embed"
	"html/template"
	"io"
	"slices"
	"strconv"
)

//go:embed page.html
var pageTemplate string

// page is what the template reads.
type page struct {
	Findings []finding
	Notes    []string
	Plots    []plot
	Strips   []plot
	Tables   []table
}

// WriteHTML writes one page that needs no other file and has no script, with at most top groups in each table. The
// Report must have been made with Options.Plots.
func (r *Report) WriteHTML(w io.Writer, top int) error {
	short := func(position float64) string { return strconv.FormatFloat(position, 'f', 2, 64) }
	parsed, err := template.New("page").Funcs(template.FuncMap{"short": short}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	p := page{Findings: r.findings(), Notes: r.Input.Notes, Tables: r.tables(top)}
	if !r.From.IsZero() {
		p.Plots = []plot{
			r.statePlot(),
			r.timePlot("First output (TTFT)",
				curve{"median", "p50", firstOutput, 0.5}, curve{"tail", "p95", firstOutput, 0.95},
				curve{"gave_up", "abandoned wait p50", abandonedWait, 0.5}),
			r.timePlot("Longest gap between outputs",
				curve{"median", "p50", longestGap, 0.5}, curve{"tail", "p95", longestGap, 0.95}),
			r.timePlot("Answers that did not stream",
				curve{"median", "p50", bufferedDuration, 0.5}, curve{"tail", "p95", bufferedDuration, 0.95}),
		}
		for _, g := range r.Groups[:min(top, len(r.Groups))] {
			p.Strips = append(p.Strips, r.strip(g))
		}
	}
	p.Plots = append(p.Plots, r.distributionPlot())
	p.Plots = slices.DeleteFunc(p.Plots, func(p plot) bool { return len(p.Legend) == 0 })
	return parsed.Execute(w, p)
}
