package report

import (
	"fmt"
	"strings"
)

// Text lays the report out for a terminal, with about top rows in each table.
func (r *Report) Text(top int) string {
	var out strings.Builder
	for _, f := range r.findings {
		writeFinding(&out, f.Title, f.Text)
	}
	for _, t := range r.tables(top) {
		out.WriteString(t.Text())
	}
	return out.String()
}

func writeFinding(out *strings.Builder, title, text string) {
	fmt.Fprintf(out, "%-11s%s\n", title, text)
}
