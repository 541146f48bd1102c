package exchange

import (
	"testing"

	"github.com/ssetap/ssetap/internal/testkit/wsrecording"
	"github.com/ssetap/ssetap/sse/record"
)

type conversationCase struct {
	script string
	want   []string
}

// converse plays each script after the opening, and then lets the client hang up after a long silence.
func converse(t *testing.T, path, opening string, cases map[string]conversationCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			r := dial(t, path)
			r.play(opening + "\n" + c.script + "\n600 > close 1000")
			expect(t, r.end(End{}), c.want...)
		})
	}
}

func TestRealtimeTurns(t *testing.T) {
	const (
		answer = `
			5 < {"type":"response.created","response":{"id":"a"}}
			5 < {"type":"response.text.delta","response_id":"a","delta":"Hi"}
			5 < {"type":"response.done","response":{"id":"a","status":"completed"}}`
		begun = `1 > {"type":"response.create"}
			1 < {"type":"response.created","response":{"id":"a"}}
			`
		done = `
			2 < {"type":"response.done","response":{"id":"a","status":"completed"}}`
	)
	converse(t, realtimePath, session, map[string]conversationCase{
		"from the end of the latest speech": {`1 < {"type":"input_audio_buffer.speech_stopped"}
			3 < {"type":"input_audio_buffer.speech_stopped"}` + answer, []string{`{"turn":1,"first_output_s":2}`}},
		"speech that is never answered": {`1 < {"type":"input_audio_buffer.speech_stopped"}`, []string{`{"state":"gave_up"}`}},
		"speech that asks for nothing": {`
			0 < {"type":"session.updated","session":{"audio":{"input":{"turn_detection":{"create_response":false}}}}}
			1 < {"type":"input_audio_buffer.speech_stopped"}`, nil},
		"a session that only transcribes": {`0 < {"type":"session.updated","session":{"type":"transcription"}}
			1 < {"type":"input_audio_buffer.speech_stopped"}`, nil},
		"speech that passes during an answer": {begun + `1 < {"type":"input_audio_buffer.speech_stopped"}
			1 < {"type":"response.text.delta","response_id":"a","delta":"Hi"}` + done, []string{firstTurnIsOK}},
		"no start": {answer, []string{`{"state":"ok","first_output_s":null,"duration_s":null,"output_frames":1}`}},
		"a barge-in before any output": {begun +
			`2 < {"type":"response.done","response":{"id":"a","status":"cancelled","status_details":{"reason":"turn_detected"}}}`,
			[]string{`{"state":"ok","outcome":"complete","finish":"other","finish_reason":"turn_detected"}`}},
		"a limit": {begun +
			`2 < {"type":"response.done","response":{"id":"a","status":"incomplete","status_details":{"reason":"max_output_tokens"}}}`,
			[]string{`{"state":"ok","finish":"length"}`}},
		"a failure": {begun + `2 < {"type":"response.done","response":{"id":"a","status":"failed","status_details":` +
			`{"error":{"type":"server_error","message":"` + canary + `"}}}}`,
			[]string{`{"state":"failed","outcome":"error","error_type":"server_error"}`}},
		"an empty answer": {begun + done, []string{`{"state":"damaged","defects":{"empty_answer":1}}`}},
		"broken JSON": {begun + `1 < {"type":"response.text.delta","response_id":"a","delta":"` + canary + done,
			[]string{`{"state":"damaged","malformed":{"invalid_json":1}}`}},
		"broken arguments": {begun + `1 < {"type":"response.function_call_arguments.delta","response_id":"a","item_id":"i","delta":"{"}
			1 < {"type":"response.output_item.done","response_id":"a","item":{"id":"i","type":"function_call","name":"f","call_id":"c","arguments":"{"}}` +
			done, []string{`{"defects":{"tool_arguments":1},"finish":"tool_calls"}`}},
		"a refusal by id": {`1 > {"type":"response.create","event_id":"e1"}
			2 > {"type":"response.create","event_id":"e2"}
			2 < {"type":"error","error":{"event_id":"e1"}}` + answer, []string{`{"turn":1,"first_output_s":3}`}},
		"a refusal with no id": {`1 > {"type":"response.create"}
			1 < {"type":"error","error":{"code":"invalid_value"}}`, nil},
		"an error about something else": {`1 > {"type":"response.create"}
			1 < {"type":"error","error":{"code":"response_cancel_not_active"}}` + answer,
			[]string{`{"state":"ok","first_output_s":4}`}},
		"telephone sound": {`0 < {"type":"session.updated","session":{"output_audio_format":"g711_ulaw"}}
			` + begun + `1 < {"type":"response.audio.delta","response_id":"a","delta":"` + sound(4001) + `"}` + done,
			[]string{`{"audio_duration_s":0.500125}`}},
	})
}

