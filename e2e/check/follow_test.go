package check

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/ssetap/ssetap/e2e/harness"
)

var (
	placeLine = regexp.MustCompile(`(?m)^  at:  (\S+)`)
	pathStep  = regexp.MustCompile(`\.(\w+)|\["([^"]+)"\]|\[(\d+)\]`)
)

// follow does to a configuration exactly what a report says, as a user with an editor would.
func follow(t *testing.T, config, report string) string {
	t.Helper()
	tree := parse(t, config)
	// Paths refer to the file as it was, so new filters go in last.
	findings := strings.Split(report, "\n\n")
	addsFilter := func(finding string) int { return strings.Count(finding, ".http_filters  (") }
	slices.SortStableFunc(findings, func(a, b string) int { return addsFilter(a) - addsFilter(b) })
	for _, finding := range findings {
		places, fix, found := strings.Cut(finding, "\n  fix: ")
		if !found || strings.HasPrefix(fix, "none") {
			continue
		}
		for _, place := range placeLine.FindAllStringSubmatch(places, -1) {
			tree = change(tree, pathStep.FindAllStringSubmatch(place[1], -1), editFor(t, fix))
		}
	}
	text, err := yaml.Marshal(tree)
	harness.Must(t, err)
	return string(text)
}

// editFor returns what a fix makes of the old value, where nil is none.
func editFor(t *testing.T, fix string) func(old any) any {
	return func(old any) any {
		list, _ := old.([]any)
		if value, ok := strings.CutPrefix(fix, "set it to "); ok {
			return parse(t, value)
		}
		if item, ok := strings.CutPrefix(fix, "add this as the first item:"); ok {
			return append(parse(t, item).([]any), list...)
		}
		if item, ok := strings.CutPrefix(fix, "add this as the last item:"); ok {
			return append(list, parse(t, item).([]any)...)
		}
		if item, ok := strings.CutPrefix(fix, "add this just before the last item:"); ok {
			return slices.Insert(list, len(list)-1, parse(t, item).([]any)...)
		}
		if fix != "remove it" {
			t.Fatalf("cannot follow %q", fix)
		}
		return nil
	}
}

func change(tree any, path [][]string, edit func(any) any) any {
	if len(path) == 0 {
		return edit(tree)
	}
	if index, err := strconv.Atoi(path[0][3]); err == nil {
		list := tree.([]any)
		list[index] = change(list[index], path[1:], edit)
		return list
	}
	mapping, _ := tree.(map[string]any)
	if mapping == nil {
		mapping = map[string]any{}
	}
	key := path[0][1] + path[0][2]
	if mapping[key] = change(mapping[key], path[1:], edit); mapping[key] == nil {
		delete(mapping, key)
	}
	return mapping
}

func parse(t *testing.T, text string) (tree any) {
	t.Helper()
	harness.Must(t, yaml.Unmarshal([]byte(text), &tree))
	return tree
}
