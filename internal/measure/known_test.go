package measure

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/testkit"
)

// known is a stream with its right answers.
type known struct {
	Name, Path, Body, File string
	Base64                 []byte `json:"body_base64"`
	Method                 string
	ContentType            string `json:"content_type"`
	ContentEncoding        string `json:"content_encoding"`
	Expect                 fields
}

func (k known) config() Config {
	return Config{Method: k.Method, Path: k.Path, ContentType: k.ContentType, ContentEncoding: k.ContentEncoding}
}

func load(t testing.TB, path string) []known {
	rows := testkit.JSONLines[known](t, path)
	for i, row := range rows {
		rows[i].Body += string(row.Base64)
		if row.File != "" {
			body, err := os.ReadFile(filepath.Join(filepath.Dir(path), row.File))
			if err != nil {
				t.Fatal(err)
			}
			rows[i].Body = string(body)
		}
	}
	return rows
}

func ownStreams(t testing.TB) []known {
	var streams []known
	for _, list := range []string{"cases", "defects", "formats", "meanings", "llamacpp", "servers"} {
		streams = append(streams, load(t, "testdata/"+list+".jsonl")...)
	}
	for _, name := range slices.Sorted(maps.Keys(healthy)) {
		c := healthy[name]
		streams = append(streams, known{Name: name, Path: c.config.Path, ContentType: c.config.ContentType, Body: c.body})
	}
	return append(streams, known{
		Name: "an answer with a call", Path: chatPath, ContentType: "application/json",
		Body: `{"choices":[{"message":{"tool_calls":[{"id":"c","function":{"name":"f","arguments":"[` + strings.Repeat(`\"\u00e9\",`, 40) + `1]"}}]}}]}`,
	}, known{
		Name: "an answer", Path: chatPath, ContentType: "application/json",
		Body: `{"model":"m","choices":[{"message":{"content":"` + strings.Repeat(`a\"\\`, 70) + `"},"finish_reason":"stop"},{},{},{},{}],"usage":{"prompt_tokens":3}}`,
	})
}

func checkKnown(t *testing.T, streams []known) {
	for _, k := range streams {
		t.Run(k.Name, func(t *testing.T) {
			for _, size := range []int{max(1, len(k.Body)), 1, 6, 1400} {
				expect(t, judge(t, k.config(), CleanEnd, slices.Collect(slices.Chunk([]byte(k.Body), size))), k.Expect)
			}
		})
	}
}

func TestKnownStreams(t *testing.T) { checkKnown(t, ownStreams(t)) }

func TestRecordedStreams(t *testing.T) {
	streams := load(t, testkit.Shared(t, "streams/recorded.jsonl"))
	checkKnown(t, streams)
	checkKnown(t, load(t, testkit.Shared(t, "streams/recorded-formats.jsonl")))
	// The path is only a hint, so a gateway that rewrites it changes nothing.
	for _, k := range streams {
		chunks := [][]byte{[]byte(k.Body)}
		if with, without := judge(t, k.config(), CleanEnd, chunks), judge(t, Config{Path: "/proxy"}, CleanEnd, chunks); with.Frames > 1 &&
			!reflect.DeepEqual(verdict(t, with), verdict(t, without)) {
			t.Errorf("%s is %v by its path, and %v without", k.Name, verdict(t, with), verdict(t, without))
		}
	}
}

func TestRealProvidersHaveNoDefects(t *testing.T) {
	for _, list := range []string{"recorded", "recorded-formats", "llamacpp"} {
		for _, k := range load(t, testkit.Shared(t, "streams/"+list+".jsonl")) {
			t.Run(k.Name, func(t *testing.T) {
				expect(t, judge(t, k.config(), CleanEnd, [][]byte{[]byte(k.Body)}), only())
			})
		}
	}
}

// spoil damages a body in the ways that proxies and bugs do.
func spoil(t *rapid.T, body string) string {
	scraps := []string{"\n", "\n\n", "\r", "\r\n", "data: ", "data:", ": ping\n", "event: error\n", "event: x\n\n", "oops\n", "\xff", "é", done, `{"error":{"type":"x"}}` + "\n", "\xef\xbb\xbf"}
	for range rapid.IntRange(0, 4).Draw(t, "faults") {
		at := rapid.IntRange(0, len(body)).Draw(t, "at")
		if rapid.Bool().Draw(t, "at a line's start") {
			at = strings.LastIndexByte(body[:at], '\n') + 1
		}
		switch rapid.IntRange(0, 6).Draw(t, "fault") {
		case 5, 6:
			events := strings.SplitAfter(body, "\n\n")
			from, to := rapid.IntRange(0, len(events)-1).Draw(t, "from"), rapid.IntRange(0, len(events)-1).Draw(t, "to")
			events[to] = events[from]
			body = strings.Join(events, "")
		case 0:
			body = body[:at]
		case 1:
			body = body[:at] + body[min(len(body), at+rapid.IntRange(1, 40).Draw(t, "lost")):]
		default:
			body = body[:at] + rapid.SampledFrom(scraps).Draw(t, "scrap") + body[at:]
		}
	}
	return body
}

// These find the keys in a shape, whole or cut by its ellipsis. TestEvidenceShowsOnlyTheDialectsKeys holds which may be shown.
var shownKey, cutKey = regexp.MustCompile(`"[\w-]+"\s*(:|data: )|^(event: )?[\w.]+\n`), regexp.MustCompile(`[\w-]*"?…[\w-]*`)

