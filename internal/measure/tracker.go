// Package measure measures one response: times and bytes in, measurements out. It has no clock, no I/O
// and no telemetry.
package measure

import (
	"errors"
	"time"

	"github.com/ssetap/ssetap/internal/measure/decompress"
	"github.com/ssetap/ssetap/internal/measure/dialect"
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/sse"
	"github.com/ssetap/ssetap/sse/record"
)

// Why a Tracker cannot follow a response.
var (
	ErrNotStream           = errors.New("the response is not an event stream")
	ErrUnsupportedEncoding = decompress.ErrUnsupported
	ErrTooLarge            = decompress.ErrTooLarge
)

// Moment is a time from the start of the request.
type Moment = figure.Moment

// Config describes a response.
type Config struct {
	Method, Path, ContentType, ContentEncoding string
	// Headers is when the response headers arrived.
	Headers Moment
	Start   Start

	MaxFrameBytes int
	// StallAfter is the silence that makes a stall; 0 turns stalls off. CloseDelay is how late the
	// Tracker may learn of an abort.
	StallAfter, CloseDelay time.Duration
	// Timeline asks for the Record's Timeline.
	Timeline bool
	// Budget, if set, is asked about each few KiB that a compressed body decodes to, since one chunk may
	// hold any amount. If it refuses, Write returns ErrTooLarge.
	Budget func(bytes int) bool
}

// Tracker follows one response body. It is not safe for concurrent use, and must be finished.
type Tracker struct {
	reporter
	decoder *decompress.Decoder
	sniffer sniffer
	parser  *sse.Parser
	reader  *dialect.Reader

	start           Start
	stream          figure.Stream
	reportedFigures uint64
	now             Moment // Of the latest chunk.
	chunks          int64
	bytes           int64
	decoded         int64
	chunkStart      int64 // The decoded offset at which the latest chunk began.
	frameChunk      int64 // The chunk that completed the latest frame.

	sawEvent, sawDone bool
	corrupt           bool
	ending            Ending

	audio    audio
	stalls   stalls
	strays   strays
	evidence evidence
	timeline *timeline
}

// New returns a Tracker for a 2xx response, or ErrNotStream or ErrUnsupportedEncoding.
func New(c Config, observer observe.Observer) (*Tracker, error) {
	sniffer, possible := snifferFor(c.ContentType)
	if !possible {
		return nil, ErrNotStream
	}
	t := &Tracker{
		reporter: reporter{observer: observer},
		sniffer:  sniffer,
		start:    c.Start,
		stream:   figure.Stream{Headers: c.Headers},
		now:      c.Headers,
		stalls:   stalls{after: c.StallAfter, closeDelay: c.CloseDelay, since: c.Headers.At},
	}
	var err error
	budget := c.Budget
	t.decoder, err = decompress.New(c.ContentEncoding, func(decoded []byte) bool {
		t.parse(decoded)
		return !t.sniffer.refused && (budget == nil || budget(len(decoded)))
	})
	if err != nil {
		if sniffer.needed {
			return nil, ErrNotStream
		}
		return nil, err
	}
	t.reader = dialect.NewReader(c.Path)
	t.parser = sse.NewParser(sse.Handler{
		Event: t.event, Comment: t.comment, Unknown: t.strayLine, Undispatched: t.undispatched, Unfinished: t.unfinished,
	}, c.MaxFrameBytes)
	if c.Timeline {
		t.timeline = &timeline{}
	}
	if !sniffer.needed {
		t.reportHeaders()
	}
	return t, nil
}

// Write takes the next chunk, and does not retain it. After ErrNotStream or ErrTooLarge, the Tracker
// can only be finished.
func (t *Tracker) Write(now Moment, chunk []byte) error {
	if len(chunk) == 0 {
		return nil
	}
	t.now, t.chunkStart = now, t.decoded
	t.chunks++
	t.bytes += int64(len(chunk))
	t.evidence.boundary(t.decoded)
	if t.decoder == nil {
		t.parse(chunk)
	} else if err := t.decoder.Write(chunk); errors.Is(err, ErrTooLarge) && !t.sniffer.refused {
		return err
	} else if err != nil && !t.sniffer.refused {
		t.badEncoding()
	}
	if t.sniffer.refused {
		return ErrNotStream
	}
	return nil
}

// Held returns the bytes of memory that the Tracker's buffers take.
func (t *Tracker) Held() int {
	held := t.parser.Buffered() + cap(t.strays.text)
	if t.decoder != nil {
		held += t.decoder.Held()
	}
	return held
}

