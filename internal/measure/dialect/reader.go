// Package dialect tells what the frames of an LLM stream mean.
package dialect

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/ssetap/ssetap/sse"
)

// Name identifies a dialect. The values are public, as a label and in records.
type Name string

// The dialects.
const (
	OpenAIChat      Name = "openai_chat"
	OpenAIResponses Name = "openai_responses"
	OpenAIMedia     Name = "openai_media"
	Anthropic       Name = "anthropic"
	Gemini          Name = "gemini"
	JSONRPC         Name = "jsonrpc"
	Generic         Name = "generic"
)

// IsFeed tells that the dialect has no required terminal event, and may rightly fall silent.
func (n Name) IsFeed() bool { return n == Generic || n == JSONRPC }

// Fault is why a strict client would fail on a frame.
type Fault uint8

// The faults, in the order in which they are tried.
const (
	NoFault Fault = iota
	InvalidUTF8
	DoublePrefix
	MissingSeparator
	InvalidJSON
)

// Frame is what one event means.
type Frame struct {
	Fault     Fault
	KeepAlive bool
	Done      bool // The data is [DONE].
	Object    bool // The data is one JSON object.
	TooDeep   bool // It nests past MaxDepth, and was read only up to there.
	Output    bool
	Audio     bool
	// Sound is the frame's audio: base64, still with JSON's escapes. It points into the event.
	Sound []byte
}

// Summary is what a stream's frames have said so far. Its strings are unchecked text from the wire.
type Summary struct {
	Dialect      Name
	Model        string
	FinishReason string
	ErrorType    string
	Failed       bool // The body reported an error.
	Terminal     bool // The dialect's terminal event arrived.
}

// Reader reads the events of one stream in order.
type Reader struct {
	Summary
	path    string
	decided bool // By a payload. Until then the dialect is the path's.
	usage   usage
	choices choices
	items   items

	json decoder
	// What the current event says. It counts only once the event has proved valid.
	frame Frame
	said  said
}

// said points into the event.
type said struct {
	kind     []byte // The JSON type field, else the event's name.
	model    []byte
	finish   []byte
	terminal bool
	usage    usage
	error    failure
	item     itemNews
}

// NewReader returns a Reader for the response to a request for path.
func NewReader(path string) *Reader {
	return &Reader{Summary: Summary{Dialect: byPath(path)}, path: path}
}

// Read interprets the next event. The Frame is valid until the next call.
// The content of a malformed frame is not read, since a client loses it.
func (r *Reader) Read(e *sse.Event) *Frame {
	f := &r.frame
	*f = Frame{}
	namedError := r.ReadName(e.Type)
	switch {
	case len(e.Data) == 0 || isKeepAlive(e.Type):
		f.KeepAlive = true
		return f
	case !e.Oversize && (!utf8.Valid(e.Data) || e.Named && !utf8.Valid(e.Type)):
		f.Fault = InvalidUTF8
	case isDone(e.Data):
		f.Done = true
		r.Terminal = r.Terminal || r.Dialect == OpenAIChat || r.Dialect.IsFeed()
		return f
	default:
		r.readData(e, namedError)
	}
	if r.Dialect.IsFeed() {
		f.Output = !f.KeepAlive && !namedError && (!f.Object || !r.said.error.reported)
	}
	return f
}

// ReadName takes note of an event's name alone, and tells whether it reports an error.
func (r *Reader) ReadName(name []byte) bool {
	isError := string(name) == "error"
	r.Failed = r.Failed || isError
	return isError
}

// IsWhole tells whether an event that the end of the body left without its blank line has all its data.
func (r *Reader) IsWhole(e *sse.Event) bool {
	if shallow, balanced := withinDepth(e.Data); len(shallow) < len(e.Data) && !e.Oversize {
		return balanced
	}
	if isDone(e.Data) || (startsWith(e.Data, '{') || startsWith(e.Data, '[')) && r.json.valid(e.Data) {
		return true
	}
	if r.Dialect == Generic || e.Oversize || len(e.Data) == 0 || isKeepAlive(e.Type) {
		return !e.Cut
	}
	return r.linesAreWhole(e.Data)
}

// Complete tells whether a clean end of the body now would leave the stream complete.
func (r *Reader) Complete() bool {
	return r.Terminal || r.Dialect.IsFeed() || r.choices.allFinished()
}

// SeveralChoices tells that the stream interleaves more than one answer.
func (r *Reader) SeveralChoices() bool { return r.choices.seen > 1 }

