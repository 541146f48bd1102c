package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ssetap/ssetap/internal/tap/triage"
	"github.com/ssetap/ssetap/sse/record"
)

// reader returns one of a request's values.
type reader func(triage.Request) string

// identities are the state and the record's own fields, by which requests can be grouped or chosen.
var identities = map[string]reader{
	"route":          func(r triage.Request) string { return r.Route },
	"cluster":        func(r triage.Request) string { return r.Cluster },
	"upstream":       func(r triage.Request) string { return r.Upstream },
	"model":          func(r triage.Request) string { return r.Model },
	"dialect":        func(r triage.Request) string { return r.Dialect },
	"side":           func(r triage.Request) string { return cmp.Or(string(r.Side), "client") },
	"outcome":        func(r triage.Request) string { return string(r.Outcome) },
	"skipped":        func(r triage.Request) string { return string(r.Skipped) },
	"abort_cause":    func(r triage.Request) string { return string(r.AbortCause) },
	"error_type":     func(r triage.Request) string { return r.ErrorType },
	"error_source":   func(r triage.Request) string { return string(r.ErrorSource) },
	"gateway_reason": func(r triage.Request) string { return r.GatewayReason },
	"finish":         func(r triage.Request) string { return string(r.Finish) },
	"finish_reason":  func(r triage.Request) string { return r.FinishReason },
	"request_id":     func(r triage.Request) string { return r.RequestID },
	"trace_id":       func(r triage.Request) string { return r.TraceID },
	"slo":            func(r triage.Request) string { return string(r.Verdict) },
	"state":          func(r triage.Request) string { return r.State.String() },
	"status": func(r triage.Request) string {
		if r.Status == 0 {
			return ""
		}
		return strconv.Itoa(r.Status)
	},
}

// column returns what reads the value of this name. A bare name is the record's own field, else a label, else one of
// the operator's fields. The prefixes "labels." and "fields." say which is meant.
func column(name string) reader {
	if read, ok := identities[name]; ok {
		return read
	}
	if label, ok := strings.CutPrefix(name, "labels."); ok {
		return func(r triage.Request) string { return r.Labels[label] }
	}
	if field, ok := strings.CutPrefix(name, "fields."); ok {
		return func(r triage.Request) string { return r.Fields[field] }
	}
	return func(r triage.Request) string { return cmp.Or(r.Labels[name], r.Fields[name]) }
}

// maxNames limits the names of labels and fields that are remembered for an error message.
const maxNames = 64

// nameCheck tells a mistyped name from one that only some records have.
type nameCheck struct {
	// unseen are the asked names that no record has had yet, and others the names that records had meanwhile.
	unseen map[string]reader
	others map[string]bool
}

func newNameCheck(names []string) nameCheck {
	check := nameCheck{map[string]reader{}, map[string]bool{}}
	for _, name := range names {
		if identities[name] == nil {
			check.unseen[name] = column(name)
		}
	}
	return check
}

func (c *nameCheck) add(r *record.Record) {
	if len(c.unseen) == 0 {
		return
	}
	maps.DeleteFunc(c.unseen, func(_ string, read reader) bool { return read(triage.Request{Record: r}) != "" })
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
	known := slices.Concat(slices.Sorted(maps.Keys(c.others)), slices.Sorted(maps.Keys(identities)))
	return fmt.Errorf("no record has a value for %q: choose from %s",
		slices.Min(slices.Collect(maps.Keys(c.unseen))), printable(strings.Join(known, ", ")))
}
