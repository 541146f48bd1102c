package figure

import (
	"time"

	"github.com/ssetap/ssetap/sse/record"
)

// Moment is a time from the start of the request.
type Moment struct {
	At time.Duration
	// Blur is how much earlier it may really have been, since the tap was paused.
	Blur time.Duration
}

// Earliest returns the first time at which it may have been.
func (m Moment) Earliest() time.Duration { return m.At - m.Blur }

// Stream is what the figures are computed from.
type Stream struct {
	Headers Moment
	// Texts are the Outputs that are not sound.
	Frames, Outputs, Texts Series
	Bursts                 Bursts
	// Answer has only the first of the Outputs that is not reasoning.
	Answer Series
	Sound  Sound

	// The rest is set when the stream ends.
	End     Moment
	Outcome record.Outcome
	// StreamedTokens is how many tokens the Texts carried, or 0 if that is unknown.
	StreamedTokens int64
	// Prefill is as the server reported it, or 0.
	Prefill time.Duration
}

// Sound is what a player would have met that started at the first audio frame and never paused.
type Sound struct {
	Frames Series
	// Duration is 0 if the wire did not give the format of all the sound.
	Duration, Underrun time.Duration
	// Blurred reports that a frame came during a pause of the tap.
	Blurred bool
}

// Series sums up the arrivals of one kind of frame.
type Series struct {
	Count       int64
	First, Last Moment
	// The longest gap was at least proven and at most possible. They differ only after a pause of the tap.
	proven, possible time.Duration
}

// Add takes an arrival. It returns the gap since the one before, and whether there is one that was timed exactly.
func (s *Series) Add(now Moment) (gap time.Duration, exact bool) {
	previous := s.Last
	s.Last = now
	s.Count++
	if s.Count == 1 {
		s.First = now
		return 0, false
	}
	s.proven = max(s.proven, now.Earliest()-previous.At)
	s.possible = max(s.possible, now.At-previous.Earliest())
	return now.At - previous.At, now.Blur == 0 && previous.Blur == 0
}

// DropLast takes the latest arrival out of the count. The gaps stay as they are.
func (s *Series) DropLast() { s.Count = max(0, s.Count-1) }

func (s *Series) first() Value {
	if s.Count == 0 {
		return Value{}
	}
	return timed(s.First.At, s.First.Blur > 0)
}

func (s *Series) last() Value {
	if s.Count == 0 {
		return Value{}
	}
	return timed(s.Last.At, s.Last.Blur > 0)
}

// spanOver returns the time from the first arrival to the last, divided into this many steps.
func (s *Series) spanOver(steps int64) Value {
	if s.Count < 2 || steps < 1 {
		return Value{}
	}
	return timed((s.Last.At-s.First.At)/time.Duration(steps), s.First.Blur > 0 || s.Last.Blur > 0)
}

// longestGap returns the longest gap that is proven, so that a pause of the tap is never taken for the stream's.
func (s *Series) longestGap() Value {
	if s.Count < 2 {
		return Value{}
	}
	return timed(s.proven, s.possible > s.proven)
}
