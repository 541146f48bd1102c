// Package request reads what a client asks of a model from the request's body: the model's name, and how it wants the
// answer. It reads the top-level keys as they pass, and holds nothing of the prompt beyond a decompressor's window.
package request

import (
	"encoding/json"

	"github.com/ssetap/ssetap/internal/measure/decompress"
	"github.com/ssetap/ssetap/internal/measure/jsonscan"
	"github.com/ssetap/ssetap/internal/measure/wiretext"
)

// Body is what a request's body says.
type Body struct {
	// Model is empty unless it looks like a name.
	Model string
	// Stream is nil if the body does not say.
	Stream *bool
	// UsesDefault reports that the whole body was read, and leaves the choice of streaming to the API.
	UsesDefault bool
	// IncludeUsage reports that the stream must end with its token counts, and WarmUp that no output is wanted.
	IncludeUsage, WarmUp bool
}

// Reader reads one body from pieces that are pushed to it. It must be closed.
type Reader struct {
	decoder *decompress.Decoder
	members members
	body    Body
	// namesMode reports that the body has a value for stream, even if that is neither true nor false.
	namesMode bool
}

// NewReader returns a Reader, or nil for a Content-Encoding that cannot be read. Budget is asked about each few KiB
// that a compressed body decodes to, and ends the reading if it refuses.
func NewReader(contentEncoding string, budget func(bytes int) bool) *Reader {
	r := &Reader{}
	var err error
	r.decoder, err = decompress.New(contentEncoding, func(decoded []byte) bool {
		r.members.scan(decoded, r)
		return !r.members.over && budget(len(decoded))
	})
	if err != nil {
		return nil
	}
	return r
}

// Write takes the next piece, and does not retain it. It reports whether there may be more to learn.
func (r *Reader) Write(piece []byte) (more bool) {
	if r.decoder != nil {
		return r.decoder.Write(piece) == nil
	}
	r.members.scan(piece, r)
	return !r.members.over
}

// Held returns the bytes of memory that the Reader's buffers take.
func (r *Reader) Held() int {
	if r.decoder == nil {
		return 0
	}
	return r.decoder.Held()
}

// Close returns what has been read, even of a body that broke off.
func (r *Reader) Close() Body {
	if r.decoder != nil {
		_ = r.decoder.Close() // A body that cannot be read only tells less.
	}
	r.body.UsesDefault = r.members.closed && !r.namesMode
	return r.body
}

// wants reports whether take has a use for the member with this key, which is in its quotes.
func (*Reader) wants(key []byte) bool {
	switch string(key) {
	case `"model"`, `"stream"`, `"stream_format"`, `"stream_options"`, `"generate"`, `"prompt_cache_options"`:
		return true
	}
	return false
}

// take reads one member of the body. A value of the wrong type tells nothing.
func (r *Reader) take(key string, value []byte) {
	var options struct {
		IncludeUsage bool `json:"include_usage"`
		Prewarm      bool `json:"prewarm"`
	}
	switch key {
	case `"model"`:
		var text jsonscan.Decoder
		text.Reset(value)
		r.body.Model = wiretext.Name(jsonscan.Unquote(text.Text()))
	case `"stream"`:
		r.takeMode(string(value))
	case `"stream_format"`: // OpenAI's speech has this in place of stream. Its plain sound is sent as it is made, too.
		r.takeMode("true")
	case `"stream_options"`:
		_ = json.Unmarshal(value, &options)
		r.body.IncludeUsage = options.IncludeUsage
	case `"generate"`:
		r.body.WarmUp = r.body.WarmUp || string(value) == "false"
	case `"prompt_cache_options"`:
		_ = json.Unmarshal(value, &options)
		r.body.WarmUp = r.body.WarmUp || options.Prewarm
	}
}

func (r *Reader) takeMode(value string) {
	r.namesMode = r.namesMode || value != "null"
	if value == "true" || value == "false" {
		r.body.Stream = new(value == "true")
	}
}
