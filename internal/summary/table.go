package summary

import (
	"fmt"
	"html/template"
	"strings"
	"unicode/utf8"
)

// Tone is the colour of a row, a line or a mark.
type Tone string

// The tones. The name of a record.State is one too.
const (
	Plain   Tone = ""
	Good    Tone = "good"
	Warning Tone = "warning"
	Bad     Tone = "bad"
	Muted   Tone = "muted"
	// These tell lines apart, and pass no verdict.
	First  Tone = "first"
	Second Tone = "second"
	Third  Tone = "third"
)

// Table is laid out for a terminal and for a page alike. Its cells may hold text from the wire.
type Table struct {
	Title string
	// Head may be nil.
	Head []string
	// Keys is how many columns name a row, or 0 for one. The others hold figures, unless the table is Prose.
	Keys  int
	Prose bool
	Rows  []Row
	// Omitted counts the rows that were left out, which the table then says.
	Omitted int
	Remark  string
}

// Row is one line of a Table.
type Row struct {
	Cells []string
	Tone  Tone
}

// Add appends a row.
func (t *Table) Add(tone Tone, cells ...string) { t.Rows = append(t.Rows, Row{cells, tone}) }

// Cut returns the first limit items and any later ones that must stay, and the number of the others. Stays may be nil.
func Cut[T any](items []T, limit int, stays func(T) bool) (kept []T, omitted int) {
	for i, item := range items {
		if i < limit || stays != nil && stays(item) {
			kept = append(kept, item)
		}
	}
	return kept, len(items) - len(kept)
}

// Footer is what stands under the table: that it was cut, and its Remark.
func (t Table) Footer() string {
	if t.Omitted == 0 {
		return t.Remark
	}
	return strings.TrimSpace(fmt.Sprintf("%s more not shown. %s", Number(t.Omitted), t.Remark))
}

// IsKey reports whether a column names its row.
func (t Table) IsKey(column int) bool { return column < max(1, t.Keys) }

// Heading returns that of a column, or "".
func (t Table) Heading(column int) string {
	if column >= len(t.Head) {
		return ""
	}
	return t.Head[column]
}

// Text lays the table out for a terminal, after a blank line. It aligns the columns itself, since text/tabwriter
// cannot align only some of them to the right.
func (t Table) Text() string {
	rows := t.Rows
	if t.Head != nil {
		rows = append([]Row{{Cells: t.Head}}, rows...)
	}
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row.Cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var out strings.Builder
	fmt.Fprintf(&out, "\n%s\n", Printable(t.Title))
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row.Cells {
			format := "  %*s"
			if t.Prose || t.IsKey(i) {
				format = "  %-*s"
			}
			fmt.Fprintf(&line, format, widths[i], Printable(cell))
		}
		fmt.Fprintln(&out, strings.TrimRight(line.String(), " "))
	}
	if footer := t.Footer(); footer != "" {
		fmt.Fprintf(&out, "  %s\n", Printable(footer))
	}
	return out.String()
}

// HTML lays the table out as a section of a page that has the Style.
func (t Table) HTML() (template.HTML, error) { return render("table", t) }
