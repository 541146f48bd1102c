package results

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Print writes the summary for a terminal.
func (s *Summary) Print(out io.Writer) {
	for _, t := range s.Tables() {
		t.Print(out)
	}
	_, _ = fmt.Fprintln(out)
	for _, note := range s.Notes {
		_, _ = fmt.Fprintln(out, "Note:", printable(note))
	}
	_, _ = fmt.Fprintln(out, printable(s.Verdict()))
}

// Print writes the table for a terminal, after a blank line.
func (t Table) Print(out io.Writer) {
	var lines [][]string
	if t.Head != nil {
		lines = append(lines, t.Head)
	}
	for _, row := range t.Rows {
		lines = append(lines, row.Cells)
	}
	widths := map[int]int{}
	for _, cells := range lines {
		for i, cell := range cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	_, _ = fmt.Fprintf(out, "\n%s\n", t.Title)
	for _, cells := range lines {
		var line strings.Builder
		for i, cell := range cells {
			width := widths[i]
			if i == 0 || t.Prose {
				width = -width
			}
			fmt.Fprintf(&line, "  %*s", width, printable(cell))
		}
		_, _ = fmt.Fprintln(out, strings.TrimRight(line.String(), " "))
	}
	if t.Remark != "" {
		_, _ = fmt.Fprintf(out, "  %s\n", printable(t.Remark))
	}
}

// printable keeps text that came from a server from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return '?'
		}
		return r
	}, text)
}
