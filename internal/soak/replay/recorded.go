package replay

import (
	"math"

	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/sse/record"
)

// recorded is how a request went when it was recorded.
type recorded struct {
	state record.State
	times [summary.WholeDuration + 1]float32 // By their measure. One that it did not have is NaN.
}

func recordedOf(r *record.Record) recorded {
	was := recorded{state: r.State}
	for m := range was.times {
		was.times[m] = float32(math.NaN())
	}
	summary.EachTime(r, func(m summary.Measure, seconds float64) {
		if int(m) < len(was.times) {
			was.times[m] = float32(seconds)
		}
	})
	return was
}

// sumUp describes the requests by model. Where there are too many models, the busiest are told apart.
func sumUp(drafts []draft) map[string]results.Model {
	requests := map[string]int{}
	for _, d := range drafts {
		requests[d.Model]++
	}
	tallies := results.ModelTallies{}
	for _, model := range results.ByCount(requests) {
		tallies.Of(model)
	}
	for _, d := range drafts {
		t := tallies.Of(d.Model)
		t.AddState(d.recorded.state, 1)
		for m, seconds := range d.recorded.times {
			if !math.IsNaN(float64(seconds)) {
				t.AddTime(summary.Measure(m), float64(seconds))
			}
		}
		if d.recorded.state == record.OK || d.recorded.state == record.Slow {
			t.AddTokens(d.InputTokens, d.OutputTokens)
		}
	}
	return tallies.Result(results.FromRecords)
}
