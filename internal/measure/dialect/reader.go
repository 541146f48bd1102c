package dialect

import (
	"bytes"
	"encoding/binary"
	"time"
	"unicode/utf8"

	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/internal/measure/jsonscan"
	"github.com/ssetap/ssetap/internal/measure/sound"
	"github.com/ssetap/ssetap/sse/record"
)

// Asked is what a request asked of its answer.
type Asked struct {
	// Stream is nil if it is not known whether a stream was asked for.
	Stream *bool
	// IncludeUsage is stream_options.include_usage.
	IncludeUsage bool
	// WarmUp is generate: false, to which an empty answer is right.
	WarmUp bool
}

func (a Asked) wantsStream() bool { return a.Stream != nil && *a.Stream }

func (a Asked) wantsWhole() bool { return a.Stream != nil && !*a.Stream }

// Request is what a Reader is told of the request. The method and the path may be empty.
type Request struct {
	Method, Path string
	Asked        Asked
	// Refused reports that the response is an HTTP error.
	Refused bool
}

// Reader reads the frames of one stream in order. Its exported strings are unchecked text from the wire.
type Reader struct {
	// The fields that every frame touches come first, so that they share cache lines.
	json    jsonscan.Decoder
	frame   *framing.Frame
	event   event
	dialect *Dialect
	reader  frameReader
	basis   basis
	// Failed reports that the body held an error, and Terminal that the dialect's last event has come.
	Failed, Terminal bool
	sawDone          bool
	// sawID reports that the stream has given an event id.
	sawID bool
	Model string

	choices    choices
	repetition repetition
	clips      []sound.Clip
	checks     checks
	usage      usage

	request Request
	format  *framing.Format
	// strangers counts the valid frames that belonged to no dialect.
	strangers int
	// lastWords is a failure that a feed has told of in its latest frame.
	lastWords *string

	reason    string
	finish    record.Finish
	errorType string
	prefill   time.Duration
}

// NewReader returns a Reader for a body in this format.
func NewReader(request Request, format *framing.Format) *Reader {
	r := &Reader{request: request, format: format}
	r.guessByPath()
	return r
}

// Dialect returns the stream's dialect so far.
func (r *Reader) Dialect() *Dialect { return r.dialect }

// Read interprets the next frame. The Meaning is valid until the next call.
func (r *Reader) Read(f *framing.Frame) *Meaning {
	r.begin(f, f.Data)
	r.ReadFields(f)
	e := &r.event
	switch {
	case f.Fault != "":
		e.Fault = f.Fault
	case r.dialect.Binary:
		r.basis = byFrame
		r.reader.read(r)
	case f.Exception:
		e.failure = failure{reported: true, kind: f.Name}
		r.commitFailure()
	case len(f.Data) == 0:
		e.KeepAlive = true
	case isKeepAlive(f.Name):
		r.readKeepAlive()
	case !f.Oversize && (!isUTF8(f.Data) || !isUTF8(f.Name)):
		e.Fault = record.InvalidUTF8
	case isDone(f.Data):
		r.readDone()
	default:
		r.readData()
	}
	r.afterFrame()
	return &e.Meaning
}

// ReadFields takes note of a frame's name and id alone.
func (r *Reader) ReadFields(f *framing.Frame) {
	r.Failed = r.Failed || isErrorName(f.Name)
	r.sawID = r.sawID || f.HasID
}

var noFrame framing.Frame

// Forget drops every reference to the latest frame.
func (r *Reader) Forget() { r.begin(&noFrame, nil) }

// begin starts a walk over data, and forgets any earlier walk over the same frame.
func (r *Reader) begin(f *framing.Frame, data []byte) {
	r.frame = f
	r.json.Reset(data)
	r.event = event{}
	r.event.kind, r.event.partial = f.Name, f.Oversize
	r.choices.updates, r.clips = r.choices.updates[:0], r.clips[:0]
}

// valid reports whether the walk has reached the end of one JSON object, or as much of it as can be read.
func (r *Reader) valid() bool { return r.event.partial || r.json.AtEnd() }

// checkable reports whether the frame is valid and was read whole, so that the checks for defects may rely on it.
func (r *Reader) checkable() bool { return !r.event.partial && r.json.AtEnd() }

