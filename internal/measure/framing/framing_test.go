package framing

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ssetap/ssetap/internal/testkit"
	"github.com/ssetap/ssetap/sse/record"
)

// transcript is a Sink that writes down all that does not depend on the chunks.
type transcript struct {
	lines   []string
	frames  []string
	samples int64
	refused bool
}

func (t *transcript) note(parts ...any) {
	if !t.refused {
		t.lines = append(t.lines, fmt.Sprintf("%q", parts))
	}
}

func (t *transcript) frame(kind string, f *Frame) bool {
	if f.Sound.Bytes > 0 {
		t.samples += f.Sound.Bytes
		return true
	}
	t.frames = append(t.frames, string(f.Data))
	t.note(kind, f.Name, f.Data, f.Fault, fmt.Sprint(f.Offset, f.Oversize, f.Cut, f.Exception))
	return true
}

func (*transcript) Begin(*Format)                        {}
func (t *transcript) Refuse()                            { t.refused = true }
func (t *transcript) Frame(f *Frame) bool                { return t.frame("frame", f) }
func (t *transcript) Unfinished(f *Frame) bool           { return !t.frame("unfinished", f) }
func (t *transcript) Fields(f *Frame)                    { t.note("fields", f.Name) }
func (*transcript) IgnoresUnknownFields() bool           { return false }
func (t *transcript) KeepAlives(int64)                   { t.note("keep-alive") }
func (t *transcript) EndMark()                           { t.note("end") }
func (t *transcript) Irregular(kind record.Irregularity) { t.note(kind) }
func (*transcript) Describe(int64, int64, []byte) Evidence {
	return Evidence{}
}
func (t *transcript) Malformed(reason record.Reason, _ int64, _ ...Evidence) { t.note(reason) }
func (t *transcript) Stray(text []byte, _ bool) bool {
	t.note("stray", text)
	return false
}

const frameLimit = 200

func cut(t interface{ Fatalf(string, ...any) }, format *Format, chunks [][]byte) *transcript {
	got := new(transcript)
	framer := format.New(&Response{ContentType: "text/event-stream", MaxFrameBytes: frameLimit}, got)
	for _, chunk := range chunks {
		chunk = slices.Clone(chunk)
		framer.Write(chunk)
		clear(chunk) // A framer may not keep it.
		if most := 8 * frameLimit; framer.Held() > most && format != SSE && format != Document {
			t.Fatalf("%d bytes are held", framer.Held())
		}
	}
	framer.Close(true)
	return got
}

func checkAnySplit(t interface{ Fatalf(string, ...any) }, format *Format, body []byte, chunks [][]byte) {
	whole, split := cut(t, format, [][]byte{body}), cut(t, format, chunks)
	if whole.refused != split.refused || !whole.refused && (!slices.Equal(whole.lines, split.lines) || whole.samples != split.samples) {
		t.Fatalf("%q\nwhole: %+v\nsplit: %+v", body, whole, split)
	}
}

const object = `{"a":["\\\"}]",{"b":[1,2,3,4,5,[[[[[[6]]]]]]]}],"c":null}`

func awsMessage(name, payload string) string {
	headers := "\x0b:event-type\x07\x00" + string(rune(len(name))) + name
	b := binary.BigEndian.AppendUint32(nil, uint32(preludeBytes+len(headers)+len(payload)+checksumBytes))
	b = binary.BigEndian.AppendUint32(b, uint32(len(headers)))
	b = append(binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b)), headers+payload...)
	return string(binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b)))
}

var bodies = map[*Format]string{
	SSE:         ": hi\n\nevent: a\r\ndata: " + object + "\r\n\r\nstray\ndata:" + object + "\n\n",
	NDJSON:      object + "\r\n\n" + object + "\n",
	EventStream: awsMessage("a", object) + awsMessage("chunk", `{"bytes":"e30="}`),
	JSONArray:   "[" + object + "\n,\r\n" + object + "]",
	Document:    `{"long":"` + strings.Repeat(`\\`, outlineStringBytes) + `","arguments":"[` + strings.Repeat(`\"\u00e9\",`, 40) + `1]","object":` + object + "}",
	Page:        "<!doctype html><title>Sign in</title>",
	RawAudio:    "RIFF\x00\x00\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\xc0\x5d\x00\x00\x80\xbb\x00\x00\x02\x00\x10\x00data\x04\x00\x00\x00abcdLIST\x01\x00\x00\x00a",
}

func TestAnySplitGivesTheSameFrames(t *testing.T) {
	for _, format := range formats {
		if got := cut(t, format, [][]byte{[]byte(bodies[format])}); len(got.frames) == 0 && got.samples == 0 && format != Page {
			t.Fatalf("a format has no body here: %+v", format)
		}
	}
	testkit.Property(t, func(t *rapid.T) {
		for _, format := range formats {
			body := []byte(strings.Repeat(bodies[format], 2))
			for range rapid.IntRange(0, 3).Draw(t, "faults") {
				body[rapid.IntRange(0, len(body)-1).Draw(t, "at")] = rapid.SampledFrom([]byte("\x00\n\"\\{}[],a")).Draw(t, "byte")
			}
			body = body[:len(body)-rapid.IntRange(0, 20).Draw(t, "lost")]
			checkAnySplit(t, format, body, testkit.Split(t, body))
		}
	})
}

func FuzzFramers(f *testing.F) {
	for i, format := range formats {
		f.Add(uint8(i), []byte(bodies[format]), uint8(2))
	}
	f.Fuzz(func(t *testing.T, which uint8, body []byte, size uint8) {
		format := formats[int(which)%len(formats)]
		checkAnySplit(t, format, body, slices.Collect(slices.Chunk(body, int(size)+1)))
		// The outline of a valid object is valid too.
		if format == Document && json.Valid(body) && body[0] == '{' {
			if frames := cut(t, format, [][]byte{body}).frames; len(frames) != 1 || !json.Valid([]byte(frames[0])) {
				t.Fatalf("the outline of %q is %q", body, frames)
			}
		}
	})
}
