package metrics

import (
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/telemetry/series"
	"github.com/ssetap/ssetap/sse/record"
)

// streamMetrics are labelled by route, model, dialect and the operator's labels.
type streamMetrics struct {
	table
	// These grow while a stream runs, as do the figures that are Live.
	frames, split, coalesced, malformed, irregular *series.Family
	interFrame, interOutput                        *series.Family

	figures                                   map[*figure.Figure]*series.Family
	streams, aborts, damaged, defects, bursts *series.Family
	firstOutputByInput                        *series.Family
	usage                                     usageMetrics
}

func newStreamMetrics(t table) *streamMetrics {
	m := &streamMetrics{
		table: t,
		// A scrape reads counters in the order of their declaration. One that shows a stream as ended then shows the
		// rest of its counts too.
		streams: t.counter("streams_total", "{stream}", by("outcome", record.Outcomes()), "Streams that ended."),
		aborts:  t.counter("aborts_total", "{stream}", by("cause", record.Causes()), "Aborted streams."),
		damaged: t.counter("damaged_streams_total", "{stream}", single, "Streams with a malformed frame or a defect."),
		defects: t.counter("defects_total", "{stream}", by("kind", record.Defects()),
			"Streams of well-formed frames from which an SDK gets no usable answer."),
		bursts: t.counter("bursts_total", "{stream}", single, "Streams whose output came nearly all at once."),
		frames: t.counter("frames_total", "{frame}", single, "Events other than keep-alives."),
		split:  t.counter("split_frames_total", "{frame}", single, "Frames that spanned body chunks."),
		coalesced: t.counter("coalesced_frames_total", "{frame}", single,
			"Frames that came in the same body chunk as the one before."),
		malformed: t.counter("malformed_frames_total", "{frame}", by("reason", record.Reasons()),
			"Frames that a strict client fails on or loses."),
		irregular: t.counter("irregularities_total", "{irregularity}", by("kind", record.Irregularities()),
			"Oddities that are readable, but trouble some clients."),
		interFrame:  t.latency("inter_frame_seconds", "Gaps between consecutive frames."),
		interOutput: t.latency("inter_output_seconds", "Gaps between consecutive frames with model output."),
		firstOutputByInput: t.latency("first_output_by_input_seconds",
			"Time from the request to the first output, by the number of input tokens that were not cached.", "input"),
		usage:   newUsageMetrics(t, ""),
		figures: map[*figure.Figure]*series.Family{},
	}
	for _, f := range figure.All {
		if f.Metric != "" {
			m.figures[f] = t.figure(f)
		}
	}
	return m
}

// ended takes what is known only at the end of a stream that has an outcome.
func (m *streamMetrics) ended(t tally) {
	r := t.record
	for f, histogram := range m.figures {
		switch {
		case f.Live:
		case f.ByOutcome:
			t.observeFigure(histogram, string(r.Outcome), f)
		default:
			t.observeFigure(histogram, "", f)
		}
	}
	if r.InputTokens != nil {
		t.observeFigure(m.firstOutputByInput, inputClass(r), figure.FirstOutput)
	}
	m.usage.ended(t)
	for kind := range r.Defects {
		t.add(m.defects, string(kind), 1)
	}
	t.addIf(r.Damaged(), m.damaged)
	t.addIf(r.Burst, m.bursts)
	if r.Outcome == record.Aborted {
		t.add(m.aborts, string(r.AbortCause), 1)
	}
	t.add(m.streams, string(r.Outcome), 1)
}

// inputClass names the size of the part of a prompt that the server had to read.
func inputClass(r *record.Record) string {
	tokens := *r.InputTokens
	if r.CachedInputTokens != nil {
		tokens -= *r.CachedInputTokens
	}
	switch {
	case tokens < 1000:
		return "0-1k"
	case tokens < 8000:
		return "1k-8k"
	case tokens < 32000:
		return "8k-32k"
	}
	return "32k+"
}
