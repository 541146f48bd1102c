package aiperf

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/internal/units"
	"github.com/ssetap/ssetap/sse/record"
)

// What is compared, by its name in the tap's records.
const (
	inputTokens  = "input_tokens"
	outputTokens = "output_tokens"
	outputFrames = "output_frames"
	firstOutput  = "first_output_s"
	meanGap      = "inter_output_mean_s"
	perToken     = "time_per_output_token_s"
)

// maxListed bounds the differing requests that are printed.
const maxListed = 20

// measures is one tool's account of a request. What it did not measure is absent.
type measures struct {
	Failure string             `json:"failure,omitempty"`
	Values  map[string]float64 `json:"values"`
}

func fromRecord(r record.Record) measures {
	m := measures{Values: map[string]float64{}}
	if r.Outcome != record.Complete {
		m.Failure = cmp.Or(string(r.Outcome), string(r.Skipped))
	}
	counts := map[string]*int64{inputTokens: r.InputTokens, outputTokens: r.OutputTokens, outputFrames: &r.OutputFrames}
	for name, count := range counts {
		if count != nil && *count > 0 {
			m.Values[name] = float64(*count)
		}
	}
	times := map[string]*float64{firstOutput: r.FirstOutput, meanGap: r.InterOutputMean, perToken: r.TimePerOutputToken}
	for name, seconds := range times {
		if seconds != nil {
			m.Values[name] = *seconds
		}
	}
	return m
}

// pair is one request, and a line of comparison.jsonl.
type pair struct {
	RequestID  string   `json:"request_id"`
	AIPerf     measures `json:"aiperf"`
	Tap        measures `json:"ssetap"`
	Difference string   `json:"difference,omitempty"`
}

// join pairs the accounts. A request that either tool saw fail proves nothing, and so counts as a difference.
func join(aiperf, tap map[string]measures) (pairs []pair) {
	for _, id := range slices.Sorted(maps.Keys(aiperf)) {
		p := pair{RequestID: id, AIPerf: aiperf[id], Tap: tap[id]}
		var differences []string
		if p.AIPerf.Failure != "" {
			differences = append(differences, "AIPerf saw "+p.AIPerf.Failure)
		}
		if p.Tap.Failure != "" {
			differences = append(differences, "ssetap saw "+p.Tap.Failure)
		}
		if p.Tap.Values == nil {
			differences = append(differences, "ssetap has no record")
		}
		if differences == nil {
			for _, name := range []string{inputTokens, outputTokens, outputFrames} {
				if a, t := p.AIPerf.Values[name], p.Tap.Values[name]; a != t {
					differences = append(differences, fmt.Sprintf("%s: AIPerf %.0f, ssetap %.0f", name, a, t))
				}
			}
		}
		p.Difference = strings.Join(differences, "; ")
		pairs = append(pairs, p)
	}
	return pairs
}

// both returns the values of the requests for which both tools have this measure.
func both(pairs []pair, name string) (values [][2]float64) {
	for _, p := range pairs {
		a, inAIPerf := p.AIPerf.Values[name]
		if t, inTap := p.Tap.Values[name]; inAIPerf && inTap {
			values = append(values, [2]float64{a, t})
		}
	}
	return values
}

func countTable(pairs []pair) summary.Table {
	t := summary.Table{
		Title: "Counts, request by request",
		Head:  []string{"Count", "Requests", "Equal", "AIPerf total", "ssetap total"},
	}
	for _, name := range []string{inputTokens, outputTokens, outputFrames} {
		var equal, aiperf, tap int
		values := both(pairs, name)
		for _, v := range values {
			aiperf += int(v[0])
			tap += int(v[1])
			if v[0] == v[1] {
				equal++
			}
		}
		if len(values) > 0 {
			t.Add(summary.Plain, name, strconv.Itoa(len(values)), strconv.Itoa(equal),
				strconv.Itoa(aiperf), strconv.Itoa(tap))
		} else {
			t.Remark = "A count that no request had from both tools is left out."
		}
	}
	return t
}

func timeTable(pairs []pair) summary.Table {
	t := summary.Table{
		Title:  "Times, request by request",
		Head:   []string{"Time", "Requests", "AIPerf mean", "ssetap mean", "Apart p50", "Apart p99", "Apart at most"},
		Remark: "AIPerf's clock also covers its own sending and reading, and the trip to Envoy and back.",
	}
	for _, name := range []string{firstOutput, meanGap, perToken} {
		var aiperf, tap, apart summary.Distribution
		for _, v := range both(pairs, name) {
			aiperf.Add(v[0])
			tap.Add(v[1])
			apart.Add(math.Abs(v[0] - v[1]))
		}
		if apart.Count() == 0 {
			continue
		}
		cells := []string{name, strconv.Itoa(apart.Count())}
		times := []float64{aiperf.Mean(), tap.Mean(), apart.Quantile(0.5), apart.Quantile(0.99), apart.Max()}
		for _, seconds := range times {
			cells = append(cells, units.Seconds(seconds))
		}
		t.Add(summary.Plain, cells...)
	}
	return t
}

func differenceTable(pairs []pair) (t summary.Table, differing int) {
	t = summary.Table{Title: "Requests that differ or failed", Prose: true}
	for _, p := range pairs {
		if p.Difference == "" {
			continue
		}
		differing++
		if differing <= maxListed {
			t.Add(summary.Bad, p.RequestID, p.Difference)
		}
	}
	t.Omitted = differing - len(t.Rows)
	return t, differing
}
