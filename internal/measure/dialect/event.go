package dialect

import (
	"time"

	"github.com/ssetap/ssetap/internal/measure/jsonscan"
	"github.com/ssetap/ssetap/internal/measure/sound"
	"github.com/ssetap/ssetap/sse/record"
)

// Output is the set of the kinds of output in a frame.
type Output uint8

// The kinds of output.
const (
	// Answer is text, a tool call, a refusal or an image.
	Answer Output = 1 << iota
	// Reasoning is the model's reasoning token by token.
	Reasoning
	// Summary stands for reasoning whose tokens are not sent: a summary of it, or an encrypted block.
	Summary
	Audio
)

// Meaning is what one frame means to the tracker.
type Meaning struct {
	// Fault is why a strict client would fail on the frame, or empty.
	Fault record.Reason
	// Clips are the frame's sound, if it has Audio.
	Clips []sound.Clip
	// Suspects are the defects that the frame is evidence of. Only End tells which of them the stream has.
	Suspects DefectSet
	Output   Output

	KeepAlive bool
	// Done reports that the data is [DONE].
	Done bool
	// Ends reports that the frame has a finish reason or is terminal.
	Ends bool
	// Working reports that the frame opens reasoning or a tool that the server runs, which may take a silent while.
	Working bool
	// TooDeep reports that the JSON nests past jsonscan.MaxDepth, and was read only down to there.
	TooDeep bool
	// Retracts reports that the frame showed the stream's dialect, so that the frames of no dialect before it were
	// no output after all.
	Retracts bool
}

// event is what the current frame says. Its slices point into the frame, and it counts only once the frame has
// proved to be valid.
type event struct {
	Meaning
	// kind is the JSON field "type", or else the event's name.
	kind  []byte
	model []byte
	// text is the frame's text or reasoning, for the repetition check.
	text []byte
	// reason is a finish reason as the wire has it, and finish its common name.
	reason  []byte
	finish  record.Finish
	failure failure
	usage   usage
	prefill time.Duration
	// foreign is the other dialect that the frame belongs to, if any.
	foreign *Dialect

	// own reports that the dialect's reader recognised the frame.
	own      bool
	terminal bool
	// cut reports that a limit, a filter or the user ended the answer before the model did.
	cut bool
	// partial reports that only the beginning of the data can be read.
	partial bool
}

// output notes a kind of output if the frame has it.
func (r *Reader) output(kind Output, present bool) {
	if present {
		r.event.Output |= kind
	}
}

// outputText reads a value that is a piece of text or reasoning.
func (r *Reader) outputText(kind Output) {
	text, present := r.textOrTruthy()
	r.output(kind, present)
	if len(text) > 0 {
		r.event.text = text
	}
}

// maxClips limits the pieces of sound that are measured in one frame.
const maxClips = 16

// outputSound notes base64 sound. The tracker finds out whether it is more than a header.
func (r *Reader) outputSound(base64 []byte, format sound.Format) {
	clip := sound.ClipOf(base64, format)
	clip.Partial = clip.Partial || r.event.partial
	r.addClip(clip)
}

func (r *Reader) addClip(clip sound.Clip) {
	r.event.Output |= Audio
	if len(r.clips) < maxClips {
		r.clips = append(r.clips, clip)
	} else {
		r.clips[maxClips-1].Partial = true
	}
	r.event.Clips = r.clips
}

// index reads a value that numbers a choice, a block or a call.
func (r *Reader) index() int64 {
	if n, ok := r.json.Count(); ok {
		return n
	}
	return noIndex
}

const noIndex int64 = -1

// under yields once for the field of the current object that has this key.
func (r *Reader) under(key string) func(func() bool) {
	return func(yield func() bool) {
		for field := range r.json.Fields {
			if string(field) == key {
				yield()
			}
		}
	}
}

// textOrTruthy reads a value that is usually a string, and reports whether it has anything in it. A string that the
// beginning of an oversize frame ends in is a long one.
func (r *Reader) textOrTruthy() ([]byte, bool) {
	if !r.json.Is(jsonscan.String) {
		return nil, r.json.Truthy()
	}
	text := r.json.Text()
	return text, len(text) > 0 || r.json.Broken()
}

// outputArguments reads and returns a piece of a tool call's arguments.
func (r *Reader) outputArguments() []byte {
	piece, present := r.textOrTruthy()
	r.output(Answer, present)
	return piece
}
