package measure

import (
	"testing"

	"github.com/ssetap/ssetap/sse/record"
)

func TestWrongResponseMode(t *testing.T) {
	stream, whole := Asked{Stream: new(true)}, Asked{Stream: new(false)}
	wrong := only(record.WrongResponseMode)
	vercel := data(`{"type":"text-delta","id":"t","delta":"a"}`, `{"type":"finish"}`)
	checkVerdicts(t, map[string]verdictCase{
		"JSON for a stream":         {buffered(chatPath).asking(stream), chatAnswer, 0, wrong},
		"any JSON for a stream":     {buffered(chatPath).asking(stream), `{"ok":true}`, 0, wrong},
		"an object for Gemini's":    {buffered("/m:streamGenerateContent").asking(stream), `{"candidates":[]}`, 0, wrong},
		"a stream for JSON":         {chat.asking(whole), word + done, 0, wrong},
		"lines for Ollama's JSON":   {ndjson.at("/api/chat").asking(whole), lines(`{"model":"m","response":"a","done":true}`), 0, wrong},
		"a stream, as asked":        {chat.asking(stream), word + done, 0, only()},
		"JSON, as asked":            {buffered(chatPath).asking(whole), chatAnswer, 0, only()},
		"the request was not read":  {buffered(chatPath), chatAnswer, 0, only()},
		"an error for a stream":     {buffered(chatPath).asking(stream), `{"error":{"type":"x"}}`, 0, only()},
		"Ollama loads a model":      {buffered("/api/chat").asking(stream), `{"model":"m","done":true,"done_reason":"load"}`, 0, only()},
		"an application's JSON":     {buffered("/api/chat").asking(stream), `{"reply":"Hi"}`, 0, notStream},
		"an application's stream":   {chat.at("/api/chat").asking(whole), vercel, 0, only()},
		"an application's relay":    {chat.at("/app/completions").asking(whole), word + done, 0, only()},
		"speech":                    {chat.at("/v1/audio/speech").asking(whole), data(`{"type":"speech.audio.done"}`), 0, only()},
		"a stream that never began": {buffered(chatPath).asking(stream), "", Abort, fields{"outcome": "aborted", "buffered": nil}},
	})
}

func TestMissingUsage(t *testing.T) {
	asked := chat.asking(Asked{IncludeUsage: true})
	checkVerdicts(t, map[string]verdictCase{
		"none came":        {asked, word + finish + done, 0, fields{"irregular": fields{"missing_usage": 1}}},
		"it came":          {asked, word + finish + usage(1) + done, 0, fields{"irregular": none}},
		"it was not asked": {chat, word + finish + done, 0, fields{"irregular": none}},
		"the stream's cut": {asked, word + finish, Abort, fields{"irregular": none}},
		"it was malformed": {asked, word + finish + broken + done, 0, fields{"irregular": none}},
	})
}

func TestAWarmUpIsRightlyEmpty(t *testing.T) {
	empty := named("response.created", `response.completed "response":{"status":"completed"}`)
	checkVerdicts(t, map[string]verdictCase{
		"a warm-up":     {Config{Asked: Asked{WarmUp: true}}, empty, 0, only()},
		"anything else": {Config{}, empty, 0, only(record.EmptyAnswer)},
	})
}