func TestResponsesTurns(t *testing.T) {
	const (
		create   = `1 > {"type":"response.create","model":"asked","input":"` + canary + `"}` + "\n"
		created  = `2 < {"type":"response.created","response":{"model":"m"}}` + "\n"
		complete = `3 < {"type":"response.completed","response":{"output":[{"type":"message","content":[{"text":"Hi"}]}]}}` + "\n"
	)
	converse(t, "/v1/responses", create, map[string]conversationCase{
		"one": {`1 < {"type":"codex.rate_limits"}` + "\n" + created + complete, []string{`{"state":"ok","frames":2,
			"dialect":"openai_responses","request_model":"asked","model":"m","first_output_s":2}`}},
		"in order": {create + created + complete + created + complete, []string{firstTurnIsOK, `{"turn":2,"state":"ok"}`}},
		"one left unfinished": {create + created + created + complete,
			[]string{`{"turn":1,"outcome":"truncated"}`, `{"turn":2,"state":"ok"}`}},
		"a warm-up": {created + complete + `3 > {"type":"response.create","prompt_cache_options":{"prewarm":true}}` + "\n" +
			created + `4 < {"type":"response.completed","response":{}}`,
			[]string{firstTurnIsOK, `{"state":"ok","output_frames":0,"request_model":"asked"}`}},
		"steered": {created + `2 < {"type":"response.incomplete","response":{"incomplete_details":{"reason":"steered"}}}` + "\n" +
			created + complete, []string{`{"state":"ok","finish":"other"}`, `{"turn":2,"state":"ok","first_output_s":null}`}},
		"refused": {`2 < {"type":"error","status":400,"error":{"code":"previous_response_not_found","headers":{"a":"` + canary + `"}}}`,
			[]string{`{"turn":1,"state":"rejected","status":400,"skipped":"http_error","wait_s":1,
				"error_type":"previous_response_not_found"}`}},
		"overloaded":           {`2 < {"type":"error","status":429,"error":{}}`, []string{`{"state":"failed","status":429}`}},
		"refused with no code": {`2 < {"type":"error","error":{"code":"x"}}`, []string{`{"outcome":"error","error_type":"x"}`}},
		"an error and then its failure": {create + created + `2 < {"type":"error","status":500}
			2 < {"type":"response.failed","response":{}}` + "\n" + created + complete,
			[]string{`{"outcome":"error","status":101}`, `{"turn":2,"state":"ok"}`}},
		"a defect, as over SSE": {created + `2 < {"type":"response.output_text.delta","output_index":0,"delta":"Hi"}` + "\n" + complete,
			[]string{`{"state":"damaged","defects":{"event_order":1}}`}},
	})

	r := dial(t, "/v1/responses")
	r.play(create + created + complete)
	expect(t, r.end(End{Cut: true, Cause: record.UpstreamReset}), firstTurnIsOK) // Its client just reconnects.
}

const geminiPath = "/ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent?key=" + canary

func TestGeminiLiveTurns(t *testing.T) {
	const (
		setup = `0 > {"setup":{"model":"models/live","sessionResumption":{"handle":"` + canary + `"}}}
			0 < {"setupComplete":{}}
			0 < {"sessionResumptionUpdate":{"newHandle":"` + canary + `"}}`
		ask       = `1 > {"client_content":{"turnComplete":true}}` + "\n"
		call      = `2 < {"toolCall":{"functionCalls":[{"name":"f"}]}}` + "\n"
		result    = `3 > {"toolResponse":{"functionResponses":[{"name":"f"}]}}` + "\n"
		generated = `5 < {"serverContent":{"generationComplete":true}}` + "\n"
		complete  = `5 < {"serverContent":{"turnComplete":true}}` + "\n"
	)
	speech := `5 < {"serverContent":{"modelTurn":{"parts":[{"inlineData":{"data":"` + sound(24000) + `","mimeType":"audio/pcm"},` +
		`"thoughtSignature":"` + sound(900) + `"}]}}}` + "\n"
	converse(t, geminiPath, setup, map[string]conversationCase{
		"the wait for playback is not timed": {ask + speech + generated +
			`50 < {"serverContent":{"turnComplete":true},"usageMetadata":{"promptTokenCount":3,"responseTokenCount":4}}`,
			[]string{`{"state":"ok","dialect":"gemini_live","request_model":"live","model":"live","first_audio_s":4,"duration_s":4,
				"audio_duration_s":0.5,"stalls":null,"output_tokens":4,"finish":"stop"}`}},
		"a hang-up during playback": {ask + speech + generated, []string{firstTurnIsOK}},
		"a failure during playback": {ask + speech + generated + "6 < close 1011",
			[]string{firstTurnIsOK, `{"turn":null,"close_code":1011}`}},
		"voice detection shows no start": {speech + complete, []string{`{"state":"ok","first_output_s":null,"audio_rtf":null}`}},
		"a muted microphone is no start": {`1 > {"realtimeInput":{"audioStreamEnd":true}}
			4 > {"realtimeInput":{"audio":{"data":"` + sound(3200) + `"}}}` + "\n" + speech + complete,
			[]string{`{"first_output_s":null}`}},
		"a barge-in": {ask + speech + `5 < {"serverContent":{"interrupted":true}}` + "\n" + complete,
			[]string{`{"state":"ok","finish":"other","finish_reason":"interrupted"}`}},
		"a tool within the turn": {ask + call + result + speech + complete + speech + complete,
			[]string{`{"first_output_s":1,"finish":"stop"}`, `{"first_output_s":null}`}},
		"a cut after a tool": {ask + call + generated + result + speech + "6 < close 1011",
			[]string{`{"turn":1,"outcome":"error"}`}},
		"a tool that ends the turn": {ask + call + result + complete + speech + complete,
			[]string{`{"finish":"tool_calls"}`, `{"first_output_s":2}`}},
		"two requests with one answer": {ask + ask + speech + complete, []string{firstTurnIsOK}},
		"nothing to say":               {ask + complete, nil},
		"a malformed call": {ask + `2 < {"serverContent":{"turnComplete":true,"turnCompleteReason":"MALFORMED_FUNCTION_CALL"}}`,
			[]string{`{"state":"failed","error_type":"MALFORMED_FUNCTION_CALL"}`}},
		"never begins": {ask, []string{`{"state":"gave_up","request_model":"live"}`}},
	})
}

