package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/ssetap/ssetap/internal/measure"
)

// streamMetrics are labelled by route, model, dialect and the operator's labels.
type streamMetrics struct {
	*table[streamSeries]
	// A histogram's series appear with its first sample, since each is 27 lines of /metrics.
	times                  [measure.AudioUnderrun + 1]*prometheus.HistogramVec
	audioDuration          *prometheus.HistogramVec
	streams, aborts, token *prometheus.CounterVec
}

// streamSeries holds the counters that grow while a stream runs.
type streamSeries [measure.Keepalives]prometheus.Counter

func newStreamMetrics(s *scope, config *Config, full func()) *streamMetrics {
	m := &streamMetrics{
		times: [...]*prometheus.HistogramVec{
			measure.FirstFrame:         s.latency("first_frame_seconds", "Time from the request to the first whole frame."),
			measure.FirstOutput:        s.latency("first_output_seconds", "Time from the request to the first frame with model output."),
			measure.InterFrame:         s.latency("inter_frame_seconds", "Gaps between consecutive frames."),
			measure.InterOutput:        s.latency("inter_output_seconds", "Gaps between consecutive frames with model output."),
			measure.InterFrameMax:      s.latency("inter_frame_max_seconds", "Each stream's longest gap between frames."),
			measure.Duration:           s.latency("stream_duration_seconds", "Time from the request to the last frame.", "outcome"),
			measure.TimePerOutputToken: s.latency("time_per_output_token_seconds", "Each complete stream's mean time for an output token after the first."),
			measure.FirstAudio:         s.latency("first_audio_seconds", "Time from the request to the first frame with audio."),
			measure.AudioUnderrun:      s.latency("audio_underrun_seconds", "How far each stream's audio fell behind a player, at worst."),
			measure.AudioRTF:           s.histogram("audio_real_time_factor", "1", "Time to the last audio frame over the length of the audio.", ratioBounds),
		},
		audioDuration: s.latency("audio_duration_seconds", "The length of each stream's audio."),
		streams:       s.counter("streams_total", "{stream}", "Streams that ended.", "outcome"),
		aborts:        s.counter("aborts_total", "{stream}", "Aborted streams.", "cause"),
		token:         s.counter("tokens_total", "{token}", "Tokens, as the upstream reported them.", "type"),
	}
	var (
		frames    = s.counter("frames_total", "{frame}", "Events other than keep-alives.")
		split     = s.counter("split_frames_total", "{frame}", "Frames that spanned body chunks.")
		coalesced = s.counter("coalesced_frames_total", "{frame}", "Frames that came in the same body chunk as the one before.")
		malformed = s.counter("malformed_frames_total", "{frame}", "Frames that a strict client fails on or loses.", "reason")
		irregular = s.counter("irregularities_total", "{irregularity}", "Oddities that are readable, but trouble some clients.", "kind")
	)
	m.table = newTable(s, config, full, func(v []string) streamSeries {
		startAtZero(m.streams, v, measure.Outcomes)
		startAtZero(m.aborts, v, measure.Causes)
		series := streamSeries{
			measure.Frames: frames.WithLabelValues(v...), measure.SplitFrames: split.WithLabelValues(v...), measure.CoalescedFrames: coalesced.WithLabelValues(v...),
		}
		for c := range measure.Keepalives {
			if c.IsMalformed() {
				series[c] = malformed.WithLabelValues(with(v, c.Name())...)
			} else if c.IsIrregular() {
				series[c] = irregular.WithLabelValues(with(v, c.Name())...)
			}
		}
		return series
	})
	return m
}

// ended takes what is known only at the end of a stream.
func (m *streamMetrics) ended(values []string, r *measure.Record, exemplar prometheus.Labels) {
	if r.Outcome == "" {
		return // The tap saw only a part, so its longest gap and its totals would be wrong.
	}
	once := func(t measure.Timing, seconds *float64, values []string) {
		observeTime(m.times[t], values, seconds, r.Blurred.Has(t), exemplar)
	}
	once(measure.InterFrameMax, r.InterFrameMax, values)
	once(measure.Duration, r.Duration, with(values, r.Outcome))
	once(measure.TimePerOutputToken, r.TimePerOutputToken, values)
	once(measure.AudioRTF, r.AudioRTF, values)
	once(measure.AudioUnderrun, r.AudioUnderrun, values)
	observeTime(m.audioDuration, values, r.AudioDuration, false, exemplar)
	for kind, n := range tokens(r) {
		m.token.WithLabelValues(with(values, kind)...).Add(n)
	}
	if r.Outcome == measure.Aborted {
		m.aborts.WithLabelValues(with(values, r.AbortCause)...).Inc()
	}
	m.streams.WithLabelValues(with(values, r.Outcome)...).Inc()
}

// tokens yields the counts that a stream reported, by type.
func tokens(r *measure.Record) func(func(string, float64) bool) {
	return func(yield func(string, float64) bool) {
		if r.InputTokens != nil && !yield("input", float64(*r.InputTokens)) {
			return
		}
		if r.OutputTokens != nil {
			yield("output", float64(*r.OutputTokens))
		}
	}
}

// observeTime takes a time from a record, unless it is absent or a pause of the tap distorted it.
func observeTime(vec *prometheus.HistogramVec, values []string, seconds *float64, blurred bool, exemplar prometheus.Labels) {
	if seconds != nil && !blurred {
		observe(vec.WithLabelValues(values...), *seconds, exemplar)
	}
}

func observe(histogram prometheus.Observer, value float64, exemplar prometheus.Labels) {
	if len(exemplar) == 0 {
		histogram.Observe(value)
	} else {
		histogram.(prometheus.ExemplarObserver).ObserveWithExemplar(value, exemplar)
	}
}
