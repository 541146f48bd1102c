package measure

import (
	"time"

	"github.com/ssetap/ssetap/internal/measure/dialect"
)

// Observer receives measurements while a stream runs.
type Observer interface {
	// Identify comes once, before everything but Headers, Keepalives, Stalls and DeepFrames.
	// The model may be empty.
	Identify(model string, name dialect.Name)
	Time(Timing, time.Duration)
	Count(Counter, int64)
	// Stalled tells when the stream falls silent, and when that ends.
	Stalled(bool)
}

// Timing names a measured time.
type Timing uint8

// An Observer gets the times up to FirstAudio as they happen. The others are only in the Record.
const (
	Headers Timing = iota
	FirstFrame
	FirstOutput
	InterFrame
	InterOutput
	FirstAudio
	InterFrameMax
	Duration
	TimePerOutputToken
	AudioRTF
	AudioUnderrun
	Wait
)

// Timings is a set.
type Timings uint16

// Has tells whether the set holds t.
func (s Timings) Has(t Timing) bool { return s&(1<<t) != 0 }

// AddIf adds t to the set if the condition holds.
func (s *Timings) AddIf(condition bool, t Timing) {
	if condition {
		*s |= 1 << t
	}
}

// Counter names something that is counted.
type Counter uint8

// The counters.
const (
	Frames Counter = iota
	SplitFrames
	CoalescedFrames

	InvalidUTF8
	DoublePrefix
	MissingSeparator
	InvalidJSON
	StrayLine
	Unterminated
	BadEncoding

	MissingDone
	DuplicateDone
	DataAfterDone
	NoFinalBlankLine
	EventWithoutData
	ErrorOutsideData
	NoSpaceAfterColon
	WrongContentType
	Oversize

	Keepalives
	Stalls
	DeepFrames

	// Counters is their number.
	Counters
)

// IsMalformed tells that c is a reason for which a frame is malformed.
func (c Counter) IsMalformed() bool { return InvalidUTF8 <= c && c <= BadEncoding }

// IsIrregular tells that c is a kind of irregularity.
func (c Counter) IsIrregular() bool { return MissingDone <= c && c <= Oversize }

// Name returns the public name of a malformed reason or an irregularity.
func (c Counter) Name() string { return counterNames[c] }

var counterNames = [Counters]string{
	InvalidUTF8:       "invalid_utf8",
	DoublePrefix:      "double_prefix",
	MissingSeparator:  "missing_separator",
	InvalidJSON:       "invalid_json",
	StrayLine:         "stray_line",
	Unterminated:      "unterminated",
	BadEncoding:       "bad_encoding",
	MissingDone:       "missing_done",
	DuplicateDone:     "duplicate_done",
	DataAfterDone:     "data_after_done",
	NoFinalBlankLine:  "no_final_blank_line",
	EventWithoutData:  "event_without_data",
	ErrorOutsideData:  "error_outside_data",
	NoSpaceAfterColon: "no_space_after_colon",
	WrongContentType:  "wrong_content_type",
	Oversize:          "oversize",
}

// framesToIdentify is how many frames may pass before a stream's labels are fixed without a model.
const framesToIdentify = 16

// reporter keeps a stream's counts, and holds measurements back until its labels are fixed.
type reporter struct {
	observer   Observer
	identified bool
	counts     [Counters]int64
	held       []sample
}

type sample struct {
	timing Timing
	value  time.Duration
}

func (r *reporter) count(c Counter, n int64) {
	r.counts[c] += n
	if r.identified || c >= Keepalives {
		r.observer.Count(c, n)
	}
}

func (r *reporter) time(t Timing, value time.Duration, blurred bool) {
	switch {
	case blurred:
	case r.identified || t == Headers:
		r.observer.Time(t, value)
	default:
		r.held = append(r.held, sample{t, value})
	}
}

func (r *reporter) identify(s *dialect.Summary) {
	if r.identified {
		return
	}
	r.identified = true
	r.observer.Identify(Clean(s.Model), s.Dialect)
	for c := range Keepalives {
		if r.counts[c] > 0 {
			r.observer.Count(c, r.counts[c])
		}
	}
	for _, s := range r.held {
		r.observer.Time(s.timing, s.value)
	}
	r.held = nil
}

// Unobserved is an Observer for callers that want only the Record.
type Unobserved struct{}

// Identify does nothing.
func (Unobserved) Identify(string, dialect.Name) {}

// Time does nothing.
func (Unobserved) Time(Timing, time.Duration) {}

// Count does nothing.
func (Unobserved) Count(Counter, int64) {}

// Stalled does nothing.
func (Unobserved) Stalled(bool) {}
