package measure

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/sse/record"
)

var (
	ndjson   = Config{Path: "/api/chat", ContentType: "application/x-ndjson"}
	converse = Config{Path: "/model/v.m%3A0/converse-stream", ContentType: "application/vnd.amazon.eventstream"}
	invoke   = Config{Path: "/model/v.m/invoke-with-response-stream", ContentType: converse.ContentType}
	array    = Config{Path: "/models/m:streamGenerateContent", ContentType: "application/json"}
	speech   = Config{Path: "/v1/audio/speech", ContentType: "audio/wav"}

	notStream = fields{"outcome": nil, "skipped": "not_stream", "buffered": nil}
)

func (c Config) with(change func(*Config)) Config {
	change(&c)
	return c
}

func (c Config) at(path string) Config { return c.with(func(c *Config) { c.Path = path }) }

func lines(payloads ...string) string { return strings.Join(payloads, "\n") + "\n" }

func prelude(length, headers int) []byte {
	b := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(length)), uint32(headers))
	return binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
}

// message returns an AWS message with these text headers, after one of every other type.
func message(payload string, pairs ...string) string {
	headers := []byte("\x01a\x00\x01b\x01\x01c\x021\x01d\x0312\x01e\x041234\x01f\x0512345678\x01g\x06\x00\x01x\x01h\x0812345678\x01i\x091234567812345678")
	for i := 0; i < len(pairs); i += 2 {
		headers = append(append(append(headers, byte(len(pairs[i]))), pairs[i]...), 7)
		headers = append(binary.BigEndian.AppendUint16(headers, uint16(len(pairs[i+1]))), pairs[i+1]...)
	}
	b := append(append(prelude(16+len(headers)+len(payload), len(headers)), headers...), payload...)
	return string(binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b)))
}

// messages returns AWS events. Each is its name and then its payload.
func messages(events ...string) (body string) {
	for _, event := range events {
		name, payload, _ := strings.Cut(event, " ")
		body += message(payload, ":event-type", name, ":content-type", "application/json", ":message-type", "event")
	}
	return body
}

func invoked(payloads ...string) (body string) {
	for _, payload := range payloads {
		body += messages(`chunk {"bytes":"` + base64.StdEncoding.EncodeToString([]byte(payload)) + `","p":"abcdefgh"}`)
	}
	return body
}

func flip(body string, at int) string { return body[:at] + string([]byte{body[at] ^ 1}) + body[at+1:] }

func damage(outcome string, frames int, reason record.Reason) fields {
	return fields{"outcome": outcome, "frames": frames, "malformed": fields{string(reason): 1}, "defects": none}
}

func TestNDJSON(t *testing.T) {
	const piece, last = `{"model":"m","response":"é","done":false}`, `{"model":"m","response":"","done":true}`
	whole := fields{"outcome": "complete", "frames": 2, "malformed": none, "irregular": none}
	checkVerdicts(t, map[string]verdictCase{
		"CRLF, a BOM and blank lines": {ndjson, "\xef\xbb\xbf" + piece + "\r\n\r\n" + last + "\r\n", 0, whole},
		"no last line break":          {ndjson, piece + "\n" + last, 0, whole},
		"a rewritten path":            {ndjson.at("/proxy"), lines(piece, last), 0, whole},
		"a cut line":                  {ndjson, lines(piece) + last[:9], 0, damage("truncated", 1, record.Unterminated)},
		"an abort in a line":          {ndjson, lines(piece) + last[:9], Abort, fields{"outcome": "aborted", "malformed": none}},
		"a broken line":               {ndjson, lines(piece[:9], last), 0, damage("complete", 2, record.InvalidJSON)},
		"an error in a cut line":      {ndjson, lines(piece, piece[:11]+`{"error":"gone"}`), 0, fields{"outcome": "error"}},
		"an error first":              {ndjson, lines(`{"error":"gone"}`), 0, fields{"outcome": "error"}},
		"no line":                     {ndjson, "", Abort, fields{"outcome": "aborted", "dialect": "ollama"}},
		"an oversize line":            {ndjson.with(func(c *Config) { c.MaxFrameBytes = 50 }), lines(piece, last[:len(last)-1]+`,"context":[1,2,3,4,5]}`), 0, fields{"outcome": "complete", "irregular": fields{"oversize": 1}}},
		"an application's own lines":  {ndjson, lines(`{"delta":"a"}`, piece), 0, notStream},
		"a download":                  {ndjson.with(func(c *Config) { c.Method = "GET" }), lines(piece, last), 0, notStream},
		"stored completions":          {ndjson.at("/export"), lines(word[6 : len(word)-2]), 0, notStream},
	})
}

