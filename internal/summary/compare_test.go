package summary

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSharesDifferOnlyOnEnoughRequests(t *testing.T) {
	for _, test := range []struct {
		before, after Share
		clear         bool
	}{
		{Share{0, 360}, Share{18, 360}, true},
		{Share{0, 5}, Share{5, 5}, true},
		{Share{800, 1000}, Share{950, 1000}, true},
		{Share{0, 3}, Share{3, 3}, false},
		{Share{0, 10_000}, Share{1, 1}, false},
		{Share{0, 0}, Share{50, 50}, false},
		{Share{150_000, 1_000_000}, Share{155_000, 1_000_000}, false},
	} {
		rose, fell := CompareShares(test.before, test.after, ShareMargin).Rose(), CompareShares(test.after, test.before, ShareMargin).Fell()
		if rose != test.clear || fell != test.clear {
			t.Errorf("%#v: rose %v, and fell the other way %v", test, rose, fell)
		}
	}
}

func TestAFewFrozenStreamsAreWorse(t *testing.T) {
	d := CompareTimes(times(360, 0.05), times(342, 0.05, 18, 2), TimeMargin)
	expect(t, "18 of 360", d, Difference{Before: 0.05, After: 2, Quantile: 0.99, Clear: true})
	expect(t, "1 of 20", CompareTimes(times(20, 0.05), times(19, 0.05, 1, 2), TimeMargin).Clear, false)
	expect(t, "a worse tail with a better middle", CompareTimes(times(360, 0.5), times(342, 0.05, 18, 2), TimeMargin).Rose(), true)
}

func TestChanceIsSeldomCalledADifference(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	const trials = 300
	alarms := 0
	for trial := range trials {
		groups, shares := make([]*Distribution, 2+trial%30), make([]Share, 2+trial%30)
		for i := range groups {
			groups[i] = &Distribution{}
			for range 5 + trial {
				groups[i].Add(random.ExpFloat64())
				shares[i] = shares[i].Plus(Share{random.IntN(10) / 9, 1})
			}
		}
		_, slowest := Slowest(groups)
		_, worst := Worst(shares)
		if slowest || worst || CompareTimes(groups[0], groups[1], TimeMargin).Clear || CompareShares(shares[0], shares[1], ShareMargin).Clear {
			alarms++
		}
	}
	if alarms > trials/25 {
		t.Errorf("%d of %d trials of like with like found a difference", alarms, trials)
	}
}

func named(s Standout, found bool) int {
	if !found {
		return -1
	}
	return s.Index
}

func TestWhoIsWorst(t *testing.T) {
	for _, test := range []struct {
		groups []Share
		want   int
	}{
		{[]Share{{1, 1}, {1500, 10_000}}, 1},
		{[]Share{{1, 1}, {3, 3}, {1500, 10_000}, {0, 10_000}}, 2},
		{[]Share{{200, 10_000}, {60, 100}}, 1},
		{[]Share{{200, 10_000}, {210, 10_000}}, -1},
		{[]Share{{1, 1}, {0, 10_000}}, -1},
		{slices.Repeat([]Share{{1, 3}}, 2), -1},
	} {
		expect(t, "the worst", named(Worst(test.groups)), test.want)
	}
}

func TestWhoIsSlowest(t *testing.T) {
	for _, test := range []struct {
		groups []*Distribution
		want   int
	}{
		{[]*Distribution{times(1, 65), times(784, 3)}, 1},
		{[]*Distribution{times(1, 65), times(784, 3), times(5000, 0.2), nil}, 1},
		{[]*Distribution{times(1, 3), times(784, 3)}, -1},
		{[]*Distribution{times(900, 3.1), times(784, 3)}, -1},
	} {
		expect(t, "the slowest", named(Slowest(test.groups)), test.want)
	}
}
