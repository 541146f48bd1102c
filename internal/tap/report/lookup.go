package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/internal/summary/stored"
	"github.com/ssetap/ssetap/internal/tap/inspect"
	"github.com/ssetap/ssetap/internal/units"
	"github.com/ssetap/ssetap/sse/record"
)

// maxMatches limits the records of one id, which a client may have sent with every request.
const maxMatches = 100

// Lookup is what the records say of one request id or trace id.
type Lookup struct {
	Version int          `json:"version"`
	Input   stored.Input `json:"input"`
	// Records are in the order of their starts. Each is completed by its cause line, and judged by the options.
	Records []record.Record `json:"records"`
}

// Find reads the sources for the records that have this request id or trace id, and began in the options' range.
func Find(ctx context.Context, sources []stored.Source, id string, o Options) (*Lookup, error) {
	lookup := &Lookup{Version: 1, Records: []record.Record{}}
	matches := 0
	wanted := func(r *record.Record) bool {
		if r.Kind == record.CauseLine {
			return o.covers(r, joinWindow)
		}
		return (r.RequestID == id || r.TraceID == id) && o.covers(r, 0)
	}
	var err error
	lookup.Input, err = stored.Read(ctx, sources, wanted, func(r *record.Record) {
		o.judge(r)
		r.SLO = summary.Verdict(r)
		matches++
		if matches <= maxMatches {
			lookup.Records = append(lookup.Records, *r)
		}
	})
	if matches > maxMatches {
		lookup.Input.Note("Only %d of the %s with this id are shown. Narrow the time with --since and --until.",
			maxMatches, summary.Counted(matches, "record"))
	}
	slices.SortStableFunc(lookup.Records, func(a, b record.Record) int {
		return cmp.Or(a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.Turn, b.Turn), cmp.Compare(a.Side, b.Side))
	})
	return lookup, err
}

// Text describes each record, and what lay between the two sides of a gateway.
func (l *Lookup) Text() string {
	var backends ledger
	for i := range l.Records {
		if l.Records[i].Side == record.Backend {
			backends.add(sight(&l.Records[i]))
		}
	}
	backends.sort()
	var out strings.Builder
	for i := range l.Records {
		if i > 0 {
			out.WriteString("\n")
		}
		writeRecord(&out, &l.Records[i], &backends)
	}
	if len(l.Records) == 0 {
		fmt.Fprintf(&out, "None of %s has that request id or trace id.\n", summary.Counted(l.Input.Records, "record"))
	}
	for _, note := range l.Input.Notes {
		writeFinding(&out, "Note", note)
	}
	return out.String()
}

func writeRecord(out *strings.Builder, r *record.Record, backends *ledger) {
	// row has the layout of `ssetap inspect`, whose rows follow these.
	row := func(name, value string) {
		if value != "" {
			fmt.Fprintf(out, "%-14s%s\n", name, summary.Printable(value))
		}
	}
	row("request", r.RequestID)
	row("socket", describeSocket(r))
	row("side", string(r.Side))
	row("state", describeState(r))
	row("objective", r.SLO)
	if backend, found := backends.nearest(sight(r)); found && r.Side == "" {
		row("gateway", describeGateway(sight(r), backend))
	}
	if !r.StartedAt.IsZero() {
		row("started", r.StartedAt.Local().Format("2006-01-02 15:04:05.000 MST"))
	}
	row("trace", r.TraceID)
	row("route", r.Route)
	row("cluster", r.Cluster)
	row("upstream", r.Upstream)
	for _, attempt := range r.FailedAttempts {
		row("tried first", fmt.Sprintf("%s: %s after %s", cmp.Or(attempt.Upstream, noValue),
			summary.Ending(summary.Attempt(r, attempt)), units.Seconds(attempt.Duration)))
	}
	if r.RetryWait != nil {
		row("retries", fmt.Sprintf("attempt %d began after %s", r.Attempts, units.Seconds(*r.RetryWait)))
	}
	row("labels", pairs(r.Labels))
	row("fields", pairs(r.Fields))
	row("envoy says", r.GatewayReason)
	if r.TapPause != nil {
		row("tap paused", units.Seconds(*r.TapPause)+", which may have distorted the times")
	}
	// What the rows above have told is not repeated.
	shown := *r
	shown.State, shown.RequestID, shown.TraceID, shown.Turn, shown.CloseCode = "", "", "", 0, 0
	// The shape of a frame may have several lines, but a name from the wire must not begin one.
	for _, name := range []*string{&shown.RequestModel, &shown.Model, &shown.ErrorType, &shown.FinishReason} {
		*name = summary.Printable(*name)
	}
	for line := range strings.Lines(inspect.Report(&shown)) {
		out.WriteString(summary.Printable(strings.TrimSuffix(line, "\n")) + "\n")
	}
}

func describeState(r *record.Record) string {
	if r.State == record.Damaged {
		return summary.Ending(r) // It begins with the state.
	}
	return fmt.Sprintf("%s: %s", r.State, summary.Ending(r))
}

func describeSocket(r *record.Record) string {
	if r.Transport != record.WebSocket {
		return ""
	}
	text := "outside any turn"
	if r.Turn > 0 {
		text = fmt.Sprint("turn ", r.Turn)
	}
	if r.CloseCode != 0 {
		text += fmt.Sprint(", closed with ", r.CloseCode)
	}
	return text
}

func describeGateway(client, backend sighting) string {
	var sides Sides
	sides.add(client, backend)
	text := "no fault on either side"
	switch {
	case sides.NoVerdict > 0:
		text = "no verdict: one side was not followed to its end"
	case sides.FromGateway > 0:
		text = "made the fault: the backend's response was sound"
	case sides.Hidden > 0:
		text = "hid a fault of the backend's response"
	case sides.FromBackend > 0:
		text = "passed on a fault of the backend's response"
	}
	if seconds, known := delay(client, backend); known {
		text += "; delayed the request by " + units.Seconds(seconds)
	}
	return text
}

func pairs(values map[string]string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		parts = append(parts, name+"="+values[name])
	}
	return strings.Join(parts, ", ")
}
