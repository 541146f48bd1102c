package summary

import (
	"cmp"
	"math"
	"slices"
)

// candidates is how many of the leading groups are held against all the others.
const candidates = 3

// Standout is a group that differs from the others.
type Standout struct {
	// Index is its place among the groups that were given.
	Index int
	// Before is the figure of all the other groups together, and After its own. The Difference is not Clear if the
	// others have too few requests to compare.
	Difference
	// Peers are the other groups that are not a margin better, and differ as clearly from the rest.
	Peers []int
}

// Worst returns the group whose share is clearly higher than that of the others, if there is one. Of several, it is
// the one whose share is surely the highest.
func Worst(groups []Share) (Standout, bool) {
	var all Share
	for _, share := range groups {
		all = all.Plus(share)
	}
	margin := ShareMargin
	margin.Tries = len(groups)
	for place, i := range leaders(len(groups), func(i int) float64 { return groups[i].AtLeast() }) {
		own := groups[i]
		others := Share{all.Part - own.Part, all.Whole - own.Whole}
		d := CompareShares(others, own, margin)
		alone := place == 0 && standsAlone(own.Whole, others.Whole, d, margin)
		if own.Part > 0 && (d.Rose() || alone) {
			return Standout{i, d, peersInShare(groups, i, margin)}, true
		}
	}
	return Standout{}, false
}

// Slowest returns the group whose times are clearly longer than those of the others, if there is one.
func Slowest(groups []*Distribution) (Standout, bool) {
	margin := TimeMargin
	margin.Tries = len(groups)
	for place, i := range leaders(len(groups), func(i int) float64 { return groups[i].TailAtLeast() }) {
		var others Distribution
		for j, group := range groups {
			if j != i {
				others.Merge(group)
			}
		}
		d := CompareTimes(&others, groups[i], margin)
		// One or two values among its own show no difference, however far they are from its p95.
		apart := others.Quantile(0) > groups[i].Max() || others.Max() < groups[i].Quantile(0)
		alone := place == 0 && apart && standsAlone(groups[i].Count(), others.Count(), d, margin)
		if d.Rose() || alone {
			return Standout{i, d, peersInTime(groups, i, d.Quantile, margin)}, true
		}
	}
	return Standout{}, false
}

func peersInShare(groups []Share, leader int, m Margin) (near []int) {
	var rest Share
	for i, share := range groups {
		if share.Value()*m.Factor < groups[leader].Value() {
			rest = rest.Plus(share)
		} else if i != leader {
			near = append(near, i)
		}
	}
	return slices.DeleteFunc(near, func(i int) bool { return !CompareShares(rest, groups[i], m).Rose() })
}

func peersInTime(groups []*Distribution, leader int, quantile float64, m Margin) (near []int) {
	var rest Distribution
	for i, times := range groups {
		if times.Quantile(quantile)*m.Factor < groups[leader].Quantile(quantile) {
			rest.Merge(times)
		} else if i != leader {
			near = append(near, i)
		}
	}
	return slices.DeleteFunc(near, func(i int) bool { return !CompareQuantile(&rest, groups[i], quantile, m).Rose() })
}

// standsAlone reports a group that is the only one with enough requests to be judged, and is not just like the rest.
func standsAlone(own, others int, d Difference, m Margin) bool {
	return own >= fewest && others > 0 && others < fewest && m.parts(d.Before, d.After)
}

// TailAtLeast returns a value that the 95th percentile surely reaches, or 0 if there are too few values to tell. To
// rank by it keeps one long request from outranking hundreds.
func (d *Distribution) TailAtLeast() float64 {
	n := d.Count()
	if n < fewest {
		return 0
	}
	rank := math.Floor(Share{n - n/20, n}.AtLeast() * float64(n))
	return d.Quantile(max(1, rank) / float64(n))
}

// leaders returns the indexes of the few highest scores, the highest first.
func leaders(n int, score func(int) float64) []int {
	order, scores := make([]int, n), make([]float64, n)
	for i := range n {
		order[i], scores[i] = i, score(i)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return order[:min(n, candidates)]
}
