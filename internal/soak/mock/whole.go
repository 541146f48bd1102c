package mock

import (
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
	record := ended(refclient.NotStream)
	wait := p.jittered(p.FirstFrame) + time.Duration(max(0, p.Frames-1))*p.Interval
	if p.fault == Stall {
		record.Fault = Stall
		wait += p.Stall
	}
	if sleep(ctx, wait) != nil {
		return ended(refclient.NoResponse)
	}
	p.fault = ""
	whole := api.whole(newAnswer(api, r, p))
	w.Header().Set("Content-Type", whole.contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(whole.body)))
	_, _ = w.Write(whole.body)
	record.Whole = whole.says
	if whole.says == nil {
		// An observer behind a proxy cannot tell sound in one piece from a stream of one chunk.
		record.Account = refclient.Account{
			Outcome: refclient.Complete, Frames: 1, OutputFrames: 1, AudioBytes: whole.soundBytes,
		}
	}
	return record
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
