package refclient

import "errors"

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
	w := Whole{
		Model: o.text("model", "modelVersion"),
		FinishReason: o.text("choices.finish_reason", "incomplete_details.reason", "stop_reason",
			"candidates.finishReason", "promptFeedback.blockReason",
			"stopReason", "done_reason", "results.completionReason"),
	}
	w.InputTokens, w.OutputTokens, w.ReasoningTokens = usage(o)
	w.Failed = o.has("error") || isFailure(w.FinishReason) || isFailure(o.text("status"))
	return w, nil
}