func (r *Reader) afterFrame() {
	e := &r.event
	if e.Fault != "" || e.partial && !e.KeepAlive {
		r.Lose()
	}
	if e.Fault != "" && r.frame.Fault != record.BadChecksum {
		r.findBuriedError(r.frame.Data)
	}
	if e.KeepAlive || e.Done {
		return
	}
	isError := e.failure.reported || e.failure.excused || isErrorName(r.frame.Name)
	if r.isFeed() && e.foreign == nil && !isError {
		e.Output = Answer
	}
}

// readKeepAlive lets the dialect see a keep-alive's data, since those of the Responses API take sequence numbers.
func (r *Reader) readKeepAlive() {
	if r.basis == byFrame && r.json.Is(jsonscan.Object) {
		r.reader.read(r)
	}
	r.event = event{Meaning: Meaning{KeepAlive: true, Suspects: r.event.Suspects}}
}

func (r *Reader) readDone() {
	if r.basis == byPath && r.strangers > 0 {
		r.adopt(Generic, unknown)
	}
	r.sawDone, r.event.Done = true, true
	if awaiter, ok := r.reader.(doneAwaiter); r.dialect.EndsAtDone || ok && awaiter.awaitsDone() {
		r.Terminal = true
		r.noteEnding()
	}
}

func (r *Reader) readData() {
	data := r.frame.Data
	if r.readObject(data) {
		return
	}
	shallow, balanced := jsonscan.WithinDepth(data)
	r.begin(r.frame, shallow)
	switch {
	case len(shallow) == len(data):
		r.readOther(data)
	case !balanced && !r.frame.Oversize:
		r.noteFault(false)
	default:
		r.event.partial, r.event.TooDeep = true, true
		if !r.readObject(shallow) {
			r.readOther(shallow)
		}
	}
}

// readObject reports whether data is one JSON object, and if so reads it.
func (r *Reader) readObject(data []byte) bool {
	if !r.json.Is(jsonscan.Object) {
		return false
	}
	reader := r.reader
	if r.basis != byFrame {
		reader = r.chooseReader(data)
	}
	reader.read(r)
	switch e := &r.event; {
	case !r.valid():
		return false
	case isKeepAlive(e.kind):
		r.event = event{Meaning: Meaning{KeepAlive: true, Suspects: e.Suspects}}
	case e.own || r.basis != byFrame || !r.noteForeign(data):
		r.commit()
	}
	return true
}

// commit takes what a valid frame says into the stream's state.
func (r *Reader) commit() {
	e := &r.event
	if r.Model == "" && len(e.model) > 0 {
		r.Model = jsonscan.Unquote(e.model)
	}
	if e.failure.reported || e.finish == record.FinishError || isErrorName(r.frame.Name) {
		r.commitFailure()
	}
	if len(e.text) > 0 {
		r.repetition.add(e.text)
	}
	if e.prefill > 0 {
		r.prefill = e.prefill
	}
	r.usage.update(&e.usage)
	r.choices.commit()
	r.Terminal = r.Terminal || e.terminal
	if e.terminal || e.finish != "" {
		r.commitFinish()
		r.noteEnding()
	}
}

// isUTF8 is utf8.Valid, but faster for short ASCII, of which it need not take the last bytes one by one.
func isUTF8(text []byte) bool {
	const word, shortText = 8, 1024
	if len(text) < word || len(text) > shortText {
		return len(text) == 0 || utf8.Valid(text)
	}
	bits := binary.LittleEndian.Uint64(text[len(text)-word:])
	for rest := text; len(rest) > word; rest = rest[word:] {
		bits |= binary.LittleEndian.Uint64(rest)
	}
	return bits&0x8080808080808080 == 0 || utf8.Valid(text)
}

func isDone(data []byte) bool {
	rest, found := bytes.CutPrefix(data, []byte("[DONE]"))
	return found && len(bytes.TrimSpace(rest)) == 0
}

func isErrorName(name []byte) bool { return string(name) == "error" }

func isKeepAlive(name []byte) bool {
	switch string(name) {
	case "ping", "keepalive", "keep-alive", "keep_alive", "heartbeat":
		return true
	}
	return false
}