func TestTranscriptionTurns(t *testing.T) {
	const opening = `0 < {"type":"session.created","id":"s"}
		0 > {"type":"session.update","model":"asr"}
		1 > {"type":"input_audio_buffer.commit"}`
	converse(t, "/v1/realtime", opening, map[string]conversationCase{
		"one": {`2 < {"type":"transcription.delta","delta":""}
			2 < {"type":"error","error":"` + canary + `","code":"invalid_audio"}
			3 < {"type":"transcription.delta","delta":"` + canary + `"}
			3 > {"type":"input_audio_buffer.commit","final":true}
			4 < {"type":"transcription.done","text":"` + canary + `","usage":{"completion_tokens":2}}`,
			[]string{`{"state":"ok","dialect":"vllm_transcription","request_model":"asr","first_output_s":2,"output_tokens":2}`}},
		"silence": {`2 < {"type":"transcription.done","text":""}`, []string{firstTurnIsOK}},
		"a failure": {`2 < {"type":"error","error":"` + canary + `","code":"processing_error"}`,
			[]string{`{"state":"failed","error_type":"processing_error"}`}},
		"refused": {`2 < {"type":"error","error":"No.","code":"model_not_validated"}`, nil},
	})
}

func TestSpeechTurns(t *testing.T) {
	const (
		opening = `0 > {"type":"session.config","model":"tts"}
			1 > {"type":"input.text","text":"` + canary + `"}`
		sentence = `3 < {"type":"audio.start","sentence_text":"` + canary + `","format":"pcm","sample_rate":16000}
			4 < bytes 16000
			4 < {"type":"audio.done","error":false}` + "\n"
		inputDone = `2 > {"type":"input.done"}` + "\n"
		done      = `5 < {"type":"session.done"}` + "\n"
	)
	converse(t, "/v1/audio/speech/stream", opening, map[string]conversationCase{
		"from the end of the input": {inputDone + sentence + done,
			[]string{`{"state":"ok","dialect":"vllm_speech","request_model":"tts","first_audio_s":2,"audio_duration_s":0.5}`}},
		"from the text that finished a sentence": {sentence + inputDone + sentence + done,
			[]string{`{"state":"ok","first_audio_s":3,"audio_duration_s":1}`}},
		"sound in JSON": {inputDone + `3 < {"type":"audio.start","format":"pcm"}
			3 < {"type":"audio.chunk","audio_b64":"` + sound(12000) + `","sample_rate":24000}` + "\n" + done,
			[]string{`{"audio_duration_s":0.25}`}},
		"compressed sound": {inputDone + `3 < {"type":"audio.start","format":"mp3"}` + "\n4 < bytes 9000\n" + done,
			[]string{`{"first_audio_s":2,"audio_duration_s":null}`}},
		"a failure": {inputDone + sentence + `4 < {"type":"audio.done","error":true}` + "\n" + done,
			[]string{`{"state":"failed","outcome":"error"}`}},
		"text that is never finished": {"", nil},
		"no text":                     {inputDone + done, nil},
	})
}

func TestSpeechInAWAVFile(t *testing.T) {
	const header = "RIFF\xff\xff\xff\xffWAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x80\x3e\x00\x00" +
		"\x02\x00\x10\x00data\xff\xff\xff\xff"
	r := dial(t, "/v1/audio/speech/stream")
	r.play(`1 > {"type":"input.done"}
		2 < {"type":"audio.start","format":"wav"}`)
	r.send(wsrecording.Message{From: "server", Binary: append([]byte(header), make([]byte, 8000)...)})
	r.play(`3 < {"type":"session.done"}`)
	expect(t, r.end(End{}), `{"state":"ok","audio_duration_s":0.5}`)
}
