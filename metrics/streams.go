package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/sse/record"
)

// streamMetrics are labelled by route, model, dialect and the operator's labels.
type streamMetrics struct {
	*table[streamSeries]
	// A histogram's series appear with its first sample, since each is 27 lines of /metrics.
	figures                 map[*figure.Figure]*prometheus.HistogramVec
	interFrame, interOutput *prometheus.HistogramVec
	malformed, irregular    *prometheus.CounterVec
	streams, aborts, token  *prometheus.CounterVec
}

// streamSeries holds the counters that grow while a stream runs.
type streamSeries struct{ frames, split, coalesced prometheus.Counter }

func newStreamMetrics(s *scope, config *Config, full func()) *streamMetrics {
	m := &streamMetrics{
		figures:     map[*figure.Figure]*prometheus.HistogramVec{},
		interFrame:  s.latency("inter_frame_seconds", "Gaps between consecutive frames."),
		interOutput: s.latency("inter_output_seconds", "Gaps between consecutive frames with model output."),
		streams:     s.counter("streams_total", "{stream}", "Streams that ended.", "outcome"),
		aborts:      s.counter("aborts_total", "{stream}", "Aborted streams.", "cause"),
		token:       s.counter("tokens_total", "{token}", "Tokens, as the upstream reported them.", "type"),
	}
	var (
		frames    = s.counter("frames_total", "{frame}", "Events other than keep-alives.")
		split     = s.counter("split_frames_total", "{frame}", "Frames that spanned body chunks.")
		coalesced = s.counter("coalesced_frames_total", "{frame}", "Frames that came in the same body chunk as the one before.")
		malformed = s.counter("malformed_frames_total", "{frame}", "Frames that a strict client fails on or loses.", "reason")
		irregular = s.counter("irregularities_total", "{irregularity}", "Oddities that are readable, but trouble some clients.", "kind")
	)
	m.malformed, m.irregular = malformed, irregular
	for _, f := range figure.All {
		switch {
		case f.Metric == "":
		case f.Ratio:
			m.figures[f] = s.histogram(f.Metric, "1", f.Help, ratioBounds)
		case f.ByOutcome:
			m.figures[f] = s.latency(f.Metric, f.Help, "outcome")
		default:
			m.figures[f] = s.latency(f.Metric, f.Help)
		}
	}
	m.table = newTable(s, config, full, func(v []string) streamSeries {
		startAtZero(m.streams, v, record.Outcomes())
		startAtZero(m.aborts, v, record.Causes())
		startAtZero(malformed, v, record.Reasons())
		startAtZero(irregular, v, record.Irregularities())
		return streamSeries{frames.WithLabelValues(v...), split.WithLabelValues(v...), coalesced.WithLabelValues(v...)}
	})
	return m
}

// ended takes what is known only at the end of a stream.
func (m *streamMetrics) ended(values []string, r *record.Record, exemplar prometheus.Labels) {
	if r.Outcome == "" {
		return // The tap saw only a part, so its longest gap and its totals would be wrong.
	}
	for f, vec := range m.figures {
		switch {
		case f.Live:
		case f.ByOutcome:
			observeFigure(vec, with(values, r.Outcome), f, r, exemplar)
		default:
			observeFigure(vec, values, f, r, exemplar)
		}
	}
	for kind, n := range tokens(r) {
		m.token.WithLabelValues(with(values, kind)...).Add(n)
	}
	if r.Outcome == record.Aborted {
		m.aborts.WithLabelValues(with(values, r.AbortCause)...).Inc()
	}
	m.streams.WithLabelValues(with(values, r.Outcome)...).Inc()
}

// tokens yields the counts that a stream reported, by type.
func tokens(r *record.Record) func(func(string, float64) bool) {
	return func(yield func(string, float64) bool) {
		if r.InputTokens != nil && !yield("input", float64(*r.InputTokens)) {
			return
		}
		if r.OutputTokens != nil {
			yield("output", float64(*r.OutputTokens))
		}
	}
}

// observeFigure takes a figure from a record, unless it is absent or a pause of the tap distorted it.
func observeFigure(vec *prometheus.HistogramVec, values []string, f *figure.Figure, r *record.Record, exemplar prometheus.Labels) {
	if value, ok := f.Sample(r); ok {
		observeValue(vec.WithLabelValues(values...), value, exemplar)
	}
}

func observeValue(histogram prometheus.Observer, value float64, exemplar prometheus.Labels) {
	if len(exemplar) == 0 {
		histogram.Observe(value)
	} else {
		histogram.(prometheus.ExemplarObserver).ObserveWithExemplar(value, exemplar)
	}
}
