package mock

import (
	"net/http/httptest"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

const (
	geminiPath   = "/v1beta/models/m:streamGenerateContent?alt=sse"
	conversePath = "/model/m/converse-stream"

	// The faults that each framing allows, beside those that all do.
	anyFaults     = "split coalesce stall reset http_error"
	jsonFaults    = " invalid_utf8 invalid_json unterminated bad_encoding truncate error"
	sseFaults     = jsonFaults + " split_prefix double_prefix missing_separator stray_line"
	bedrockFaults = jsonFaults + " bad_checksum"

	choiceDefects = " id_changed foreign_frame empty_answer failed_finish"
	toolDefects   = " tool_arguments tool_call_identity"
)

type streamCase struct {
	name, path, body string
	frames, tokens   int // Of a healthy answer with 9 content frames.
	faults           string
}

func (c streamCase) allows(f Fault) bool {
	return slices.Contains(strings.Fields(anyFaults+c.faults), string(f))
}

var streamCases = []streamCase{
	{"chat", chatPath, chatBody, 13, 9, sseFaults + choiceDefects + toolDefects},
	{"chat without usage", chatPath, `{"stream":true}`, 12, 0, sseFaults + choiceDefects + toolDefects},
	{"omni", chatPath, `{"modalities":["text","audio"],` + chatBody[1:], 13, 7, sseFaults + choiceDefects},
	{"completions", "/v1/completions", chatBody, 12, 9, sseFaults + " id_changed foreign_frame failed_finish"},
	{
		"responses", "/v1/responses", chatBody, 16, 9,
		sseFaults + toolDefects + " event_order sequence foreign_frame empty_answer failed_finish",
	},
	{
		"anthropic", "/v1/messages", chatBody, 14, 9,
		sseFaults + toolDefects + " event_order unnamed_event foreign_frame empty_answer",
	},
	{"gemini", geminiPath, `{}`, 10, 9, sseFaults + " foreign_frame empty_answer failed_finish"},
	{"speech", "/v1/audio/speech", `{"stream_format":"sse"}`, 10, 9, sseFaults + " foreign_frame"},
	{"ollama chat", "/api/chat", `{}`, 10, 9, jsonFaults + " empty_answer"},
	{"ollama generate", "/api/generate", `{}`, 10, 9, jsonFaults + " empty_answer"},
	{"converse", conversePath, `{}`, 13, 9, bedrockFaults + toolDefects + " empty_answer failed_finish"},
	{
		"invoke claude", "/model/anthropic.m/invoke-with-response-stream", `{}`, 14, 9,
		bedrockFaults + toolDefects + " event_order empty_answer",
	},
	{"invoke titan", "/model/amazon.m/invoke-with-response-stream", `{}`, 10, 9, bedrockFaults + " empty_answer"},
}

// expect holds what a client saw against what the mock says that it sent, and both against the fault.
func (c streamCase) expect(t *testing.T, fault Fault, sent Record, seen refclient.Account) {
	t.Helper()
	if !c.allows(fault) {
		fault = ""
	}
	outcome := fault.Outcome()
	if outcome == "" {
		outcome = refclient.Complete
	}
	var defects map[string]int
	if fault.IsDefect() {
		defects = map[string]int{string(fault): 1}
	}
	if sent.Fault != fault || seen.Outcome != outcome || !reflect.DeepEqual(seen.Defects, defects) ||
		!reflect.DeepEqual(seen, sent.Account) {
		t.Errorf("%q: sent %+v, saw %+v", fault, sent, seen)
	}
}

// exchange serves one request with no network between.
func exchange(t *testing.T, frames int, path, body string, headers ...string) (Record, *httptest.ResponseRecorder) {
	w := httptest.NewRecorder()
	return must(New(Config{Frames: frames})).serve(w, newRequest(t.Context(), path, body, headers...)), w
}

func seenIn(w *httptest.ResponseRecorder) refclient.Account {
	return read(w.Result())
}

func TestEveryFaultInEveryAPIReadsAsRecorded(t *testing.T) {
	for _, c := range streamCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			direct, directRecords := start(t, Config{Frames: 9, AudioChunk: SpeechChunk, Stall: time.Millisecond})
			backend, _ := start(t, Config{Frames: 9, AudioChunk: SpeechChunk})
			relay, relayRecords := start(t, Config{Upstream: backend, Stall: time.Millisecond})
			for url, records := range map[string]<-chan Record{direct: directRecords, relay: relayRecords} {
				healthy := see(newRequest(t.Context(), url+c.path, c.body))
				c.expect(t, "", <-records, healthy)
				if healthy.Frames != c.frames || healthy.OutputFrames != 9 || healthy.OutputTokens != c.tokens {
					t.Errorf("healthy: %+v", healthy)
				}
				for _, fault := range All.Members() {
					if fault == IdleClose || url == relay && fault.checkRelayable() != nil {
						continue
					}
					seen := see(newRequest(t.Context(), url+c.path, c.body, "x-mock-fault", string(fault)))
					c.expect(t, fault, <-records, seen)
				}
			}
		})
	}
}

