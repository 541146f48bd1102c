package mock

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

const (
	embeddingSize = 1536
	maxEmbeddings = 2048 // OpenAI takes no more inputs than this.
)

// whole is an answer that does not stream.
type whole struct {
	contentType string
	body        []byte
	says        *refclient.Whole // It is nil for sound.
	soundBytes  int
}

// wholeJSON returns the body with the usual account of it, which a caller may correct.
func (a answer) wholeJSON(o object, finishReason string) whole {
	return whole{contentType: "application/json", body: encode(o), says: &refclient.Whole{
		Model: a.model(), FinishReason: finishReason,
		InputTokens: inputTokens, OutputTokens: a.tokens(), ReasoningTokens: a.reasoningTokens(),
	}}
}

// sendWhole sends the answer in one piece, as late as its stream would have ended.
func sendWhole(ctx context.Context, w http.ResponseWriter, api *api, r request, p plan) Record {
	if !api.allowsWhole(p.fault) {
		p.fault = ""
	}
	wait := p.jittered(p.FirstFrame) + time.Duration(max(0, p.Frames-1))*p.Interval
	if p.fault == Stall {
		wait += p.Stall
	}
	if sleep(ctx, wait) != nil {
		return ended(refclient.NoResponse)
	}
	answer := api.whole(newAnswer(api, r, p))
	w.Header().Set("Content-Type", answer.contentType)
	record := ended(cmp.Or(p.fault.Outcome(), refclient.Complete))
	record.Fault = p.fault
	switch p.fault {
	case Truncate, Reset:
		sendHalf(ctx, w, answer.body, p.fault)
	case InBandError:
		failure := object{"message": injected, "type": cmp.Or(p.errorType, "server_error")}
		_, _ = w.Write(encode(object{"error": failure}))
	default:
		w.Header().Set("Content-Length", strconv.Itoa(len(answer.body)))
		_, _ = w.Write(answer.body)
		answer.describe(&record)
	}
	return record
}

// allowsWhole reports whether an answer of this API that does not stream can suffer the fault.
func (a *api) allowsWhole(fault Fault) bool {
	switch fault {
	case Stall, Reset:
		return true
	case Truncate:
		return a.framing != &rawWAV
	case InBandError: // Bedrock gives every error a status of its own.
		return a.framing != &rawWAV && a.framing != &awsEvents && a.framing != &awsChunks
	case FailedFinish:
		return a.allows(fault)
	case ToolArguments: // The other APIs send whole arguments as an object, which cannot lack a brace.
		return a == &chatAPI || a == &responsesAPI
	}
	return false
}

// sendHalf cuts a body in the middle. It goes out with no Content-Length, so that it can also end cleanly there.
func sendHalf(ctx context.Context, w http.ResponseWriter, body []byte, fault Fault) {
	_, _ = w.Write(body[:len(body)/2])
	_ = http.NewResponseController(w).Flush()
	if fault == Reset {
		_ = sleep(ctx, resetGrace)
	}
}

// describe adds to the record what the answer says.
func (w whole) describe(record *Record) {
	if w.says == nil {
		// An observer behind a proxy cannot tell sound in one piece from a stream of one chunk.
		record.Frames, record.OutputFrames, record.AudioBytes = 1, 1, w.soundBytes
		return
	}
	record.Whole = w.says
	record.Whole.Failed = record.Fault == FailedFinish
	record.InputTokens, record.OutputTokens = w.says.InputTokens, w.says.OutputTokens
	record.ReasoningTokens = w.says.ReasoningTokens
	if record.Fault.IsDefect() {
		record.Defects = map[string]int{string(record.Fault): 1}
	}
}

var embeddingsAPI = api{framing: &sse, whole: func(a answer) whole {
	inputs, _ := a.request.Input.(list)
	vector := make([]float32, embeddingSize)
	for i := range vector {
		vector[i] = 1 / float32(i+2)
	}
	data := make(list, min(max(1, len(inputs)), maxEmbeddings))
	for i := range data {
		data[i] = object{"object": "embedding", "index": i, "embedding": vector}
	}
	tokens := inputTokens * len(data)
	usage := object{"prompt_tokens": tokens, "total_tokens": tokens}
	w := a.wholeJSON(object{"object": "list", "data": data, "model": a.model(), "usage": usage}, "")
	w.says.InputTokens, w.says.OutputTokens = tokens, 0
	return w
}}
