package mock

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

// inputTokens is the length that the mock claims for every prompt.
const inputTokens = 12

// request is the part of a request's body that the mock reads.
type request struct {
	Model         string   `json:"model"`
	Stream        bool     `json:"stream"`
	StreamFormat  string   `json:"stream_format"`
	Modalities    []string `json:"modalities"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
}

// event is one event of a response, with what its sender means by it.
type event struct {
	name string
	data []byte
	raw  []byte // What goes on the wire, if not just the name and the data.
	refclient.Meaning
}

func (e event) bytes() []byte {
	switch {
	case e.raw != nil:
		return e.raw
	case e.name != "":
		return fmt.Appendf(nil, "event: %s\ndata: %s\n\n", e.name, e.data)
	}
	return fmt.Appendf(nil, "data: %s\n\n", e.data)
}

// script is one answer in one dialect.
type script struct {
	streamed bool
	opening  []event
	content  func(i int) event
	closing  []event
	failure  []event // Takes the place of the rest under InBandError.
	whole    func() (contentType string, body []byte)
}

func scriptFor(path string, r request, p plan) (script, bool) {
	r.Model = cmp.Or(r.Model, "mock")
	resource, method, _ := strings.Cut(path[strings.LastIndex(path, "/")+1:], ":")
	switch {
	case strings.HasSuffix(path, "/chat/completions") && slices.Contains(r.Modalities, "audio"):
		return omni(r, p.Frames, p.AudioChunk), true
	case strings.HasSuffix(path, "/chat/completions"):
		return chat(r, p.Frames), true
	case resource == "completions":
		return completions(r, p.Frames), true
	case resource == "responses":
		return responses(r, p.Frames), true
	case resource == "messages":
		return anthropic(r, p.Frames), true
	case resource == "speech":
		return speech(r, p.Frames), true
	case method == "streamGenerateContent", method == "generateContent":
		return gemini(resource, method == "streamGenerateContent", p.Frames), true
	}
	return script{}, false
}

func (s script) events(frames int) iter.Seq2[event, error] {
	return func(yield func(event, error) bool) {
		send := func(events ...event) bool {
			return !slices.ContainsFunc(events, func(e event) bool { return !yield(e, nil) })
		}
		more := send(s.opening...)
		for i := 0; more && i < frames; i++ {
			e := s.content(i)
			e.Output = true
			more = send(e)
		}
		if more {
			send(s.closing...)
		}
	}
}

type (
	object = map[string]any
	list   = []any
)

func encode(o object) []byte {
	data, _ := json.Marshal(o) // Strings and numbers cannot fail.
	return data
}

func asJSON(build func() object) func() (string, []byte) {
	return func() (string, []byte) { return "application/json", encode(build()) }
}

// frame returns a data-only event.
func frame(o object) event { return event{data: encode(o), Meaning: refclient.Meaning{Frame: true}} }

// named returns an event whose name is also its JSON type.
func named(name string, o object) event {
	o["type"] = name
	e := frame(o)
	e.name = name
	return e
}

func (e event) terminal() event { e.Terminal = true; return e }

func (e event) failing() event { e.Error = true; return e }

func (e event) counting(input, output int) event {
	e.InputTokens, e.OutputTokens = input, output
	return e
}

// word returns the ith token. Some take several bytes a character, for splits to land in.
func word(i int) string {
	words := [...]string{"Tokens", " arrive", " one", " by", " one", ",", " 一つずつ", " →", " naïvely", ". "}
	return words[i%len(words)]
}

func text(tokens int) string {
	var b strings.Builder
	for i := range tokens {
		b.WriteString(word(i))
	}
	return b.String()
}
