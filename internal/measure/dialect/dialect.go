// Package dialect tells what the frames of a model's stream mean, and finds the defects in their sequence.
//
// Each dialect is a file with a Dialect, and a line in dialects.
package dialect

import (
	"slices"

	"github.com/ssetap/ssetap/internal/measure/framing"
)

// dialects lists what can be recognised. Where two claim a path or a frame, the first has it.
var dialects = []*Dialect{
	OpenAIChat,
	OpenAIResponses,
	OpenAIMedia,
	OpenAIEmbeddings,
	Anthropic,
	Gemini,
	GeminiInteractions,
	Bedrock,
	Cohere,
	Ollama,
	LlamaCpp,
	SGLang,
	VercelUI,
	AGUI,
	JSONRPC,
	RawAudio,
	OpenAIRealtime,
	GeminiLive,
	VLLMTranscription,
	VLLMSpeech,
}

// Dialect is one API's way of streaming an answer.
type Dialect struct {
	// Name is public, as a label and in records.
	Name     string
	Framings []*framing.Format

	// Paths name the dialect until a frame does. Each is the end of a path, in which * stands for any text.
	Paths []string
	// LikelyPaths are also used by other software, so the first frame of no dialect overrules them.
	LikelyPaths []string
	// PromisedPaths are those whose clients can read no other dialect.
	PromisedPaths []string
	// Detect says how well a frame fits.
	Detect func(*probe) match
	// NewReader returns the state for one stream.
	NewReader func() frameReader

	// AnswerPaths are those at which the API answers without streaming, and ReadAnswer reads such an answer.
	// At LikelyAnswerPaths other text than JSON may be right too.
	AnswerPaths, LikelyAnswerPaths []string
	ReadAnswer                     func(*Reader)

	// Keys are the JSON keys and event names that the API defines, which evidence shows. Under UserKeys the keys are a
	// user's or a tool's, and stay masked. Both are separated by spaces.
	Keys, UserKeys string
	// Operation is OpenTelemetry's gen_ai.operation.name, or empty if the stream is not a model's.
	Operation string

	// Feed reports that every frame is output, that no terminal event is needed, and that silence is normal.
	Feed bool
	// EndsAtDone reports that [DONE] is a terminal event.
	EndsAtDone bool
	// MayBeEmpty reports that a complete stream with no output is no defect.
	MayBeEmpty bool
	// Binary reports that frames are not text.
	Binary bool
}

// frameReader reads one stream's frames, and holds all the state that only its dialect needs. It may also be a
// doneAwaiter, a completer, an otherReader or a reviewer.
type frameReader interface {
	// read walks the object in r.json and fills r.event. It changes nothing that outlasts the frame unless r.valid
	// holds after the walk.
	read(r *Reader)
}

// doneAwaiter is a frameReader of a dialect in which [DONE] is terminal in some streams only.
type doneAwaiter interface{ awaitsDone() bool }

// reviewer is a frameReader that adds to the Verdict what only the end of its stream can show.
type reviewer interface {
	review(r *Reader, v *Verdict, complete bool)
}

// stateless is a frameReader that needs no state of its own.
type stateless func(*Reader)

func (s stateless) read(r *Reader) { s(r) }

func (s stateless) newReader() frameReader { return s }

var overSSE = []*framing.Format{framing.SSE}

// Names returns the names of all dialects.
func Names() []string {
	names := []string{Generic.Name}
	for _, d := range dialects {
		names = append(names, d.Name)
	}
	return names
}

// APIOf returns the name of the model API that a request's path belongs to, or "".
func APIOf(path string) string {
	if d := servedAt(path); d != nil {
		return d.Name
	}
	return ""
}

// OperationOf returns OpenTelemetry's gen_ai.operation.name for a request's path, or "" if it is no model API's.
func OperationOf(path string) string {
	if d := servedAt(path); d != nil {
		return d.operationAt(path)
	}
	return ""
}

func servedAt(path string) *Dialect {
	for _, d := range dialects {
		if d.serves(path) {
			return d
		}
	}
	return nil
}

func (d *Dialect) operationAt(path string) string {
	endsIn := func(ends ...string) bool { return matches(path, ends) }
	switch {
	case d == OpenAIChat && endsIn("/completions") && !endsIn("/chat/completions"), d == Ollama && endsIn("/generate"):
		return "text_completion"
	case endsIn("/embed", "/embeddings", ":embedContent", ":batchEmbedContents"):
		return "embeddings"
	}
	return d.Operation
}

// serves reports whether the dialect is a model's, and path one of its own.
func (d *Dialect) serves(path string) bool {
	return !d.Feed && (matches(path, d.Paths) || matches(path, d.LikelyPaths) || d.answersAt(path))
}

func (d *Dialect) comesIn(format *framing.Format) bool { return slices.Contains(d.Framings, format) }