func TestEventStream(t *testing.T) {
	piece, last := messages(`contentBlockDelta {"delta":{"text":"a"}}`), messages(`messageStop {"stopReason":"end_turn"}`)
	const metrics = `"amazon-bedrock-invocationMetrics":{"inputTokenCount":5,"outputTokenCount":2}`
	invokedAnswer := fields{"dialect": "bedrock", "outcome": "complete", "output_frames": 1, "finish": "stop", "output_tokens": 2, "defects": none}
	model := func(id string, want any) verdictCase {
		return verdictCase{converse.at("/model/" + id + "/converse-stream"), piece, 0, fields{"model": want}}
	}
	checkVerdicts(t, map[string]verdictCase{
		"a bad payload":          {converse, flip(piece, len(piece)-8) + last, 0, damage("complete", 2, record.BadChecksum)},
		"a bad prelude checksum": {converse, flip(piece, 9) + last, 0, damage("complete", 2, record.BadChecksum)},
		"a bad length":           {converse, piece + flip(piece, 3) + piece + last, 0, damage("truncated", 2, record.BadChecksum)},
		"a long bad length":      {converse, piece + flip(piece, 0) + last, 0, damage("truncated", 2, record.BadChecksum)},
		"impossible lengths":     {converse, piece + string(prelude(3, 0)) + last, 0, damage("truncated", 2, record.BadChecksum)},
		"a cut message":          {converse, piece + last[:len(last)-1], 0, damage("truncated", 1, record.Unterminated)},
		"a cut prelude":          {converse, piece + last[:5], 0, damage("truncated", 1, record.Unterminated)},
		"an abort":               {converse, piece + last[:30], Abort, fields{"outcome": "aborted", "malformed": none}},
		"an error":               {converse, piece + message("", ":message-type", "error", ":error-code", "Internal"), 0, fields{"outcome": "error", "error_type": "Internal"}},
		"a malformed tool use":   {converse, messages(`messageStop {"stopReason":"malformed_tool_use"}`), 0, fields{"outcome": "error", "error_type": "malformed_tool_use"}},
		"input for no call":      {converse, messages(`contentBlockDelta {"delta":{"toolUse":{"input":"{}"}}}`) + last, 0, only(record.ToolCallIdentity)},
		"another AWS service":    {converse.at("/"), messages(`Records {"a":1}`), 0, notStream},
		"an ARN":                 model("arn%3Aaws%3Abedrock%3Aus-east-1%3A123456789012%3Ainference-profile%2Fus.v.m", "us.v.m"),
		"an ARN as it is":        model("arn:aws:bedrock:us-east-1:123456789012:custom-model/v.m/abc", "abc"),
		"half an ARN":            model("arn:aws:bedrock:us-east-1:123456789012", nil),

		"Llama":          {invoke, invoked(`{"generation":"a"}`, `{"generation":"","stop_reason":"stop",`+metrics+`}`), Abort, invokedAnswer},
		"Mistral":        {invoke, invoked(`{"outputs":[{"text":"a","stop_reason":"stop"}],` + metrics + `}`), Abort, invokedAnswer},
		"chat":           {invoke, invoked(`{"choices":[{"delta":{"content":"a"}}]}`, `{"choices":[{"finish_reason":"stop"}],`+metrics+`}`), Abort, invokedAnswer},
		"Mistral's chat": {invoke, invoked(`{"choices":[{"message":{"content":"a"},"stop_reason":"stop"}],` + metrics + `}`), Abort, invokedAnswer},
		"Nova":           {invoke, invoked(`{"contentBlockDelta":{"delta":{"text":"a"}}}`, `{"messageStop":{"stopReason":"end_turn"}}`, `{"metadata":{},`+metrics+`}`), Abort, invokedAnswer},
		"a guardrail":    {invoke, invoked(`{"outputText":"No.","amazon-bedrock-guardrailAction":"INTERVENED"}`), 0, fields{"outcome": "complete", "finish": "content_filter"}},
		"a new kind":     {invoke, invoked(`{"novelty":"a"}`, `{`+metrics+`}`), 0, fields{"outcome": "complete", "defects": none}},
		"Claude": {invoke, invoked(`{"type":"message_start","message":{"content":[{}],"usage":{"output_tokens":9}}}`, `{"type":"message_stop",`+metrics+`}`), 0, fields{
			"dialect": "anthropic", "model": "v.m", "outcome": "complete", "output_tokens": 9, "defects": none,
		}},
		"bad base64": {invoke, messages(`chunk {"bytes":"!"}`), 0, damage("truncated", 1, record.InvalidJSON)},
	})
}

