package measure

import (
	"bytes"
	"encoding/json"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/measure/dialect"
	"github.com/ssetap/ssetap/internal/measure/observe"
)

// samples holds a typical output frame of each dialect. The chat one is 300 bytes on the wire.
var samples = []struct {
	dialect        *dialect.Dialect
	event, payload string
}{
	{dialect.OpenAIChat, "", `{"id":"chatcmpl-8f3a1c9e4b7d42a6905e1f7c3d2b6a48","object":"chat.completion.chunk","created":1767225600,` +
		`"model":"meta-llama/Llama-3.1-8B-Instruct","system_fingerprint":"fp_4c1e9a7b2d30","choices":[{"index":0,"delta":{"content":" quietly"},` +
		`"logprobs":null,"finish_reason":null}],"usage":null}`},
	{dialect.OpenAIResponses, "response.output_text.delta", `{"type":"response.output_text.delta","sequence_number":17,` +
		`"item_id":"msg_0a4c7e19b2d85f3600689e1c7a4d2b8e9f3a5c71d0b64e28","output_index":0,"content_index":0,"delta":" quietly","logprobs":[],"obfuscation":"k2Pq8ZrT"}`},
	{dialect.OpenAIMedia, "", `{"type":"transcript.text.delta","delta":" quietly","logprobs":[{"token":" quietly","logprob":-0.0021,"bytes":[32,113,117,105,101,116,108,121]}]}`},
	{dialect.Anthropic, "content_block_delta", `{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":" quietly, and then"}      }`},
	{dialect.Gemini, "", `{"candidates": [{"content": {"parts": [{"text": " quietly, and then the river turned"}],"role": "model"},"index": 0}],` +
		`"usageMetadata": {"promptTokenCount": 12,"candidatesTokenCount": 40,"totalTokenCount": 52},"modelVersion": "gemini-2.5-flash","responseId": "c2Vla2luZy1yaXZlcnM"}`},
	{dialect.JSONRPC, "message", `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":"job-41","progress":17,"total":100,"message":"indexing"}}`},
	{dialect.Generic, "price", `{"symbol":"ACME","bid":101.25,"ask":101.31,"volume":1800,"time":"2026-01-01T09:30:00.125Z"}`},
}

func wire(event, payload string) []byte {
	if event != "" {
		event = "event: " + event + "\n"
	}
	return []byte(event + data(payload))
}

// steady returns a function that feeds one more frame to a stream that is under way.
func steady(t testing.TB, frame []byte, want *dialect.Dialect) func() {
	tracker, err := New(Config{ContentType: eventStream, MaxFrameBytes: 16 << 20, StallAfter: 10 * time.Second}, observe.Nothing{})
	if err != nil {
		t.Fatal(err)
	}
	var now Moment
	t.Cleanup(func() {
		if r := tracker.Finish(now, CleanEnd); r.Dialect != want.Name || r.OutputFrames != int64(now.At/ms) || r.MalformedFrames() > 0 {
			t.Errorf("the frames were misread: %+v", r)
		}
	})
	return func() {
		now.At += ms
		_ = tracker.Write(now, frame)
	}
}

func TestAFrameAllocatesNothing(t *testing.T) {
	for _, s := range samples {
		if n := testing.AllocsPerRun(100, steady(t, wire(s.event, s.payload), s.dialect)); n > 0 {
			t.Errorf("%s: %v allocations a frame", s.dialect.Name, n)
		}
	}
	if n := testing.AllocsPerRun(10, steady(t, []byte(omni(wav(2*time.Second))), dialect.OpenAIChat)); n > 0 {
		t.Errorf("audio: %v allocations a frame", n)
	}
}

// BenchmarkFrame times the parser and the tracker together.
func BenchmarkFrame(b *testing.B) {
	run := func(name string, frame []byte, want *dialect.Dialect) {
		b.Run(name, func(b *testing.B) {
			feed := steady(b, frame, want)
			b.SetBytes(int64(len(frame)))
			b.ReportAllocs()
			for b.Loop() {
				feed()
			}
		})
	}
	for _, s := range samples {
		run(s.dialect.Name, wire(s.event, s.payload), s.dialect)
	}
	run("audio", []byte(omni(wav(2*time.Second))), dialect.OpenAIChat)
}

// BenchmarkAgainstEncodingJSON takes turns with encoding/json, which only decodes the same fields.
func BenchmarkAgainstEncodingJSON(b *testing.B) {
	frame := wire("", samples[0].payload)
	feed := steady(b, frame, dialect.OpenAIChat)
	var ours, theirs time.Duration
	for b.Loop() {
		began := time.Now()
		for range 100 {
			feed()
		}
		ours += time.Since(began)
		began = time.Now()
		for range 100 {
			var chunk struct {
				Model   string
				Choices []struct {
					Index        int
					Delta        struct{ Content string }
					FinishReason string `json:"finish_reason"`
				}
			}
			if err := json.Unmarshal(bytes.TrimPrefix(frame, []byte("data: ")), &chunk); err != nil {
				b.Fatal(err)
			}
		}
		theirs += time.Since(began)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(frame)), "B/frame")
	b.ReportMetric(float64(theirs)/float64(ours), "times-faster")
}
