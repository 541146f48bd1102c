package envoycheck

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ssetap/ssetap/internal/tap/envoycheck/yamledit"
)

// maxFixRounds bounds Fix. One fix can bring another to light, as when a filter is turned on for more routes.
const maxFixRounds = 8

// notesToFix are the notes whose fix concerns the tap alone: what it is told, and how Envoy reaches it.
var notesToFix = []string{
	"no-access-log", "retries-not-logged", "attributes", "header-not-forwarded", "request-body", "several-taps",
}

// Fixed is a bootstrap after Fix.
type Fixed struct {
	Text    string
	Changes []*Finding // What was mended.
	Report  *Report    // On Text.
}

// Fix adds the tap to a plain YAML bootstrap, and mends each trap whose fix takes no judgement.
// It leaves the notes, which may be meant, but for those that only add to what the tap is told.
func Fix(file File, o Options) (Fixed, error) {
	fixed := Fixed{Text: string(file.Data)}
	for round := 0; ; round++ {
		in := &input{}
		if err := in.readFile(File{file.Name, []byte(fixed.Text)}); err != nil {
			return Fixed{}, err
		}
		why := whyNoFix(in, []byte(fixed.Text))
		if why != "" {
			return Fixed{}, file.wrap(fmt.Errorf("--fix takes a bootstrap in plain YAML, and %s; "+
				"without --fix, the check prints each change to make", why))
		}
		report, err := check(in, o)
		if err != nil {
			return Fixed{}, err
		}
		fixed.Report = report
		var edits []yamledit.Edit
		for _, f := range fixed.Report.Findings {
			if round < maxFixRounds && f.isForFix() {
				edits = append(edits, *f.edit)
				fixed.Changes = append(fixed.Changes, f)
			}
		}
		if len(edits) == 0 {
			return fixed, nil
		}
		fixed.Text, err = yamledit.Apply(fixed.Text, edits)
		if err != nil {
			return Fixed{}, file.wrap(fmt.Errorf("--fix cannot change this file: %w", err))
		}
	}
}

func (f *Finding) isForFix() bool {
	return f.edit != nil && !f.Ignored && (f.Level == trap || slices.Contains(notesToFix, f.ID))
}

func (f *Finding) startsSendingPrompts() bool {
	return f.ID == "no-tap" || f.ID == "request-body" && f.Level == note
}

// whyNoFix says what keeps Fix from changing the file that the input was read from, or returns "".
func whyNoFix(in *input, text []byte) string {
	index := slices.IndexFunc(in.configs, func(c *config) bool { return c.isBootstrap })
	if index < 0 {
		return "this file has no bootstrap"
	}
	bootstrap := in.configs[index]
	hasTap := func(manager node) bool { return bootstrap.newChain(manager).hasTap() }
	switch {
	case bootstrap.root.source.within != "" || bootstrap.root.path != nil:
		return "this one is a part of its file: save it by itself"
	case bootstrap.lds.present() && !slices.ContainsFunc(bootstrap.managers, hasTap):
		return "this one gets its listeners from LDS"
	}
	var document yaml.Node
	if yaml.Unmarshal(text, &document) != nil || firstItem(&document).Style == yaml.FlowStyle {
		return "this one is JSON: convert it"
	}
	return ""
}

// WriteSummary lists the changes, one to a line, and then the findings that are left.
func (f Fixed) WriteSummary(out io.Writer) error {
	var text strings.Builder
	for _, change := range f.Changes {
		fmt.Fprintf(&text, "fixed [%s]: %s\n", change.ID, describe(change.Path, change.Resource))
	}
	if slices.ContainsFunc(f.Changes, (*Finding).startsSendingPrompts) {
		text.WriteString("Envoy will send prompts to the tap, which keeps none of them. " +
			"To send none, set request_body_mode: NONE.\n")
	}
	if len(f.Changes) > 0 {
		text.WriteString("\n")
	}
	_, err := io.WriteString(out, text.String())
	return errors.Join(err, f.Report.WriteText(out))
}
