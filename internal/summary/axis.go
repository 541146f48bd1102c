package summary

import (
	"math"
	"slices"
	"time"
)

// Scale is how an axis places and names its values.
type Scale uint8

// The scales.
const (
	// Linear has round ticks from 0.
	Linear Scale = iota
	// Counts is Linear, with whole ticks.
	Counts
	// Shares runs from 0 to 1, and is written in percent.
	Shares
	// Seconds is linear, or logarithmic where the largest value would flatten the typical ones.
	Seconds
	// Clock takes seconds of Unix time, and is written in local time.
	Clock
	// Tail takes quantiles from 0 to 0.999, and gives each further nine the same room.
	Tail
)

const (
	// mostSteps limits the steps between an axis's ticks.
	mostSteps = 5
	// flattening is how many times the lower quartile the largest value may be on a linear axis of seconds.
	flattening = 15
	// A logarithmic axis reaches over at most this many powers of ten.
	mostPowers = 6
)

// Axis is one side of a Plot. It takes in every value that is plotted.
type Axis struct {
	Scale Scale
	// Name is written under an x axis, and after each tick of a y axis, as a unit is.
	Name string
	// From and To widen the axis. Only a Clock begins elsewhere than at 0.
	From, To float64
}

type tick struct {
	// At is in percent of the axis.
	At    float64
	Label string
	// Minor reports that the label is left out on a narrow screen.
	Minor bool
	Tone  Tone
}

// ruler is an Axis that has been fitted to its values.
type ruler struct {
	// share returns where a value lies, from 0 to 1.
	share  func(float64) float64
	values []float64
	label  func(float64) string
	isLog  bool
}

// place returns a position in percent, within the axis.
func (r ruler) place(value float64) float64 { return 100 * min(max(r.share(value), 0), 1) }

func (a Axis) fit(values []float64) ruler {
	values = slices.DeleteFunc(values, func(value float64) bool { return math.IsNaN(value) || math.IsInf(value, 0) })
	slices.Sort(values)
	low, high := a.From, a.To
	if len(values) > 0 {
		high = max(high, values[len(values)-1])
		if low == 0 || values[0] < low {
			low = values[0]
		}
	}
	switch a.Scale {
	case Counts:
		return linear(high, 1, func(count float64) string { return Number(int64(count)) })
	case Shares:
		return ruler{share: func(share float64) float64 { return share }, values: []float64{0, 1}, label: Percent}
	case Seconds:
		positive := slices.DeleteFunc(values, func(value float64) bool { return value < 1e-4 })
		if len(positive) > 0 && high > flattening*positive[len(positive)/4] {
			return logarithmic(positive[0], high)
		}
		return linear(high, 1e-4, roundSeconds)
	case Clock:
		return clock(low, max(high, low+1))
	case Tail:
		nines := func(quantile float64) float64 { return -math.Log10(1-min(quantile, 0.999)) / 3 }
		return ruler{share: nines, values: []float64{0.5, 0.9, 0.99, 0.999}, label: Percentile}
	}
	return linear(high, 0, short)
}

func linear(high, leastStep float64, label func(float64) string) ruler {
	step := roundUp(max(high/mostSteps, leastStep))
	steps := max(1, math.Ceil(high/step-1e-9))
	r := ruler{share: func(value float64) float64 { return value / (steps * step) }, label: label}
	for i := 0.0; i <= steps; i++ {
		r.values = append(r.values, i*step)
	}
	return r
}

// roundUp returns the least of 1, 2 or 5 times a power of ten that is at least this, or 1 for 0.
func roundUp(least float64) float64 {
	if least <= 0 {
		return 1
	}
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}

func logarithmic(low, high float64) ruler {
	last := math.Ceil(math.Log10(high))
	first := max(math.Floor(math.Log10(low)), last-mostPowers)
	r := ruler{label: roundSeconds, isLog: true}
	r.share = func(value float64) float64 { return (math.Log10(max(value, smallest)) - first) / (last - first) }
	for power := first; power <= last; power++ {
		r.values = append(r.values, math.Pow(10, power))
	}
	return r
}

func roundSeconds(seconds float64) string {
	if seconds > 0 && seconds < 1 {
		return short(1000*seconds) + " ms"
	}
	return short(seconds) + " s"
}

const minute, hour, day = 60, 3600, 24 * 3600

// clockSteps are the seconds between ticks. Past the last they double.
var clockSteps = []float64{
	1, 2, 5, 10, 30, minute, 2 * minute, 5 * minute, 10 * minute, 30 * minute, hour, 2 * hour, 3 * hour, 6 * hour,
	12 * hour, day,
}

func clock(from, to float64) ruler {
	i, _ := slices.BinarySearch(clockSteps, (to-from)/mostSteps)
	step := clockSteps[min(i, len(clockSteps)-1)]
	for step*mostSteps < to-from {
		step *= 2
	}
	_, offset := time.Unix(int64(from), 0).Zone()
	zone := time.FixedZone("", offset)
	r := ruler{share: func(at float64) float64 { return (at - from) / (to - from) }}
	r.label = func(at float64) string {
		moment := time.Unix(int64(at), 0).In(zone)
		switch {
		case step > 60*day:
			return moment.Format("Jan 2006")
		case step < minute:
			return moment.Format(time.TimeOnly)
		case moment.Hour() == 0 && moment.Minute() == 0:
			return moment.Format("Jan 2")
		}
		return moment.Format("15:04")
	}
	for at := math.Ceil((from+float64(offset))/step)*step - float64(offset); at <= to; at += step {
		r.values = append(r.values, at)
	}
	return r
}
