package report

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Text lays the report out for a terminal, with at most top groups in each table.
func (r *Report) Text(top int) string {
	var out strings.Builder
	for _, f := range r.findings() {
		fmt.Fprintf(&out, "%-11s%s\n", f.Title, f.Text)
	}
	writeNotes(&out, r.Input)
	for _, t := range r.tables(top) {
		fmt.Fprintf(&out, "\n%s\n", t.Title)
		t.writeText(&out)
	}
	return out.String()
}

func writeNotes(out *strings.Builder, input Input) {
	for _, note := range input.Notes {
		fmt.Fprintf(out, "%-11s%s\n", "Note", note)
	}
}

// writeText aligns the columns itself, since text/tabwriter cannot align only some of them to the right.
func (t *table) writeText(out *strings.Builder) {
	rows := append([][]string{t.Headings}, t.Rows...)
	widths := make([]int, len(t.Headings))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			format := "  %-*s"
			if t.Numeric[i] {
				format = "  %*s"
			}
			fmt.Fprintf(&line, format, widths[i], cell)
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
}