func TestALengthThatClaimsGigabytesAllocatesNothing(t *testing.T) {
	tr := start(t, converse).at(ms, string(prelude(4<<30-1, 1<<30))+"a few bytes")
	if tr.Held() > 100 {
		t.Errorf("%d bytes are held", tr.Held())
	}
	expect(t, tr.end(ms, CleanEnd), damage("truncated", 0, record.Unterminated))
}

func TestJSONArray(t *testing.T) {
	const piece = `{"candidates":[{"content":{"parts":[{"text":"\\\"}]\\"}]}}]}`
	const last = `{"candidates":[{"finishReason":"STOP"}]}`
	checkVerdicts(t, map[string]verdictCase{
		"a hang-up after the bracket": {array, " [" + piece + "\n,\r\n" + last + "\n]", Abort, fields{"outcome": "complete", "frames": 2, "malformed": none}},
		"no bracket":                  {array, "[" + piece + "," + last, 0, fields{"outcome": "truncated", "malformed": none}},
		"no finish":                   {array, "[" + piece + "]", 0, fields{"outcome": "truncated"}},
		"a cut object":                {array, "[" + piece + "," + last[:20], 0, damage("truncated", 1, record.Unterminated)},
		"no comma":                    {array, "[" + piece + last + "]", 0, damage("complete", 2, record.MissingSeparator)},
		"text between":                {array, "[" + piece + ", oops " + last + "]", 0, damage("complete", 2, record.StrayLine)},
		"an error":                    {array, "[" + piece + `,{"error":{"code":503,"status":"UNAVAILABLE"}}]`, 0, fields{"outcome": "error", "error_type": "UNAVAILABLE"}},
		"a list":                      {array.at("/users"), `[{"id":1},` + piece + "]", 0, notStream},
		"numbers":                     {array, "[1,2]", 0, notStream},
		"an empty list":               {array.at("/users"), "[]", 0, notStream},
	})
}

func TestOtherBodiesAreLetGoAtOnce(t *testing.T) {
	for name, c := range map[string]struct {
		config Config
		first  string
	}{
		"music":            {speech.at("/songs/1"), ""},
		"a progress feed":  {ndjson.at("/api/pull"), lines(`{"status":"pulling"}`)},
		"a list":           {array.at("/users"), `[{"id":1}`},
		"one long item":    {array.at("/users"), `[{"a":"` + strings.Repeat("a", maxUnprovenBytes)},
		"an object":        {array, "{"},
		"text":             {array, "dat!"},
		"a download":       {Config{Path: "/file", ContentType: "application/octet-stream"}, "P"},
		"not a model's":    {Config{Path: "/users", ContentType: "application/json", Buffered: true}, "{"},
		"a stored answer":  {Config{Method: "GET", Path: "/v1/responses", ContentType: "application/json", Buffered: true}, "{"},
		"an error, unread": {Config{Path: chatPath, Status: 500, ContentType: "application/json"}, ""},
	} {
		if err := start(t, c.config).at(ms, c.first).err; !errors.Is(err, ErrNotStream) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRawAudio(t *testing.T) {
	file := string(wav(100 * ms))
	sized := func(size string) string { return file[:40] + size + file[44:] }
	lasts := func(seconds any) fields {
		return fields{"dialect": "raw_audio", "outcome": "complete", "audio_duration_s": seconds}
	}
	as := func(contentType string) Config { return speech.with(func(c *Config) { c.ContentType = contentType }) }
	checkVerdicts(t, map[string]verdictCase{
		"a placeholder size":       {speech, sized("\xff\xff\xff\xff"), 0, lasts(0.1)},
		"a size of 0":              {speech, sized("\x00\x00\x00\x00"), 0, lasts(0.1)},
		"a size that is too small": {speech, sized("\x10\x00\x00\x00"), 0, lasts(0.1)},
		"tags before and after":    {speech, file[:36] + "LIST\x03\x00\x00\x00abc\x00" + file[36:] + "LIST\x04\x00\x00\x00abcd", 0, lasts(0.1)},
		"a file for each sentence": {speech, file + file, 0, lasts(0.2)},
		"with no label":            {as("application/octet-stream"), file, 0, lasts(0.1)},
		"a rate in the type":       {as("audio/L16; rate=12000; channels=2"), file[44:], 0, lasts(0.1)},
		"bare PCM":                 {as("audio/pcm"), file[44:], 0, lasts(nil)},
		"MP3":                      {as("audio/mpeg"), "ID3" + file, 0, lasts(nil)},
		"a broken transfer":        {speech, file[:99], Abort, fields{"outcome": "aborted"}},
	})
	tr := start(t, speech).at(10*ms, file[:44]).at(200*ms, file[44:2445]).at(400*ms, file[2445:])
	expect(t, tr.end(time.Second, CleanEnd), fields{"frames": 2, "first_audio_s": 0.2, "audio_rtf": 4, "audio_underrun_s": 0.15})
}