// Wherever a fault strikes, it must show as itself alone: a lost frame of arguments, say, is no defect too.
func TestAFaultShowsAsItselfInEveryFrameOfReasoningAndCalls(t *testing.T) {
	faults := append(Defects.Members(), "none", FailedFinish, InvalidJSON, BadChecksum, Truncate, InBandError)
	for _, c := range streamCases {
		t.Run(c.name, func(t *testing.T) {
			for _, fault := range faults {
				for _, frames := range []int{1, 7} {
					for at := range frames {
						sent, w := exchange(t, frames, c.path, c.body, "x-mock-audio-chunk", "1ms",
							"x-mock-fault", string(fault), "x-mock-fault-at", strconv.Itoa(at),
							"x-mock-tool-calls", strconv.Itoa(frames/3), "x-mock-reasoning-frames", "2")
						c.expect(t, fault, sent, seenIn(w))
					}
				}
			}
		})
	}
}

func TestAnAnswerOfNoFramesIsSaidToBeEmpty(t *testing.T) {
	for _, c := range streamCases {
		sent, w := exchange(t, 0, c.path, c.body, "x-mock-fault", string(IDChanged))
		seen := seenIn(w)
		if sent.Fault != "" || !reflect.DeepEqual(seen, sent.Account) || (len(seen.Defects) == 1) != c.allows(EmptyAnswer) {
			t.Errorf("%s: sent %+v, saw %+v", c.name, sent, seen)
		}
	}
}

func TestAFaultStrikesACallThatWasGivenNoFrames(t *testing.T) {
	sent, w := exchange(t, 0, chatPath, chatBody,
		"x-mock-tool-calls", "1", "x-mock-fault", string(IDChanged), "x-mock-fault-at", "50")
	streamCases[0].expect(t, IDChanged, sent, seenIn(w))
}

func TestARequestAsksForToolsAndReasoningInItsOwnDialect(t *testing.T) {
	const function = `"tools":[{"type":"function","function":{"name":"tide"}}]`
	for _, c := range []struct{ path, tools, reasoning string }{
		{chatPath, function, `"reasoning_effort":"low"`},
		{"/v1/responses", `"tools":[{"type":"web_search"},{"type":"function","name":"tide"}]`, `"reasoning":{"effort":"low"}`},
		{"/v1/messages", `"tools":[{"name":"tide"}]`, `"thinking":{"type":"enabled"}`},
		{
			geminiPath, `"tools":[{"functionDeclarations":[{"name":"tide"}]}]`,
			`"generationConfig":{"thinkingConfig":{"includeThoughts":true}}`,
		},
		{"/api/chat", function, `"think":true`},
		{
			conversePath, `"toolConfig":{"tools":[{"toolSpec":{"name":"tide"}}]}`,
			`"additionalModelRequestFields":{"thinking":{"type":"enabled"}}`,
		},
	} {
		for fields, want := range map[string]struct {
			called    bool
			reasoning int
		}{
			`"think":false,"thinking":{"type":"disabled"}`: {false, 0},
			c.tools + `,"tool_choice":"none"`:              {false, 0},
			c.tools:                                        {true, 0},
			c.reasoning:                                    {false, 3},
			c.tools + "," + c.reasoning:                    {true, 3},
		} {
			sent, w := exchange(t, 12, c.path, `{"stream":true,`+fields+`}`)
			called := strings.Contains(w.Body.String(), `"name":"tide"`)
			reasoning := 0
			for reader := refclient.ReaderFor(w.Header().Get("Content-Type"), w.Body); ; {
				e, err := reader.Next()
				if err != nil {
					break
				}
				if e.Meaning().Reasoning {
					reasoning++
				}
			}
			if called != want.called || reasoning != want.reasoning || sent.OutputFrames != 12 {
				t.Errorf("%s with %s: called %v, %d frames of reasoning, sent %+v", c.path, fields, called, reasoning, sent)
			}
		}
	}
}

