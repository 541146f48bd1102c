package results

import (
	"fmt"
	"io"

	"github.com/ssetap/ssetap/internal/summary"
)

// Print writes the summary for a terminal.
func (s *Summary) Print(out io.Writer) {
	for _, t := range s.Tables() {
		_, _ = io.WriteString(out, t.Text())
	}
	_, _ = fmt.Fprintln(out)
	for _, note := range s.Notes {
		_, _ = fmt.Fprintln(out, "Note:", summary.Printable(note))
	}
	_, _ = fmt.Fprintln(out, summary.Printable(s.Verdict()))
}
