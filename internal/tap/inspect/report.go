package inspect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ssetap/ssetap/sse/record"
)

var verdicts = map[string]string{
	string(record.Complete):  "the stream reached its end",
	string(record.Error):     "the stream reported an error",
	string(record.NotSSE):    "the body holds no event",
	string(record.Truncated): "the body ended before the stream did",
	string(record.Aborted):   "reading was interrupted",
	string(record.HTTPError): "the request failed",
	string(record.NotStream): "the response is not an event stream",
}

// Report describes a stream for a person.
func Report(r *record.Record) string {
	var out strings.Builder
	// row prints the parts that are known, if any is.
	row := func(name string, parts ...string) {
		if parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" }); len(parts) > 0 {
			fmt.Fprintf(&out, "%-14s%s\n", name, strings.Join(parts, ", "))
		}
	}
	verdict := string(r.Outcome) + string(r.Skipped)
	meaning := verdicts[verdict]
	if r.Outcome == record.Complete && r.IsFeed() {
		meaning = "the body ended cleanly, which is all that this dialect asks"
	}
	row("outcome", verdict+": "+meaning)
	if r.Skipped != "" {
		row("status", fmt.Sprint(r.Status), span("after %s", r.Wait))
		return out.String()
	}
	row("error type", r.ErrorType)
	if r.Dialect == "generic" {
		row("dialect", "generic: its data need not be JSON. For an LLM API, give --path")
	} else {
		row("dialect", r.Dialect)
	}
	row("model", r.Model)
	row("finish reason", r.FinishReason)
	row("frames", fmt.Sprintf("%d in %d bytes", r.Frames, r.Bytes), fmt.Sprintf("%d with output", r.OutputFrames), some("keep-alives: %d", r.Keepalives))
	row("tokens", known("%d in", r.InputTokens), known("%d out", r.OutputTokens), span("%s each", r.TimePerOutputToken))
	row("headers", span("%s", r.Headers))
	row("first frame", span("%s", r.FirstFrame))
	row("first output", span("%s", r.FirstOutput))
	row("frame gaps", span("mean %s", r.InterFrameMean), span("longest %s", r.InterFrameMax), some("stalls: %d", r.Stalls))
	row("last frame", span("%s", r.Duration))
	row("final silence", span("%s", r.FinalSilence))
	row("audio", span("%s long", r.AudioDuration), span("first after %s", r.FirstAudio), known("real-time factor %.2f", r.AudioRTF),
		span("underrun %s", r.AudioUnderrun))
	row("irregular", counts(r.Irregular)...)
	if len(r.Malformed) == 0 {
		row("malformed", "none")
	}
	row("malformed", counts(r.Malformed)...)
	for _, e := range r.Evidence {
		fmt.Fprintf(&out, "\nframe %d, at byte %d: %s\n", e.Frame, e.Offset, e.Reason)
		if e.Shape != "" {
			fmt.Fprintf(&out, "    %s\n", strings.ReplaceAll(strings.TrimSuffix(e.Shape, "\n"), "\n", "\n    "))
		}
	}
	return out.String()
}

func known[T any](format string, value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprintf(format, *value)
}

func some(format string, n int64) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(format, n)
}

func span(format string, seconds *float64) string {
	switch {
	case seconds == nil:
		return ""
	case *seconds < 1:
		return fmt.Sprintf(format, fmt.Sprintf("%.1f ms", *seconds*1000))
	}
	return fmt.Sprintf(format, fmt.Sprintf("%.2f s", *seconds))
}

func counts[K ~string](byName map[K]int64) (parts []string) {
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		parts = append(parts, fmt.Sprintf("%d %s", byName[name], name))
	}
	return parts
}