func checkChunking(t tester, c Config, how Ending, body []byte, chunks [][]byte) {
	t.Helper()
	whole, split := judge(t, c, how, [][]byte{body}), judge(t, c, how, chunks)
	if whole.Dialect == "raw_audio" { // Its frames are its chunks.
		split.Frames, split.OutputFrames = whole.Frames, whole.OutputFrames
	}
	if a, b := verdict(t, whole), verdict(t, split); !reflect.DeepEqual(a, b) {
		t.Fatalf("whole: %v\nsplit: %v\nof %q", a, b, body)
	}
	if how != Dropped && (whole.Outcome == "") == (whole.Skipped == "") && c.ContentEncoding == "" {
		t.Fatalf("the outcome is %q and the skip reason %q", whole.Outcome, whole.Skipped)
	}
	for _, e := range whole.Evidence {
		masked := shownKey.ReplaceAllString(cutKey.ReplaceAllString(e.Shape, ""), "")
		masked = strings.NewReplacer("data: ", "", "event: ", "", "x", "", "0", "").Replace(masked)
		if strings.ContainsFunc(masked, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			t.Fatalf("the evidence shows text: %q", e.Shape)
		}
	}
}

func TestChunkingChangesNoVerdict(t *testing.T) {
	streams := ownStreams(t)
	testkit.Property(t, func(t *rapid.T) {
		for range 4 {
			k := streams[rapid.IntRange(0, len(streams)-1).Draw(t, "stream")]
			c, body := k.config(), []byte(spoil(t, k.Body))
			c.MaxFrameBytes = rapid.SampledFrom([]int{0, 0, 100}).Draw(t, "frame limit")
			c.ContentType = rapid.SampledFrom([]string{c.ContentType, c.ContentType, "text/plain"}).Draw(t, "content type")
			c.Asked.Stream = rapid.SampledFrom([]*bool{nil, new(true), new(false)}).Draw(t, "asked")
			c.Buffered = rapid.Bool().Draw(t, "buffered")
			checkChunking(t, c, Ending(rapid.IntRange(1, 3).Draw(t, "ending")), body, testkit.Split(t, body))
		}
	})
}

func TestCompressionChangesNoVerdict(t *testing.T) {
	streams := slices.DeleteFunc(ownStreams(t), func(k known) bool { return k.ContentEncoding != "" })
	testkit.Property(t, func(t *rapid.T) {
		k := streams[rapid.IntRange(0, len(streams)-1).Draw(t, "stream")]
		c, body := k.config(), []byte(spoil(t, k.Body))
		plain := judge(t, c, CleanEnd, [][]byte{body})
		c.ContentEncoding = rapid.SampledFrom(testkit.Codings).Draw(t, "coding")
		packed := judge(t, c, CleanEnd, testkit.Split(t, bytes.Join(testkit.Compress(c.ContentEncoding, body), nil)))
		packed.Bytes = plain.Bytes
		if plain.Dialect == "raw_audio" {
			packed.Frames, packed.OutputFrames = plain.Frames, plain.OutputFrames
		}
		if a, b := verdict(t, plain), verdict(t, packed); !reflect.DeepEqual(a, b) {
			t.Fatalf("plain: %v\n%s: %v", a, c.ContentEncoding, b)
		}
	})
}

func FuzzTracker(f *testing.F) {
	for _, k := range ownStreams(f) {
		f.Add([]byte(k.Body[:min(len(k.Body), 2000)]), k.Path, k.ContentType, uint8(5), uint8(0))
	}
	f.Fuzz(func(t *testing.T, body []byte, path, contentType string, size, mode uint8) {
		c := Config{Path: path, ContentType: contentType, MaxFrameBytes: int(mode & 0x40), Buffered: mode&0x80 != 0, Timeline: true}
		if _, err := New(c, observe.Nothing{}); err != nil {
			c.ContentType = "application/json"
		}
		checkChunking(t, c, Ending(mode%3+1), body, slices.Collect(slices.Chunk(body, int(size)+1)))
	})
}

// FuzzFrameIsJudgedAsEncodingJSONWould holds every dialect's reader to a second opinion on what is JSON.
func FuzzFrameIsJudgedAsEncodingJSONWould(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.payload)
	}
	f.Add(`{"a":1} x`)
	f.Add(`{"choices":[{"delta":{"content":"\u12"}}],"usage":{"prompt_tokens":01}}`)
	f.Fuzz(func(t *testing.T, payload string) {
		trimmed := strings.TrimLeft(payload, " \t")
		if strings.ContainsAny(payload, "\r\n") || !strings.HasPrefix(trimmed, "{") || strings.Count(payload, "[")+strings.Count(payload, "{") > 100 {
			t.Skip()
		}
		valid := json.Valid([]byte(payload)) && strings.ToValidUTF8(payload, "") == payload
		for _, sample := range samples[:len(samples)-1] {
			r := judge(t, Config{}, CleanEnd, [][]byte{[]byte(data(sample.payload, payload))})
			if valid != (r.MalformedFrames() == 0) {
				t.Fatalf("as %s, %q is valid: %v, yet malformed is %v", r.Dialect, payload, valid, r.Malformed)
			}
		}
	})
}
