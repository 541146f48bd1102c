package figure

import "time"

// A stream is a burst if it has burstFrames output frames or more, and burstPercent of them came within burstMillis.
const (
	burstFrames  = 20
	burstPercent = 90
	burstMillis  = 10
)

// Bursts finds the most output frames that came within burstMillis, to the millisecond.
type Bursts struct {
	// counts is a ring with the frames of each millisecond up to latest, and sum is their total.
	latest    uint64
	sum, most int32
	counts    [burstMillis + 1]int32
}

// Add takes the arrival of an output frame. One that a pause of the tap held back did not come with the others.
func (b *Bursts) Add(now Moment) {
	if now.Blur > 0 {
		return
	}
	const slots = uint64(len(b.counts))
	millisecond := max(b.latest, uint64(max(0, now.At))/uint64(time.Millisecond))
	if millisecond-b.latest >= slots {
		*b = Bursts{latest: millisecond, most: b.most}
	}
	for b.latest < millisecond {
		b.latest++
		b.sum -= b.counts[b.latest%slots]
		b.counts[b.latest%slots] = 0
	}
	b.counts[millisecond%slots]++
	b.sum++
	b.most = max(b.most, b.sum)
}

// Found reports whether a stream with this many output frames was a burst.
func (b *Bursts) Found(frames int64) bool {
	return frames >= burstFrames && 100*int64(b.most) >= burstPercent*frames
}
