// Package measure measures one response: times and bytes in, measurements out. It has no clock, no I/O
// and no telemetry.
package measure

import (
	"errors"
	"time"

	"github.com/ssetap/ssetap/internal/measure/decompress"
	"github.com/ssetap/ssetap/internal/measure/dialect"
	"github.com/ssetap/ssetap/sse"
)

// Why a Tracker cannot follow a response.
var (
	ErrNotStream           = errors.New("the response is not an event stream")
	ErrUnsupportedEncoding = decompress.ErrUnsupported
	ErrTooLarge            = decompress.ErrTooLarge
)

// Moment is a time from the start of the request.
type Moment struct {
	At time.Duration
	// Blur is how much earlier it may really have been, since the tap was paused.
	Blur time.Duration
}

// Config describes a response.
type Config struct {
	Path, ContentType, ContentEncoding string
	// Headers is when the response headers arrived.
	Headers Moment
	// StartBlurred tells that the request began during a pause of the tap.
	StartBlurred bool

	MaxFrameBytes int
	// StallAfter is the silence that makes a stall; 0 turns stalls off. CloseDelay is how late the
	// Tracker may learn of an abort.
	StallAfter, CloseDelay time.Duration
	// Timeline asks for the Record's Timeline.
	Timeline bool
	// Afford, if set, is asked about each few KiB that a compressed body decodes to, since one chunk may
	// hold any amount. If it refuses, Write returns ErrTooLarge.
	Afford func(bytes int) bool
}

// Tracker follows one response body. It is not safe for concurrent use, and must be finished.
type Tracker struct {
	reporter
	decoder *decompress.Decoder
	sniffer sniffer
	parser  *sse.Parser
	reader  *dialect.Reader

	startBlurred bool
	headers      Moment
	now          Moment // Of the latest chunk.
	chunks       int64
	bytes        int64
	decoded      int64
	chunkStart   int64 // The decoded offset at which the latest chunk began.
	frameChunk   int64 // The chunk that completed the latest frame.

	sawEvent, sawDone bool
	corrupt           bool
	ending            Ending

	frames, outputs, texts series // Texts are the outputs that are not audio.
	audio                  audio
	stalls                 stalls
	strays                 strays
	evidence               evidence
	timeline               *timeline
}

// New returns a Tracker for a 2xx response, or ErrNotStream or ErrUnsupportedEncoding.
func New(c Config, observer Observer) (*Tracker, error) {
	sniffer, possible := snifferFor(c.ContentType)
	if !possible {
		return nil, ErrNotStream
	}
	t := &Tracker{
		reporter:     reporter{observer: observer},
		sniffer:      sniffer,
		startBlurred: c.StartBlurred,
		headers:      c.Headers,
		now:          c.Headers,
		stalls:       stalls{after: c.StallAfter, closeDelay: c.CloseDelay, since: c.Headers.At},
	}
	var err error
	afford := c.Afford
	t.decoder, err = decompress.New(c.ContentEncoding, func(decoded []byte) bool {
		t.parse(decoded)
		return !t.sniffer.refused && (afford == nil || afford(len(decoded)))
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
		t.timeHeaders()
	}
	return t, nil
}

// timeHeaders waits until the response is known to be a stream. A buffered answer's headers come after
// all of its tokens.
func (t *Tracker) timeHeaders() { t.time(Headers, t.headers.At, t.startBlurred || t.headers.Blur > 0) }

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

// Progress is what a live view shows of an open stream.
type Progress struct {
	Model   string
	Frames  int64
	Since   time.Duration // The latest frame's arrival, else that of the headers.
	Stalled bool
}

// Progress returns the state of the stream so far.
func (t *Tracker) Progress() Progress {
	return Progress{Clean(t.reader.Model), t.frames.n, t.stalls.since, t.stalls.shown}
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
		t.malformed(BadEncoding, t.describe(t.frames.n+1, t.decoded, t.decoded))
	}
}

func (t *Tracker) comment(*sse.Line) {
	if t.sawEvent || !t.strays.any {
		t.count(Keepalives, 1)
	} else {
		t.strays.heldComments++
	}
}

func (t *Tracker) undispatched(e *sse.Event) {
	t.endStrays(true)
	if e.Named {
		t.reader.ReadName(e.Type)
		t.count(EventWithoutData, 1)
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
	if e.NoSpace && t.counts[NoSpaceAfterColon] == 0 {
		t.count(NoSpaceAfterColon, 1)
	}
	// The frame may be the terminal one, and must still end a stall.
	couldStall := t.canStall()
	f := t.reader.Read(e)
	// A raw line break inside JSON leaves a broken frame and a stray line, which are one fault.
	t.endStrays(f.Fault == dialect.NoFault)
	if f.KeepAlive {
		t.count(Keepalives, 1)
		return
	}
	t.endSilence(t.now, couldStall)
	t.judge(e, f)
	t.measure(e, f)
	if !t.identified && (f.Output || t.reader.Model != "" || t.frames.n >= framesToIdentify) {
		t.identify(&t.reader.Summary)
	}
}

func (t *Tracker) firstEvent() {
	t.sawEvent = true
	if t.sniffer.needed {
		t.timeHeaders()
		t.count(WrongContentType, 1)
	}
	t.countHeldStrays()
}

// judge counts what is wrong or odd about a frame.
func (t *Tracker) judge(e *sse.Event, f *dialect.Frame) {
	if f.Fault != dialect.NoFault {
		t.malformedEvent(InvalidUTF8+Counter(f.Fault-dialect.InvalidUTF8), e)
	}
	switch {
	case t.sawDone && f.Done:
		t.count(DuplicateDone, 1)
	case t.sawDone:
		t.count(DataAfterDone, 1)
	}
	t.sawDone = t.sawDone || f.Done
	if e.Oversize {
		t.count(Oversize, 1)
	}
	if f.TooDeep {
		t.count(DeepFrames, 1)
	}
}

func (t *Tracker) measure(e *sse.Event, f *dialect.Frame) {
	t.count(Frames, 1)
	if e.Offset < t.chunkStart {
		t.count(SplitFrames, 1)
	}
	if t.frameChunk == t.chunks {
		t.count(CoalescedFrames, 1)
	}
	t.frameChunk = t.chunks

	t.add(&t.frames, FirstFrame, InterFrame)
	if f.Output {
		t.add(&t.outputs, FirstOutput, InterOutput)
		if !f.Audio {
			t.texts.add(t.now)
		}
	}
	if f.Audio {
		if t.audio.frames.n == 0 {
			t.time(FirstAudio, t.now.At, t.startBlurred || t.now.Blur > 0)
		}
		t.audio.add(t.now, f.Sound, e.Oversize)
	}
	if t.timeline != nil {
		t.timeline.add(t.now.At, f.Output, f.Fault != dialect.NoFault)
	}
}

func (t *Tracker) add(s *series, first, gap Timing) {
	if value, blurred := s.add(t.now); s.n == 1 {
		t.time(first, value, blurred || t.startBlurred)
	} else {
		t.time(gap, value, blurred)
	}
}
