package report

import (
	"cmp"
	"math"
)

const (
	// z makes each interval one of 95% confidence.
	z = 1.96
	// A percentile has changed only if it moved by this factor and by these seconds, and had this many values on
	// each side. With many requests, any small drift would otherwise count.
	minFactor  = 1.2
	minSeconds = 0.005
	minValues  = 20
)

// interval is where a true value probably lies, given the requests that were seen.
type interval struct{ low, high float64 }

// troubleInterval returns the Wilson score interval of the share of requests in trouble.
func troubleInterval(t *tally) interval {
	trouble, all := t.states.sum()
	bad, n := float64(trouble), float64(all)
	middle := (bad + z*z/2) / (n + z*z)
	spread := z / (n + z*z) * math.Sqrt(bad*(n-bad)/max(1, n)+z*z/4)
	if trouble == 0 {
		// Rounding would otherwise leave a trace by which untroubled groups were ordered.
		spread = middle
	}
	return interval{middle - spread, middle + spread}
}

// quantileInterval returns the values at the ranks between which a quantile probably lies.
func quantileInterval(s *sketch, share float64) interval {
	spread := z * math.Sqrt(share*(1-share)/float64(s.count))
	return interval{s.quantile(share - spread), s.quantile(share + spread)}
}

func (i interval) overlaps(other interval) bool { return i.low <= other.high && other.low <= i.high }

// rank orders groups from good to bad.
type rank struct {
	// trouble is the share that the group probably has at least, so that one failure in one request does not
	// outrank hundreds in a thousand.
	trouble float64
	// wait is the 95th percentile of the wait for output, counting the waits of clients that left or timed out.
	wait float64
}

func rankOf(t *tally) rank {
	var waits sketch
	waits.merge(&t.times[firstOutput])
	waits.merge(&t.times[abandonedWait])
	waits.merge(&t.times[timedOutWait])
	return rank{troubleInterval(t).low, waits.quantile(0.95)}
}

func (r rank) compare(other rank) int {
	return cmp.Or(cmp.Compare(r.trouble, other.trouble), cmp.Compare(r.wait, other.wait))
}

// Change is a figure that differs between the periods by more than chance.
type Change struct {
	// Figure is "trouble_share" or the name of a time, and Percentile is then "p50" or "p95".
	Figure     string  `json:"figure"`
	Percentile string  `json:"percentile,omitempty"`
	Before     float64 `json:"before"`
	After      float64 `json:"after"`
	Worse      bool    `json:"worse"`

	title string
}

func changes(earlier, later *tally) []Change {
	var found []Change
	if !troubleInterval(earlier).overlaps(troubleInterval(later)) {
		was, is := share(earlier.states.sum()), share(later.states.sum())
		found = append(found, Change{"trouble_share", "", was, is, is > was, "trouble"})
	}
	for _, m := range []measure{firstOutput, longestGap, timePerToken, bufferedDuration, gatewayDelay} {
		if change, ok := timeChange(m, &earlier.times[m], &later.times[m]); ok {
			found = append(found, change)
		}
	}
	return found
}

// timeChange returns the change of a time's tail, or else of its median.
func timeChange(m measure, earlier, later *sketch) (Change, bool) {
	if min(earlier.count, later.count) < minValues {
		return Change{}, false
	}
	for _, percentile := range []struct {
		name  string
		share float64
	}{{"p95", 0.95}, {"p50", 0.5}} {
		was, is := earlier.quantile(percentile.share), later.quantile(percentile.share)
		large := max(was, is) >= minFactor*min(was, is) && math.Abs(is-was) >= minSeconds
		chance := quantileInterval(earlier, percentile.share).overlaps(quantileInterval(later, percentile.share))
		if large && !chance {
			title := measureTitles[m] + " " + percentile.name
			return Change{measureNames[m], percentile.name, microseconds(was), microseconds(is), is > was, title}, true
		}
	}
	return Change{}, false
}
