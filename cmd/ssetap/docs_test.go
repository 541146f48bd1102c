package main

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/ssetap/ssetap/internal/measure/dialect"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func all(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, strings.Join(match[1:], " "))
	}
	return found
}

// names returns what the first column of a page's tables has in backticks, under these headings.
func names(t *testing.T, page string, headings ...string) (found []string) {
	for section := range strings.SplitSeq(read(t, page), "\n## ") {
		if heading, _, _ := strings.Cut(section, "\n"); len(headings) == 0 || slices.Contains(headings, heading) {
			_, section, _ = strings.Cut(section, "|---")
			found = append(found, all("`([^`]+)`", strings.Join(all(`(?m)^\|([^|]*)`, section), " "))...)
		}
	}
	return found
}

func expectSame[T ~string](t *testing.T, what string, documented []string, actual []T) {
	t.Helper()
	for _, name := range actual {
		if !slices.Contains(documented, string(name)) {
			t.Errorf("the docs lack the %s %s", what, name)
		}
	}
	for _, name := range documented {
		if !slices.Contains(actual, T(name)) {
			t.Errorf("the docs have the %s %s, which does not exist", what, name)
		}
	}
}

func TestDocsListEveryFlag(t *testing.T) {
	pages := map[string]string{"serve": "docs/flags.md", "inspect": "docs/inspect.md", "check": "docs/check.md", "report": "docs/report.md"}
	for _, command := range kong.Must(&commands{}).Model.Children {
		var flags []string
		for _, flag := range command.Flags {
			flags = append(flags, flag.Name+" "+flag.Default)
			if variable := "SSETAP_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_")); command.Name == "serve" && !slices.Contains(flag.Envs, variable) {
				t.Errorf("--%s has no variable %s", flag.Name, variable)
			}
		}
		if len(flags) > 0 {
			expectSame(t, "flag", all("(?m)^\\| `--([a-z-]+)` \\|(?: `([^`]+)` \\|)?", read(t, pages[command.Name])), flags)
		}
	}
	expectSame(t, "limit", names(t, "docs/flags.md", "Limits"), telemetry.Limits)
}

// The metrics package's own test keeps the golden file in step with the code.
func TestDocsListEveryMetric(t *testing.T) {
	expectSame(t, "metric", names(t, "docs/metrics.md"), all(`# TYPE (\w+)`, read(t, "metrics/testdata/metrics.txt")))
}

func TestDocsListEveryFieldAndValue(t *testing.T) {
	const page, damage = "docs/records.md", "docs/damage.md"
	fields := func(of reflect.Type) (found []string) {
		for _, field := range reflect.VisibleFields(of) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				found = append(found, name)
			}
		}
		return found
	}
	expectSame(t, "field", names(t, page, "Fields"), fields(reflect.TypeFor[record.Record]()))
	expectSame(t, "field of evidence", names(t, damage, "Evidence"), fields(reflect.TypeFor[record.Evidence]()))
	expectSame(t, "state", names(t, "docs/terms.md", "States"), record.States())
	expectSame(t, "outcome", names(t, "docs/terms.md", "Outcomes"), record.Outcomes())
	expectSame(t, "cause", names(t, "docs/terms.md", "Abort causes"), record.Causes())
	expectSame(t, "malformed reason", names(t, damage, "Malformed frames"), record.Reasons())
	expectSame(t, "irregularity", names(t, damage, "Irregularities"), record.Irregularities())
	expectSame(t, "dialect", names(t, "docs/dialects.md", "# Servers and APIs"), dialect.Names())
	expectSame(t, "finish", names(t, damage, "Finishes"), record.Finishes())
	expectSame(t, "defect", names(t, damage, "Defects"), record.Defects())
	expectSame(t, "skip reason", names(t, "docs/terms.md", "Skipped requests"), record.Skips())
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	punctuation := regexp.MustCompile("['`,.:?]")
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md", "../../CHANGELOG.md", "../../CONTRIBUTING.md", "../../SECURITY.md") {
		page = strings.TrimPrefix(page, "../../")
		for _, link := range all(`\]\(([^):]+)\)`, read(t, page)) {
			path, anchor, _ := strings.Cut(link, "#")
			target := page
			if path != "" {
				target = filepath.Join(filepath.Dir(page), path)
			}
			if _, err := os.Stat(filepath.Join("..", "..", target)); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && all(`(?im)^#+ `+strings.ReplaceAll(anchor, "-", "[- ]")+`$`, punctuation.ReplaceAllString(read(t, target), "")) == nil {
				t.Errorf("%s: %s has no heading %s", page, target, anchor)
			}
		}
	}
}
