// Package measure measures one response: times and bytes in, measurements out. It has no clock, no I/O and no
// telemetry.
//
// A body goes through decompress, is cut into frames by framing, and is read by dialect. The Tracker times the
// frames, and figure computes the measurements.
package measure

import (
	"cmp"
	"errors"
	"time"

	"github.com/ssetap/ssetap/internal/measure/decompress"
	"github.com/ssetap/ssetap/internal/measure/dialect"
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/measure/sound"
	"github.com/ssetap/ssetap/sse"
	"github.com/ssetap/ssetap/sse/record"
)

// Why a Tracker cannot follow a response.
var (
	ErrNotStream           = errors.New("the response is not a stream")
	ErrUnsupportedEncoding = decompress.ErrUnsupported
	ErrTooLarge            = decompress.ErrTooLarge
)

// Moment is a time from the start of the request.
type Moment = figure.Moment

// Asked is what the request's body and path asked for. It is zero if the request was not read.
type Asked = dialect.Asked

// Config describes a response.
type Config struct {
	// Method and Path are the request's, and may be empty.
	Method, Path string
	Asked        Asked
	// Status is 0 if it is not known.
	Status                       int
	ContentType, ContentEncoding string
	// Headers is when the response headers arrived.
	Headers Moment
	Start   Start

	// MaxFrameBytes is sse.DefaultMaxEventBytes if it is 0.
	MaxFrameBytes int
	// StallAfter is the silence that makes a stall; 0 turns stalls off.
	StallAfter    time.Duration
	IgnoreDefects []record.Defect
	// Buffered asks for a model's whole answers, which do not stream, and for the types of HTTP errors.
	Buffered bool
	// Timeline asks for the Result's Timeline.
	Timeline bool
	// Budget, if set, is asked about each few KiB that a compressed body decodes to, since one chunk may
	// hold any amount. If it refuses, Write returns ErrTooLarge.
	Budget func(bytes int) bool
}

// Tracker follows one response body. It is not safe for concurrent use, and must be finished.
type Tracker struct {
	reporter
	decoder *decompress.Decoder
	framer  framing.Framer
	// The format and the reader are nil until the headers or the first bytes have told the format.
	format *framing.Format
	reader *dialect.Reader
	// A body is proven once it is known to be a stream, and refused once it is known to be none.
	proven, refused bool
	sawDone         bool

	// now is when the latest chunk arrived, and chunkStart the decoded offset at which it began.
	now                    Moment
	chunkStart             int64
	chunks, bytes, decoded int64
	// frameChunk is the chunk that completed the latest frame.
	frameChunk int64

	stream figure.Stream
	// outputs holds every kind of output that has come.
	outputs dialect.Output
	// reportedFigures has a bit for each of figure.All that the Observer has had.
	reportedFigures uint64
	stalls          stalls
	evidence        evidence
	player          sound.Player
	timeline        *timeline

	request dialect.Request
	start   Start
	ignored dialect.DefectSet
	answer  answer
	// sawContent reports that the body has had something that is no frame, and sawEvent that it has had a frame or
	// a keep-alive in the form of one.
	sawContent, sawEvent bool
	sawEndMark           bool
	// corrupt reports that decompression has failed.
	corrupt bool
}

// New returns a Tracker, or ErrNotStream or ErrUnsupportedEncoding.
func New(c Config, observer observe.Observer) (*Tracker, error) {
	skip := SkipFor(cmp.Or(c.Status, 200))
	if skip == record.NotStream || c.Method == "HEAD" {
		return nil, ErrNotStream
	}
	t := &Tracker{
		reporter: reporter{observer: observer},
		now:      c.Headers,
		stream:   figure.Stream{Headers: c.Headers},
		stalls:   stalls{after: c.StallAfter, since: c.Headers.At},
		request:  dialect.Request{Method: c.Method, Path: c.Path, Asked: c.Asked, Refused: skip == record.HTTPError},
		start:    c.Start,
		ignored:  dialect.DefectsOf(c.IgnoreDefects...),
	}
	response := &framing.Response{
		Method: c.Method, ContentType: c.ContentType, Failed: t.request.Refused, Buffered: c.Buffered,
		MaxFrameBytes: cmp.Or(c.MaxFrameBytes, sse.DefaultMaxEventBytes),
	}
	t.expectAnswer(&c, response)
	var trusted bool
	t.framer, trusted = framing.Open(response, (*sink)(t))
	if t.framer == nil || t.refused {
		return nil, ErrNotStream
	}
	if err := t.openDecoder(c.ContentEncoding, c.Budget); err != nil && (trusted || t.answer.due) {
		return nil, err
	} else if err != nil {
		return nil, ErrNotStream
	}
	if c.Timeline {
		t.timeline = &timeline{}
	}
	if trusted {
		t.prove()
	}
	return t, nil
}

