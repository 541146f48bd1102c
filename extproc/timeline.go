package extproc

import (
	"time"

	"github.com/ssetap/ssetap/internal/intake/clock"
	"github.com/ssetap/ssetap/internal/measure"
)

// maxStampLead is how far a stamp may be ahead of the tap's own clock. Any more is a step of Envoy's wall clock.
const maxStampLead = 2 * time.Second

// timeline turns the times at which a request's messages were read into times from its start. If Envoy stamps the
// messages it uses the stamps, which no delay of the tap distorts. It never compares the two machines' wall clocks.
type timeline struct {
	// start is on the tap's clock. With stamps, it is where the least delayed message puts it.
	start clock.Moment
	// last is the time of the latest message.
	last measure.Moment
	// arrived is when the request reached Envoy, in microseconds on Envoy's wall clock, or 0.
	arrived int64
	stamped bool
	// noStart reports that Envoy told neither the request headers nor their time.
	noStart bool
}

// useStamps takes the stamp of the response headers, or 0. A Lua filter that is listed on the wrong side of the tap
// gives each message the stamp of the one before, and so leaves the headers without any.
func (t *timeline) useStamps(stamp int64) {
	t.stamped = t.arrived != 0 && stamp >= t.arrived
	if t.stamped {
		t.last = measure.Moment{}
	}
}

// note takes a message, with its stamp or 0, and returns its time.
func (t *timeline) note(read clock.Moment, stamp int64) measure.Moment {
	now := t.since(read)
	if t.stamped && stamp != 0 {
		at := time.Duration(stamp-t.arrived) * time.Microsecond
		isFirst := t.last.At == 0
		t.stamped = at >= t.last.At && (isFirst || at <= now.At+t.start.Blur+maxStampLead)
		if t.stamped {
			t.start.At = min(t.start.At, read.At-at)
			now = measure.Moment{At: at}
		}
	}
	now.At = max(now.At, t.last.At)
	t.last = now
	return now
}

// noteFromClient takes the time of a message from a socket's client, which has no stamp. Among stamped messages it is
// not kept: it includes the tap's delay, so the next stamp may be earlier and pass for a step of Envoy's clock.
func (t *timeline) noteFromClient(now measure.Moment) {
	if !t.stamped {
		t.last = now
	}
}

// since turns a time on the tap's clock into one from the start.
func (t *timeline) since(now clock.Moment) measure.Moment {
	return measure.Moment{At: now.At - t.start.At, Blur: now.Blur}
}

// notBeforeLast returns a time from the start, or that of the latest message if that is later.
func (t *timeline) notBeforeLast(at measure.Moment) measure.Moment {
	if at.At > t.last.At {
		return at
	}
	return t.last
}

func (t *timeline) startKind() measure.Start {
	switch {
	case t.noStart:
		return measure.UnknownStart
	case t.start.Blur > 0 && !t.stamped:
		return measure.BlurredStart
	}
	return measure.ExactStart
}
