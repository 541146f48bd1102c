package dialect

import (
	"net/url"
	"slices"
	"strings"
)

// plainPath returns a path without its query or a last slash.
func plainPath(path string) string {
	path, _, _ = strings.Cut(path, "?")
	return strings.TrimSuffix(path, "/")
}

// matches reports whether a path ends in one of the patterns, in which * stands for any text.
func matches(path string, patterns []string) bool {
	path = plainPath(path)
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		inner, end, wild := strings.Cut(pattern, "*")
		if !wild {
			return strings.HasSuffix(path, pattern)
		}
		before, ends := strings.CutSuffix(path, end)
		return ends && strings.Contains(before, inner)
	})
}

// The paths that say by themselves whether the answer streams. Vertex's :rawPredict and :streamRawPredict go by the
// body.
var (
	alwaysStreams = []string{
		":streamGenerateContent", "/model/*/converse-stream", "/model/*/invoke-with-response-stream",
		"/generate_stream",
	}
	neverStreams = []string{
		":embedContent", ":batchEmbedContents", "/model/*/converse", "/model/*/invoke", "/embeddings", "/api/embed",
	}
)

// StreamByPath returns whether a path asks for a stream, or nil if that is for the request's body to say. ByDefault is
// what a body that does not say then asks for.
func StreamByPath(path string) (stream *bool, byDefault bool) {
	switch {
	case matches(path, alwaysStreams):
		return new(true), true
	case matches(path, []string{":generateContent"}):
		stream := strings.Contains(path, "alt=sse")
		return &stream, stream
	case matches(path, neverStreams):
		return new(false), false
	}
	return nil, matches(path, Ollama.Paths) || matches(path, []string{":streamRawPredict"})
}

// ModelByPath returns the model that a path or its query names, as unchecked text, or "".
func ModelByPath(path string) string {
	plain := plainPath(path)
	switch {
	case matches(plain, []string{"/converse", "/converse-stream", "/invoke", "/invoke-with-response-stream"}):
		return bedrockModel(plain)
	case strings.Contains(plain, "/openai/deployments/"):
		return segmentAfter(plain, "/openai/deployments/")
	case matches(plain, []string{"/v2/models/*/generate", "/v2/models/*/generate_stream"}): // Triton
		return segmentAfter(plain, "/v2/models/")
	}
	// Gemini and Vertex end in /models/NAME:METHOD.
	if _, call, found := strings.Cut(plain, "/models/"); found && matches(plain, googleMethods) {
		return unescaped(call[:max(0, strings.LastIndexByte(call, ':'))])
	}
	_, query, _ := strings.Cut(path, "?")
	values, _ := url.ParseQuery(query) // The pairs that do parse are still returned.
	return values.Get("model")
}

var googleMethods = []string{
	":generateContent", ":streamGenerateContent", ":embedContent", ":batchEmbedContents", ":predict", ":rawPredict",
	":streamRawPredict",
}

func segmentAfter(path, prefix string) string {
	_, rest, _ := strings.Cut(path, prefix)
	segment, _, _ := strings.Cut(rest, "/")
	return unescaped(segment)
}

func unescaped(segment string) string {
	if decoded, err := url.PathUnescape(segment); err == nil {
		return decoded
	}
	return segment
}

// bedrockModel returns the model in /model/ID/METHOD. Of an ARN it keeps only the last segment, since the rest holds
// an account's number.
func bedrockModel(path string) string {
	_, rest, _ := strings.Cut(plainPath(path), "/model/")
	model := unescaped(rest[:max(0, strings.LastIndexByte(rest, '/'))])
	if strings.HasPrefix(model, "arn") {
		model = model[strings.LastIndexByte(model, '/')+1:]
	}
	if strings.HasPrefix(model, "arn:") || strings.HasPrefix(model, "arn%") {
		return ""
	}
	return model
}
