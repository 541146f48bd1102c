package measure

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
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
	{dialect.OpenAIResponses, "response.output_text.delta", `{"type":"response.output_text.delta","sequence_number":100000000,` +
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

// typical is a frame that a stream has many of, after those that lead up to it.
type typical struct {
	name        string
	dialect     *dialect.Dialect
	config      Config
	lead, frame string
}

func typicalFrames() []typical {
	var all []typical
	for _, s := range samples {
		all = append(all, typical{s.dialect.Name, s.dialect, Config{}, leads[s.dialect], string(wire(s.event, s.payload))})
	}
	chatFrame := func(delta string) string {
		return data(strings.Replace(samples[0].payload, `"content":" quietly"`, delta, 1))
	}
	const toolStart = `content_block_start "index":0,"content_block":{"type":"tool_use","id":"t","name":"f"}`
	return append(all,
		typical{"chat_tool", dialect.OpenAIChat, Config{}, opening(0) + arguments(0, "["), chatFrame(`"tool_calls":[{"index":0,"function":{"arguments":"\"quietly\","}}]`)},
		typical{"anthropic_tool", dialect.Anthropic, Config{}, named(`message_start "message":{"content":[]}`, toolStart, `content_block_delta "index":0,"delta":{"partial_json":"["}`),
			named(`content_block_delta "index":0,"delta":{"type":"input_json_delta","partial_json":"\"quietly\","}`)},
		typical{"audio", dialect.OpenAIChat, Config{}, "", omni(wav(2 * time.Second))},
		typical{"ndjson", dialect.Ollama, ndjson, "", lines(`{"model":"llama3.1:8b","created_at":"2026-01-01T09:30:00.125412Z","message":{"role":"assistant","content":" quietly"},"done":false}`)},
		typical{"converse", dialect.Bedrock, converse, "", messages(`contentBlockDelta {"contentBlockIndex":0,"delta":{"text":" quietly"},"p":"abcdefghijklmnopqrstuvwxyz"}`)},
		typical{"invoke", dialect.Anthropic, invoke, invoked(`{"type":"message_start","message":{"content":[]}}`, `{"type":"content_block_start","index":0}`), invoked(samples[3].payload)},
		typical{"json_array", dialect.Gemini, array, "[" + samples[4].payload, ",\r\n" + indented(samples[4].payload)},
		typical{"raw_audio", dialect.RawAudio, speech, string(wav(0)), string(wav(100 * ms)[44:])},
	)
}

// leads open what the samples add to, so that the checks have their usual work.
var leads = map[*dialect.Dialect]string{
	dialect.Anthropic: named(`message_start "message":{"content":[]}`, `content_block_start "index":0,"content_block":{"type":"text","text":""}`),
	dialect.OpenAIResponses: named("response.created", `response.output_item.added "output_index":0,"item":{"type":"message","content":[]}`,
		`response.content_part.added "output_index":0,"content_index":0,"part":{"text":""}`),
}

func indented(payload string) string {
	var out bytes.Buffer
	_ = json.Indent(&out, []byte(payload), "", "  ")
	return out.String()
}

// steady returns a function that feeds one more frame to a stream that is under way.
func steady(t testing.TB, s typical) func() {
	s.config.ContentType, s.config.StallAfter = cmp.Or(s.config.ContentType, eventStream), 10*time.Second
	tracker, err := New(s.config, observe.Nothing{})
	if err != nil {
		t.Fatal(err)
	}
	var now Moment
	frame := []byte(s.frame)
	_, afterKey, numbered := bytes.Cut(frame, []byte(`"sequence_number":`))
	feed := func() {
		for i := 8; numbered; i-- { // The number has nine digits.
			afterKey[i] = '0' + (afterKey[i]-'0'+1)%10
			if afterKey[i] != '0' {
				break
			}
		}
		now.At += ms
		_ = tracker.Write(now, frame)
	}
	_ = tracker.Write(now, []byte(s.lead))
	for range 100 { // By then the dialect is settled, and the labels are fixed.
		feed()
	}
	t.Cleanup(func() {
		if r := tracker.Finish(now, Abort); r.Dialect != s.dialect.Name || r.OutputFrames < int64(now.At/ms) || r.Damaged() {
			t.Errorf("the frames of %s were misread: %+v", s.name, r)
		}
	})
	return feed
}

func TestAFrameAllocatesNothing(t *testing.T) {
	for _, s := range typicalFrames() {
		if n := testing.AllocsPerRun(20, steady(t, s)); n > 0 {
			t.Errorf("%s: %v allocations a frame", s.name, n)
		}
	}
}

// BenchmarkFrame times the framer, the dialect and the tracker together.
func BenchmarkFrame(b *testing.B) {
	for _, s := range typicalFrames() {
		b.Run(s.name, func(b *testing.B) {
			feed := steady(b, s)
			b.SetBytes(int64(len(s.frame)))
			b.ReportAllocs()
			for b.Loop() {
				feed()
			}
		})
	}
}

// inTurns runs two pieces of work in turns, and returns the time of the first over that of the second.
func inTurns(b *testing.B, work ...func()) float64 {
	var spent [2]time.Duration
	for b.Loop() {
		for i, do := range work {
			began := time.Now()
			for range 100 {
				do()
			}
			spent[i] += time.Since(began)
		}
	}
	b.ReportMetric(0, "ns/op")
	return float64(spent[0]) / float64(spent[1])
}

// BenchmarkAgainstChat holds each framing against a chat frame in SSE.
func BenchmarkAgainstChat(b *testing.B) {
	all := typicalFrames()
	for _, s := range all {
		if s.config.ContentType != "" {
			b.Run(s.name, func(b *testing.B) { b.ReportMetric(inTurns(b, steady(b, s), steady(b, all[0])), "times-chat") })
		}
	}
}

// BenchmarkAgainstEncodingJSON takes turns with encoding/json, which only decodes the same fields.
func BenchmarkAgainstEncodingJSON(b *testing.B) {
	chat := typicalFrames()[0]
	payload := []byte(samples[0].payload)
	decode := func() {
		var chunk struct {
			Model   string
			Choices []struct {
				Index        int
				Delta        struct{ Content string }
				FinishReason string `json:"finish_reason"`
			}
		}
		if err := json.Unmarshal(payload, &chunk); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(inTurns(b, decode, steady(b, chat)), "times-faster")
}

// BenchmarkWholeAnswer reports how fast the bulk of a large answer is passed over.
func BenchmarkWholeAnswer(b *testing.B) {
	for name, value := range map[string]string{
		"numbers": "[" + strings.Repeat("-0.012345678,", 1535) + "1]",
		"base64":  `"` + strings.Repeat("AAAA", 5000) + `"`,
	} {
		body := []byte(`{"data":[` + strings.Repeat(`{"embedding":`+value+`},`, 50) + `{}]}`)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(body)))
			for b.Loop() {
				if r := start(b, buffered("/v1/embeddings")); r.Write(Moment{}, body) != nil || !r.Terminal() {
					b.Fatal("the answer was not read")
				}
			}
		})
	}
}
