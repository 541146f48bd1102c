package refclient

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
)

// MaxWholeBytes bounds what is kept of a response that is not a stream.
const MaxWholeBytes = 16 << 20

// Whole is what an answer that does not stream says of itself. Its JSON names are those of ssetap's records.
type Whole struct {
	Model           string `json:"model,omitempty"` // Bedrock's Converse and Titan name none.
	FinishReason    string `json:"finish_reason,omitempty"`
	InputTokens     int    `json:"input_tokens,omitempty"`
	OutputTokens    int    `json:"output_tokens,omitempty"`
	ReasoningTokens int    `json:"reasoning_tokens,omitempty"`
	Failed          bool   `json:"failed,omitempty"` // It holds an error, or its finish reason is a failure.
}

// ReadWhole reads an answer that came as one JSON object.
func ReadWhole(body []byte) (Whole, error) {
	o := decode(body)
	if o == nil {
		return Whole{}, errors.New("the answer is not one JSON object")
	}
	return wholeOf(o), nil
}

func wholeOf(o object) Whole {
	w := Whole{
		Model: o.text("model", "modelVersion"),
		FinishReason: o.text("choices.finish_reason", "incomplete_details.reason", "stop_reason",
			"candidates.finishReason", "promptFeedback.blockReason",
			"stopReason", "done_reason", "results.completionReason"),
	}
	w.InputTokens, w.OutputTokens, w.ReasoningTokens = usage(o)
	w.Failed = o.has("error") || isFailure(w.FinishReason) || isFailure(o.text("status"))
	return w
}

// KeepWhole reads a body to its end, and returns its first MaxWholeBytes.
func KeepWhole(body io.Reader) ([]byte, error) {
	kept, err := io.ReadAll(io.LimitReader(body, MaxWholeBytes))
	if err == nil {
		_, err = io.Copy(io.Discard, body)
	}
	return kept, err
}

// IsReadable reports whether a body from KeepWhole is text that is neither compressed nor over the limit.
func IsReadable(header http.Header, body []byte) bool {
	contentType := strings.ToLower(header.Get("Content-Type"))
	isText := strings.Contains(contentType, "json") || strings.HasPrefix(contentType, "text/")
	return isText && header.Get("Content-Encoding") == "" && len(body) < MaxWholeBytes
}

// AccountOfWhole tells the story of a response with a good status whose body came from KeepWhole, and ended cleanly
// or did not. A body that is neither sound nor a JSON object is NotStream.
func AccountOfWhole(header http.Header, body []byte, clean bool) Account {
	framing, _ := FramingOf(header.Get("Content-Type"))
	switch {
	case !clean:
		return Account{Outcome: Aborted}
	case framing == RawAudio:
		return Account{Outcome: Complete}
	case !IsReadable(header, body):
		return Account{Outcome: NotStream}
	}
	var o object
	err := json.NewDecoder(bytes.NewReader(body)).Decode(&o)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return Account{Outcome: Truncated}
	}
	if err != nil {
		return Account{Outcome: NotStream}
	}

	w := wholeOf(o)
	a := Account{
		Outcome: Complete, InputTokens: w.InputTokens, OutputTokens: w.OutputTokens, ReasoningTokens: w.ReasoningTokens,
	}
	switch {
	case w.Failed:
		a.Outcome = Error
	case !isCutShort(w.FinishReason) && hasBrokenArguments(o):
		a.Defects = map[string]int{toolArguments: 1}
	}
	return a
}

// hasBrokenArguments looks at the tool calls of chat and of the Responses API, whose arguments are JSON in a string.
func hasBrokenArguments(answer object) bool {
	calls := answer.children("output")
	for _, choice := range answer.children("choices") {
		calls = append(calls, choice.child("message").children("tool_calls")...)
	}
	for _, call := range calls {
		arguments := strings.TrimSpace(call.text("arguments", "function.arguments"))
		if arguments != "" && !json.Valid([]byte(arguments)) {
			return true
		}
	}
	return false
}