func (r *Reader) readData(e *sse.Event, namedError bool) {
	data, partial := e.Data, e.Oversize
	shallow, balanced := withinDepth(data)
	if len(shallow) < len(data) {
		if !balanced && !partial {
			r.noteFault(e, false)
			return
		}
		data, partial, r.frame.TooDeep = shallow, true, true
	}
	if !startsWith(data, '{') {
		if !r.isJSONRPCExtra(e, data) && !partial {
			r.noteFault(e, true)
		}
		return
	}

	dialect, decided := r.Dialect, r.decided
	if !decided {
		r.begin(e, data)
		if found := r.generic(); found != Generic {
			dialect, decided = found, true
		}
	}
	if dialect != Generic {
		r.begin(e, data)
		r.readAs(dialect)
	}
	if !partial && !r.json.atEnd() {
		r.frame = Frame{}
		r.noteFault(e, true)
		return
	}
	if isKeepAlive(r.said.kind) {
		r.frame = Frame{KeepAlive: true, Object: true}
		return
	}
	r.Dialect, r.decided, r.frame.Object = dialect, decided, true
	r.said.error.reported = r.said.error.reported || namedError
	r.commit()
}

func (r *Reader) begin(e *sse.Event, data []byte) {
	r.json.reset(data)
	r.said = said{kind: e.Type}
	r.choices.news = r.choices.news[:0]
}

func (r *Reader) readAs(dialect Name) {
	switch dialect {
	case OpenAIChat:
		r.chat()
	case OpenAIResponses:
		r.responses()
	case OpenAIMedia:
		r.media()
	case Anthropic:
		r.anthropic()
	case Gemini:
		r.gemini()
	case JSONRPC:
		r.jsonrpc()
	}
}

func (r *Reader) commit() {
	s := &r.said
	if r.Model == "" && len(s.model) > 0 {
		r.Model = unquote(s.model)
	}
	if len(s.finish) > 0 && string(s.finish) != r.FinishReason {
		r.FinishReason = unquote(s.finish)
	}
	if s.error.reported {
		r.commitError()
	}
	r.Terminal = r.Terminal || s.terminal
	r.usage.update(&s.usage)
	r.choices.commit()
	r.items.commit(s.item)
}

// noteFault names what is wrong with data that is not one JSON object.
func (r *Reader) noteFault(e *sse.Event, shallow bool) {
	if r.Dialect == Generic {
		r.Dialect = r.betrayedBy(e)
	}
	switch {
	case r.Dialect == Generic:
	case bytes.HasPrefix(e.Data, []byte("data:")):
		r.frame.Fault = DoublePrefix
	case e.DataLines > 1 && shallow && r.linesAreWhole(e.Data):
		r.frame.Fault = MissingSeparator
	default:
		r.frame.Fault = InvalidJSON
	}
}

// betrayedBy returns the dialect that the readable start of a broken payload belongs to. Otherwise a
// stream whose every frame is spoiled would pass for a healthy feed of text.
func (r *Reader) betrayedBy(e *sse.Event) Name {
	data, _ := withinDepth(bytes.TrimPrefix(e.Data, []byte("data:")))
	if !startsWith(data, '{') {
		return Generic
	}
	r.begin(e, data)
	return r.generic()
}

func (r *Reader) linesAreWhole(data []byte) bool {
	whole := 0
	for line := range bytes.SplitSeq(data, []byte("\n")) {
		switch {
		case isDone(line) || startsWith(line, '{') && r.json.valid(line):
			whole++
		case len(line) > 0:
			return false
		}
	}
	return whole > 1
}

func isDone(data []byte) bool {
	rest, found := bytes.CutPrefix(data, []byte("[DONE]"))
	return found && len(bytes.TrimLeft(rest, whitespace)) == 0
}

func isKeepAlive(name []byte) bool {
	switch string(name) {
	case "ping", "keepalive", "keep-alive", "keep_alive", "heartbeat":
		return true
	}
	return false
}

// Operation returns OpenTelemetry's gen_ai.operation.name, or "" if the stream is not a model's.
func (r *Reader) Operation() string {
	switch r.Dialect {
	case OpenAIChat:
		if strings.HasSuffix(r.path, "/completions") && !strings.HasSuffix(r.path, "/chat/completions") {
			return "text_completion"
		}
		return "chat"
	case OpenAIResponses, Anthropic:
		return "chat"
	case Gemini, OpenAIMedia:
		return "generate_content"
	}
	return ""
}

// APIOf returns the dialect of the model API that a request's path names, or "".
func APIOf(path string) string {
	if name := byPath(path); !name.IsFeed() {
		return string(name)
	}
	return ""
}