// Settled tells that the stream has an outcome of its own however it ends.
func (t *Tracker) Settled() bool { return t.reader.Terminal || t.reader.Failed }

// Terminal tells that the dialect's last event has arrived.
func (t *Tracker) Terminal() bool { return t.reader.Terminal }

// Progress returns the state of the stream so far.
func (t *Tracker) Progress() observe.Progress {
	return observe.Progress{Model: Clean(t.reader.Model), Frames: t.stream.Frames.Count, Since: t.stalls.since, Stalled: t.stalls.shown}
}

// unproven tells that neither the content type nor an event has shown the body to be SSE.
func (t *Tracker) unproven() bool { return t.sniffer.needed && !t.sawEvent }

func (t *Tracker) parse(decoded []byte) {
	t.decoded += int64(len(decoded))
	if t.sniffer.allows(decoded) {
		_, _ = t.parser.Write(decoded) // It fails only once closed.
	}
}

func (t *Tracker) badEncoding() {
	if !t.corrupt {
		t.corrupt = true
		t.sniffer.refused = t.unproven()
		t.noteMalformed(record.BadEncoding, t.describe(t.stream.Frames.Count+1, t.decoded, t.decoded))
	}
}

func (t *Tracker) comment(*sse.Line) {
	if t.sawEvent || !t.strays.any {
		t.countKeepAlives(1)
	} else {
		t.strays.heldComments++
	}
}

func (t *Tracker) undispatched(e *sse.Event) {
	t.endStrays(true)
	if e.Named {
		t.reader.ReadName(e.Type)
		t.countIrregular(record.EventWithoutData)
	}
}

func (t *Tracker) event(e *sse.Event) {
	if t.sniffer.refused {
		return
	}
	if !t.sawEvent {
		t.firstEvent()
	}
	t.endStrayRun() // Before the event is read, since both use the reader.
	if e.NoSpace && t.irregular[record.NoSpaceAfterColon] == 0 {
		t.countIrregular(record.NoSpaceAfterColon)
	}
	// The frame may be the terminal one, and must still end a stall.
	couldStall := t.canStall()
	f := t.reader.Read(e)
	// A raw line break inside JSON leaves a broken frame and a stray line, which are one fault.
	t.endStrays(f.Fault == dialect.NoFault)
	if f.KeepAlive {
		t.countKeepAlives(1)
		return
	}
	t.endSilence(t.now, couldStall)
	t.judge(e, f)
	t.measure(e, f)
	if !t.identified && (f.Output || t.reader.Model != "" || t.stream.Frames.Count >= framesToIdentify) {
		t.identify(t.reader.Model, string(t.reader.Dialect))
	}
	if t.identified {
		t.reportLiveFigures()
	}
}

func (t *Tracker) firstEvent() {
	t.sawEvent = true
	if t.sniffer.needed {
		t.reportHeaders()
		t.countIrregular(record.WrongContentType)
	}
	t.countHeldStrays()
}

// judge counts what is wrong or odd about a frame.
func (t *Tracker) judge(e *sse.Event, f *dialect.Frame) {
	if f.Fault != dialect.NoFault {
		t.malformedEvent(record.Reasons()[f.Fault-dialect.InvalidUTF8], e)
	}
	switch {
	case t.sawDone && f.Done:
		t.countIrregular(record.DuplicateDone)
	case t.sawDone:
		t.countIrregular(record.DataAfterDone)
	}
	t.sawDone = t.sawDone || f.Done
	if e.Oversize {
		t.countIrregular(record.Oversize)
		t.observer.LimitHit(observe.LimitFrameBytes)
	}
	if f.TooDeep {
		t.observer.LimitHit(observe.LimitJSONDepth)
	}
}

func (t *Tracker) measure(e *sse.Event, f *dialect.Frame) {
	s := &t.stream
	frame := observe.Frame{Gap: gap(s.Frames.Add(t.now)), OutputGap: observe.NoGap, Split: e.Offset < t.chunkStart, Coalesced: t.frameChunk == t.chunks}
	t.frameChunk = t.chunks
	if f.Output {
		frame.OutputGap = gap(s.Outputs.Add(t.now))
		if !f.Audio {
			s.Texts.Add(t.now)
		}
	}
	if f.Audio {
		t.audio.add(&s.Sound, t.now, f.Sound, e.Oversize)
	}
	t.reportFrame(frame)
	if t.timeline != nil {
		t.timeline.add(t.now.At, f.Output, f.Fault != dialect.NoFault)
	}
}

func gap(length time.Duration, exact bool) time.Duration {
	if !exact {
		return observe.NoGap
	}
	return length
}
