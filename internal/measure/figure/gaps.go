package figure

import "github.com/ssetap/ssetap/sse/record"

// InterFrameMean is the mean gap between frames.
var InterFrameMean = &Figure{
	Name:    "inter_frame_mean_s",
	Field:   func(r *record.Record) **float64 { return &r.InterFrameMean },
	Measure: func(s *Stream) Value { return s.Frames.spanOver(s.Frames.Count - 1) },
	Heading: "frame gaps", Phrase: "mean %s",
}

// InterFrameMax is the longest gap between frames.
var InterFrameMax = &Figure{
	Name:       "inter_frame_max_s",
	Field:      func(r *record.Record) **float64 { return &r.InterFrameMax },
	Measure:    func(s *Stream) Value { return s.Frames.longestGap() },
	LowerBound: true,
	Metric:     "inter_frame_max_seconds", Help: "Each stream's longest gap between frames.",
	Heading: "frame gaps", Phrase: "longest %s",
}

// InterOutputMean is the mean gap between output frames.
var InterOutputMean = &Figure{
	Name:    "inter_output_mean_s",
	Field:   func(r *record.Record) **float64 { return &r.InterOutputMean },
	Measure: func(s *Stream) Value { return s.Outputs.spanOver(s.Outputs.Count - 1) },
}

// InterOutputMax is the longest gap between output frames.
var InterOutputMax = &Figure{
	Name:       "inter_output_max_s",
	Field:      func(r *record.Record) **float64 { return &r.InterOutputMax },
	Measure:    func(s *Stream) Value { return s.Outputs.longestGap() },
	LowerBound: true,
}
