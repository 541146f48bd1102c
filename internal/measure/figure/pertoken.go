package figure

import "github.com/ssetap/ssetap/sse/record"

// TimePerOutputToken is the mean time for each token after the first (TPOT).
var TimePerOutputToken = &Figure{
	Name:  "time_per_output_token_s",
	Field: func(r *record.Record) **float64 { return &r.TimePerOutputToken },
	Measure: func(s *Stream) Value {
		if s.Outcome != record.Complete {
			return Value{}
		}
		return s.Texts.spanOver(s.StreamedTokens - 1)
	},
	Metric:  "time_per_output_token_seconds",
	Help:    "Each complete stream's mean time for an output token after the first.",
	Heading: "tokens", Phrase: "%s each",
}
