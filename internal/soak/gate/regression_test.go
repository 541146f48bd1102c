package gate

import (
	"slices"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/summary"
)

// withSamples returns a run with one round for each list of samples of a figure.
func withSamples(figure string, rounds ...[]float64) *results.Summary {
	view := func(samples []float64) *results.View {
		var d summary.Distribution
		for _, seconds := range samples {
			d.Add(seconds)
		}
		return &results.View{Figures: map[string]results.Figure{figure: results.NewFigure(&d, results.FromClient, true)}}
	}
	all := slices.Concat(rounds...)
	s := &results.Summary{MeasuredRequests: results.Requests{Successful: len(all), Total: len(all)}}
	s.Overall.Client = view(all)
	for _, samples := range rounds {
		s.Rounds = append(s.Rounds, results.Round{Measures: results.Measures{
			TotalRequests: len(samples), Successful: len(samples), Throughput: 10, Client: view(samples),
		}})
	}
	return s
}

// withRounds returns a run with one round of 1,000 requests for each of these times to the first output.
func withRounds(times ...float64) *results.Summary {
	var rounds [][]float64
	for _, seconds := range times {
		rounds = append(rounds, slices.Repeat([]float64{seconds}, 1000))
	}
	return withSamples("first_output", rounds...)
}

// withFreezes returns a run of this many streams a round, in each of which so many froze for 2 s.
func withFreezes(streams int, frozen ...int) *results.Summary {
	var rounds [][]float64
	for _, n := range frozen {
		gaps := slices.Repeat([]float64{2}, n)
		for i := range streams - n {
			gaps = append(gaps, 0.05+float64(i%10)/1000)
		}
		rounds = append(rounds, gaps)
	}
	return withSamples(results.LongestGap, rounds...)
}

func TestRegression(t *testing.T) {
	steady, noisy := withRounds(1, 1, 1), withRounds(0.8, 1, 1.2)
	outage, mishap, untimed, slower := withRounds(1, 1, 1), withRounds(1), withRounds(1), withRounds(1)
	outage.Rounds[1].Failed, mishap.Rounds[0].Failed = 20, 2
	untimed.Rounds[0].Client.Figures = nil
	slower.Rounds[0].Throughput = 8
	down := withRounds(1)
	down.Rounds[0].Failed, down.Rounds[0].Successful, down.Rounds[0].Client.Figures = 1000, 0, nil
	gaps := func(values ...float64) *results.Summary {
		return withSamples("inter_output", slices.Repeat(values, 100))
	}
	smooth := withFreezes(120, 0, 0, 0)
	for name, c := range map[string]struct {
		run, baseline *results.Summary
		blamed        string // Empty if the gate passes.
	}{
		"within the tolerance":      {withRounds(1.09, 1.09, 1.09), steady, ""},
		"faster":                    {withRounds(0.1, 0.1, 0.1), steady, ""},
		"slower than a steady one":  {withRounds(1.3, 1.3, 1.3), steady, "First output (TTFT) p50 went from 1.00 s to 1.30 s"},
		"as slow, by a noisy one":   {withRounds(1.3, 1.3, 1.3), noisy, ""},
		"slower than a noisy one":   {withRounds(1.8, 1.8, 1.8), noisy, "to 1.80 s"},
		"one disturbed round":       {withRounds(1, 1.8, 1), steady, ""},
		"its own spread is no help": {withRounds(1, 1.5, 1.9), steady, "to 1.50 s"},
		"under a millisecond":       {withRounds(0.0009), withRounds(0.0001), ""},
		"failures in one round":     {outage, steady, "Failed requests went from 0% to 0.667%"},
		"two failures":              {mishap, steady, ""},
		"less throughput":           {slower, steady, "Successful requests a second"},
		"every request fails":       {down, steady, "Failed requests went from 0% to 100%, and First output"},
		"clumps are cured":          {gaps(0.02, 0.02), gaps(0, 0.04), ""},
		"slower, in clumps":         {gaps(0, 0, 0.12), gaps(0, 0, 0.06), "Gap between outputs (ITL)"},
		"a figure is gone":          {untimed, steady, "was not measured here"},

		"18 of 360 freeze":             {withFreezes(120, 6, 6, 6), smooth, "Longest gap of a stream p99"},
		"18 freeze in one round":       {withFreezes(120, 0, 18, 0), smooth, "p99 of all rounds went from 59.0 ms to 2.00 s"},
		"18 freeze, where one did":     {withFreezes(120, 6, 6, 6), withFreezes(120, 1, 0, 0), "Longest gap of a stream"},
		"90 of 30,000 freeze":          {withFreezes(10_000, 30, 30, 30), withFreezes(10_000, 0, 0, 0), "p99.9 of all rounds"},
		"about as many freeze":         {withFreezes(120, 2, 2, 2), withFreezes(120, 1, 1, 1), ""},
		"one freezes":                  {withFreezes(20, 1), withFreezes(20, 0), ""},
		"too few requests to conclude": {withFreezes(3, 3), smooth, "needs 5 requests on each side, and one has 3"},
	} {
		got := judge(t, "regression<=10%", c.run, c.baseline)
		if got.Passed != (c.blamed == "") || !strings.Contains(got.Remark, c.blamed) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
