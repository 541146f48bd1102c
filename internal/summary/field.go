package summary

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ssetap/ssetap/sse/record"
)

// Field returns one of a request's values.
type Field func(*record.Record) string

// ownFields are the record's own fields, by which requests can be grouped or chosen.
var ownFields = map[string]Field{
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
	"slo":            Verdict,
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

// FieldNamed returns what reads the value of this name. A bare name is the record's own field, else a label, else one
// of the operator's fields. The prefixes "labels." and "fields." say which is meant.
func FieldNamed(name string) Field {
	if read, ok := ownFields[name]; ok {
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

// FieldNames returns the names of the record's own fields, in order.
func FieldNames() []string { return slices.Sorted(maps.Keys(ownFields)) }
