package report

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ssetap/ssetap/internal/summary"
)

// noValue stands for an empty value in a group's key.
const noValue = "(none)"

func list(parts []string) string { return strings.Join(parts, ", ") }

func moment(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05 MST") }

// name writes a group's key, such as "route=llm upstream=10.0.0.7:8000".
func (r *Report) name(g *Group) string {
	var parts []string
	for i, value := range g.cells() {
		parts = append(parts, r.By[i]+"="+value)
	}
	return strings.Join(parts, " ")
}

// cells returns a group's key as it is shown.
func (g *Group) cells() []string {
	var cells []string
	for _, value := range g.group.values {
		cells = append(cells, cmp.Or(value, noValue))
	}
	return cells
}

// period says which requests a finding is about, where that is not all.
func (r *Report) period() string {
	if r.goesByAfter {
		return " after the split"
	}
	return ""
}

// beside returns what must be said beside a share of some requests, given the share of them that is unknown.
func beside(unknown float64) string {
	if unknown <= summary.Doubtful {
		return ""
	}
	return ", with " + summary.Percent(unknown) + " unknown"
}

// maxFilesNamed limits the files that a suggested command spells out.
const maxFilesNamed = 8

// listCommand returns the command that lists a group's requests in trouble, or all of them for the total.
func (r *Report) listCommand(g *Group) string {
	words := []string{"ssetap", "report"}
	if len(r.files) == 0 || len(r.files) > maxFilesNamed {
		words = append(words, "FILE...")
	} else {
		words = append(words, r.files...)
	}
	filter := Filter{"state": {anyTrouble}}
	maps.Copy(filter, r.Where)
	for name, value := range g.Key {
		filter[name] = []string{value}
	}
	for _, name := range slices.Sorted(maps.Keys(filter)) {
		for _, value := range filter[name] {
			words = append(words, "--where", name+"="+value)
		}
	}
	since := r.Since
	if r.goesByAfter {
		since = r.SplitAt
	}
	if !since.IsZero() {
		words = append(words, "--since", since.Format(time.RFC3339Nano))
	}
	if !r.Until.IsZero() {
		words = append(words, "--until", r.Until.Format(time.RFC3339Nano))
	}
	for _, objective := range r.Objectives {
		words = append(words, "--slo", objective)
	}
	words = append(words, "--by", "request_id", "--top", strconv.Itoa(min(g.current.Faults().Part, maxGroups)))
	for i, word := range words {
		words[i] = shellWord(word)
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// shellWord quotes text from the wire, so that pasting a command never runs it.
func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
