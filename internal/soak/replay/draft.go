package replay

import (
	"cmp"
	"time"

	"github.com/ssetap/ssetap/sse/record"
)

const (
	embeddings = "embeddings"
	speech     = "speech"
)

// apis maps a record's dialect to the API in which the client asks for the same.
var apis = map[string]string{
	"openai_chat": "chat", "openai_responses": "responses", "openai_embeddings": embeddings, "anthropic": "messages",
	"gemini": "gemini", "ollama": "ollama", "bedrock": "converse",
}

// spokenAPIs is the same for an answer that held sound.
var spokenAPIs = map[string]string{"openai_chat": "audio", "openai_media": speech, "raw_audio": speech}

// draft is a Request as far as its record tells. An API or a count that it does not tell is zero.
type draft struct {
	Request
	startedAt    time.Time
	knowsMode    bool
	outputFrames int // Of an answer that reported no count, each was a token or more.
	recorded     recorded
}

func newDraft(r *record.Record, model string) draft {
	d := draft{startedAt: r.StartedAt, outputFrames: int(r.OutputFrames), recorded: recordedOf(r)}
	d.Model, d.API = model, cmp.Or(apis[r.Dialect], r.Dialect)
	if api, speaks := spokenAPIs[r.Dialect]; speaks && r.FirstAudio != nil {
		d.API = api
	}
	d.InputTokens, d.CachedTokens = count(r.InputTokens), count(r.CachedInputTokens)
	// Some APIs report a first token before the answer, and the true count only at its end.
	if tokens := count(r.OutputTokens); r.Outcome == record.Complete || tokens > max(1, d.outputFrames-1) {
		d.OutputTokens = tokens
	}
	d.Stream, d.knowsMode = !r.Buffered, r.Outcome != ""
	if r.StreamRequested != nil {
		d.Stream, d.knowsMode = *r.StreamRequested, true
	}
	if r.AbortCause == record.ClientLeft {
		d.LeaveAfter = max(timeUntilCut(r), time.Millisecond)
	}
	return d
}

func count(reported *int64) int {
	if reported == nil {
		return 0
	}
	return int(max(0, *reported))
}

func timeUntilCut(r *record.Record) time.Duration {
	parts := []*float64{r.Duration, r.FinalSilence}
	if r.Wait != nil {
		parts = []*float64{r.Wait}
	}
	var seconds float64
	for _, part := range parts {
		if part != nil {
			seconds += *part
		}
	}
	return time.Duration(seconds * float64(time.Second))
}

// complete fills in what the record did not tell, and reports whether there was any such thing.
func (d draft) complete(typical Request) (r Request, guessed bool) {
	r = d.Request
	r.API = cmp.Or(r.API, typical.API)
	guessed = d.API == "" || r.InputTokens == 0 || r.OutputTokens == 0 && r.API != embeddings
	r.InputTokens = cmp.Or(r.InputTokens, typical.InputTokens)
	r.CachedTokens = min(r.CachedTokens, r.InputTokens)
	r.OutputTokens = cmp.Or(r.OutputTokens, max(typical.OutputTokens, d.outputFrames))
	if !d.knowsMode {
		r.Stream = typical.Stream
	}
	r.Stream = r.Stream && r.API != embeddings
	return r, guessed
}
