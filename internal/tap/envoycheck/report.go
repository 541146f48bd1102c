package envoycheck

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// Report is the result of a check. Its counts of traps and notes leave out the ignored ones.
type Report struct {
	Traps    int        `json:"traps"`
	Notes    int        `json:"notes"`
	Ignored  int        `json:"ignored"`
	Files    []string   `json:"files"` // With those that a bootstrap led to.
	Findings []*Finding `json:"findings"`
	Fixable  bool       `json:"-"` // Fix takes the input, and would change it.

	isDump bool
}

func newReport(in *input, found []*Finding) *Report {
	r := &Report{Files: in.files, Findings: found}
	for _, f := range found {
		switch {
		case f.Ignored:
			r.Ignored++
		case f.Level == trap:
			r.Traps++
		default:
			r.Notes++
		}
	}
	for _, c := range in.configs {
		r.isDump = r.isDump || c.isDump
	}
	return r
}

// WriteJSON writes the report as one JSON object.
func (r *Report) WriteJSON(out io.Writer) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// WriteText writes the findings and their count. Places in one document that get the same advice share a paragraph.
func (r *Report) WriteText(out io.Writer) error {
	type paragraph struct{ head, tail string }
	var order []paragraph
	places := map[paragraph][]string{}
	for _, f := range r.Findings {
		if f.Ignored {
			continue
		}
		p := paragraph{fmt.Sprintf("%s: %s [%s]\n", f.Level, f.Message, f.ID), r.documentAndFix(f)}
		if places[p] == nil {
			order = append(order, p)
		}
		places[p] = append(places[p], "  at:  "+describe(f.Path, f.Resource)+"\n")
	}
	var text strings.Builder
	for _, p := range order {
		text.WriteString(p.head + strings.Join(places[p], "") + p.tail + "\n")
	}
	text.WriteString(r.summary())
	_, err := io.WriteString(out, text.String())
	return err
}

func (r *Report) documentAndFix(f *Finding) string {
	document := f.Within
	if len(r.Files) > 1 {
		document = joinParts(", ", f.File, f.Within)
	}
	fix := "  fix: " + strings.ReplaceAll(f.Fix, "\n", "\n      ") + "\n"
	if document == "" {
		return fix
	}
	return "  in:  " + document + "\n" + fix
}

func (r *Report) summary() string {
	text := count(r.Traps, trap) + ", " + count(r.Notes, note)
	if r.Ignored > 0 {
		text += fmt.Sprintf(", %d ignored", r.Ignored)
	}
	text += ".\n"
	if len(r.Files) > 1 {
		text = "Read " + strings.Join(r.Files, ", ") + ".\n" + text
	}
	if r.isDump && r.Traps > 0 {
		text += "This is a config dump, so make the changes in its source. " +
			"docs/gateways.md covers Envoy Gateway, Envoy AI Gateway and Istio.\n"
	}
	return text
}

func count(n int, level Level) string {
	if n == 1 {
		return "1 " + string(level)
	}
	return fmt.Sprintf("%d %ss", n, level)
}
