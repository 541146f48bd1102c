package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/sse/record"
)

// reader returns one of a request's values.
type reader func(*record.Record) string

// identities are the record's own fields, by which requests can be grouped or chosen.
var identities = map[string]reader{
	"route":          func(r *record.Record) string { return r.Route },
	"cluster":        func(r *record.Record) string { return r.Cluster },
	"upstream":       func(r *record.Record) string { return r.Upstream },
	"model":          func(r *record.Record) string { return r.Model },
	"dialect":        func(r *record.Record) string { return r.Dialect },
	"side":           func(r *record.Record) string { return cmp.Or(string(r.Side), "client") },
	"outcome":        func(r *record.Record) string { return string(r.Outcome) },
	"skipped":        func(r *record.Record) string { return string(r.Skipped) },
	"abort_cause":    func(r *record.Record) string { return string(r.AbortCause) },
	"error_type":     func(r *record.Record) string { return r.ErrorType },
	"error_source":   func(r *record.Record) string { return string(r.ErrorSource) },
	"gateway_reason": func(r *record.Record) string { return r.GatewayReason },
	"finish":         func(r *record.Record) string { return string(r.Finish) },
	"finish_reason":  func(r *record.Record) string { return r.FinishReason },
	"request_id":     func(r *record.Record) string { return r.RequestID },
	"trace_id":       func(r *record.Record) string { return r.TraceID },
	"slo":            summary.Verdict,
	"state":          func(r *record.Record) string { return string(r.State) },
	"request_model":  func(r *record.Record) string { return r.RequestModel },
	"transport":      func(r *record.Record) string { return cmp.Or(string(r.Transport), "http") },
	"turn":           func(r *record.Record) string { return unlessZero(r.Turn) },
	"close_code":     func(r *record.Record) string { return unlessZero(r.CloseCode) },
	"status":         func(r *record.Record) string { return unlessZero(r.Status) },
	"attempts":       func(r *record.Record) string { return strconv.Itoa(max(1, r.Attempts)) },
	"traffic":        traffic,
}

func unlessZero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func traffic(r *record.Record) string {
	if r.NotModel {
		return "other"
	}
	return "model"
}

// condition returns what tells whether a request has any of these values under a name.
func condition(name string, values []string) func(*record.Record) bool {
	read := column(name)
	takesTrouble := name == "state" && slices.Contains(values, anyTrouble)
	return func(r *record.Record) bool {
		return takesTrouble && r.State.IsTrouble() || slices.Contains(values, read(r))
	}
}

// column returns what reads the value of this name. A bare name is the record's own field, else a label, else one of
// the operator's fields. The prefixes "labels." and "fields." say which is meant.
func column(name string) reader {
	if read, ok := identities[name]; ok {
		return read
	}
	if label, ok := strings.CutPrefix(name, "labels."); ok {
		return func(r *record.Record) string { return r.Labels[label] }
	}
	if field, ok := strings.CutPrefix(name, "fields."); ok {
		return func(r *record.Record) string { return r.Fields[field] }
	}
	return func(r *record.Record) string { return cmp.Or(r.Labels[name], r.Fields[name]) }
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
	maps.DeleteFunc(c.unseen, func(_ string, read reader) bool { return read(r) != "" })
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
		slices.Min(slices.Collect(maps.Keys(c.unseen))), summary.Printable(strings.Join(known, ", ")))
}
