package monitoring

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/e2e/prom"
)

// span holds the least and the greatest value that is right.
type span [2]float64

// tolerance allows for Prometheus's extrapolation, which is large while a series has few samples.
// The rules' own arithmetic is tested exactly, by promtool.
const tolerance = 0.1

var (
	zero   = span{0, 0}
	absent = span{math.Inf(1), math.Inf(-1)} // No value is right.
)

// near is for shares, in which Prometheus's extrapolation all but cancels out.
func near(value float64) span {
	margin := tolerance * math.Abs(value)
	return span{value - margin, value + margin}
}

// about is for counts, in which it does not.
func about(value float64) span { return span{value * 0.9, value * 1.2} }

// answer maps labels, written as "route=llm code=504", to the value of every series that has them.
type answer map[string]span

func (a answer) await(t *testing.T, p *prom.Prometheus, query string) {
	t.Helper()
	harness.Eventually(t, func() error {
		samples := p.For(t).Query(query)
		var err error
		for labels, want := range a {
			err = errors.Join(err, compare(samples, labels, want))
		}
		if err != nil {
			return fmt.Errorf("%s\n%w", query, err)
		}
		return nil
	})
}

func compare(samples []prom.Sample, labels string, want span) error {
	found := false
	for _, sample := range samples {
		if !hasLabels(sample, labels) {
			continue
		}
		found = true
		isRight := sample.Value >= want[0] && sample.Value <= want[1]
		if !isRight {
			return fmt.Errorf("%v is %v, want %v", sample.Labels, sample.Value, want)
		}
	}
	if !found && want != absent {
		return fmt.Errorf("no series has %q, among %v", labels, samples)
	}
	return nil
}

func hasLabels(sample prom.Sample, labels string) bool {
	return !slices.ContainsFunc(strings.Fields(labels), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return sample.Labels[name] != value
	})
}

// awaitData waits for a number. A quantile or a share of nothing is NaN, which is none.
func awaitData(t *testing.T, p *prom.Prometheus, name, query string) {
	t.Helper()
	harness.Eventually(t, func() error {
		if !slices.ContainsFunc(p.For(t).Query(query), func(s prom.Sample) bool { return !math.IsNaN(s.Value) }) {
			return fmt.Errorf("%s has no data: %s", name, query)
		}
		return nil
	})
}
