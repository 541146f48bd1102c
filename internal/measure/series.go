package measure

import "time"

// series sums up the arrivals of one kind of frame.
type series struct {
	n              int64
	first, last    Moment
	longest        time.Duration
	longestBlurred bool
}

// add returns the time since the previous arrival, or since the start for the first.
func (s *series) add(now Moment) (gap time.Duration, blurred bool) {
	gap, blurred = now.At-s.last.At, now.Blur > 0 || s.last.Blur > 0
	if s.n++; s.n == 1 {
		s.first = now
	} else if gap >= s.longest {
		s.longest, s.longestBlurred = gap, blurred
	}
	s.last = now
	return gap, blurred
}

// times returns the first arrival, and the mean and the longest gap.
func (s *series) times() (first, mean, longest *float64) {
	if s.n > 0 {
		first = Seconds(s.first.At)
	}
	if s.n > 1 {
		mean, longest = Seconds(s.span()/time.Duration(s.n-1)), Seconds(s.longest)
	}
	return first, mean, longest
}

func (s *series) span() time.Duration { return s.last.At - s.first.At }