func (t *Tracker) openDecoder(contentEncoding string, budget func(int) bool) (err error) {
	t.decoder, err = decompress.New(contentEncoding, func(decoded []byte) bool {
		t.parse(decoded)
		return !t.refused && (budget == nil || budget(len(decoded)))
	})
	return err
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

	var err error
	switch {
	case t.decoder == nil:
		t.parse(chunk)
	case !t.refused:
		err = t.decoder.Write(chunk)
	}
	if err != nil && !errors.Is(err, ErrTooLarge) {
		t.badEncoding()
		err = nil
	}
	switch {
	case t.answer.garbled:
		return nil // The rest is not read, but the response has a result.
	case t.refused:
		return ErrNotStream
	}
	return err
}

const (
	// sniffBytes is how much of a body is parsed at a time until it is known to be a stream.
	sniffBytes = 4 << 10
	// maxUnprovenBytes is how far the first frame is looked for in a body that nothing says is a model's.
	maxUnprovenBytes = 64 << 10
)

func (t *Tracker) parse(decoded []byte) {
	for len(decoded) > 0 && !t.refused {
		size := len(decoded)
		if !t.proven && t.format != framing.Document {
			size = min(size, int(sniffBytes-t.decoded%sniffBytes))
		}
		t.decoded += int64(size)
		t.framer.Write(decoded[:size])
		decoded = decoded[size:]
		if !t.proven && t.decoded >= maxUnprovenBytes && !t.isWorthReading() {
			t.refused = true
		}
	}
}

// isWorthReading reports whether a long body that has had no frame yet may still turn out to be a model's.
func (t *Tracker) isWorthReading() bool {
	return t.format == framing.SSE || t.isAnswer() || t.reader != nil && t.reader.Expected()
}

// prove takes the body for a stream.
func (t *Tracker) prove() {
	t.proven = true
	t.reportHeaders()
	if t.keepAlives > 0 {
		t.observer.KeepAlives(t.keepAlives)
	}
}

// presumed reports whether the body is a stream, or is in a model's framing at that model's path with no frame yet.
func (t *Tracker) presumed() bool {
	if t.proven || t.refused || t.format == nil || t.format == framing.SSE || t.format == framing.Document {
		return t.proven
	}
	return t.reader.Recognised()
}

// badEncoding counts a corrupt compressed body, once.
func (t *Tracker) badEncoding() {
	if t.corrupt {
		return
	}
	t.corrupt = true
	if !t.presumed() && !t.isAnswer() {
		t.refused = true
	}
	if t.refused {
		return
	}
	if t.reader == nil {
		(*sink)(t).Begin(framing.Document)
	}
	(*sink)(t).Malformed(record.BadEncoding, 1, t.locate(t.decoded, t.decoded))
}

// Held returns the bytes of memory that the Tracker's buffers take.
func (t *Tracker) Held() int {
	held := t.framer.Held()
	if t.decoder != nil {
		held += t.decoder.Held()
	}
	return held
}

// Settled reports whether the response has a result of its own however it ends.
func (t *Tracker) Settled() bool { return t.Terminal() || t.proven && t.reader.Failed }

// Terminal reports whether the response's last event has arrived.
func (t *Tracker) Terminal() bool {
	if !t.proven {
		return t.answer.arrived || t.answer.garbled
	}
	return t.reader.Terminal || t.sawEndMark && t.reader.Complete()
}

// Progress returns the state of the stream so far.
func (t *Tracker) Progress() observe.Progress {
	progress := observe.Progress{Frames: t.stream.Frames.Count, Since: t.stalls.since, Stalled: t.stalls.shown}
	progress.AfterOutput = t.stalls.afterOutput
	progress.Unhurried = t.presumed() && (t.reader.Dialect().Feed || t.Terminal())
	if t.reader != nil {
		progress.Model = Name(t.reader.Model)
	}
	return progress
}
