package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/sse/record"
)

// condition returns what tells whether a request has any of these values under a name.
func condition(name string, values []string) func(*record.Record) bool {
	read := summary.FieldNamed(name)
	takesTrouble := name == "state" && slices.Contains(values, anyTrouble)
	return func(r *record.Record) bool {
		return takesTrouble && r.State.IsTrouble() || slices.Contains(values, read(r))
	}
}

// maxNames limits the names of labels and fields that are remembered for an error message.
const maxNames = 64

// nameCheck tells a mistyped name from one that only some records have.
type nameCheck struct {
	// unseen are the asked names that no record has had yet, and others the names that records had meanwhile.
	unseen map[string]summary.Field
	others map[string]bool
}

func newNameCheck(names []string) nameCheck {
	check := nameCheck{map[string]summary.Field{}, map[string]bool{}}
	for _, name := range names {
		if !slices.Contains(summary.FieldNames(), name) {
			check.unseen[name] = summary.FieldNamed(name)
		}
	}
	return check
}

func (c *nameCheck) add(r *record.Record) {
	if len(c.unseen) == 0 {
		return
	}
	maps.DeleteFunc(c.unseen, func(_ string, read summary.Field) bool { return read(r) != "" })
	for _, named := range []map[string]string{r.Labels, r.Fields} {
		for name := range named {
			if len(c.others) < maxNames {
				c.others[name] = true
			}
		}
	}
}

func (c *nameCheck) err() error {
	if len(c.unseen) == 0 {
		return nil
	}
	known := slices.Concat(slices.Sorted(maps.Keys(c.others)), summary.FieldNames())
	return fmt.Errorf("no record has a value for %q: choose from %s",
		slices.Min(slices.Collect(maps.Keys(c.unseen))), summary.Printable(strings.Join(known, ", ")))
}
