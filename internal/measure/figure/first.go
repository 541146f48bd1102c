package figure

import "github.com/ssetap/ssetap/sse/record"

// Headers is the time to the response headers. Its histogram is the request's, since no frame has named a model yet.
var Headers = &Figure{
	Name:      "headers_s",
	Field:     func(r *record.Record) **float64 { return &r.Headers },
	Measure:   func(s *Stream) Value { return timed(s.Headers.At, s.Headers.Blur > 0) },
	FromStart: true,
	Heading:   "headers", Phrase: "%s",
}

// FirstFrame is the time to the first frame.
var FirstFrame = &Figure{
	Name:      "first_frame_s",
	Field:     func(r *record.Record) **float64 { return &r.FirstFrame },
	Measure:   func(s *Stream) Value { return s.Frames.first() },
	FromStart: true, Live: true,
	Metric: "first_frame_seconds", Help: "Time from the request to the first whole frame.",
	Heading: "first frame", Phrase: "%s",
}

// FirstOutput is the time to first token.
var FirstOutput = &Figure{
	Name:      "first_output_s",
	Field:     func(r *record.Record) **float64 { return &r.FirstOutput },
	Measure:   func(s *Stream) Value { return s.Outputs.first() },
	FromStart: true, Live: true,
	Metric: "first_output_seconds", Help: "Time from the request to the first frame with model output.",
	Heading: "first output", Phrase: "%s",
}

// FirstAnswer is the time to the first output that is not reasoning.
var FirstAnswer = &Figure{
	Name:      "first_answer_s",
	Field:     func(r *record.Record) **float64 { return &r.FirstAnswer },
	Measure:   func(s *Stream) Value { return s.Answer.first() },
	FromStart: true,
	Heading:   "first answer", Phrase: "%s",
}