func TestRawSpeech(t *testing.T) {
	const bytesPerFrame = 4800 // 100 ms of 16-bit samples at 24 kHz.
	url, records := start(t, Config{Frames: 5})
	for fault, want := range map[Fault]refclient.Account{
		"none":   {Outcome: refclient.Complete, AudioBytes: 5 * bytesPerFrame},
		Split:    {Outcome: refclient.Complete, AudioBytes: 5 * bytesPerFrame},
		Truncate: {Outcome: refclient.Complete, AudioBytes: 5 * bytesPerFrame}, // No client could tell, so it is not made.
		Reset:    {Outcome: refclient.Aborted, AudioBytes: 2 * bytesPerFrame},
	} {
		seen := see(newRequest(t.Context(), url+"/v1/audio/speech", `{"stream_format":"audio"}`,
			"x-mock-fault", string(fault), "x-mock-fault-at", "2"))
		for _, got := range []refclient.Account{seen, (<-records).Account} {
			if got.Outcome != want.Outcome || got.AudioBytes != want.AudioBytes {
				t.Errorf("%s: got %+v, want %+v", fault, got, want)
			}
		}
	}
}

func TestAnswersThatDoNotStream(t *testing.T) {
	const body = `{"model":"m","stream":false}`
	for _, path := range []string{
		chatPath, "/v1/completions", "/v1/responses", "/v1/messages", "/v1beta/models/m:generateContent",
		"/api/chat", "/api/generate", "/model/m/converse", "/model/anthropic.m/invoke", "/model/amazon.m/invoke",
	} {
		for _, headers := range []string{"", "x-mock-tool-calls 2 x-mock-reasoning-frames 2", "x-mock-fault empty_answer"} {
			sent, w := exchange(t, 6, path, body, strings.Fields(headers)...)
			seen := must(refclient.ReadWhole(w.Body.Bytes()))
			if sent.Outcome != refclient.Complete || sent.Fault != "" || seen != *sent.Whole ||
				seen.OutputTokens != 6 || (seen.FinishReason == "") != (path == "/v1/responses") ||
				!strings.Contains(w.Body.String(), "Tokens") {
				t.Errorf("%s with %q: sent %+v, saw %+v in %s", path, headers, sent.Whole, seen, w.Body)
			}
		}
	}

	sent, w := exchange(t, 6, "/v1/embeddings", `{"model":"m","input":["a","b"]}`)
	want := refclient.Whole{Model: "m", InputTokens: 2 * inputTokens}
	if seen := must(refclient.ReadWhole(w.Body.Bytes())); seen != want || *sent.Whole != want {
		t.Errorf("embeddings: sent %+v, saw %+v", sent.Whole, seen)
	}
	sent, w = exchange(t, 6, "/v1/audio/speech", `{}`)
	if seen := seenIn(w); seen.Outcome != sent.Outcome || seen.AudioBytes != 28800 || sent.AudioBytes != 28800 {
		t.Errorf("speech: sent %+v, saw %+v", sent, seen)
	}
}
