package figure

import "github.com/ssetap/ssetap/sse/record"

// LastOutput is the time to the last frame with output. With Duration it gives the silence before the finish.
var LastOutput = &Figure{
	Name:      "last_output_s",
	Field:     func(r *record.Record) **float64 { return &r.LastOutput },
	Measure:   func(s *Stream) Value { return s.Outputs.last() },
	FromStart: true,
}

// Duration is the time to the last frame.
var Duration = &Figure{
	Name:      "duration_s",
	Field:     func(r *record.Record) **float64 { return &r.Duration },
	Measure:   func(s *Stream) Value { return s.Frames.last() },
	FromStart: true,
	Metric:    "stream_duration_seconds", Help: "Time from the request to the last frame.", ByOutcome: true,
	Heading: "last frame", Phrase: "%s",
}

// FinalSilence is how long a stream that was cut off had been without a frame.
var FinalSilence = &Figure{
	Name:  "final_silence_s",
	Field: func(r *record.Record) **float64 { return &r.FinalSilence },
	Measure: func(s *Stream) Value {
		if s.Outcome != record.Aborted && s.Outcome != record.Truncated {
			return Value{}
		}
		return timed(max(0, s.End.At-s.Frames.Last.At), s.End.Blur > 0 || s.Frames.Last.Blur > 0)
	},
	Heading: "final silence", Phrase: "%s",
}
