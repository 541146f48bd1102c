package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/units"
	"github.com/ssetap/ssetap/sse/record"
)

var verdicts = map[string]string{
	string(record.Complete):   "the stream reached its end",
	string(record.Error):      "the stream reported an error",
	string(record.NotSSE):     "the body holds no event",
	string(record.Truncated):  "the body ended before the stream did",
	string(record.Aborted):    "the body never ended",
	string(record.HTTPError):  "the request failed",
	string(record.NoResponse): "the request ended before any response",
	string(record.NotStream):  "the response is not a stream",
}

var defectMeanings = map[record.Defect]string{
	record.ToolArguments:     "a tool call's arguments are not one JSON value",
	record.ToolCallIdentity:  "a tool call lacks its index, id or name, or has two ids",
	record.EventOrder:        "an event is out of place, so an SDK fails or drops content",
	record.UnnamedEvent:      "a frame has no event line, so Anthropic's SDKs drop it",
	record.Sequence:          "a sequence number is skipped or repeated",
	record.MissingField:      "an event lacks a field that the SDK adds to",
	record.WrongDialect:      "the answer is in another API than the path's",
	record.WrongResponseMode: "a stream was asked for and a whole answer came, or the reverse",
	record.IDChanged:         "the completion's id changed, so two answers are mixed",
	record.ForeignFrame:      "a frame belongs to another API",
	record.EmptyAnswer:       "the answer has no output",
}

// table is a report's lines. Each has a heading, and parts that are joined by commas.
type table struct {
	headings []string
	parts    map[string][]string
}

// add puts the parts that are not empty on a line, which it begins if need be.
func (t *table) add(heading string, parts ...string) {
	for _, part := range parts {
		if part == "" {
			continue
		}
		if t.parts[heading] == nil {
			t.headings = append(t.headings, heading)
		}
		t.parts[heading] = append(t.parts[heading], part)
	}
}

func (t *table) String() string {
	var out strings.Builder
	for _, heading := range t.headings {
		fmt.Fprintf(&out, "%-14s%s\n", heading, strings.Join(t.parts[heading], ", "))
	}
	return out.String()
}

// TurnLine describes a turn of a socket for a person, on one line. Evidence of any damage follows it.
func TurnLine(r *record.Record) string {
	parts := []string{string(r.Outcome) + string(r.Skipped), r.ErrorType, cmp.Or(r.FinishReason, string(r.Finish))}
	parts = append(parts, cmp.Or(r.Model, r.RequestModel))
	for _, t := range []struct {
		phrase  string
		seconds *float64
	}{{"first output %s", r.FirstOutput}, {"longest gap %s", r.InterOutputMax}, {"%s of sound", r.AudioDuration}} {
		if t.seconds != nil {
			parts = append(parts, fmt.Sprintf(t.phrase, units.Seconds(*t.seconds)))
		}
	}
	parts = append(parts, known("%d tokens in", r.InputTokens), known("%d out", r.OutputTokens))
	parts = slices.Concat(parts, counts(r.Malformed), names(r.Defects))
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	name := fmt.Sprint("turn ", r.Turn)
	if r.Turn == 0 {
		name = "socket"
	}
	return fmt.Sprintf("%-10s%-10s%s\n%s", name, r.State, strings.Join(parts, ", "), evidence(r))
}

// Report describes a stream for a person.
func Report(r *record.Record) string {
	t := &table{parts: map[string][]string{}}
	verdict := string(r.Outcome) + string(r.Skipped)
	meaning := verdicts[verdict]
	if r.Outcome == record.Complete && r.IsFeed() {
		meaning = "the body ended cleanly, which is all that this dialect asks"
	}
	if r.Outcome == record.Complete && r.Buffered {
		meaning = "the answer came whole, and not as a stream"
	}
	t.add("state", string(r.State))
	t.add("outcome", strings.TrimSuffix(verdict+": "+meaning, ": "))
	t.add("cause", string(r.AbortCause))
	t.add("error type", r.ErrorType)
	t.add("asked for", r.RequestModel)
	t.add("request id", r.RequestID)
	t.add("trace id", r.TraceID)
	if r.Skipped != "" {
		if r.Status != 0 {
			t.add("status", fmt.Sprint(r.Status))
		}
		if r.Wait != nil {
			t.add("waited", units.Seconds(*r.Wait))
		}
		return t.String()
	}
	addContent(t, r)
	addTimes(t, r)
	t.add("irregular", counts(r.Irregular)...)
	addDamage(t, "malformed", counts(r.Malformed))
	addDamage(t, "defects", names(r.Defects))
	return t.String() + evidence(r)
}

func addContent(t *table, r *record.Record) {
	if r.Dialect == "generic" {
		t.add("dialect", "generic: its data need not be JSON. For an LLM API, give --path")
	} else {
		t.add("dialect", r.Dialect)
	}
	t.add("model", r.Model)
	t.add("finish reason", r.FinishReason)
	if r.Finish != "" && string(r.Finish) != r.FinishReason {
		t.add("finish", string(r.Finish))
	}
	if !r.Buffered {
		t.add("frames", fmt.Sprintf("%d in %d bytes", r.Frames, r.Bytes), fmt.Sprintf("%d with output", r.OutputFrames))
	}
	t.add("frames", some("keep-alives: %d", &r.Keepalives))
	t.add("tokens", known("%d in", r.InputTokens), some("%d of them cached", r.CachedInputTokens))
	t.add("tokens", known("%d out", r.OutputTokens), some("%d of them reasoning", r.ReasoningTokens))
}

func addTimes(t *table, r *record.Record) {
	for _, f := range figure.All {
		value := f.Of(r)
		switch {
		case value == nil, f.Heading == "":
		case f.Ratio:
			t.add(f.Heading, fmt.Sprintf(f.Phrase, fmt.Sprintf("%.2f", *value)))
		default:
			t.add(f.Heading, fmt.Sprintf(f.Phrase, units.Seconds(*value)))
		}
	}
	t.add(figure.InterFrameMax.Heading, some("stalls: %d", &r.Stalls))
	if r.Burst {
		t.add("burst", "nearly all the output came at once, so something buffers it")
	}
}

func addDamage(t *table, heading string, parts []string) {
	if len(parts) == 0 {
		parts = []string{"none"}
	}
	t.add(heading, parts...)
}

func evidence(r *record.Record) string {
	var out strings.Builder
	for _, e := range r.Evidence {
		fmt.Fprintf(&out, "\nframe %d, at byte %d: %s", e.Frame, e.Offset, e.Reason)
		if meaning := defectMeanings[record.Defect(e.Reason)]; meaning != "" {
			fmt.Fprintf(&out, ": %s", meaning)
		}
		out.WriteString("\n")
		for line := range strings.Lines(e.Shape) {
			fmt.Fprintf(&out, "    %s\n", strings.TrimSuffix(line, "\n"))
		}
	}
	return out.String()
}

func known(format string, n *int64) string {
	if n == nil {
		return ""
	}
	return fmt.Sprintf(format, *n)
}

func some(format string, n *int64) string {
	if n == nil || *n == 0 {
		return ""
	}
	return fmt.Sprintf(format, *n)
}

func names[K ~string](counts map[K]int64) (parts []string) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, string(name))
	}
	return parts
}

func counts[K ~string](byName map[K]int64) (parts []string) {
	for _, name := range names(byName) {
		parts = append(parts, fmt.Sprintf("%d %s", byName[K(name)], name))
	}
	return parts
}
