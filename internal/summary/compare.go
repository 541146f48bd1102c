package summary

import "math"

// Every comparison here is one test: are two shares further apart than chance explains? Times become shares by
// counting the values above a limit. So few requests prove little, whatever is compared.
const (
	// chance bounds how often one comparison of like with like finds a difference.
	chance = 0.01
	// fewest is the number of requests below which nothing is concluded, however odd they are.
	fewest = 3
)

// Share is a part of some requests.
type Share struct{ Part, Whole int }

// Value is from 0 to 1, and 0 where there are no requests.
func (s Share) Value() float64 { return float64(s.Part) / float64(max(1, s.Whole)) }

// Plus pools two shares.
func (s Share) Plus(other Share) Share { return Share{s.Part + other.Part, s.Whole + other.Whole} }

// String writes the share as a percentage, or Absent where there are no requests.
func (s Share) String() string {
	if s.Whole == 0 {
		return Absent
	}
	return Percent(s.Value())
}

// surprise returns the logarithm of how much likelier the share is at its own rate than at this one.
func (s Share) surprise(rate float64) float64 {
	term := func(count int, rate float64) float64 {
		if count <= 0 {
			return 0
		}
		return float64(count) * math.Log(float64(count)/float64(s.Whole)/rate)
	}
	return term(s.Part, rate) + term(s.Whole-s.Part, 1-rate)
}

// AtLeast returns the least rate that could well have given this share: at any lower one it is a thousand times less
// likely. To rank by it keeps one failure in one request from outranking hundreds in thousands.
func (s Share) AtLeast() float64 {
	low, high := 0.0, s.Value()
	for range 40 {
		if middle := (low + high) / 2; s.surprise(middle) > math.Log(1000) {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// exceeds is a likelihood-ratio test. Tries is the number of comparisons of which this is the most striking.
func (s Share) exceeds(other Share, tries int) bool {
	if s.Part < fewest || other.Whole == 0 || s.Value() <= other.Value() {
		return false
	}
	pooled := s.Plus(other).Value()
	return s.surprise(pooled)+other.surprise(pooled) > math.Log(float64(max(1, tries))/chance)
}

// Margin is the least difference that matters. With many requests, any drift would otherwise count.
type Margin struct {
	// The higher value must be Factor times the lower one, and exceed it by Least.
	Factor, Least float64
	// Tries is the number of groups from which the most striking was picked, or 0. The more there are, the more it
	// takes to stand out.
	Tries int
}

// The margins by which reports go.
var (
	ShareMargin = Margin{Factor: 1.2}
	TimeMargin  = Margin{Factor: 1.2, Least: 0.005}
)

func (m Margin) parts(a, b float64) bool {
	return a != b && max(a, b) >= m.Factor*min(a, b) && math.Abs(a-b) >= m.Least
}

// Difference is one figure of two sets of requests.
type Difference struct {
	Before, After float64
	// Quantile is the one that was compared, such as 0.95, or 0 for a share.
	Quantile float64
	// Clear reports that the two are a margin apart, and that chance does not explain it.
	Clear bool
}

// Rose reports a clear rise.
func (d Difference) Rose() bool { return d.Clear && d.After > d.Before }

// Fell reports a clear fall.
func (d Difference) Fell() bool { return d.Clear && d.After < d.Before }

// CompareShares applies the margin's factor to the odds, so that it can be met near 100% too.
func CompareShares(before, after Share, m Margin) Difference {
	was, is := before.Value(), after.Value()
	large := math.Abs(is-was) >= m.Least && Margin{Factor: m.Factor}.parts(was*(1-is), is*(1-was))
	proven := after.exceeds(before, m.Tries) || before.exceeds(after, m.Tries)
	return Difference{Before: was, After: is, Clear: large && proven}
}

// Sample is what a comparison needs of some values. A Distribution is one.
type Sample interface {
	Count() int
	Quantile(share float64) float64
	Above(limit float64) int
}

// CompareQuantile compares one quantile, by the shares of the two samples that lie above the middle between its two
// values.
func CompareQuantile(before, after Sample, quantile float64, m Margin) Difference {
	d := Difference{Before: before.Quantile(quantile), After: after.Quantile(quantile), Quantile: quantile}
	if min(before.Count(), after.Count()) < fewest || !m.parts(d.Before, d.After) {
		return d
	}
	middle := math.Sqrt(max(d.Before, smallest) * max(d.After, smallest))
	was, is := Share{before.Above(middle), before.Count()}, Share{after.Above(middle), after.Count()}
	d.Clear = is.exceeds(was, m.Tries) || was.exceeds(is, m.Tries)
	return d
}

// CompareTimes compares the p95, the median and the p99. It returns the first that clearly rose, else the first that
// clearly fell, else the p95.
func CompareTimes(before, after Sample, m Margin) Difference {
	found := CompareQuantile(before, after, 0.95, m)
	for _, quantile := range []float64{0.5, 0.99} {
		d := CompareQuantile(before, after, quantile, m)
		if d.Rose() && !found.Rose() || d.Fell() && !found.Clear {
			found = d
		}
	}
	return found
}

// LosesMore reports whether a larger share of requests went unanswered after than before: clearly, or by a hundredth
// of all. Nothing may then be called better, since to fail a request is quicker than to serve it.
func LosesMore(before, after Share) bool {
	return after.Value() >= before.Value()+0.01 || CompareShares(before, after, ShareMargin).Rose()
}
