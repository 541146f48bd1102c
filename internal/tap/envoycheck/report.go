package envoycheck

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

type level string

const (
	trap level = "trap" // Harms traffic or measurements.
	note level = "note" // Worth knowing, but it may be meant.
)

type advice struct {
	level    level
	why, fix string
}

// report groups the places that get the same advice.
type report struct {
	order  []advice
	places map[advice][]string
	seen   map[[2]string]bool
}

func newReport() *report {
	return &report{places: map[advice][]string{}, seen: map[[2]string]bool{}}
}

// add records a finding once, however many listeners lead to it.
func (r *report) add(l level, at node, why, fix string) {
	if r.seen[[2]string{at.path, why}] {
		return
	}
	r.seen[[2]string{at.path, why}] = true
	a, place := advice{l, why, fix}, at.path
	if at.owner != "" {
		place += "  (" + at.owner + ")"
	}
	if r.places[a] == nil {
		r.order = append(r.order, a)
	}
	r.places[a] = append(r.places[a], place)
}

// set advises the value that the shipped bootstrap has at the same place.
func (r *report) set(l level, at node, why string) {
	r.add(l, at, why, "set it to "+oneLine(at.model))
}

func (r *report) remove(l level, at node, why string) { r.add(l, at, why, "remove it") }

// insert advises a new item for a list. The position is "first" or "last".
func (r *report) insert(l level, list node, why, position string, item *yaml.Node) {
	snippet := strings.ReplaceAll("\n"+strings.TrimSpace(listItem(item)), "\n", "\n      ")
	r.add(l, list, why, "add this as the "+position+" item:"+snippet)
}

// print returns the traps, the notes and a closing count.
func (r *report) print() (text string, traps int) {
	var b strings.Builder
	counts := map[level]int{}
	slices.SortStableFunc(r.order, func(a, b advice) int { return strings.Compare(string(b.level), string(a.level)) })
	for _, a := range r.order {
		counts[a.level] += len(r.places[a])
		fmt.Fprintf(&b, "%s: %s\n  at:  %s\n  fix: %s\n\n", a.level, a.why, strings.Join(r.places[a], "\n  at:  "), a.fix)
	}
	fmt.Fprintf(&b, "%s, %s.\n", count(counts[trap], trap), count(counts[note], note))
	return b.String(), counts[trap]
}

func count(n int, l level) string {
	if n == 1 {
		return "1 " + string(l)
	}
	return fmt.Sprintf("%d %ss", n, l)
}
