package figure

import "github.com/ssetap/ssetap/sse/record"

// ServerPrefill is the time that the server says it took to read the prompt. What first output has beyond it is
// mostly the wait in a queue.
var ServerPrefill = &Figure{
	Name:  "server_prefill_s",
	Field: func(r *record.Record) **float64 { return &r.ServerPrefill },
	Measure: func(s *Stream) Value {
		return Value{Number: Seconds(s.Prefill), Known: s.Prefill > 0}
	},
	Metric: "server_prefill_seconds", Help: "The time that the server says it took to read the prompt.",
	Heading: "first output", Phrase: "the server's prefill %s",
}
